package dev.ramet.blockstore.overlay;

import static dev.ramet.blockstore.overlay.Overlay.BLOCK_BYTES;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * The right to write to the top overlay; dropping it seals the overlay. The caller excludes reads during a write.
 *
 * <p>Within one overlay a block only goes from inherited to zeroed to stored, and only such a step is logged. That
 * bounds the log at two records a block, whatever the guest does.
 */
public final class OverlayWriter {
    private static final ByteBuffer ZEROS = ByteBuffer.allocate(256 * 1024).asReadOnlyBuffer();

    private final Overlay top;
    private Content content;

    OverlayWriter(Content content) {
        this.top = content.chain().getLast();
        this.content = content;
    }

    /** Goes on with another form of the same bytes, which has the same top overlay. */
    public void continueWith(Content reshaped) {
        content = reshaped;
    }

    /** Valid until the next write. */
    public Content content() {
        return content;
    }

    public void write(long offset, ByteBuffer source) throws IOException {
        long position = offset;
        while (source.hasRemaining()) {
            int length = (int) nextPartBytes(position, source.remaining());
            ByteBuffer part = source.slice(source.position(), length);
            if (length < BLOCK_BYTES) {
                writeWithinBlock(position, part);
            } else {
                writeBlocks(position, part);
            }
            source.position(source.position() + length);
            position += length;
        }
    }

    public void writeZeros(long offset, long length) throws IOException {
        long end = offset + length;
        long position = offset;
        while (position < end) {
            long partBytes = nextPartBytes(position, end - position);
            if (partBytes < BLOCK_BYTES) {
                writeWithinBlock(position, ZEROS.slice(0, (int) partBytes));
            } else {
                zeroBlocks(blockOf(position), blockOf(position + partBytes));
            }
            position += partBytes;
        }
    }

    /** Either a part of one block, or as many whole blocks as there are. */
    private static long nextPartBytes(long position, long remaining) {
        long within = position % BLOCK_BYTES;
        if (within > 0 || remaining < BLOCK_BYTES) {
            return Math.min(remaining, BLOCK_BYTES - within);
        }
        return remaining - remaining % BLOCK_BYTES;
    }

    private void writeWithinBlock(long position, ByteBuffer part) throws IOException {
        int block = blockOf(position);
        if (isStored(block, block + 1)) {
            top.write(position, part);
            return;
        }
        int within = (int) (position % BLOCK_BYTES);
        ByteBuffer merged = ByteBuffer.allocate(BLOCK_BYTES);
        content.read(position - within, merged);
        merged.position(within).put(part);
        writeBlocks(position - within, merged.clear());
    }

    private void writeBlocks(long position, ByteBuffer blocks) throws IOException {
        int first = blockOf(position);
        int end = blockOf(position + blocks.remaining());
        top.write(position, blocks);
        if (!isStored(first, end)) {
            commit(new LogRecord(first, end, false));
        }
    }

    private void zeroBlocks(int first, int end) throws IOException {
        int block = first;
        while (block < end) {
            BlockMap.Run run = content.map().runAt(block, end);
            if (run.origin().equals(top)) {
                overwriteWithZeros((long) block * BLOCK_BYTES, (long) run.end() * BLOCK_BYTES);
            } else if (!(run.origin() instanceof Origin.Zeroed)) {
                commit(new LogRecord(block, run.end(), true));
            }
            block = run.end();
        }
    }

    private void overwriteWithZeros(long start, long end) throws IOException {
        for (long position = start; position < end; position += ZEROS.capacity()) {
            top.write(position, ZEROS.slice(0, (int) Math.min(ZEROS.capacity(), end - position)));
        }
    }

    private void commit(LogRecord change) throws IOException {
        top.append(change);
        top.setStoredBlocks(top.storedBlocks() + change.blocksAddedTo(top, content.map()));
        content = content.with(content.chain(), change.applyTo(content.map(), top));
    }

    private boolean isStored(int first, int end) {
        BlockMap.Run run = content.map().runAt(first, end);
        return run.origin().equals(top) && run.end() == end;
    }

    private static int blockOf(long position) {
        return (int) (position / BLOCK_BYTES);
    }
}
