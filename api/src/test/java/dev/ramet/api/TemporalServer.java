package dev.ramet.api;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;

/** A real Temporal dev server on a database file. The CLI must be on PATH. */
public final class TemporalServer implements AutoCloseable {
    /** It has this one beside {@code default}. */
    public static final String OTHER_NAMESPACE = "ramet.other";

    private final Path folder;
    private final int port = freePort();
    private Process process;

    public TemporalServer(Path folder) {
        this.folder = folder;
    }

    public static int freePort() {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public String address() {
        return "127.0.0.1:" + port;
    }

    public void start() throws IOException {
        process = new ProcessBuilder(
                        "temporal",
                        "server",
                        "start-dev",
                        "--headless",
                        "--namespace",
                        OTHER_NAMESPACE,
                        "--ip",
                        "127.0.0.1",
                        "--port",
                        Integer.toString(port),
                        "--db-filename",
                        folder.resolve("temporal.db").toString(),
                        "--sqlite-pragma",
                        "journal_mode=WAL")
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("temporal.log").toFile())
                .start();
    }

    @Override
    public void close() {
        if (process != null) {
            process.destroyForcibly().onExit().join();
        }
    }
}
