package dev.ramet.blockstore.chunk;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.file.Parallel;
import dev.ramet.blockstore.file.Task;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Copies the needed chunks of wasteful or small packs into new ones, and deletes the old once the new are durable. */
final class Compaction {
    private static final Logger LOG = LoggerFactory.getLogger(Compaction.class);
    private static final int SMALL_BYTES = PackWriter.FULL_BYTES / 8;
    private static final int SMALL_CHUNKS = PackIndex.MAX_CHUNKS / 8;

    /** Waiting for this many keeps a small pack from being copied again by every collection. */
    private static final int SMALL_PACKS_TO_MERGE = 16;

    private final Packs packs;
    private final Task checkpoint;
    private long freedBytes;

    Compaction(Packs packs, Task checkpoint) {
        this.packs = packs;
        this.checkpoint = checkpoint;
    }

    /** Returns the bytes freed. */
    long run(List<PackUse> candidates, boolean thorough) throws IOException {
        for (List<PackUse> ofOneScope : candidates.stream()
                .collect(Collectors.groupingBy(PackUse::scope))
                .values()) {
            boolean mergeSmall = ofOneScope.stream().filter(Compaction::isSmall).count() >= SMALL_PACKS_TO_MERGE;
            // The cheapest first: on a nearly full file system, each group makes room for the next.
            Queue<PackUse> waiting = ofOneScope.stream()
                    .filter(use -> isWasteful(use, thorough) || (mergeSmall && isSmall(use)))
                    .sorted(Comparator.comparingLong(PackUse::neededBytes))
                    .collect(Collectors.toCollection(ArrayDeque::new));
            for (List<PackUse> group = nextGroup(waiting); !group.isEmpty(); group = nextGroup(waiting)) {
                checkpoint.run();
                rewrite(group);
            }
        }
        return freedBytes;
    }

    private static boolean isSmall(PackUse use) {
        return use.neededBytes() < SMALL_BYTES && use.neededChunks() < SMALL_CHUNKS;
    }

    private static boolean isWasteful(PackUse use, boolean thorough) {
        return use.garbageChunks() > 0
                && (thorough || use.neededBytes() < use.pack().sizeBytes() / 2);
    }

    /** As many as fit in one pack and in half of the free room, whose other half is left to the guests. */
    private List<PackUse> nextGroup(Queue<PackUse> waiting) {
        waiting.removeIf(use -> use.pack().isPinnedSinceSweepBegan());
        long roomBytes = packs.usableBytes() / 2;
        List<PackUse> group = new ArrayList<>();
        long bytes = 0;
        int chunks = 0;
        for (PackUse next = waiting.peek(); next != null; next = waiting.peek()) {
            bytes += next.neededBytes();
            chunks += next.neededChunks();
            boolean fitsPack = group.isEmpty() || (bytes <= PackWriter.FULL_BYTES && chunks <= PackIndex.MAX_CHUNKS);
            if (!fitsPack || bytes > roomBytes) {
                break;
            }
            group.add(waiting.remove());
        }
        return group;
    }

    private void rewrite(List<PackUse> group) throws IOException {
        List<Pack> copied = new ArrayList<>();
        try (PackWriter writer = packs.newWriter(group.getFirst().scope())) {
            for (PackUse use : group) {
                if (copy(use, writer)) {
                    copied.add(use.pack());
                }
            }
            if (!writer.isEmpty()) {
                publish(writer.finish());
            }
        } catch (IOException e) {
            LOG.warn("Leaving {} packs as they are: {}", group.size(), e.toString());
            return;
        }
        for (Pack pack : copied) {
            if (pack.condemnForSweep()) {
                packs.delete(pack);
                freedBytes += pack.sizeBytes();
            }
        }
    }

    /** False if the old pack has to stay. A corrupt chunk is left behind, and is missing from then on. */
    private static boolean copy(PackUse use, PackWriter writer) throws IOException {
        for (Copy copy : use.neededCopies()) {
            Copy.Verified chunk;
            try {
                chunk = copy.read(use.scope());
            } catch (DamagedDataException e) {
                LOG.error("Dropping a chunk: {}", e.getMessage());
                continue;
            } catch (IOException e) {
                LOG.error("Cannot compact a pack: {}", e.getMessage());
                return false;
            }
            try (chunk) {
                writer.add(copy.entry().id(), chunk.stored(), chunk.content().remaining());
            }
        }
        return true;
    }

    private void publish(Pack pack) throws IOException {
        packs.add(pack);
        try {
            Parallel.sync(packs.syncs(List.of(pack)));
            freedBytes -= pack.sizeBytes();
        } catch (IOException e) {
            if (pack.condemnForWriter()) {
                packs.delete(pack);
            }
            throw e;
        } finally {
            pack.unpin();
        }
    }
}
