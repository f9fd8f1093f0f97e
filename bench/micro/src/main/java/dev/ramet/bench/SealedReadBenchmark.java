package dev.ramet.bench;

import static dev.ramet.blockstore.chunk.ChunkCodec.CHUNK_BYTES;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** Reads at random from an image four times the size of the chunk cache, whose packs are in the page cache. */
@State(Scope.Thread)
public class SealedReadBenchmark {
    private static final int CHUNKS = 4096;
    private static final int BLOCK_BYTES = 4096;

    /** Odd, so that its multiples reach every chunk once. */
    private static final int STRIDE = 1571;

    @Param
    public Filling filling = Filling.COMPRESSIBLE;

    private final SplittableRandom random = new SplittableRandom(1);
    private final ByteBuffer target = ByteBuffer.allocateDirect(CHUNK_BYTES);
    private ScratchStore scratch;

    @Setup
    public void fill() throws IOException {
        scratch = new ScratchStore(filling, (long) CHUNKS * CHUNK_BYTES);
    }

    @TearDown
    public void delete() throws IOException {
        scratch.close();
    }

    @Benchmark
    public ByteBuffer block() throws IOException {
        return read(random.nextInt(CHUNKS * (CHUNK_BYTES / BLOCK_BYTES)), BLOCK_BYTES);
    }

    @Benchmark
    public ByteBuffer chunk() throws IOException {
        return read(random.nextInt(CHUNKS), CHUNK_BYTES);
    }

    /** What a page fault costs: a chunk's first read, which hashes it. Opening the store is shared among the reads. */
    @Benchmark
    @OperationsPerInvocation(CHUNKS)
    public ByteBuffer chunkFirstTime() throws IOException {
        scratch.reopen();
        for (int count = 0; count < CHUNKS; count++) {
            read(count * STRIDE % CHUNKS, CHUNK_BYTES);
        }
        return target;
    }

    private ByteBuffer read(int index, int length) throws IOException {
        scratch.store()
                .image(ScratchStore.IMAGE)
                .read((long) index * length, target.clear().limit(length));
        return target;
    }
}
