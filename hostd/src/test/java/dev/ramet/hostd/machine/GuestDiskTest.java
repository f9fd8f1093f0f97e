package dev.ramet.hostd.machine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.blockstore.BlockDevice;
import dev.ramet.blockstore.StorageFullException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class GuestDiskTest {
    /** Is full for its first write, and cannot be read. */
    private static final class AilingDisk implements BlockDevice {
        private final byte[] written = new byte[3];
        private boolean full = true;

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
            source.get(written);
        }

        @Override
        public void writeZeros(long offset, long length) {}

        @Override
        public void flush() {}
    }

    private final AilingDisk below = new AilingDisk();
    private final CompletableFuture<String> ended = new CompletableFuture<>();
    private final GuestDisk disk = new GuestDisk(below, ended);

    @Test
    void aWriteWaitsForRoomAndThenLandsWhole() throws IOException {
        disk.write(0, ByteBuffer.wrap(new byte[] {1, 2, 3}));

        assertThat(below.written).containsExactly(1, 2, 3);
        assertThat(ended).isNotDone();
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
