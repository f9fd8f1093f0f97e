package dev.ramet.api.e2b;

import com.google.protobuf.ByteString;
import dev.ramet.activities.guest.GuestProcesses;
import dev.ramet.proto.guest.Exit;
import dev.ramet.proto.guest.Output;
import dev.ramet.proto.guest.OutputChunk;
import java.io.IOException;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;

/** A process's start, its output from an offset on, and its end. */
record ProcessEvents(
        Call call, GuestProcesses processes, String processId, long pid, boolean isTerminal, long firstOffset)
        implements Reply.Source<Object> {
    @Override
    public void sendTo(Reply.Sink<Object> sink) throws IOException {
        sink.send(event("start", Map.of("pid", pid)));
        long offset = firstOffset;
        while (true) {
            Output output = processes.output(processId, offset, Reply.BEAT_SECONDS);
            call.recheckCredential();
            for (OutputChunk chunk : output.getChunksList()) {
                noteGap(sink, chunk.getOffset() - offset);
                sink.send(data(chunk.getStream() == OutputChunk.Stream.STDERR ? "stderr" : "stdout", chunk.getData()));
                offset = chunk.getOffset() + chunk.getData().size();
            }
            noteGap(sink, output.getNextOffset() - offset);
            offset = output.getNextOffset();
            if (output.hasExit()) {
                sink.send(event("end", endOf(output.getExit())));
                return;
            }
            if (output.getChunksCount() == 0) {
                sink.send(event("keepalive", Map.of()));
                GuestProcesses.pause();
            }
        }
    }

    /** The protocol has no word for it. */
    private void noteGap(Reply.Sink<Object> sink, long bytes) throws IOException {
        if (bytes > 0) {
            String note = "\n[ramet: %d bytes of output were dropped before they were read]\n".formatted(bytes);
            sink.send(data("stderr", ByteString.copyFromUtf8(note)));
        }
    }

    private Object data(String stream, ByteString bytes) {
        return event(
                "data", Map.of(isTerminal ? "pty" : stream, Base64.getEncoder().encodeToString(bytes.toByteArray())));
    }

    private static Map<String, Object> endOf(Exit exit) {
        if (exit.getTimedOut()) {
            throw new Refusal(504, "deadline_exceeded", "The command ran out of time, and was killed");
        }
        String status = "exit status " + exit.getExitCode() + (exit.getOutOfMemory() ? " (out of memory)" : "");
        Map<String, Object> end =
                new HashMap<>(Map.of("exitCode", exit.getExitCode(), "exited", true, "status", status));
        if (exit.getExitCode() != 0) {
            end.put("error", status);
        }
        return end;
    }

    private static Object event(String kind, Map<String, ?> fields) {
        return Map.of("event", Map.of(kind, fields));
    }
}
