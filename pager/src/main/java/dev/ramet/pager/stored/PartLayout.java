package dev.ramet.pager.stored;

import static dev.ramet.pager.layout.PageRun.CHUNK_PAGES;
import static dev.ramet.pager.layout.PageRun.PAGE_BYTES;

import dev.ramet.blockstore.BlockSource;
import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.layout.Placement;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;

/**
 * Where a part's image has its pages: a header that lists them, then the scattered pages end to end, then each aligned
 * 64 KiB that is whole as a chunk of its own. So a few scattered pages make few chunks, and bulk data deduplicates.
 */
final class PartLayout {
    private static final int MAGIC = 0x524c4159; // "RLAY"
    private static final int VERSION = 1;
    private static final int FIXED_BYTES = 3 * Integer.BYTES;
    private static final int RUN_BYTES = 2 * Integer.BYTES;

    /** Reads a layer at guest offsets. */
    interface LayerSource {
        void read(long offset, ByteBuffer target) throws IOException;
    }

    private final PageSet pages;
    private final List<Placement> placements = new ArrayList<>();
    private final NavigableMap<Long, Placement> byEndPage = new TreeMap<>();

    PartLayout(PageSet pages) {
        this.pages = pages;
        PageSet.Builder builder = new PageSet.Builder();
        for (PageRun run : pages.runs()) {
            builder.add(roundUp(run.start()), run.end() / CHUNK_PAGES * CHUNK_PAGES);
        }
        PageSet whole = builder.build();
        long afterScattered = place(pages.minus(whole), Math.ceilDiv(headerBytes(), PAGE_BYTES));
        place(whole, roundUp(afterScattered));
    }

    static PartLayout read(String imageId, BlockSource image) throws IOException {
        try {
            ByteBuffer fixed = ByteBuffer.allocate(FIXED_BYTES);
            image.read(0, fixed);
            if (fixed.flip().getInt() != MAGIC) {
                throw new DamagedDataException("image " + imageId + " is not a stored layer");
            }
            int version = fixed.getInt();
            if (version != VERSION) {
                throw new IOException(
                        "image " + imageId + " has format version " + version + ", which this release cannot read");
            }
            ByteBuffer runs = ByteBuffer.allocate(fixed.getInt() * RUN_BYTES);
            image.read(FIXED_BYTES, runs);
            PageSet.Builder pages = new PageSet.Builder();
            for (runs.flip(); runs.hasRemaining(); ) {
                pages.add(runs.getInt(), runs.getInt());
            }
            return new PartLayout(pages.build());
        } catch (IndexOutOfBoundsException | IllegalArgumentException e) {
            throw new DamagedDataException("the header of image " + imageId + " is corrupt", e);
        }
    }

    PageSet pages() {
        return pages;
    }

    /** Where the image has those of these pages that it holds, in the image's order. */
    List<Placement> locate(PageSet wanted) {
        List<Placement> found = new ArrayList<>();
        for (PageRun run : wanted.runs()) {
            for (Placement placement : byEndPage.tailMap(run.start(), false).values()) {
                PageRun held = placement.run();
                if (held.start() >= run.end()) {
                    break;
                }
                found.add(placement.narrowTo(
                        new PageRun(Math.max(run.start(), held.start()), Math.min(run.end(), held.end()))));
            }
        }
        found.sort(Comparator.comparingLong(Placement::sourcePage));
        return found;
    }

    /** The image's content. */
    BlockSource imageOf(LayerSource layer) {
        ByteBuffer header = ByteBuffer.allocate(headerBytes());
        header.putInt(MAGIC).putInt(VERSION).putInt(pages.runs().size());
        for (PageRun run : pages.runs()) {
            header.putInt(Math.toIntExact(run.start())).putInt(Math.toIntExact(run.end()));
        }
        return new Image(header, layer);
    }

    private int headerBytes() {
        return FIXED_BYTES + pages.runs().size() * RUN_BYTES;
    }

    private long place(PageSet some, long firstPage) {
        long next = firstPage;
        for (PageRun run : some.runs()) {
            placements.add(new Placement(run, next));
            byEndPage.put(run.end(), placements.getLast());
            next += run.pages();
        }
        return next;
    }

    private static long roundUp(long page) {
        return Math.ceilDiv(page, CHUNK_PAGES) * CHUNK_PAGES;
    }

    private final class Image implements BlockSource {
        private final ByteBuffer header;
        private final LayerSource layer;
        private final long[] ends = placements.stream()
                .mapToLong(placement -> placement.sourceEnd() * PAGE_BYTES)
                .toArray();

        Image(ByteBuffer header, LayerSource layer) {
            this.header = header;
            this.layer = layer;
        }

        @Override
        public long sizeBytes() {
            return ends[ends.length - 1];
        }

        @Override
        public void read(long offset, ByteBuffer target) throws IOException {
            long end = Objects.checkFromIndexSize(offset, target.remaining(), sizeBytes()) + target.remaining();
            while (target.hasRemaining()) {
                int length = readSome(end - target.remaining(), target.slice());
                target.position(target.position() + length);
            }
        }

        /** Reads from the header, one gap or one placement, and returns how much. */
        private int readSome(long offset, ByteBuffer target) throws IOException {
            if (offset < header.capacity()) {
                int length = (int) Math.min(target.remaining(), header.capacity() - offset);
                target.put(0, header, (int) offset, length);
                return length;
            }
            int index = Math.abs(Arrays.binarySearch(ends, offset) + 1);
            Placement placement = placements.get(index);
            long within = offset - placement.sourcePage() * PAGE_BYTES;
            int length = (int) Math.min(target.remaining(), within < 0 ? -within : ends[index] - offset);
            if (within < 0) {
                target.put(new byte[length]);
            } else {
                layer.read(placement.run().offsetBytes() + within, target.limit(length));
            }
            return length;
        }
    }
}
