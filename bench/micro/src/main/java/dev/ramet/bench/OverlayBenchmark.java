package dev.ramet.bench;

import dev.ramet.blockstore.Disk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** Scattered 4 KiB writes and reads in a disk's overlay, without a flush. */
@State(Scope.Thread)
public class OverlayBenchmark {
    private static final int BLOCK_BYTES = 4096;
    private static final int BLOCKS = 16_384;

    /** Odd, so that its multiples reach every block once. */
    private static final int STRIDE = 6271;

    private final SplittableRandom random = new SplittableRandom(1);
    private final ByteBuffer block = ByteBuffer.allocateDirect(BLOCK_BYTES).put(Filling.RANDOM.bytes(1, BLOCK_BYTES));
    private ScratchStore scratch;
    private Disk written;

    @Setup
    public void fill() throws IOException {
        scratch = new ScratchStore(Filling.RANDOM, BLOCK_BYTES);
        written = writeNewDisk("written");
    }

    @TearDown
    public void delete() throws IOException {
        scratch.close();
    }

    /** Also appends to the log and changes the map. Making and deleting the disk is shared among the writes. */
    @Benchmark
    @OperationsPerInvocation(BLOCKS)
    public void firstWrite() throws IOException {
        writeNewDisk("fresh");
        scratch.store().deleteDisk("fresh");
    }

    @Benchmark
    public void rewrite() throws IOException {
        written.write(anyOffset(), block.clear());
    }

    @Benchmark
    public ByteBuffer read() throws IOException {
        written.read(anyOffset(), block.clear());
        return block;
    }

    private Disk writeNewDisk(String id) throws IOException {
        Disk disk = scratch.store().createDisk(id, ScratchStore.IMAGE, (long) BLOCKS * BLOCK_BYTES);
        for (long count = 0; count < BLOCKS; count++) {
            disk.write(count * STRIDE % BLOCKS * BLOCK_BYTES, block.clear());
        }
        return disk;
    }

    private long anyOffset() {
        return random.nextLong(BLOCKS) * BLOCK_BYTES;
    }
}
