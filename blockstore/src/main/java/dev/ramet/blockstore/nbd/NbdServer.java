package dev.ramet.blockstore.nbd;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.ramet.blockstore.BlockDevice;
import java.io.Closeable;
import java.io.IOException;
import java.net.ConnectException;
import java.net.ProtocolException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves one device over NBD on a unix socket.
 *
 * <p>An idle connection waits on a virtual thread. A busy one borrows a platform thread: file I/O would hold one of
 * the few carrier threads, and only the kernel's scheduler can preempt a client that never pauses.
 */
public final class NbdServer implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(NbdServer.class);
    private static final int MAX_CONNECTIONS = 8;
    private static final Duration ACCEPT_INTERVAL = Duration.ofMillis(1);
    private static final Duration ACCEPT_RETRY = Duration.ofMillis(100);
    private static final Duration WARNING_INTERVAL = Duration.ofSeconds(10);

    /** Bounded by the connections of all exports, each of which has at most one thread. */
    private static final ExecutorService WORKERS = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            2,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            Thread.ofPlatform().name("nbd-worker-", 0).daemon().factory());

    private final Path socket;
    private final BlockDevice device;
    private final ServerSocketChannel listener;
    private final Set<Wire> connections = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads =
            Executors.newThreadPerTaskExecutor(Thread.ofVirtual().name("nbd").factory());
    private final AtomicLong nextWarningNanos = new AtomicLong(System.nanoTime());
    private final Object admission = new Object();

    private NbdServer(Path socket, BlockDevice device, ServerSocketChannel listener) {
        this.socket = socket;
        this.device = device;
        this.listener = listener;
    }

    /** Replaces a socket that nothing listens on. Whoever may open the socket may read and write the device. */
    public static NbdServer listen(Path unixSocket, BlockDevice device) throws IOException {
        ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            removeIfStale(unixSocket);
            listener.bind(UnixDomainSocketAddress.of(unixSocket));
        } catch (IOException e) {
            listener.close();
            throw new IOException("cannot serve NBD at " + unixSocket + ": " + e.getMessage(), e);
        }
        NbdServer server = new NbdServer(unixSocket, device, listener);
        server.threads.execute(server::acceptAll);
        return server;
    }

    /** Ends the connections, waits for the device calls in progress, and removes the socket. */
    @Override
    public synchronized void close() throws IOException {
        if (!listener.isOpen()) {
            return;
        }
        synchronized (admission) {
            listener.close();
        }
        for (Wire wire : connections) {
            wire.close();
        }
        threads.close();
        Files.deleteIfExists(socket);
    }

    private static void removeIfStale(Path socket) throws IOException {
        if (!Files.exists(socket, NOFOLLOW_LINKS)) {
            return;
        }
        if (!Files.readAttributes(socket, BasicFileAttributes.class, NOFOLLOW_LINKS)
                .isOther()) {
            throw new IOException("it exists and is not a socket");
        }
        try (SocketChannel probe = SocketChannel.open(StandardProtocolFamily.UNIX)) {
            probe.configureBlocking(false);
            probe.connect(UnixDomainSocketAddress.of(socket));
        } catch (ConnectException e) {
            Files.delete(socket);
            return;
        }
        throw new IOException("another server listens there");
    }

    private void acceptAll() {
        while (listener.isOpen()) {
            try {
                admit(listener.accept());
                // Virtual threads are not preempted, and a client can keep the backlog full.
                LockSupport.parkNanos(ACCEPT_INTERVAL.toNanos());
            } catch (IOException e) {
                if (listener.isOpen()) {
                    warn("cannot accept a connection", e);
                    LockSupport.parkNanos(ACCEPT_RETRY.toNanos());
                }
            }
        }
    }

    private void admit(SocketChannel channel) throws IOException {
        synchronized (admission) {
            if (!listener.isOpen() || connections.size() == MAX_CONNECTIONS) {
                channel.close();
                throw new ProtocolException("the limit is " + MAX_CONNECTIONS + " connections");
            }
            Wire wire = Wire.over(channel);
            connections.add(wire);
            threads.execute(() -> serve(wire));
        }
    }

    private void serve(Wire wire) {
        try (wire) {
            boolean open = new Handshake(wire, device.sizeBytes()).negotiate();
            while (open) {
                wire.awaitInput(Wire.FOREVER);
                open = serveOnWorker(wire);
            }
        } catch (ProtocolException | RuntimeException e) {
            warn("dropped a client", e);
        } catch (IOException e) {
            LOG.debug("A connection to {} ended", socket, e);
        } finally {
            connections.remove(wire);
        }
    }

    private boolean serveOnWorker(Wire wire) throws IOException {
        Transmission transmission = new Transmission(wire, device, e -> warn("failed a request", e));
        CompletableFuture<Boolean> stillOpen = new CompletableFuture<>();
        WORKERS.execute(() -> {
            try {
                stillOpen.complete(transmission.serveUntilQuiet());
            } catch (IOException | RuntimeException | Error e) {
                stillOpen.completeExceptionally(e);
            }
        });
        try {
            // Not interruptible: close() relies on this thread outliving the worker's call.
            return stillOpen.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof IOException cause) {
                throw cause;
            }
            throw e;
        }
    }

    /** The client decides how often things go wrong, and must not be able to fill the log. */
    private void warn(String what, Exception cause) {
        long now = System.nanoTime();
        long next = nextWarningNanos.get();
        if (now - next >= 0 && nextWarningNanos.compareAndSet(next, now + WARNING_INTERVAL.toNanos())) {
            LOG.warn("The NBD server at {} {}", socket, what, cause);
        }
    }
}
