package dev.ramet.hostd.vmm.qemu;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ramet.hostd.vmm.Sockets;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.Map;
import java.util.UUID;
import java.util.function.Predicate;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A connection to QEMU's monitor, for one caller at a time. */
final class Qmp implements Closeable {
    /** QEMU understood the command and refused it; the connection is still good. */
    static final class Refusal extends IOException {
        Refusal(String message) {
            super(message);
        }
    }

    private final SocketChannel channel;
    private final InputStream input;
    private String migrationStatus = "";
    private boolean wasReset;

    private Qmp(SocketChannel channel) {
        this.channel = channel;
        this.input = new BufferedInputStream(Channels.newInputStream(channel));
    }

    /** Returns once QEMU's main loop is running. */
    static Qmp negotiate(SocketChannel channel) throws IOException {
        Qmp monitor = new Qmp(channel);
        try {
            monitor.await(message -> message.has("QMP"));
            monitor.execute("qmp_capabilities");
            return monitor;
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    JsonNode execute(String command) throws IOException {
        return execute(command, Map.of());
    }

    JsonNode execute(String command, Map<String, ?> arguments) throws IOException {
        // Unique across connections, since the answer to an earlier hostd's command may still come.
        String id = UUID.randomUUID().toString();
        String request =
                JsonMapper.shared().writeValueAsString(Map.of("execute", command, "arguments", arguments, "id", id));
        Channels.newOutputStream(channel).write(request.getBytes(UTF_8));
        JsonNode reply = await(message -> message.path("id").asString("").equals(id));
        if (reply.has("error")) {
            throw new Refusal(
                    "QEMU refused " + command + ": " + reply.at("/error/desc").asString(""));
        }
        return reply.path("return");
    }

    void startMigration(String command, String uri) throws IOException {
        migrationStatus = "";
        execute(command, Map.of("uri", uri));
    }

    void awaitMigration() throws IOException {
        if (!migrationHasEnded()) {
            await(_ -> migrationHasEnded());
        }
        if (!migrationStatus.equals("completed")) {
            throw new IOException("QEMU's transfer of device state ended as " + migrationStatus + ": "
                    + execute("query-migrate").path("error-desc").asString(""));
        }
    }

    /** Returns once the machine has been reset, which may be before or after QEMU answers. */
    void reset() throws IOException {
        wasReset = false;
        execute("system_reset");
        if (!wasReset) {
            await(_ -> wasReset);
        }
    }

    boolean isOpen() {
        return channel.isOpen();
    }

    private boolean migrationHasEnded() {
        return migrationStatus.matches("completed|failed|cancelled");
    }

    private JsonNode await(Predicate<JsonNode> wanted) throws IOException {
        try {
            return Sockets.within(Sockets.LIMIT, channel, () -> {
                JsonNode message;
                do {
                    message = readMessage();
                } while (!wanted.test(message));
                return message;
            });
        } catch (IOException | JacksonException e) {
            channel.close();
            throw new IOException("QEMU's monitor failed: " + e.getMessage(), e);
        }
    }

    private JsonNode readMessage() throws IOException {
        JsonNode message = JsonMapper.shared().readTree(Sockets.readLine(input));
        String event = message.path("event").asString("");
        wasReset |= event.equals("RESET");
        if (event.equals("MIGRATION")) {
            migrationStatus = message.at("/data/status").asString("");
        }
        return message;
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
