package dev.ramet.blockstore.nbd;

import static dev.ramet.blockstore.Fixtures.MIB;
import static dev.ramet.blockstore.Fixtures.assertSame;
import static dev.ramet.blockstore.Fixtures.diskOf;
import static dev.ramet.blockstore.Fixtures.filled;
import static dev.ramet.blockstore.Fixtures.flipByte;
import static dev.ramet.blockstore.Fixtures.random;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.Fixtures;
import dev.ramet.blockstore.MemoryDevice;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class ProtocolTest extends ServerFixture {
    private static final int UNSUPPORTED = 0x80000001;
    private static final int INVALID = 0x80000003;

    private final byte[] content = random(1, 4 * MIB);

    @Test
    void servesRequestsLargerThanItAdvertises() throws IOException {
        NbdClient client = connect(serve(new MemoryDevice(content)));
        byte[] data = random(2, 3 * MIB + 7);

        assertThat(client.write(11, data)).isZero();
        assertSame(Arrays.copyOfRange(content, 11, 11 + data.length), data);
        assertSame(client.read(11, data.length), data);
        assertThat(client.read(0, 0)).isEmpty();
    }

    @Test
    void answersInOrderRequestsThatArriveTogether() throws IOException {
        NbdClient client = connect(serve(new MemoryDevice(content)));
        int pairs = 40;
        ByteArrayOutputStream requests = new ByteArrayOutputStream();
        for (int pair = 0; pair < pairs; pair++) {
            requests.write(client.nextRequest(NbdClient.WRITE, pair, 61 * pair));
            requests.write(random(pair, 61 * pair));
            requests.write(client.nextRequest(NbdClient.READ, pair, 61 * pair));
        }

        client.send(requests.toByteArray());

        for (int pair = 0; pair < pairs; pair++) {
            assertThat(client.receiveError()).isZero();
            assertThat(client.receiveError()).isZero();
            assertSame(client.receive(61 * pair), random(pair, 61 * pair));
        }
    }

    @Test
    void invalidRequestsGetEinvalAndChangeNothing() throws IOException {
        byte[] before = content.clone();
        NbdClient client = connect(serve(new MemoryDevice(content)));
        for (long offset : new long[] {content.length - 1, content.length + 1, -1, Long.MAX_VALUE, Long.MIN_VALUE}) {
            assertThat(client.write(offset, filled(1, 2))).isEqualTo(NbdClient.EINVAL);
            for (int command : new int[] {NbdClient.READ, NbdClient.TRIM, NbdClient.WRITE_ZEROES}) {
                assertThat(client.request(command, offset, 2)).isEqualTo(NbdClient.EINVAL);
            }
        }
        assertThat(client.request(NbdClient.READ, 0, -1)).isEqualTo(NbdClient.EINVAL);
        assertThat(client.request(99, 0, 1)).isEqualTo(NbdClient.EINVAL);
        assertThat(client.request(NbdClient.TRIM | (1 << 25), 0, 1)).isEqualTo(NbdClient.EINVAL);
        assertSame(client.read(0, content.length), before);
    }

    @Test
    void flushesOnFlushAndFuaOnly() throws IOException {
        AtomicInteger flushes = new AtomicInteger();
        NbdClient client = connect(serve(new MemoryDevice(content) {
            @Override
            public void flush() {
                flushes.incrementAndGet();
            }
        }));
        assertThat(client.write(0, filled(1, 10))).isZero();
        assertThat(flushes).hasValue(0);

        assertThat(client.request(NbdClient.FLUSH, 0, 0)).isZero();
        assertThat(client.request(NbdClient.WRITE_ZEROES | NbdClient.FUA, 0, 10))
                .isZero();
        client.sendRequest(NbdClient.WRITE | NbdClient.FUA, 0, 1);
        client.send(new byte[1]);
        assertThat(client.receiveError()).isZero();
        assertThat(flushes).hasValue(3);

        client.sendRequest(NbdClient.DISCONNECT, 0, 0);
        assertThat(client.isDropped()).isTrue();
    }

    @Test
    void aCorruptChunkIsEioEvenLateInALargeRead() throws IOException {
        BlockStore store = closeLater(BlockStore.open(directory.resolve("store")));
        NbdClient client = connect(serve(diskOf(store, content)));
        flipByte(Fixtures.onlyFileIn(directory.resolve("store/packs")), 3 * MIB);

        assertThat(client.request(NbdClient.READ, 3 * MIB, 1)).isEqualTo(NbdClient.EIO);
        assertThat(client.request(NbdClient.READ, 0, content.length)).isEqualTo(NbdClient.EIO);
        assertThat(client.write(3 * MIB, new byte[1])).isEqualTo(NbdClient.EIO);
        assertThat(client.read(0, 1)).containsExactly(content[0]);
    }

    @Test
    void smallReadsThatArriveTogetherEachGetTheirOwnDataOrError() throws IOException {
        BlockStore store = closeLater(BlockStore.open(directory.resolve("store")));
        NbdClient client = connect(serve(diskOf(store, content)));
        flipByte(Fixtures.onlyFileIn(directory.resolve("store/packs")), 3 * MIB);
        int reads = 100;
        ByteArrayOutputStream requests = new ByteArrayOutputStream();
        for (int read = 0; read < reads; read++) {
            requests.write(client.nextRequest(NbdClient.READ, read % 7 == 3 ? 3 * MIB : read * 5000, 4100 - read));
        }

        client.send(requests.toByteArray());
        // The start of a further request holds back no reply.
        client.send(new byte[27]);

        for (int read = 0; read < reads; read++) {
            assertThat(client.receiveError()).isEqualTo(read % 7 == 3 ? NbdClient.EIO : 0);
            if (read % 7 != 3) {
                assertSame(client.receive(4100 - read), Arrays.copyOfRange(content, read * 5000, read * 4999 + 4100));
            }
        }
    }

    @Test
    void refusesBadOptionsAndGoesOn() throws IOException {
        NbdClient client = greeted(serve(new MemoryDevice(content)), 3);

        assertThat(client.option(1234, new byte[100])).isEqualTo(UNSUPPORTED);
        assertThat(client.option(3, new byte[1])).isEqualTo(INVALID);
        assertThat(client.option(7, new byte[0])).isEqualTo(INVALID);
        assertThat(client.option(7, filled(0xff, 6))).isEqualTo(INVALID);
        assertThat(client.option(6, new byte[] {0, 0, 0, 0, 0, 9})).isEqualTo(INVALID);
        assertThat(client.option(2, new byte[0])).as("abort is acknowledged").isEqualTo(1);
        assertThat(client.isDropped()).isTrue();
    }

    @Test
    void dropsClientsThatBreakTheProtocolOrItsLimits() throws IOException {
        Path socket = serve(new MemoryDevice(content));
        assertThat(greeted(socket, -1).isDropped()).isTrue();

        NbdClient badOptionMagic = greeted(socket, 1);
        badOptionMagic.send(new byte[16]);
        NbdClient hugeOption = greeted(socket, 1);
        hugeOption.sendOption(7, -1, new byte[0]);
        NbdClient endlessOptions = greeted(socket, 1);
        for (int i = 0; i < 64; i++) {
            assertThat(endlessOptions.option(1234, new byte[0])).isEqualTo(UNSUPPORTED);
        }
        NbdClient badRequestMagic = connect(socket);
        badRequestMagic.send(new byte[28]);
        NbdClient hugeWrite = connect(socket);
        hugeWrite.sendRequest(NbdClient.WRITE, 0, 32 * MIB + 1);

        assertThat(List.of(badOptionMagic, hugeOption, endlessOptions, badRequestMagic, hugeWrite))
                .allMatch(NbdClient::isDropped);
        assertThat(connect(socket).read(0, 1)).containsExactly(content[0]);
    }

    @Test
    void aWriteThatIsCutOffIsNotApplied() throws IOException {
        byte[] before = content.clone();
        Path socket = directory.resolve("socket");
        try (NbdServer _ = NbdServer.listen(socket, new MemoryDevice(content));
                NbdClient client = NbdClient.connect(socket)) {
            client.sendRequest(NbdClient.WRITE, 0, MIB);
            // More than a socket buffers, so the server has read most of it when this returns.
            client.send(new byte[MIB - 1]);
        }
        assertSame(content, before);
    }

    private NbdClient greeted(Path socket, int flags) throws IOException {
        NbdClient client = closeLater(new NbdClient(socket));
        client.greet(flags);
        return client;
    }
}
