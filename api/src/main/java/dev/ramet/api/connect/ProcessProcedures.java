package dev.ramet.api.connect;

import static dev.ramet.api.connect.Fields.ifSet;
import static dev.ramet.api.connect.ProcessMessages.commandOf;
import static dev.ramet.api.connect.ProcessMessages.exit;
import static dev.ramet.api.connect.ProcessMessages.output;
import static dev.ramet.api.connect.ProcessMessages.process;
import static dev.ramet.api.connect.ProcessMessages.sizeOf;

import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.guest.GuestProcesses;
import dev.ramet.activities.guest.Guests;
import dev.ramet.activities.guest.OutputBudget;
import dev.ramet.api.access.Access;
import dev.ramet.api.access.Scope;
import dev.ramet.proto.guest.Output;
import dev.ramet.proto.v1.CloseStdinRequest;
import dev.ramet.proto.v1.CloseStdinResponse;
import dev.ramet.proto.v1.ExecRequest;
import dev.ramet.proto.v1.ExecResponse;
import dev.ramet.proto.v1.FollowOutputRequest;
import dev.ramet.proto.v1.FollowOutputResponse;
import dev.ramet.proto.v1.GetProcessRequest;
import dev.ramet.proto.v1.GetProcessResponse;
import dev.ramet.proto.v1.ListProcessesRequest;
import dev.ramet.proto.v1.ListProcessesResponse;
import dev.ramet.proto.v1.ProcessServiceGrpc;
import dev.ramet.proto.v1.ResizeTerminalRequest;
import dev.ramet.proto.v1.ResizeTerminalResponse;
import dev.ramet.proto.v1.SignalProcessRequest;
import dev.ramet.proto.v1.SignalProcessResponse;
import dev.ramet.proto.v1.StartProcessRequest;
import dev.ramet.proto.v1.StartProcessResponse;
import dev.ramet.proto.v1.WriteStdinRequest;
import dev.ramet.proto.v1.WriteStdinResponse;
import java.util.List;
import org.springframework.stereotype.Component;

/** ramet.v1.ProcessService. */
@Component
final class ProcessProcedures {
    private static final int SIGKILL = 9;

    private final Access access;
    private final Guests guests;
    private final OutputBudget outputBudget;

    ProcessProcedures(Access access, Guests guests, OutputBudget outputBudget) {
        this.access = access;
        this.guests = guests;
        this.outputBudget = outputBudget;
    }

    List<Procedure<?, ?>> all() {
        return List.of(
                Procedure.mutation(ProcessServiceGrpc.getExecMethod(), Scope.EXEC, this::exec),
                Procedure.mutation(ProcessServiceGrpc.getStartProcessMethod(), Scope.EXEC, this::start),
                Procedure.read(ProcessServiceGrpc.getListProcessesMethod(), Scope.EXEC, this::list),
                Procedure.read(ProcessServiceGrpc.getGetProcessMethod(), Scope.EXEC, this::get),
                Procedure.stream(ProcessServiceGrpc.getFollowOutputMethod(), Scope.EXEC, this::follow),
                Procedure.mutation(ProcessServiceGrpc.getWriteStdinMethod(), Scope.EXEC, this::writeStdin),
                Procedure.mutation(ProcessServiceGrpc.getCloseStdinMethod(), Scope.EXEC, this::closeStdin),
                Procedure.mutation(ProcessServiceGrpc.getSignalProcessMethod(), Scope.EXEC, this::signal),
                Procedure.mutation(ProcessServiceGrpc.getResizeTerminalMethod(), Scope.EXEC, this::resize));
    }

    private ExecResponse exec(Call call, ExecRequest request) {
        OutputBudget.Share share = outputBudget.newShare();
        call.closeAfterResponse(share);
        GuestProcesses.Finished run = processesOf(call, request.getSandboxId())
                .exec(call.idempotencyKey(), commandOf(request.getCommand()), share);
        return ExecResponse.newBuilder()
                .setProcessId(run.processId())
                .setExit(exit(run.exit()))
                .setStdout(run.stdout())
                .setStderr(run.stderr())
                .setTruncated(run.truncated())
                .build();
    }

    private StartProcessResponse start(Call call, StartProcessRequest request) {
        String processId = processesOf(call, request.getSandboxId())
                .start(
                        call.idempotencyKey(),
                        commandOf(request.getCommand()),
                        request.getStdinOpen(),
                        ifSet(request.hasPty(), sizeOf(request.getPty()).toSize()));
        call.createdIds = List.of(processId);
        return StartProcessResponse.newBuilder().setProcessId(processId).build();
    }

    private ListProcessesResponse list(Call call, ListProcessesRequest request) {
        return ListProcessesResponse.newBuilder()
                .addAllProcesses(processesOf(call, request.getSandboxId()).running().stream()
                        .map(ProcessMessages::process)
                        .toList())
                .build();
    }

    private GetProcessResponse get(Call call, GetProcessRequest request) {
        return GetProcessResponse.newBuilder()
                .setProcess(process(processesOf(call, request.getSandboxId()).describe(request.getProcessId())))
                .build();
    }

    private Feed<FollowOutputResponse> follow(Call call, FollowOutputRequest request) {
        Sandbox sandbox = access.resolve(call.caller(), request.getSandboxId());
        Output first = guests.processesOf(sandbox).output(request.getProcessId(), request.getOffset(), 0);
        // Read again, since that call may have woken it.
        GuestProcesses processes = guests.processesWhileAwake(access.resolve(call.caller(), sandbox.sandboxId()));
        return sink -> {
            Output latest = first;
            sink.accept(output(latest));
            while (!latest.hasExit()) {
                latest = processes.output(request.getProcessId(), latest.getNextOffset(), Feed.BEAT_SECONDS);
                call.recheckCredential();
                sink.accept(output(latest));
                if (!latest.hasExit() && latest.getChunksCount() == 0) {
                    GuestProcesses.pause();
                }
            }
        };
    }

    private WriteStdinResponse writeStdin(Call call, WriteStdinRequest request) {
        processesOf(call, request.getSandboxId())
                .control(request.getProcessId())
                .write(call.idempotencyKey(), request.getData());
        return WriteStdinResponse.getDefaultInstance();
    }

    private CloseStdinResponse closeStdin(Call call, CloseStdinRequest request) {
        processesOf(call, request.getSandboxId())
                .control(request.getProcessId())
                .closeInput(call.idempotencyKey());
        return CloseStdinResponse.getDefaultInstance();
    }

    private SignalProcessResponse signal(Call call, SignalProcessRequest request) {
        processesOf(call, request.getSandboxId())
                .control(request.getProcessId())
                .signal(call.idempotencyKey(), request.hasSignal() ? request.getSignal() : SIGKILL);
        return SignalProcessResponse.getDefaultInstance();
    }

    private ResizeTerminalResponse resize(Call call, ResizeTerminalRequest request) {
        processesOf(call, request.getSandboxId())
                .control(request.getProcessId())
                .resize(call.idempotencyKey(), sizeOf(request.getSize()).toSize());
        return ResizeTerminalResponse.getDefaultInstance();
    }

    private GuestProcesses processesOf(Call call, String idOrName) {
        return guests.processesOf(access.resolve(call.caller(), idOrName));
    }
}
