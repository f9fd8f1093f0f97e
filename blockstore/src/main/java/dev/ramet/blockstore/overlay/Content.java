package dev.ramet.blockstore.overlay;

import static dev.ramet.blockstore.overlay.Overlay.BLOCK_BYTES;

import dev.ramet.blockstore.file.Zeros;
import dev.ramet.blockstore.manifest.Changes;
import dev.ramet.blockstore.manifest.ChunkedImage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What a disk or an image holds: chunks under a chain of overlays. Immutable unless a writer has the top overlay. */
public final class Content implements Changes {
    public static final long MAX_SIZE_BYTES = (long) BlockMap.MAX_BLOCKS * BLOCK_BYTES;

    private final ChunkedImage base;

    /** The lowest first. */
    private final List<Overlay> chain;

    private final BlockMap map;
    private final long sizeBytes;

    Content(ChunkedImage base, List<Overlay> chain, BlockMap map, long sizeBytes) {
        this.base = base;
        this.chain = chain;
        this.map = map;
        this.sizeBytes = sizeBytes;
    }

    public static Content of(ChunkedImage base, long sizeBytes) {
        return new Content(base, List.of(), BlockMap.UNWRITTEN, sizeBytes);
    }

    public Content grownTo(long newSizeBytes) {
        return new Content(base, chain, map, newSizeBytes);
    }

    public long sizeBytes() {
        return sizeBytes;
    }

    public ChunkedImage base() {
        return base;
    }

    /** The lowest first. */
    public List<String> overlayNames() {
        return chain.stream().map(Overlay::name).toList();
    }

    /** The data in those of its overlays that are not among the counted ones, to which it adds their names. */
    public long countOverlays(Set<String> counted) {
        long blocks = 0;
        for (Overlay overlay : chain) {
            blocks += counted.add(overlay.name()) ? overlay.storedBlocks() : 0;
        }
        return blocks * BLOCK_BYTES;
    }

    /** Empty if there is no overlay. */
    public String topName() {
        return chain.isEmpty() ? "" : chain.getLast().name();
    }

    public boolean hasOverlay(String name) {
        return indexOf(name) >= 0;
    }

    /** Says what the overlays have done to the base. */
    @Override
    public Kind kindOf(long offset, long length) {
        if (offset >= MAX_SIZE_BYTES) {
            return Kind.UNCHANGED;
        }
        int end = (int) (Math.min(MAX_SIZE_BYTES, offset + length) / BLOCK_BYTES);
        BlockMap.Run run = map.runAt((int) (offset / BLOCK_BYTES), end);
        if (run.end() < end || run.origin() instanceof Overlay) {
            return Kind.WRITTEN;
        }
        return run.origin() instanceof Origin.Zeroed ? Kind.ZEROED : Kind.UNCHANGED;
    }

    @Override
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
                case Origin.Base _ -> base.read(position, part);
                case Origin.Zeroed _ -> Zeros.fill(part);
            }
            target.position(target.position() + length);
            position += length;
        }
    }

    /** Whether this is {@code other}, or was made from it and has not been moved onto other chunks since. */
    public boolean descendsFrom(Content other) {
        return other.chain.isEmpty() ? other.base.equals(base) : chain.contains(other.chain.getLast());
    }

    /**
     * The same bytes without the named overlay and those beneath it, or this if it has no such overlay.
     *
     * @param stored holds the image of which that overlay is the top
     */
    public Content movedOnto(ChunkedImage stored, String overlayName) {
        int replaced = indexOf(overlayName) + 1;
        if (replaced == 0) {
            return this;
        }
        List<Overlay> rest = List.copyOf(chain.subList(replaced, chain.size()));
        Set<Overlay> kept = new HashSet<>(rest);
        BlockMap moved = rest.isEmpty()
                ? BlockMap.UNWRITTEN
                : map.replace(origin -> kept.contains(origin.overlay()) ? origin : Origin.Base.CHUNKS);
        return new Content(stored, rest, moved, sizeBytes);
    }

    public void retain() {
        base.retain();
        chain.forEach(Overlay::retain);
    }

    /** Deletes the overlays and the manifest that nothing else has retained. */
    public void release() throws IOException {
        for (Overlay overlay : chain) {
            overlay.release();
        }
        base.release();
    }

    List<Overlay> chain() {
        return chain;
    }

    BlockMap map() {
        return map;
    }

    int blocks() {
        return (int) Math.ceilDiv(sizeBytes, BLOCK_BYTES);
    }

    Content with(List<Overlay> newChain, BlockMap newMap) {
        return new Content(base, newChain, newMap, sizeBytes);
    }

    private int indexOf(String overlayName) {
        int index = chain.size() - 1;
        while (index >= 0 && !chain.get(index).name().equals(overlayName)) {
            index--;
        }
        return index;
    }
}
