package dev.ramet.blockstore.chunk;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.file.Parallel;
import dev.ramet.blockstore.file.Task;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One collection of the packs. The caller creates it, then lists its roots, marks all that they reach, and finishes.
 * Only one may run at a time. It writes no state, so a crash at any point leaves at worst garbage or second copies.
 */
public final class Sweep {
    private static final Logger LOG = LoggerFactory.getLogger(Sweep.class);

    private final Packs packs;
    private final Map<Pack, PackUse> uses = new HashMap<>();
    private final Set<String> sparedScopes = new HashSet<>();
    private final @Nullable BucketPacks remote;
    /** The known packs of the bucket in which no chunk has been marked so far. */
    private final Set<Pack> unusedInBucket;

    private boolean sparesOldPacks;
    private boolean foundLoss;
    private long tenantChunks;

    /** What marking a chunk found. */
    public enum Mark {
        FIRST,
        AGAIN,
        LOST
    }

    public Sweep(Packs packs) {
        this.packs = packs;
        this.remote = packs.remote();
        this.unusedInBucket = remote == null ? new HashSet<>() : remote.beginSweep();
        packs.all().forEach(pack -> uses.put(pack, new PackUse(pack, pack.beginSweep())));
    }

    public Mark mark(ChunkRef chunk) {
        List<Copy> copies = packs.copiesOf(chunk.id());
        for (Copy copy : copies) {
            if (useOf(copy).needs(copy.number())) {
                return Mark.AGAIN;
            }
        }
        boolean inBucket = markInBucket(chunk);
        boolean noChoice = copies.size() == 1 && !copies.getFirst().isSuspect();
        List<Copy> kept = noChoice ? copies : choose(copies, chunk.scope());
        kept.forEach(copy -> useOf(copy).need(copy.number(), chunk.scope()));
        if (kept.isEmpty() && !inBucket) {
            foundLoss = true;
            return Mark.LOST;
        }
        tenantChunks += chunk.isSystem() || kept.isEmpty() ? 0 : 1;
        return Mark.FIRST;
    }

    private boolean markInBucket(ChunkRef chunk) {
        List<Copy> copies = remote == null ? List.of() : remote.copiesOf(chunk.id());
        copies.forEach(copy -> unusedInBucket.remove(copy.pack()));
        return !copies.isEmpty();
    }

    /** For a root in this scope that cannot be followed now, but may be later. */
    public void spare(String scope) {
        sparedScopes.add(scope);
        sparedScopes.add(ChunkRef.SYSTEM_SCOPE);
    }

    /** For a root that could not be read at start-up. Whatever it needs was stored by then. */
    public void spareOldPacks() {
        sparesOldPacks = true;
    }

    /** {@code checkpoint} runs between steps, and ends the sweep by failing. */
    public BlockStore.Collected finish(boolean thorough, Task checkpoint) throws IOException {
        // A lost node may be in the pack that could not be read, and lead to chunks in the others.
        sparesOldPacks |= foundLoss && packs.hasUnreadableFile();
        if (remote != null && !sparesOldPacks && sparedScopes.isEmpty()) {
            for (Pack pack : unusedInBucket) {
                remote.forgetUnlessPinned(pack);
            }
        }
        long freedBytes = foundLoss || sparesOldPacks || !sparedScopes.isEmpty() ? 0 : packs.deleteCorruptFiles();
        List<PackUse> partlyNeeded = new ArrayList<>();
        // Deleting needs no room, and makes some for the compaction.
        for (PackUse use : uses.values().stream().filter(this::mayGo).toList()) {
            if (use.neededChunks() > 0) {
                partlyNeeded.add(use);
            } else if (use.pack().condemnForSweep()) {
                packs.delete(use.pack());
                freedBytes += use.pack().sizeBytes();
            }
        }
        freedBytes += new Compaction(packs, checkpoint).run(partlyNeeded, thorough);
        return summary(Math.max(0, freedBytes));
    }

    private PackUse useOf(Copy copy) {
        return uses.computeIfAbsent(copy.pack(), pack -> new PackUse(pack, false));
    }

    /** A copy is given up only if it is corrupt, or for one that is verified, durable and there to stay. */
    private List<Copy> choose(List<Copy> copies, String scope) {
        // A fixed order gathers the choices in few packs, so that the others can be deleted without copying.
        copies.sort(Comparator.comparingLong((Copy copy) -> -copy.pack().sizeBytes())
                .thenComparing(copy -> copy.pack().path()));
        List<Copy> kept = new ArrayList<>();
        for (Copy copy : copies) {
            try {
                copy.read(scope).close();
                if (useOf(copy).isIdle()) {
                    Parallel.sync(packs.syncs(List.of(copy.pack())));
                    return List.of(copy);
                }
                kept.add(copy);
            } catch (DamagedDataException e) {
                LOG.warn("Giving up a copy: {}", e.getMessage());
            } catch (IOException e) {
                LOG.warn("Keeping a copy that cannot be checked: {}", e.getMessage());
                kept.add(copy);
            }
        }
        return kept;
    }

    private boolean mayGo(PackUse use) {
        return use.isIdle()
                && !(sparesOldPacks && packs.wasFoundAtStart(use.pack()))
                && sparedScopes.stream().noneMatch(use.pack().index()::mayHold);
    }

    private BlockStore.Collected summary(long freedBytes) {
        long storedBytes = 0;
        long storedChunks = 0;
        long garbageChunks = 0;
        for (Pack pack : packs.all()) {
            PackUse use = uses.get(pack);
            storedBytes += pack.sizeBytes();
            storedChunks += pack.index().size();
            garbageChunks += use != null && use.isIdle() ? use.garbageChunks() : 0;
        }
        return new BlockStore.Collected(freedBytes, storedBytes, storedChunks, garbageChunks, tenantChunks);
    }
}
