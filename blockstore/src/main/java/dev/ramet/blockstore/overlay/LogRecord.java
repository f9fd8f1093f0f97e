package dev.ramet.blockstore.overlay;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.file.Format;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/** Says that the blocks from {@code first} up to {@code end} are now in the overlay, or are now zeros. */
record LogRecord(int first, int end, boolean zeros) {
    /** Divides a page, so that a record is written whole or not at all. */
    static final int BYTES = 16;

    private static final int CHECKED_BYTES = BYTES - Integer.BYTES;
    private static final int KIND_DATA = 1;
    private static final int KIND_ZEROS = 2;

    static LogRecord get(Path origin, ByteBuffer log) throws IOException {
        int expected = Format.checksum(log.slice(log.position(), CHECKED_BYTES));
        LogRecord decoded = new LogRecord(log.getInt(), log.getInt(), log.getInt() == KIND_ZEROS);
        if (log.getInt() != expected) {
            throw new DamagedDataException(origin + " is corrupt: the checksum of a log record does not match");
        }
        return decoded;
    }

    ByteBuffer encode() {
        ByteBuffer bytes = ByteBuffer.allocate(BYTES).putInt(first).putInt(end).putInt(zeros ? KIND_ZEROS : KIND_DATA);
        return bytes.putInt(Format.checksum(bytes.slice(0, CHECKED_BYTES))).flip();
    }

    /** How many blocks of data the overlay gains by this, given the map from before. */
    int blocksAddedTo(Overlay overlay, BlockMap map) {
        int added = 0;
        int block = first;
        while (!zeros && block < end) {
            BlockMap.Run run = map.runAt(block, end);
            added += run.origin().equals(overlay) ? 0 : run.end() - block;
            block = run.end();
        }
        return added;
    }

    BlockMap applyTo(BlockMap map, Overlay overlay) {
        return map.assign(first, end, zeros ? new Origin.Zeroed(overlay) : overlay, overlay);
    }
}
