package dev.ramet.api.rest;

import static dev.ramet.api.http.Authentication.callerOf;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.guest.GuestProcesses;
import dev.ramet.activities.guest.Guests;
import dev.ramet.activities.guest.OutputBudget;
import dev.ramet.api.access.Access;
import dev.ramet.proto.guest.Exit;
import dev.ramet.proto.guest.Output;
import dev.ramet.proto.guest.ProcessState;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import org.glassfish.jersey.server.CloseableService;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/sandboxes")
@Produces(MediaType.APPLICATION_JSON)
public final class ProcessesResource {
    private final Access access;
    private final Guests guests;
    private final OutputBudget outputBudget;

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record ExecResult(
            String processId,
            int exitCode,
            @Nullable String stdout,
            @Nullable String stderr,
            @Nullable String stdoutBase64,
            @Nullable String stderrBase64,
            boolean timedOut,
            boolean outOfMemory,
            boolean truncated,
            double duration) {}

    record StartedProcess(String processId) {}

    record Chunk(@Schema(description = "stdout or stderr") String stream, long offset, String dataBase64) {}

    record ProcessExit(int exitCode, boolean timedOut, boolean outOfMemory, double duration) {
        static ProcessExit of(Exit exit) {
            return new ProcessExit(exit.getExitCode(), exit.getTimedOut(), exit.getOutOfMemory(), secondsOf(exit));
        }
    }

    /** The guest forgets the command, the pid and the terminal of a process that has ended. */
    record ProcessInfo(
            String processId,
            @Nullable List<String> command,
            @Nullable Integer pid,
            @Nullable Boolean pty,
            long nextOffset,
            @Nullable ProcessExit exit) {

        static ProcessInfo of(ProcessState state) {
            String id = state.getProcessId();
            return state.hasExit()
                    ? new ProcessInfo(id, null, null, null, state.getLogEnd(), ProcessExit.of(state.getExit()))
                    : new ProcessInfo(
                            id, state.getArgvList(), state.getPid(), state.getHasTerminal(), state.getLogEnd(), null);
        }
    }

    record RunningProcesses(List<ProcessInfo> processes) {}

    record ProcessOutput(
            List<Chunk> chunks, long nextOffset, @Nullable ProcessExit exit) {}

    ProcessesResource(Access access, Guests guests, OutputBudget outputBudget) {
        this.access = access;
        this.guests = guests;
        this.outputBudget = outputBudget;
    }

    @POST
    @Path("{id}/exec")
    @Operation(summary = "Run a command to its end")
    @ApiResponse(responseCode = "200", description = "It has ended, with any exit code", useReturnTypeSchema = true)
    public ExecResult exec(
            @Context ContainerRequestContext request,
            @Context CloseableService afterResponse,
            @PathParam("id") String id,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            @QueryParam("encoding") @DefaultValue("text") String encoding,
            CommandRequest body) {
        boolean text = encoding.equals("text");
        if (!text && !encoding.equals("base64")) {
            throw ProblemException.invalid(
                    "encoding", "must be text or base64, not " + ProblemException.quote(encoding));
        }
        OutputBudget.Share share = outputBudget.newShare();
        afterResponse.add(share);
        GuestProcesses.Finished run =
                processesOf(request, id).exec(IdempotencyKeys.orNew(key), body.toCommand(), share);
        Exit exit = run.exit();
        return new ExecResult(
                run.processId(),
                exit.getExitCode(),
                text ? run.stdout().toStringUtf8() : null,
                text ? run.stderr().toStringUtf8() : null,
                text ? null : base64(run.stdout()),
                text ? null : base64(run.stderr()),
                exit.getTimedOut(),
                exit.getOutOfMemory(),
                run.truncated(),
                secondsOf(exit));
    }

    @POST
    @Path("{id}/processes")
    @Operation(summary = "Start a command")
    @ApiResponse(
            responseCode = "201",
            description = "Started",
            content = @Content(schema = @Schema(implementation = StartedProcess.class)))
    public Response startProcess(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            ProcessRequest body) {
        String processId = body.startIn(processesOf(request, id), IdempotencyKeys.orNew(key));
        return Response.status(Response.Status.CREATED)
                .entity(new StartedProcess(processId))
                .build();
    }

    @GET
    @Path("{id}/processes")
    @Operation(summary = "List the running processes")
    @ApiResponse(responseCode = "200", description = "Oldest first", useReturnTypeSchema = true)
    public RunningProcesses listProcesses(@Context ContainerRequestContext request, @PathParam("id") String id) {
        return new RunningProcesses(
                processesOf(request, id).running().stream().map(ProcessInfo::of).toList());
    }

    @GET
    @Path("{id}/processes/{process_id}")
    @Operation(summary = "Describe a process, running or ended")
    @ApiResponse(responseCode = "200", description = "Its state", useReturnTypeSchema = true)
    public ProcessInfo getProcess(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @PathParam("process_id") String processId) {
        return ProcessInfo.of(processesOf(request, id).describe(processId));
    }

    @GET
    @Path("{id}/processes/{process_id}/output")
    @Operation(summary = "Read a process's output from an offset")
    @ApiResponse(responseCode = "200", description = "What there is so far", useReturnTypeSchema = true)
    public ProcessOutput readOutput(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @PathParam("process_id") String processId,
            @QueryParam("offset") @DefaultValue("0") long offset,
            @QueryParam("wait") @DefaultValue("0") double wait) {
        Output output = processesOf(request, id).output(processId, offset, wait);
        List<Chunk> chunks = output.getChunksList().stream()
                .map(chunk -> new Chunk(
                        chunk.getStream().name().toLowerCase(Locale.ROOT), chunk.getOffset(), base64(chunk.getData())))
                .toList();
        return new ProcessOutput(
                chunks, output.getNextOffset(), output.hasExit() ? ProcessExit.of(output.getExit()) : null);
    }

    private GuestProcesses processesOf(ContainerRequestContext request, String id) {
        return guests.processesOf(access.resolve(callerOf(request), id));
    }

    private static String base64(ByteString bytes) {
        return Base64.getEncoder().encodeToString(bytes.toByteArray());
    }

    private static double secondsOf(Exit exit) {
        return (double) exit.getDurationMicros() / 1e6;
    }
}
