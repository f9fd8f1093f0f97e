package dev.ramet.api.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.guest.GuestProcesses;
import dev.ramet.activities.guest.ProcessControl;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.proto.guest.Output;
import dev.ramet.proto.guest.OutputChunk;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import jakarta.websocket.CloseReason;
import jakarta.websocket.Endpoint;
import jakarta.websocket.EndpointConfig;
import jakarta.websocket.Session;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.tomcat.websocket.Constants;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One WebSocket on a process. It holds nothing of its own, so a client that comes back by offset misses no output. */
public final class TerminalSocket extends Endpoint {
    private static final Logger LOG = LoggerFactory.getLogger(TerminalSocket.class);
    private static final int MAX_INPUT_BYTES = 64 * 1024;
    private static final int MAX_TEXT_BYTES = 1024;

    /** How often the client is pinged, and its credential checked again. */
    private static final Duration BEAT = Duration.ofSeconds(10);

    /** Longer than input may wait for the guest, during which nothing is read. */
    private static final Duration SILENCE_LIMIT = Duration.ofMinutes(2);

    private final GuestProcesses processes;
    private final String processId;
    private final ProcessControl control;
    private final Runnable checkCredential;
    private final ReentrantLock sending = new ReentrantLock();
    private long offset;

    private record Instruction(
            @Nullable String type,
            @Nullable Integer columns,
            @Nullable Integer rows) {}

    private record Offset(String type, long offset) {}

    private record Ended(String type, ProcessesResource.ProcessExit exit) {}

    private record Failed(String type, String code, String detail) {}

    private interface Work {
        void run() throws IOException;
    }

    TerminalSocket(GuestProcesses processes, String processId, long offset, Runnable checkCredential) {
        this.processes = processes;
        this.processId = processId;
        this.control = processes.control(processId);
        this.offset = offset;
        this.checkCredential = checkCredential;
    }

    @Override
    public void onOpen(Session socket, EndpointConfig config) {
        socket.setMaxBinaryMessageBufferSize(MAX_INPUT_BYTES);
        socket.setMaxTextMessageBufferSize(MAX_TEXT_BYTES);
        socket.getUserProperties().put(Constants.READ_IDLE_TIMEOUT_MS, SILENCE_LIMIT.toMillis());
        socket.addMessageHandler(ByteBuffer.class, (ByteBuffer input) -> attempt(socket, () -> type(input)));
        socket.addMessageHandler(String.class, (String text) -> attempt(socket, () -> obey(text)));
        Thread.ofVirtual().name("terminal").start(() -> attempt(socket, () -> relayOutput(socket)));
    }

    @Override
    public void onError(Session socket, Throwable failure) {
        LOG.debug("The terminal of {} broke: {}", processId, failure.toString());
    }

    private void type(ByteBuffer input) {
        checkCredential.run();
        try {
            control.write(Ids.newSecret(), ByteString.copyFrom(input));
        } catch (ProblemException refusal) {
            // A key that is pressed as the process ends must not cost the client its last output.
            if (refusal.code() != ProblemCode.CONFLICT) {
                throw refusal;
            }
        }
    }

    private void obey(String text) {
        checkCredential.run();
        Instruction instruction = StrictJson.readObject(text.getBytes(UTF_8), Instruction.class);
        if (!"resize".equals(instruction.type())) {
            throw ProblemException.invalid("type", "must be resize; send input as binary messages");
        }
        control.resize(Ids.newSecret(), new SizeRequest(instruction.columns(), instruction.rows()).toSize());
    }

    private void relayOutput(Session socket) throws IOException {
        long beatNanos = System.nanoTime();
        while (socket.isOpen()) {
            Output output = processes.output(processId, offset, (double) BEAT.toSeconds());
            if (System.nanoTime() - beatNanos >= BEAT.toNanos() / 2) {
                beatNanos = System.nanoTime();
                checkCredential.run();
                send(() -> socket.getBasicRemote().sendPing(ByteBuffer.allocate(0)));
            }
            for (OutputChunk chunk : output.getChunksList()) {
                skipTo(socket, chunk.getOffset());
                send(() -> socket.getBasicRemote()
                        .sendBinary(ByteBuffer.wrap(chunk.getData().toByteArray())));
                offset += chunk.getData().size();
            }
            skipTo(socket, output.getNextOffset());
            if (output.hasExit()) {
                finish(socket, new Ended("exit", ProcessesResource.ProcessExit.of(output.getExit())));
            } else if (output.getChunksCount() == 0) {
                GuestProcesses.pause();
            }
        }
    }

    private void skipTo(Session socket, long next) throws IOException {
        if (next != offset) {
            offset = next;
            send(() -> socket.getBasicRemote().sendText(StrictJson.write(new Offset("offset", next))));
        }
    }

    private void attempt(Session socket, Work work) {
        try {
            try {
                work.run();
            } catch (ProblemException refusal) {
                Problem problem = refusal.problem();
                finish(socket, new Failed("error", refusal.code().wireName(), problem.detail()));
            }
        } catch (IOException | RuntimeException e) {
            onError(socket, e);
            close(socket, CloseReason.CloseCodes.UNEXPECTED_CONDITION);
        }
    }

    private void finish(Session socket, Record last) throws IOException {
        send(() -> socket.getBasicRemote().sendText(StrictJson.write(last)));
        close(socket, CloseReason.CloseCodes.NORMAL_CLOSURE);
    }

    private void close(Session socket, CloseReason.CloseCode code) {
        try {
            socket.close(new CloseReason(code, ""));
        } catch (IOException e) {
            onError(socket, e);
        }
    }

    private void send(Work message) throws IOException {
        sending.lock();
        try {
            message.run();
        } finally {
            sending.unlock();
        }
    }
}
