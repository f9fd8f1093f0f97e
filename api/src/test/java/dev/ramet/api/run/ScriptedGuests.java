package dev.ramet.api.run;

import com.google.protobuf.ByteString;
import dev.ramet.api.FakeGuest;
import dev.ramet.api.FakeHost;
import dev.ramet.proto.guest.Exit;
import dev.ramet.proto.guest.Failure;
import dev.ramet.proto.guest.Output;
import dev.ramet.proto.guest.OutputChunk;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.guest.StartProcess;
import dev.ramet.proto.host.CallGuestRequest;
import dev.ramet.proto.host.SandboxStatus;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Gives the fake host's guests commands with an effect: each appends its script to a log in its own guest, which
 * snapshots copy. A script that starts with "fail" exits with 1, and one with "hold" runs until it is released. One
 * that ends with "late" times out.
 */
final class ScriptedGuests {
    private static final String LOG = "log";

    /** Every script that has started, in any VM. */
    final List<String> started = new CopyOnWriteArrayList<>();

    /** Sees each of the host's requests first. */
    volatile Consumer<Object> before = _ -> {};

    /** Is given each script that has started, and its VM. */
    volatile BiConsumer<String, String> onStart = (_, _) -> {};

    volatile boolean released;

    /** No guest can start a process. */
    volatile boolean full;

    private final FakeHost host;

    ScriptedGuests(FakeHost host) {
        this.host = host;
        host.before = request -> {
            before.accept(request);
            if (request instanceof CallGuestRequest call) {
                FakeGuest guest = host.guest(call.getSandboxId());
                guest.override = asked -> answer(call.getSandboxId(), guest, asked);
            }
        };
    }

    static List<String> logOf(FakeGuest guest) {
        return guest.files
                .getOrDefault(LOG, ByteString.EMPTY)
                .toStringUtf8()
                .lines()
                .toList();
    }

    void kill(String vmId) {
        host.set(vmId, SandboxStatus.State.FAILED, "the VMM was killed");
    }

    private Response answer(String vmId, FakeGuest guest, Request request) {
        StartProcess start = request.getStartProcess();
        if (start.getCwd().equals("/missing")) {
            return FakeGuest.failure(Failure.Code.INVALID, "no such directory /missing");
        }
        if (request.hasStartProcess() && full) {
            return FakeGuest.failure(Failure.Code.EXHAUSTED, "too many processes");
        }
        if (request.hasStartProcess() && !guest.processes.containsKey(start.getProcessId())) {
            String script = start.getArgvList().getLast();
            guest.files.merge(LOG, ByteString.copyFromUtf8(script + "\n"), ByteString::concat);
            started.add(script);
            onStart.accept(script, vmId);
        }
        StartProcess process = guest.processes.get(request.getReadOutput().getProcessId());
        return process == null ? null : output(process);
    }

    private Response output(StartProcess process) {
        String script = process.getArgvList().getLast();
        Output.Builder output = Output.newBuilder();
        if (released || !script.startsWith("hold")) {
            ByteString stdout = ByteString.copyFromUtf8(script).concat(process.getStdin());
            output.addChunks(FakeGuest.chunk(OutputChunk.Stream.STDOUT, 0, stdout))
                    .setNextOffset(stdout.size())
                    .setExit(
                            script.endsWith("late")
                                    ? Exit.newBuilder().setExitCode(124).setTimedOut(true)
                                    : Exit.newBuilder().setExitCode(script.startsWith("fail") ? 1 : 0));
        }
        return Response.newBuilder().setOutput(output).build();
    }
}
