package dev.ramet.blockstore.chunk;

import static dev.ramet.blockstore.Fixtures.BLOCK;
import static dev.ramet.blockstore.Fixtures.filled;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.blockstore.DamagedDataException;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class ChunkCodecTest {
    @Test
    void refusesABlockThatLeavesAnEarlierReadInItsRoom() {
        ByteBuffer stored = ChunkCodec.encode(filled(1, BLOCK));

        assertThatThrownBy(() -> ChunkCodec.decode(stored, ByteBuffer.wrap(filled(1, 2 * BLOCK))))
                .isInstanceOf(DamagedDataException.class)
                .hasMessageContaining("4096 bytes, not 8192");
    }
}
