package dev.ramet.pager.layer;

import dev.ramet.blockstore.BlockSource;
import dev.ramet.pager.layout.Extent;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.MemoryMap;
import dev.ramet.pager.layout.PageRun;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Collections;
import java.util.List;

/** Reads a stack as the flat guest memory that it stands for. The stack must not change meanwhile. */
public final class LayerReader implements BlockSource {
    private static final byte[] ZEROS = new byte[64 * 1024];

    private final LayerStack stack;
    private final MemoryMap map;
    private final List<Long> startPages;

    public LayerReader(LayerStack stack) {
        this.stack = stack;
        this.map = stack.map();
        this.startPages =
                map.extents().stream().map(extent -> extent.run().start()).toList();
    }

    @Override
    public long sizeBytes() {
        return map.whole().lengthBytes();
    }

    @Override
    public void read(long offset, ByteBuffer target) throws IOException {
        int found = Collections.binarySearch(startPages, offset / PageRun.PAGE_BYTES);
        int index = found >= 0 ? found : -found - 2;
        long position = offset;
        while (target.hasRemaining()) {
            Extent extent = map.extents().get(index++);
            int length = (int) Math.min(target.remaining(), extent.run().end() * PageRun.PAGE_BYTES - position);
            fill(target.slice(target.position(), length), extent.layer(), position);
            target.position(target.position() + length);
            position += length;
        }
    }

    private void fill(ByteBuffer part, LayerId layer, long offset) throws IOException {
        if (layer.equals(LayerId.ZEROS)) {
            while (part.hasRemaining()) {
                part.put(ZEROS, 0, Math.min(part.remaining(), ZEROS.length));
            }
            return;
        }
        try (FileChannel file = FileChannel.open(stack.file(layer))) {
            while (part.hasRemaining()) {
                if (file.read(part, offset + part.position()) < 0) {
                    throw new EOFException(stack.file(layer) + " ends before byte " + (offset + part.limit()));
                }
            }
        }
    }
}
