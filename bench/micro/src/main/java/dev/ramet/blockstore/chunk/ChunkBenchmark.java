package dev.ramet.blockstore.chunk;

import static dev.ramet.blockstore.chunk.ChunkCodec.CHUNK_BYTES;

import dev.ramet.bench.Filling;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** The work on one chunk of 64 KiB. It is in the store's package, because none of that work is public. */
@State(Scope.Thread)
public class ChunkBenchmark {
    /** The branch predictor would learn a single chunk by heart. */
    private static final int CHUNKS = 64;

    private final List<byte[]> compressible = chunksOf(Filling.COMPRESSIBLE);
    private final List<byte[]> random = chunksOf(Filling.RANDOM);
    private final List<ByteBuffer> stored =
            compressible.stream().map(ChunkCodec::encode).toList();
    private final ByteBuffer room = ByteBuffer.allocateDirect(CHUNK_BYTES);
    private int turn;

    @Benchmark
    public ByteBuffer encode() {
        return ChunkCodec.encode(next(compressible));
    }

    @Benchmark
    public ByteBuffer encodeRandom() {
        return ChunkCodec.encode(next(random));
    }

    @Benchmark
    public ByteBuffer decode() throws IOException {
        return ChunkCodec.decode(next(stored), room);
    }

    @Benchmark
    public ChunkId hash() {
        return ChunkId.of("tenant", ByteBuffer.wrap(next(random)));
    }

    private <T> T next(List<T> chunks) {
        turn = (turn + 1) % CHUNKS;
        return chunks.get(turn);
    }

    private static List<byte[]> chunksOf(Filling filling) {
        return IntStream.range(0, CHUNKS)
                .mapToObj(seed -> filling.bytes(seed, CHUNK_BYTES))
                .toList();
    }
}
