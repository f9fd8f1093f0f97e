package dev.ramet.api.run;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.run.Run;
import dev.ramet.activities.run.RunAdmission;
import dev.ramet.activities.run.RunChanges;
import dev.ramet.activities.run.RunCloser;
import dev.ramet.activities.run.RunJournal;
import dev.ramet.activities.run.RunWorkflows;
import dev.ramet.activities.run.Runs;
import dev.ramet.api.rest.IdempotencyKeys;
import dev.ramet.api.sandboxes.Cursors;
import dev.ramet.api.sandboxes.NetworkInputs;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.ws.rs.DELETE;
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
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/runs")
@Produces(MediaType.APPLICATION_JSON)
public final class RunsResource {
    private final Runs runs;
    private final RunAdmission admission;
    private final NetworkInputs networkInputs;
    private final RunJournal journal;
    private final RunCloser closer;
    private final RunWorkflows workflows;
    private final RunChanges changes;

    record RunPage(List<RunDocument> runs, @Nullable String nextCursor) {}

    RunsResource(
            Runs runs,
            RunAdmission admission,
            NetworkInputs networkInputs,
            RunJournal journal,
            RunCloser closer,
            RunWorkflows workflows,
            RunChanges changes) {
        this.runs = runs;
        this.admission = admission;
        this.networkInputs = networkInputs;
        this.journal = journal;
        this.closer = closer;
        this.workflows = workflows;
        this.changes = changes;
    }

    @POST
    @Operation(summary = "Start a checkpointed run, or reattach to the one with this run_id")
    @ApiResponse(
            responseCode = "201",
            description = "Started",
            content = @Content(schema = @Schema(implementation = RunDocument.class)))
    @ApiResponse(
            responseCode = "200",
            description = "Reattached",
            content = @Content(schema = @Schema(implementation = RunDocument.class)))
    @ApiResponse(
            responseCode = "202",
            description = "Still starting",
            content = @Content(schema = @Schema(implementation = RunDocument.class)))
    public Response startRun(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            @QueryParam("wait") @DefaultValue("60") double wait,
            RunRequest body) {
        String tenantId = RunParameters.tenantOf(request);
        Duration patience = RunParameters.patience(wait);
        String checkedKey = IdempotencyKeys.orNew(key);
        RunAdmission.Admitted admitted = networkInputs.admit(
                tenantId,
                checkedKey,
                body,
                network -> admission.admit(body.toWorkflowInput(tenantId, checkedKey, network), null));
        workflows.start(admitted.run());
        if (admitted.reattached() && (body.steps() != null || body.finish() != null)) {
            workflows.wakeSoon(admitted.run());
        }
        Run run = await(admitted.run(), patience, RunsResource::started);
        if (admitted.reattached()) {
            return Response.ok(RunDocument.of(run, servlet)).build();
        }
        if (run.ended() && run.sandboxId() == null && run.problem() != null) {
            throw new ProblemException(run.problem());
        }
        return Response.status(started(run) ? Response.Status.CREATED : Response.Status.ACCEPTED)
                .entity(RunDocument.of(run, servlet))
                .build();
    }

    @GET
    @Path("{id}")
    @Operation(summary = "Read a run, or wait until it has started or ended")
    @ApiResponse(responseCode = "200", description = "The run", useReturnTypeSchema = true)
    public RunDocument getRun(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("id") String id,
            @QueryParam("wait") @DefaultValue("0") double wait,
            @QueryParam("until") @DefaultValue("ended") String until) {
        Run run = runs.get(RunParameters.tenantOf(request), id);
        Predicate<Run> settled = switch (until) {
            case "started" -> RunsResource::started;
            case "ended" -> Run::ended;
            default -> throw ProblemException.invalid("until", "must be started or ended");
        };
        return RunDocument.of(await(run, RunParameters.patience(wait), settled), servlet);
    }

    @GET
    @Operation(summary = "List runs, oldest first")
    @ApiResponse(responseCode = "200", description = "One page", useReturnTypeSchema = true)
    public RunPage listRuns(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @QueryParam("state") @Nullable String state,
            @QueryParam("limit") @DefaultValue("100") int limit,
            @QueryParam("cursor") @Nullable String cursor) {
        List<Run> found = runs.list(
                RunParameters.tenantOf(request),
                RunParameters.state(state),
                RunParameters.position(cursor),
                Cursors.rowsToRead(limit));
        Run last = found.size() > limit ? found.get(limit - 1) : null;
        return new RunPage(
                found.stream()
                        .limit(limit)
                        .map(run -> RunDocument.of(run, servlet))
                        .toList(),
                last == null ? null : RunParameters.cursor(last.createdAt().toEpochMilli(), last));
    }

    @POST
    @Path("{id}/finish")
    @Operation(summary = "Run the queued steps, make the last checkpoint and destroy the sandbox")
    @ApiResponse(
            responseCode = "200",
            description = "Ended",
            content = @Content(schema = @Schema(implementation = RunDocument.class)))
    @ApiResponse(
            responseCode = "202",
            description = "Not ended yet",
            content = @Content(schema = @Schema(implementation = RunDocument.class)))
    public Response finishRun(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("id") String id,
            @QueryParam("wait") @DefaultValue("60") double wait) {
        return end(runs.get(RunParameters.tenantOf(request), id), journal::requestFinish, wait, servlet);
    }

    @POST
    @Path("{id}/cancel")
    @Operation(summary = "Stop a run, and remove its sandbox and its checkpoints")
    @ApiResponse(
            responseCode = "200",
            description = "Ended",
            content = @Content(schema = @Schema(implementation = RunDocument.class)))
    @ApiResponse(
            responseCode = "202",
            description = "Not ended yet",
            content = @Content(schema = @Schema(implementation = RunDocument.class)))
    public Response cancelRun(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("id") String id,
            @QueryParam("wait") @DefaultValue("60") double wait) {
        return end(runs.get(RunParameters.tenantOf(request), id), journal::requestCancel, wait, servlet);
    }

    @DELETE
    @Path("{id}")
    @Operation(summary = "Delete an ended run's records and checkpoints")
    @ApiResponse(responseCode = "204", description = "Gone")
    public Response deleteRun(@Context ContainerRequestContext request, @PathParam("id") String id) {
        closer.delete(RunParameters.tenantOf(request), id);
        return Response.noContent().build();
    }

    /** Asking again wakes nothing, or a client that polls would fill the workflow's history. */
    private Response end(Run before, Consumer<Run> request, double waitSeconds, HttpServletRequest servlet) {
        Duration patience = RunParameters.patience(waitSeconds);
        request.accept(before);
        Run asked = runs.reread(before);
        if (asked.ending() != before.ending()) {
            workflows.wakeSoon(asked);
        }
        Run run = await(asked, patience, Run::ended);
        return Response.status(run.ended() ? Response.Status.OK : Response.Status.ACCEPTED)
                .entity(RunDocument.of(run, servlet))
                .build();
    }

    private Run await(Run run, Duration patience, Predicate<Run> settled) {
        return changes.await(run, patience, () -> runs.reread(run), settled);
    }

    private static boolean started(Run run) {
        return run.state() != Run.State.STARTING;
    }
}
