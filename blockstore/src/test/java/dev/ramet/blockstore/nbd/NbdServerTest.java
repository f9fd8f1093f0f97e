package dev.ramet.blockstore.nbd;

import static dev.ramet.blockstore.Fixtures.BLOCK;
import static dev.ramet.blockstore.Fixtures.MIB;
import static dev.ramet.blockstore.Fixtures.filled;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;

import dev.ramet.blockstore.MemoryDevice;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class NbdServerTest extends ServerFixture {
    private final MemoryDevice device = new MemoryDevice(filled(7, MIB));
    private final Semaphore flushesStarted = new Semaphore(0);
    private final Semaphore flushesAllowed = new Semaphore(0);

    /** It spins, because a virtual thread that parked would free its carrier, and a real sync does not. */
    private final MemoryDevice slowToFlush = new MemoryDevice(new byte[BLOCK]) {
        @Override
        public void flush() {
            flushesStarted.release();
            while (!flushesAllowed.tryAcquire()) {
                Thread.onSpinWait();
            }
        }
    };

    @Test
    void limitsConnectionsAndFreesTheirPlaces() throws IOException {
        Path socket = serve(device);
        NbdClient first = connect(socket);
        for (int i = 1; i < 8; i++) {
            connect(socket);
        }
        assertThat(closeLater(new NbdClient(socket)).isDropped()).isTrue();

        first.close();
        await().ignoreExceptionsInstanceOf(IOException.class)
                .until(() -> connect(socket).read(0, 1)[0] == 7);
    }

    @Test
    void slowFlushesAndDeafClientsDoNotHoldUpAnotherExport() throws Exception {
        int stalled = Runtime.getRuntime().availableProcessors() + 1;
        try {
            for (int i = 0; i < stalled; i++) {
                connect(serve(slowToFlush)).sendRequest(NbdClient.FLUSH, 0, 0);
                connect(serve(device)).sendRequest(NbdClient.READ, 0, MIB);
            }
            flushesStarted.acquire(stalled);
            assertThat(connect(serve(device)).read(0, 1)).containsExactly(7);
        } finally {
            flushesAllowed.release(stalled);
        }
    }

    @Test
    void idleExportsHoldNoPlatformThreadAndWakeUp() throws IOException {
        assertThat(connect(serve(device)).read(0, 1)).containsExactly(7);
        int before = platformThreads();
        int exports = 50 + 2 * Runtime.getRuntime().availableProcessors();
        List<NbdClient> clients = new ArrayList<>();
        for (int i = 0; i < exports; i++) {
            clients.add(connect(serve(device)));
            assertThat(clients.getLast().read(0, 1)).containsExactly(7);
        }

        await().atMost(Duration.ofMinutes(1)).until(() -> platformThreads() < before + exports / 2);
        for (NbdClient client : clients) {
            assertThat(client.read(0, 1)).containsExactly(7);
        }
    }

    @Test
    void closeWaitsForTheRequestInFlight() throws Exception {
        Path socket = directory.resolve("socket");
        NbdServer server = closeLater(NbdServer.listen(socket, slowToFlush));
        NbdClient client = connect(socket);
        client.sendRequest(NbdClient.FLUSH, 0, 0);
        flushesStarted.acquire();

        Thread closer =
                Thread.ofPlatform().start(() -> assertThatCode(server::close).doesNotThrowAnyException());
        try {
            assertThat(client.isDropped()).isTrue();
            await().until(() -> closer.getState() == Thread.State.TIMED_WAITING);
            assertThat(socket).exists();
        } finally {
            flushesAllowed.release();
        }
        closer.join();
        assertThat(socket).doesNotExist();
    }

    @Test
    void replacesOnlyAStaleSocket() throws IOException {
        Path socket = directory.resolve("socket");
        try (ServerSocketChannel dead = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            dead.bind(UnixDomainSocketAddress.of(socket));
        }
        closeLater(NbdServer.listen(socket, device));
        Path file = Files.writeString(directory.resolve("file"), "keep");

        assertThatIOException()
                .isThrownBy(() -> NbdServer.listen(socket, device))
                .withMessageContaining("listens");
        assertThatIOException().isThrownBy(() -> NbdServer.listen(file, device)).withMessageContaining("not a socket");
        assertThat(file).hasContent("keep");
        assertThat(connect(socket).read(0, 1)).containsExactly(7);
    }

    private static int platformThreads() {
        return ManagementFactory.getThreadMXBean().getThreadCount();
    }
}
