package dev.ramet.hostd.vmm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ramet.pager.linux.Patience;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Bounded use of a VMM's Unix sockets, which have no timeouts of their own. */
public final class Sockets {
    /** Far longer than any step takes, even on an overloaded host. */
    public static final Duration LIMIT = Duration.ofMinutes(2);

    private static final int MAX_LINE_BYTES = 64 * 1024;

    public interface Exchange<T> {
        T run() throws IOException;
    }

    private Sockets() {}

    public static SocketChannel connect(Path socket) throws IOException {
        return SocketChannel.open(UnixDomainSocketAddress.of(socket));
    }

    /** Connects as soon as a VMM that is starting listens. */
    public static SocketChannel connectOnceListening(Path socket, VmHome home) throws IOException {
        Patience patience = new Patience("the VMM to listen on " + socket, LIMIT);
        while (true) {
            try {
                return connect(socket);
            } catch (IOException notYet) {
                if (home.cgroup().members().isEmpty()) {
                    throw new IOException("the VMM ended as it started", notYet);
                }
                patience.pause();
            }
        }
    }

    /** Waits for the VMM to connect, but not past its death. */
    public static SocketChannel acceptFromVmm(ServerSocketChannel listener, VmHome home) throws IOException {
        listener.configureBlocking(false);
        Patience patience = new Patience("the VMM to connect", LIMIT);
        SocketChannel accepted = listener.accept();
        while (accepted == null) {
            if (home.cgroup().members().isEmpty()) {
                throw new IOException("the VMM ended before it connected");
            }
            patience.pause();
            accepted = listener.accept();
        }
        return accepted;
    }

    /** Runs an exchange on a channel, and closes the channel under it if it outlasts the limit. */
    public static <T> T within(Duration limit, Closeable channel, Exchange<T> exchange) throws IOException {
        CompletableFuture<Void> finished = new CompletableFuture<>();
        var _ = finished.orTimeout(limit.toMillis(), TimeUnit.MILLISECONDS).exceptionally(_ -> {
            closeQuietly(channel);
            return null;
        });
        try {
            return exchange.run();
        } catch (ClosedChannelException e) {
            throw finished.isDone() ? new IOException("no answer within " + limit.toSeconds() + " s", e) : e;
        } finally {
            finished.complete(null);
        }
    }

    /** Reads no further than the line's end, which it leaves out. */
    public static String readLine(InputStream input) throws IOException {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        for (int next = input.read(); next != '\n'; next = input.read()) {
            if (next < 0) {
                throw new EOFException("the VMM closed the connection");
            }
            if (line.size() == MAX_LINE_BYTES) {
                throw new IOException("the VMM sent a line of over " + MAX_LINE_BYTES + " bytes");
            }
            line.write(next);
        }
        return line.toString(UTF_8).stripTrailing();
    }

    public static void closeQuietly(Closeable channel) {
        try {
            channel.close();
        } catch (IOException _) {
            // The descriptor is released all the same.
        }
    }
}
