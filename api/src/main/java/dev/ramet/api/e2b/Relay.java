package dev.ramet.api.e2b;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.primitives.Bytes;
import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.guest.Command;
import dev.ramet.activities.guest.GuestProcesses;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.proto.guest.Output;
import dev.ramet.proto.guest.OutputChunk;
import dev.ramet.workflows.ProblemCode;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One request to the guest's {@code contexts.py}, which a command carries there, and its answer. */
final class Relay {
    /** A snapshot keeps the program that listens here, so a change that an older one would misread needs a new number. */
    private static final String ADDRESS = "ramet-e2b-contexts-1";

    private static final String RELAY = source("relay.py");
    private static final ByteString PROGRAMS = ByteString.copyFromUtf8(
            """
            import sys
            sys.modules["supervisor"] = type(sys)("supervisor")
            exec(%s, vars(sys.modules["supervisor"]))
            %s\0%s\0""".formatted(StrictJson.write(source("supervisor.py")), source("contexts.py"), source("kernel.py")));
    private static final int MAX_REQUEST_BYTES = 1_000_000;
    private static final int MAX_HEAD_BYTES = 256 * 1024;
    private static final int MAX_COMPLAINT_BYTES = 2000;
    /** Short, since code that nobody waits for keeps its context from the next call. */
    private static final double BEAT_SECONDS = 1;

    private static final int SIGTERM = 15;
    private static final ByteString LINE_END = ByteString.copyFromUtf8("\n");
    private static final ByteString KEEPALIVE = ByteString.copyFromUtf8("{\"type\": \"keepalive\"}\n");
    private static final ByteString END = ByteString.copyFromUtf8("{\"type\": \"end_of_execution\"}\n");

    private final Call call;
    private final GuestProcesses processes;
    private final String processId;
    private ByteString unsent = ByteString.EMPTY;
    private ByteString complaint = ByteString.EMPTY;
    private long offset;
    private boolean hasExited;

    Relay(Call call, Workplaces workplaces, Map<String, String> request, @Nullable Map<String, String> env) {
        ByteString json = ByteString.copyFrom(Limits.utf8("code", StrictJson.write(request)));
        if (json.size() > MAX_REQUEST_BYTES) {
            throw ProblemException.invalid(
                    "code", "must be at most %d bytes as JSON; write data to a file".formatted(MAX_REQUEST_BYTES));
        }
        Workplace place = workplaces.of(call);
        // As the template's own account, so that what a cell installs can be imported at once.
        var command = new Command(
                List.of("python3", "-uISc", RELAY, ADDRESS),
                place.workingFolder(null),
                env,
                null,
                PROGRAMS.concat(json),
                null);
        this.call = call;
        processId = place.processes().start(Ids.newSecret(), command);
        processes = workplaces.processesWhileAwake(call);
        call.afterResponse.add(this::hangUp);
    }

    /** Returns the body of the first line, or throws its refusal. */
    JsonNode head() {
        int end = lineEnd();
        while (end < 0 && !hasExited && unsent.size() <= MAX_HEAD_BYTES) {
            read();
            end = lineEnd();
        }
        if (end < 0) {
            throw new ProblemException(
                    ProblemCode.INVALID_REQUEST,
                    "Running code needs python3, 3.8 or later, with IPython, in the sandbox. It says: "
                            + complaint.toStringUtf8().strip());
        }
        JsonNode head = StrictJson.readObject(unsent.substring(0, end).toByteArray(), JsonNode.class);
        unsent = unsent.substring(end + 1);
        String message = head.path("message").asText();
        return switch (head.path("status").asInt()) {
            case 200 -> head.path("body");
            case 404 -> throw new ProblemException(ProblemCode.NOT_FOUND, message);
            case 409 -> throw new ProblemException(ProblemCode.CONFLICT, message);
            default -> throw new ProblemException(ProblemCode.INVALID_REQUEST, message);
        };
    }

    /** Passes on the lines after the head as they come. */
    void sendEventsTo(Reply.Sink<ByteString> sink) throws IOException {
        ByteString tail = LINE_END;
        while (true) {
            sink.send(unsent.isEmpty() && tail.endsWith(LINE_END) ? KEEPALIVE : unsent);
            tail = lastOf(tail.concat(unsent), END.size());
            unsent = ByteString.EMPTY;
            if (tail.equals(END)) {
                return;
            }
            if (hasExited) {
                throw new ProblemException(ProblemCode.CONFLICT, "The interpreter ended before the code did.");
            }
            read();
        }
    }

    private void read() {
        Output output = processes.output(processId, offset, BEAT_SECONDS);
        call.recheckCredential();
        for (OutputChunk chunk : output.getChunksList()) {
            if (chunk.getOffset() != offset) {
                throw new ProblemException(
                        ProblemCode.SANDBOX_FULL, "The guest lacked the memory to keep the code's output.");
            }
            offset += chunk.getData().size();
            if (chunk.getStream() == OutputChunk.Stream.STDOUT) {
                unsent = unsent.concat(chunk.getData());
            } else {
                complaint = lastOf(complaint.concat(chunk.getData()), MAX_COMPLAINT_BYTES);
            }
        }
        hasExited = output.hasExit();
        if (!hasExited && output.getChunksCount() == 0) {
            GuestProcesses.pause();
        }
    }

    /** The interpreter interrupts the code of a relay that has gone. SIGKILL would take the interpreter along. */
    private void hangUp() {
        try {
            if (!hasExited) {
                processes.control(processId).signal(Ids.newSecret(), SIGTERM);
            }
        } catch (ProblemException _) {
            // The sandbox has ended, or is paused and goes on with the code after a resume.
        }
    }

    private int lineEnd() {
        return Bytes.indexOf(unsent.toByteArray(), (byte) '\n');
    }

    private static ByteString lastOf(ByteString bytes, int count) {
        return bytes.substring(Math.max(0, bytes.size() - count));
    }

    private static String source(String name) {
        try (InputStream program = requireNonNull(Relay.class.getResourceAsStream(name), name)) {
            return new String(program.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
