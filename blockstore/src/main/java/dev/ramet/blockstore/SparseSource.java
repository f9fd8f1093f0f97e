package dev.ramet.blockstore;

import dev.ramet.blockstore.file.Zeros;
import dev.ramet.blockstore.manifest.Changes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** Some ranges of a source, over zeros. It reads nothing else of the source. */
final class SparseSource implements Changes {
    private final Reader source;

    /** Ascending, and no two touch. */
    private final List<ByteRange> ranges = new ArrayList<>();

    /** The bytes to store. */
    interface Reader {
        void read(long offset, ByteBuffer target) throws IOException;
    }

    /** The ranges may be in any order, and may overlap. */
    SparseSource(Reader source, long sizeBytes, List<ByteRange> given) {
        this.source = source;
        for (ByteRange range : given.stream()
                .sorted(Comparator.comparingLong(ByteRange::offset))
                .toList()) {
            if (range.end() > sizeBytes) {
                throw new IllegalArgumentException(range + " is not within the source's " + sizeBytes + " bytes");
            }
            if (!ranges.isEmpty() && range.offset() <= ranges.getLast().end()) {
                ByteRange last = ranges.removeLast();
                ranges.add(new ByteRange(last.offset(), Math.max(last.end(), range.end()) - last.offset()));
            } else if (range.length() > 0) {
                ranges.add(range);
            }
        }
    }

    static SparseSource whole(Reader source, long sizeBytes) {
        return new SparseSource(source, sizeBytes, List.of(new ByteRange(0, sizeBytes)));
    }

    @Override
    public Kind kindOf(long offset, long length) {
        int next = firstEndingAfter(offset);
        return next < ranges.size() && ranges.get(next).offset() < offset + length ? Kind.WRITTEN : Kind.UNCHANGED;
    }

    @Override
    public void read(long offset, ByteBuffer target) throws IOException {
        long end = offset + target.remaining();
        long position = offset;
        int next = firstEndingAfter(offset);
        while (position < end) {
            long nextStart = next < ranges.size() ? ranges.get(next).offset() : end;
            boolean inRange = nextStart <= position;
            int length = (int) (Math.min(end, inRange ? ranges.get(next).end() : nextStart) - position);
            ByteBuffer part = target.slice(target.position(), length);
            if (inRange) {
                source.read(position, part);
                next++;
            } else {
                Zeros.fill(part);
            }
            target.position(target.position() + length);
            position += length;
        }
    }

    private int firstEndingAfter(long offset) {
        int found =
                Collections.binarySearch(ranges, new ByteRange(offset, 1), Comparator.comparingLong(ByteRange::end));
        return found < 0 ? -found - 1 : found;
    }
}
