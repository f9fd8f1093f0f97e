package dev.ramet.activities.template;

import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.proto.guest.Exit;
import dev.ramet.proto.guest.Output;
import dev.ramet.proto.guest.OutputChunk;
import dev.ramet.workflows.ProblemCode;
import java.util.function.Consumer;

/** What one attempt writes to its build's log: Ramet's own lines, and a bounded amount of the commands' output. */
final class Transcript {
    private static final int MAX_OUTPUT_BYTES = 4 * 1024 * 1024;
    private static final int MAX_LINE_BYTES = 8192;
    private static final int TAIL_BYTES = 2000;

    private final Consumer<String> log;
    private ByteString pending = ByteString.EMPTY;
    private ByteString tail = ByteString.EMPTY;
    private long outputBytes;

    Transcript(Consumer<String> log) {
        this.log = log;
    }

    void say(String line) {
        flush();
        tail = ByteString.EMPTY;
        log.accept(line + "\n");
    }

    /** Holds back an unfinished line, whose last character may be cut in two. */
    void hear(Output output) {
        ByteString data = ByteString.copyFrom(
                output.getChunksList().stream().map(OutputChunk::getData).toList());
        tail = tail.concat(data);
        tail = ByteString.copyFrom(
                tail.substring(Math.max(0, tail.size() - TAIL_BYTES)).toByteArray());
        if (outputBytes > MAX_OUTPUT_BYTES) {
            return;
        }
        outputBytes += data.size();
        pending = pending.concat(data);
        int end = pending.size();
        while (end > 0 && pending.byteAt(end - 1) != '\n' && pending.byteAt(end - 1) != '\r') {
            end--;
        }
        write(pending.size() - end > MAX_LINE_BYTES ? pending.size() : end, "");
        if (output.hasExit() || outputBytes > MAX_OUTPUT_BYTES) {
            flush();
        }
        if (outputBytes > MAX_OUTPUT_BYTES) {
            log.accept("(Commands have printed %d MiB. The rest is left out.)\n".formatted(MAX_OUTPUT_BYTES >> 20));
        }
    }

    /** The failure of the command that was heard last. */
    ProblemException failure(String what, Exit exit) {
        String how =
                exit.getOutOfMemory() ? "ran out of memory; raise memory_mib" : "exited with " + exit.getExitCode();
        return failure(what + " " + how);
    }

    ProblemException failure(String cause) {
        String said = ProblemException.abridge(tail.toStringUtf8().strip(), TAIL_BYTES);
        return new ProblemException(
                ProblemCode.BUILD_FAILED, cause + (said.isEmpty() ? "." : ". Its output ends:\n" + said));
    }

    private void flush() {
        write(pending.size(), "\n");
    }

    private void write(int bytes, String ending) {
        if (bytes > 0) {
            log.accept(pending.substring(0, bytes).toStringUtf8() + ending);
            pending = pending.substring(bytes);
        }
    }
}
