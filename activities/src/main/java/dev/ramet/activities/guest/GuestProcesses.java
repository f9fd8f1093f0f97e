package dev.ramet.activities.guest;

import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.identity.Ids;
import dev.ramet.proto.guest.Exit;
import dev.ramet.proto.guest.ListProcesses;
import dev.ramet.proto.guest.Output;
import dev.ramet.proto.guest.OutputChunk;
import dev.ramet.proto.guest.ProcessState;
import dev.ramet.proto.guest.ReadOutput;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.guest.SpawnProcess;
import dev.ramet.proto.guest.TerminalSize;
import dev.ramet.workflows.ProblemCode;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One sandbox's processes. An id derives from the caller's key, so a retry attaches and never reruns. */
public final class GuestProcesses {
    private static final int KEPT_BYTES_AT_EACH_END = 8 * 1024 * 1024;
    private static final int MAX_ANSWER_BYTES = 512 * 1024;
    private static final int MAX_ANSWER_CHUNKS = 4096;
    private static final Duration MAX_WAIT = Duration.ofSeconds(60);
    private static final Duration EXEC_WAIT = Duration.ofSeconds(20);

    private final GuestLink link;
    private final ExecWaiters waiters;

    public record Finished(String processId, Exit exit, ByteString stdout, ByteString stderr, boolean truncated) {}

    GuestProcesses(GuestLink link, ExecWaiters waiters) {
        this.link = link;
        this.waiters = waiters;
    }

    /** Returns the process's id. */
    public String start(String idempotencyKey, Command command) {
        String processId = Ids.process(link.sandboxId(), idempotencyKey);
        link.call(Request.newBuilder().setStartProcess(command.toRequest(processId)), Response.KindCase.DONE);
        return processId;
    }

    /** The input of a terminal always stays open. */
    public String start(String idempotencyKey, Command command, boolean inputOpen, @Nullable TerminalSize terminal) {
        if (!inputOpen && terminal == null) {
            return start(idempotencyKey, command);
        }
        String processId = Ids.process(link.sandboxId(), idempotencyKey);
        SpawnProcess.Builder spawn = SpawnProcess.newBuilder().setProcess(command.toRequest(processId));
        if (terminal != null) {
            spawn.setTerminal(terminal);
        }
        link.call(Request.newBuilder().setSpawnProcess(spawn), Response.KindCase.DONE);
        return processId;
    }

    public ProcessControl control(String processId) {
        return new ProcessControl(link, checked(processId));
    }

    /** Oldest first, and without those that hostd has started for itself. */
    public List<ProcessState> running() {
        return list(link, "").stream()
                .filter(process -> Ids.isProcess(process.getProcessId()))
                .toList();
    }

    public ProcessState describe(String processId) {
        List<ProcessState> found = list(link, checked(processId));
        link.require(found.size() == 1 && found.getFirst().getProcessId().equals(processId), "another process");
        return found.getFirst();
    }

    static boolean exists(GuestLink link, String processId) {
        Response response = link.callPatiently(listing(processId).build());
        return response.hasProcessList();
    }

    private static List<ProcessState> list(GuestLink link, String processId) {
        return link.call(listing(processId), Response.KindCase.PROCESS_LIST)
                .getProcessList()
                .getProcessesList();
    }

    private static Request.Builder listing(String processId) {
        return Request.newBuilder().setListProcesses(ListProcesses.newBuilder().setProcessId(processId));
    }

    private static String checked(String processId) {
        if (!Ids.isProcess(processId)) {
            throw new ProblemException(
                    ProblemCode.NOT_FOUND, "There is no process " + ProblemException.quote(processId) + ".");
        }
        return processId;
    }

    /** For whoever reads output in a loop: a guest that answers at once with nothing must not spin a core. */
    public static void pause() {
        GuestLink.pause();
    }

    public Finished exec(String idempotencyKey, Command command, OutputBudget.Share share) {
        String processId = start(idempotencyKey, command);
        return waiters.takeOver(processId, () -> gather(processId, readOn(processId, 0), share));
    }

    /** As {@link #exec}, but the output stays in the guest until the exit, so the share is held only briefly. */
    public Finished execThenGather(String idempotencyKey, Command command, OutputBudget.Share share) {
        String processId = start(idempotencyKey, command);
        return waiters.takeOver(processId, () -> gather(processId, firstAfterExit(processId), share));
    }

    /**
     * For a command that has run out of time. The guest's clock runs on while the host holds up its disk, so such a
     * timeout says nothing of the command, whose effect is half done: the VM is as good as lost.
     */
    public void requireNoDiskStallSince(Instant since) {
        if (link.diskStallAge()
                .filter(age -> !Instant.now().minus(age).isBefore(since))
                .isPresent()) {
            throw new ProblemException(
                    ProblemCode.SANDBOX_FAILED,
                    "A command in sandbox %s ran out of time, but the host had held it up: the host's disk was full, the bucket was slow, or hostd was down."
                            .formatted(link.sandboxId()));
        }
    }

    /** The agent reports an exit only at the end of the log, so what comes before is read and dropped. */
    private Output firstAfterExit(String processId) {
        long offset = 0;
        Output output = readOn(processId, offset);
        while (!output.hasExit()) {
            offset = output.getNextOffset();
            output = readOn(processId, offset);
        }
        return offset == 0 ? output : readOn(processId, 0);
    }

    private Finished gather(String processId, Output first, OutputBudget.Share share) {
        HeadAndTail kept = new HeadAndTail(KEPT_BYTES_AT_EACH_END);
        Output output = first;
        while (true) {
            output.getChunksList().forEach(chunk -> kept.add(chunk.getStream(), chunk.getData()));
            share.resize(kept.size());
            if (output.hasExit()) {
                return new Finished(
                        processId,
                        output.getExit(),
                        kept.of(OutputChunk.Stream.STDOUT),
                        kept.of(OutputChunk.Stream.STDERR),
                        kept.size() < output.getNextOffset());
            }
            output = readOn(processId, output.getNextOffset());
        }
    }

    private Output readOn(String processId, long offset) {
        Output output = read(processId, offset, EXEC_WAIT, true);
        if (!output.hasExit() && output.getChunksCount() == 0) {
            // A guest that answers at once with nothing must not spin a core here.
            GuestLink.pause();
        }
        return output;
    }

    public Output output(String processId, long offset, double waitSeconds) {
        if (offset < 0) {
            throw ProblemException.invalid("offset", "must not be negative");
        }
        Duration wait = Limits.seconds("wait", waitSeconds, MAX_WAIT);
        return read(checked(processId), offset, wait, false);
    }

    private Output read(String processId, long offset, Duration wait, boolean untilExit) {
        ReadOutput.Builder request = ReadOutput.newBuilder()
                .setProcessId(processId)
                .setOffset(offset)
                .setWaitMillis((int) wait.toMillis())
                .setUntilExit(untilExit);
        Output output = link.call(Request.newBuilder().setReadOutput(request), Response.KindCase.OUTPUT)
                .getOutput();
        check(output, offset);
        return output;
    }

    /** Offsets are unsigned on the wire: one of 2^63 or more is negative here, and so out of order. */
    private void check(Output output, long offset) {
        long end = offset;
        long bytes = 0;
        for (OutputChunk chunk : output.getChunksList()) {
            int size = chunk.getData().size();
            link.require(chunk.getOffset() >= end && chunk.getOffset() <= Long.MAX_VALUE - size, "output out of order");
            link.require(
                    chunk.getStream() == OutputChunk.Stream.STDOUT || chunk.getStream() == OutputChunk.Stream.STDERR,
                    "output of an unknown stream");
            end = chunk.getOffset() + size;
            bytes += size;
        }
        link.require(output.getNextOffset() >= end, "a next offset that goes backwards");
        link.require(
                bytes <= MAX_ANSWER_BYTES && output.getChunksCount() <= MAX_ANSWER_CHUNKS, "too much output at once");
        link.require(output.getExit().getDurationMicros() >= 0, "an impossible duration");
    }
}
