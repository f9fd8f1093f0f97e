package dev.ramet.blockstore.overlay;

import static dev.ramet.blockstore.overlay.Overlay.BLOCK_BYTES;

import dev.ramet.blockstore.chunk.ChunkedImage;
import dev.ramet.blockstore.file.Zeros;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What a disk or an image holds: chunks under a chain of overlays. Immutable unless a writer has the top overlay. */
public final class Content {
    public static final long MAX_SIZE_BYTES = (long) BlockMap.MAX_BLOCKS * BLOCK_BYTES;

    private final ChunkedImage base;
    private final @Nullable Overlay top;
    private final BlockMap map;
    private final long sizeBytes;

    Content(ChunkedImage base, @Nullable Overlay top, BlockMap map, long sizeBytes) {
        this.base = base;
        this.top = top;
        this.map = map;
        this.sizeBytes = sizeBytes;
    }

    public static Content of(ChunkedImage base, long sizeBytes) {
        return new Content(base, null, BlockMap.UNWRITTEN, sizeBytes);
    }

    public Content grownTo(long newSizeBytes) {
        return new Content(base, top, map, newSizeBytes);
    }

    public long sizeBytes() {
        return sizeBytes;
    }

    public String manifestName() {
        return base.name();
    }

    /** Empty if there is no overlay. */
    public String topName() {
        return top == null ? "" : top.name();
    }

    /** Past the size, everything reads as zeros. */
    public void read(long offset, ByteBuffer target) throws IOException {
        long end = offset + target.remaining();
        int endBlock = (int) Math.ceilDiv(end, BLOCK_BYTES);
        long position = offset;
        while (position < end) {
            BlockMap.Run run = map.runAt((int) (position / BLOCK_BYTES), endBlock);
            int length = (int) (Math.min(end, (long) run.end() * BLOCK_BYTES) - position);
            ByteBuffer part = target.slice(target.position(), length);
            switch (run.origin()) {
                case Overlay overlay -> overlay.read(position, part);
                case Origin.Fixed.BASE -> base.read(position, part);
                case Origin.Fixed.ZEROS -> Zeros.fill(part);
            }
            target.position(target.position() + length);
            position += length;
        }
    }

    /** Accepts any content that needs no file beyond those that this one needs. */
    public Predicate<Content> covers() {
        Set<Overlay> chain = new HashSet<>();
        for (Overlay overlay = top; overlay != null; overlay = overlay.parent()) {
            chain.add(overlay);
        }
        return other -> other.base.equals(base) && (other.top == null || chain.contains(other.top));
    }

    public void retain() {
        base.retain();
        if (top != null) {
            top.retain();
        }
    }

    /** Deletes the overlays and the manifest that nothing else has retained. */
    public void release() throws IOException {
        if (top != null) {
            top.release();
        }
        base.release();
    }

    @Nullable
    Overlay top() {
        return top;
    }

    BlockMap map() {
        return map;
    }

    Content with(Overlay newTop, BlockMap newMap) {
        return new Content(base, newTop, newMap, sizeBytes);
    }
}
