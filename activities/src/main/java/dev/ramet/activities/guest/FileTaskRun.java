package dev.ramet.activities.guest;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.proto.guest.Exit;
import dev.ramet.proto.guest.FileTask;
import dev.ramet.proto.guest.FileTaskResult;
import dev.ramet.proto.guest.Output;
import dev.ramet.proto.guest.OutputChunk;
import dev.ramet.proto.guest.ReadOutput;
import dev.ramet.proto.guest.Request;
import dev.ramet.proto.guest.Response;
import dev.ramet.proto.guest.StartFileTask;
import dev.ramet.workflows.ProblemCode;
import org.jspecify.annotations.Nullable;

/** One file task, which is a process in the guest and may have a stream. */
record FileTaskRun(GuestLink link, String id) {
    private static final int WAIT_MILLIS = 20_000;
    private static final int MAX_RESULT_BYTES = 512 * 1024;

    static FileTask.Builder on(@Nullable String path) {
        return FileTask.newBuilder().setPath(Limits.requiredText("path", path, Command.MAX_PATH_BYTES));
    }

    /** A repeat starts nothing. */
    FileTaskRun start(FileTask.Builder task) {
        StartFileTask.Builder start =
                StartFileTask.newBuilder().setProcessId(id).setTask(task);
        link.call(Request.newBuilder().setStartFileTask(start), Response.KindCase.DONE);
        return this;
    }

    GuestStream stream() {
        return new GuestStream(link, id);
    }

    /** Waits for the end. Only a failure or a description has any bytes. */
    boolean endsQuietly() {
        Output output = awaitExit();
        return output.getExit().getExitCode() == 0 && output.getNextOffset() == 0;
    }

    /** Waits for the end, and throws if the task failed. */
    FileTaskResult result() {
        Output output = awaitExit();
        Exit exit = output.getExit();
        ByteString bytes = ByteString.copyFrom(
                output.getChunksList().stream().map(OutputChunk::getData).toList());
        if (exit.getOutOfMemory()) {
            throw new ProblemException(ProblemCode.SANDBOX_FULL, "The guest ran out of memory for this call.");
        }
        if (exit.getExitCode() != 0 || bytes.size() != output.getNextOffset()) {
            throw new ProblemException(
                    ProblemCode.CONFLICT,
                    "The guest's process for this call left no result, and exited with %d. It may have been killed, or /proc unmounted."
                            .formatted(exit.getExitCode()));
        }
        FileTaskResult result;
        try {
            result = FileTaskResult.parseFrom(bytes);
        } catch (InvalidProtocolBufferException _) {
            throw link.breach("a malformed result");
        }
        if (result.hasFailure()) {
            throw GuestLink.translate(result.getFailure());
        }
        return result;
    }

    /** For a stream that the guest no longer has: throws the task's failure, or else returns the likely cause. */
    ProblemException explainLostStream() {
        stream().close();
        Output output = awaitExit();
        if (output.getExit().getExitCode() == 0) {
            var _ = result();
        }
        return new ProblemException(
                ProblemCode.CONFLICT, "The transfer broke off in the guest, which gives up after two idle minutes.");
    }

    private Output awaitExit() {
        ReadOutput.Builder read = ReadOutput.newBuilder()
                .setProcessId(id)
                .setWaitMillis(WAIT_MILLIS)
                .setUntilExit(true);
        while (true) {
            Output output = link.call(Request.newBuilder().setReadOutput(read), Response.KindCase.OUTPUT)
                    .getOutput();
            if (output.hasExit()) {
                return output;
            }
            link.require(output.getNextOffset() < MAX_RESULT_BYTES, "too long a result");
            GuestLink.pause();
        }
    }
}
