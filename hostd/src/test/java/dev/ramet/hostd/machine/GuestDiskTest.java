package dev.ramet.hostd.machine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.ramet.blockstore.Disk;
import dev.ramet.blockstore.StorageFullException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class GuestDiskTest {
    /** Is full for its first write, and cannot be read. */
    private static final class AilingDisk implements Disk {
        private final byte[] written = new byte[3];
        private boolean full = true;
        private Runnable duringWrite = () -> {};

        @Override
        public long sizeBytes() {
            return written.length;
        }

        @Override
        public void read(long offset, ByteBuffer target) throws IOException {
            throw new IOException("chunk 12ab is corrupt");
        }

        @Override
        public void write(long offset, ByteBuffer source) throws IOException {
            if (full) {
                full = false;
                source.get();
                throw new StorageFullException("no room", new IOException());
            }
            duringWrite.run();
            source.get(written);
        }

        @Override
        public void writeZeros(long offset, long length) {}

        @Override
        public void flush() {}

        @Override
        public void seal(String imageId) {}
    }

    private final AilingDisk below = new AilingDisk();
    private final CompletableFuture<String> ended = new CompletableFuture<>();
    private final GuestDisk disk = new GuestDisk(below.sizeBytes(), ended, this::noteFull, false);
    private final List<Boolean> waitingWhenFull = new ArrayList<>();
    private final List<Optional<Duration>> stallAgesWhenFull = new ArrayList<>();

    @BeforeEach
    void insert() {
        disk.insert(below);
    }

    @Test
    void aBlankDiskReadsAsZerosAndTakesNoWrite() throws IOException {
        GuestDisk blank = new GuestDisk(3, ended, this::noteFull, false);
        ByteBuffer read = ByteBuffer.wrap(new byte[] {1, 2, 3});

        blank.read(0, read);

        assertThat(read.array()).containsOnly(0);
        assertThatThrownBy(() -> blank.write(0, read.flip())).hasMessage("the VM has no disk yet");
    }

    private void noteFull() {
        stallAgesWhenFull.add(disk.stallAge());
        waitingWhenFull.add(disk.isWaitingForRoom());
    }

    @Test
    void aWriteWaitsForRoomAndThenLandsWhole() throws IOException {
        disk.write(0, ByteBuffer.wrap(new byte[] {1, 2, 3}));

        assertThat(below.written).containsExactly(1, 2, 3);
        assertThat(ended).isNotDone();
        assertThat(waitingWhenFull).containsExactly(true);
        assertThat(disk.isWaitingForRoom()).isFalse();
    }

    @Test
    void aStallHasNoAgeWhileItLastsAndIsRememberedAfterwards() throws IOException {
        assertThat(disk.stallAge()).isEmpty();

        disk.write(0, ByteBuffer.allocate(3));

        assertThat(stallAgesWhenFull).containsExactly(Optional.of(Duration.ZERO));
        await().until(() -> disk.stallAge().orElseThrow().isPositive());
    }

    @Test
    void withABucketASlowAccessCountsWhileItLastsAndIsRememberedAfterwards() throws IOException {
        GuestDisk backed = new GuestDisk(below.sizeBytes(), ended, this::noteFull, true);
        backed.insert(below);
        below.duringWrite = () -> await().until(() -> backed.slowAccessAge().equals(Optional.of(Duration.ZERO)));
        assertThat(backed.slowAccessAge()).isEmpty();

        backed.write(0, ByteBuffer.allocate(3));

        assertThat(backed.slowAccessAge().orElseThrow()).isPositive();
    }

    @Test
    void aWriteStopsWaitingOnceTheVmHasEnded() {
        ended.complete("it was stopped");

        assertThatThrownBy(() -> disk.write(0, ByteBuffer.allocate(3))).isInstanceOf(StorageFullException.class);
    }

    @Test
    void aCorruptBlockEndsTheVmWithTheReason() {
        assertThatThrownBy(() -> disk.read(0, ByteBuffer.allocate(1))).isInstanceOf(IOException.class);

        assertThat(ended).isCompletedWithValue("its disk failed: chunk 12ab is corrupt");
    }
}
