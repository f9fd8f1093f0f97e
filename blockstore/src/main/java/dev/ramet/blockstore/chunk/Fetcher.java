package dev.ramet.blockstore.chunk;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.bucket.Bucket;
import dev.ramet.blockstore.bucket.Keys;
import dev.ramet.blockstore.file.Parallel;
import dev.ramet.blockstore.file.Task;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** Reads chunks from packs in the bucket, through the cache. It reads ahead as far as it has lately read behind. */
final class Fetcher {
    private static final int MOST_CHUNKS_AHEAD = 32;
    /** Fetching so much that is not wanted costs less than another request. */
    private static final int MOST_GAP_BYTES = 16 * 1024;

    private static final int MOST_RANGE_BYTES = 2 << 20;

    private final Bucket bucket;
    private final FetchCache cache;
    private final Map<ChunkId, CompletableFuture<Boolean>> underWay = new HashMap<>();

    Fetcher(Bucket bucket, FetchCache cache) {
        this.bucket = bucket;
        this.cache = cache;
    }

    Copy.Verified read(Copy copy, String scope) throws IOException {
        long startNanos = System.nanoTime();
        ChunkId id = copy.entry().id();
        CompletableFuture<Boolean> other;
        synchronized (this) {
            other = underWay.get(id);
        }
        if (other != null && !other.join()) {
            bucket.requireNoOutageSince(startNanos);
        }
        ByteBuffer cached = cache.get(id);
        if (cached != null) {
            try {
                return copy.verify(scope, cached);
            } catch (DamagedDataException _) {
                // The bucket may still have it right.
            }
        }
        try {
            return copy.verify(scope, fetchOnwardsFrom(copy));
        } catch (DamagedDataException _) {
            // Damage ends a VM, so the bucket is asked again, and for nothing else.
            return copy.verify(scope, fetch(copy.pack(), copy.number(), copy.number() + 1));
        }
    }

    /** Brings these into the cache, with one request for those that lie close together. */
    void prefetch(List<Copy> copies) throws IOException {
        List<Task> ranges = new ArrayList<>();
        copies.stream()
                .filter(copy -> !cache.has(copy.entry().id()))
                .sorted(Comparator.comparingInt(Copy::number))
                .collect(Collectors.groupingBy(Copy::pack))
                .forEach((pack, wanted) -> {
                    for (int first = 0, last; first < wanted.size(); first = last + 1) {
                        last = lastOfRange(wanted, first);
                        int from = wanted.get(first).number();
                        int to = wanted.get(last).number() + 1;
                        ranges.add(() -> fetchIfWhole(pack, from, to));
                    }
                });
        Parallel.run(Keys.REQUEST_THREADS, ranges);
    }

    private void fetchIfWhole(Pack pack, int from, int to) throws IOException {
        try {
            var _ = fetch(pack, from, to);
        } catch (DamagedDataException _) {
            // The read that follows tries the other copies, and reports it.
        }
    }

    private static int lastOfRange(List<Copy> wanted, int first) {
        int start = wanted.get(first).entry().offset();
        int last = first;
        while (last + 1 < wanted.size()) {
            PackIndex.Entry previous = wanted.get(last).entry();
            int next = wanted.get(last + 1).entry().offset();
            if (next - previous.offset() - previous.storedBytes() > MOST_GAP_BYTES || next - start > MOST_RANGE_BYTES) {
                break;
            }
            last++;
        }
        return last;
    }

    private ByteBuffer fetchOnwardsFrom(Copy copy) throws IOException {
        PackIndex index = copy.pack().index();
        int first = copy.number();
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        int end = first + 1;
        synchronized (this) {
            int behind = 0;
            while (behind < Math.min(first, MOST_CHUNKS_AHEAD) && isAtHand(index, first - behind - 1)) {
                behind++;
            }
            while (end < Math.min(index.size(), first + behind) && !isAtHand(index, end)) {
                end++;
            }
            for (int number = first; number < end; number++) {
                underWay.putIfAbsent(index.entry(number).id(), done);
            }
        }
        try {
            ByteBuffer stored = fetch(copy.pack(), first, end);
            done.complete(true);
            return stored;
        } finally {
            synchronized (this) {
                for (int number = first; number < end; number++) {
                    underWay.remove(index.entry(number).id(), done);
                }
            }
            done.complete(false);
        }
    }

    private boolean isAtHand(PackIndex index, int number) {
        ChunkId id = index.entry(number).id();
        return underWay.containsKey(id) || cache.has(id);
    }

    /** Caches the chunks of these numbers, and returns the first. */
    private ByteBuffer fetch(Pack pack, int from, int to) throws IOException {
        PackIndex.Entry first = pack.index().entry(from);
        PackIndex.Entry last = pack.index().entry(to - 1);
        int length = last.offset() + last.storedBytes() - first.offset();
        String key = Keys.pack(BucketPacks.nameOf(pack));
        byte[] bytes = bucket.getRange(key, first.offset(), length).orElse(new byte[0]);
        if (bytes.length != length) {
            pack.markSuspect(from);
            throw new DamagedDataException(key + " in the bucket is missing or cut short");
        }
        for (int number = from; number < to; number++) {
            PackIndex.Entry entry = pack.index().entry(number);
            cache.put(entry.id(), ByteBuffer.wrap(bytes, entry.offset() - first.offset(), entry.storedBytes()));
        }
        return ByteBuffer.wrap(bytes, 0, first.storedBytes());
    }
}
