package dev.ramet.blockstore.overlay;

import static dev.ramet.blockstore.overlay.Overlay.BLOCK_BYTES;

import dev.ramet.blockstore.file.Format;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/**
 * The start of an overlay file. It fits in one sector, so a power loss cannot tear an update.
 *
 * @param parent the overlay beneath, for a record of the first format; empty in a new overlay
 * @param bootId the boot of the host in which the overlay was written
 * @param durableRecords how many log records, and the blocks that they describe, are on stable storage
 */
record OverlayHeader(String parent, String bootId, int blocks, long durableRecords) {
    static final int MAX_BYTES = 512;

    private static final Format FORMAT = new Format("RAMETOVL", 1);

    static OverlayHeader decode(Path origin, ByteBuffer bytes) throws IOException {
        return FORMAT.decode(
                origin,
                bytes,
                body -> new OverlayHeader(Format.getText(body), Format.getText(body), body.getInt(), body.getLong()));
    }

    ByteBuffer encode() {
        return FORMAT.encode(2 * Format.MAX_TEXT_BYTES + Integer.BYTES + Long.BYTES, body -> {
            Format.putText(body, parent);
            Format.putText(body, bootId);
            body.putInt(blocks).putLong(durableRecords);
        });
    }

    OverlayHeader withDurableRecords(long count) {
        return new OverlayHeader(parent, bootId, blocks, count);
    }

    /** The log follows the header's block and the last block of data. */
    long recordOffset(long index) {
        return (1L + blocks) * BLOCK_BYTES + index * LogRecord.BYTES;
    }
}
