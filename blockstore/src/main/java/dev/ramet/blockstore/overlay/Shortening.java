package dev.ramet.blockstore.overlay;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A plan to take overlays out of a disk's chain: those that are wholly hidden, and in a long chain the smallest of the
 * others, whose visible blocks are copied into one. Later writes only hide more, so the plan stays good meanwhile.
 */
public final class Shortening implements Closeable {
    private static final int LONG_CHAIN = 32;
    private static final int MERGED_CHAIN = 16;
    private static final int COPY_BLOCKS = 256;

    /** The top may be taking writes, and the next may be that of an image which is being sealed and is not listed yet. */
    private static final int UNTOUCHED_AT_TOP = 2;

    private final Content content;
    private final Set<Overlay> leaving = new HashSet<>();
    private final List<Extent> toCopy = new ArrayList<>();
    private @Nullable OverlayWriter merged;

    private record Extent(int first, int end, Origin origin) {}

    /**
     * The caller excludes writes during this call.
     *
     * @param staying the names of overlays to leave alone
     */
    public Shortening(Content content, Set<String> staying, boolean mayCopy) {
        this.content = content;
        content.retain();
        List<Overlay> chain = content.chain();
        if (!mayHelp(content)) {
            return;
        }
        Map<@Nullable Overlay, Integer> visibleBlocks = new HashMap<>();
        forEachExtent(
                extent -> visibleBlocks.merge(extent.origin().overlay(), extent.end() - extent.first(), Integer::sum));
        List<Overlay> smallestFirst = chain.subList(0, chain.size() - UNTOUCHED_AT_TOP).stream()
                .filter(overlay -> !staying.contains(overlay.name()))
                .sorted(Comparator.comparingInt(overlay -> visibleBlocks.getOrDefault(overlay, 0)))
                .toList();
        smallestFirst.stream()
                .filter(overlay -> !visibleBlocks.containsKey(overlay))
                .forEach(leaving::add);
        if (mayCopy && smallestFirst.size() - leaving.size() > LONG_CHAIN) {
            leaving.addAll(smallestFirst.subList(0, smallestFirst.size() - MERGED_CHAIN));
            forEachExtent(extent -> {
                if (leaving.contains(extent.origin().overlay())) {
                    toCopy.add(extent);
                }
            });
        }
    }

    public static boolean mayHelp(Content content) {
        return content.chain().size() > UNTOUCHED_AT_TOP;
    }

    /** Does the copying, if there is any. The disk may be in use. */
    public void prepare(Overlays overlays) throws IOException {
        if (toCopy.isEmpty()) {
            return;
        }
        long copyBytes = toCopy.stream()
                .filter(extent -> extent.origin() instanceof Overlay)
                .mapToLong(extent -> bytes(extent.end() - extent.first()))
                .sum();
        if (copyBytes > overlays.usableBytes() / 2) {
            throw new IOException("the host has too little room to copy " + copyBytes + " bytes");
        }
        OverlayWriter target = overlays.create(Content.of(content.base(), content.sizeBytes()));
        merged = target;
        ByteBuffer buffer = ByteBuffer.allocate(COPY_BLOCKS * Overlay.BLOCK_BYTES);
        for (Extent extent : toCopy) {
            if (extent.origin() instanceof Overlay source) {
                for (int block = extent.first(); block < extent.end(); block += COPY_BLOCKS) {
                    buffer.clear().limit(Math.min(COPY_BLOCKS, extent.end() - block) * Overlay.BLOCK_BYTES);
                    source.read(bytes(block), buffer);
                    target.write(bytes(block), buffer.flip());
                }
            } else {
                target.writeZeros(bytes(extent.first()), bytes(extent.end() - extent.first()));
            }
        }
    }

    /** The disk's content with the shorter chain, or {@code current} if there is nothing to do or the plan is stale. */
    public Content applyTo(Content current) {
        if (leaving.isEmpty() || !new HashSet<>(current.chain()).containsAll(leaving)) {
            return current;
        }
        List<Overlay> chain = new ArrayList<>();
        int aboveLeaving = 0;
        for (Overlay overlay : current.chain()) {
            if (leaving.contains(overlay)) {
                aboveLeaving = chain.size();
            } else {
                chain.add(overlay);
            }
        }
        if (merged == null) {
            return current.with(List.copyOf(chain), current.map());
        }
        Overlay target = merged.content().chain().getLast();
        Origin zeroed = new Origin.Zeroed(target);
        chain.add(aboveLeaving, target);
        return current.with(List.copyOf(chain), current.map().replace(origin -> {
            if (!leaving.contains(origin.overlay())) {
                return origin;
            }
            return origin instanceof Overlay ? target : zeroed;
        }));
    }

    @Override
    public void close() throws IOException {
        if (merged != null) {
            merged.content().release();
        }
        content.release();
    }

    private void forEachExtent(Consumer<Extent> action) {
        int block = 0;
        while (block < content.blocks()) {
            BlockMap.Run run = content.map().runAt(block, content.blocks());
            action.accept(new Extent(block, run.end(), run.origin()));
            block = run.end();
        }
    }

    private static long bytes(int blocks) {
        return (long) blocks * Overlay.BLOCK_BYTES;
    }
}
