package dev.ramet.hostd.snapshot;

import dev.ramet.blockstore.BlockSource;
import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.BucketTier;
import dev.ramet.hostd.capacity.MemoryBudget;
import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.machine.Footprint;
import dev.ramet.hostd.machine.Machine;
import dev.ramet.hostd.timing.Timeline;
import dev.ramet.pager.HostMemory;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layer.LayerWriter;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.proto.phase.Phase;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Notes what a restored sandbox touches first, and loads that ahead for the next restore of its snapshot. */
public final class Prefetch {
    private static final Logger LOG = LoggerFactory.getLogger(Prefetch.class);
    private static final Duration RECORDED_TIME = Duration.ofSeconds(10);

    private final WorkingSets sets;
    private final BlockStore blocks;
    private final HostMemory memory;
    private final MemoryBudget budget;

    public Prefetch(Path directory, Snapshots snapshots, BlockStore blocks, HostMemory memory, MemoryBudget budget) {
        this.sets = new WorkingSets(directory, snapshots::exists);
        this.blocks = blocks;
        this.memory = memory;
        this.budget = budget;
    }

    /** Returns with the pages present, since the guest would otherwise outrun it. The disk follows meanwhile. */
    void load(String snapshotId, Captures.Held capture) {
        WorkingSets.WorkingSet set = sets.of(snapshotId);
        if (!set.disk().isEmpty()) {
            Thread.ofPlatform()
                    .name("prefetch-" + snapshotId)
                    .daemon()
                    .start(() -> readDisk(capture.files().diskImageId(), set.disk()));
        }
        if (set.memory().isEmpty()) {
            return;
        }
        try (var _ = Timeline.phase("prefetch");
                MemoryBudget.Claim room = budget.newClaimForSnapshot()) {
            Phase.RESTORE_PREFETCHING.reach();
            LayerStack stack = memory.open(capture.files().layers());
            stack.residency().refill(set.memory().intersect(stack.map().written()), room);
        } catch (IOException e) {
            LOG.info("Cannot prefetch the memory of snapshot {}: {}", snapshotId, e.getMessage());
        }
    }

    /** The block store keeps the chunks that were read last. */
    private void readDisk(String imageId, PageSet pages) {
        try {
            BlockSource image = blocks.image(imageId);
            PageSet whole = PageSet.of(new PageRun(0, image.sizeBytes() / PageRun.PAGE_BYTES));
            LayerWriter.copy(image, pages.intersect(whole), (_, _) -> {});
        } catch (IOException e) {
            LOG.info("Cannot prefetch {}: {}", imageId, e.getMessage());
        }
    }

    /** Adds to the snapshot's set what the VM touches, until it ends or its first moments have passed. */
    void record(String snapshotId, Machine machine) {
        Footprint footprint = machine.footprint();
        var _ = machine.ended()
                .copy()
                .completeOnTimeout("", RECORDED_TIME.toMillis(), TimeUnit.MILLISECONDS)
                .thenRunAsync(
                        () -> learn(
                                snapshotId,
                                new WorkingSets.WorkingSet(
                                        footprint.memory().faultedPages(), footprint.touchedOnDisk())),
                        Thread::startVirtualThread);
    }

    private void learn(String snapshotId, WorkingSets.WorkingSet touched) {
        BucketTier tier = blocks.bucket().orElse(null);
        if (sets.add(snapshotId, touched) && tier != null) {
            try {
                tier.putHint(snapshotId, WorkingSets.toBytes(sets.of(snapshotId)));
            } catch (IOException e) {
                LOG.info("Cannot share the working set of snapshot {}: {}", snapshotId, e.getMessage());
            }
        }
    }

    /** For a snapshot that has just come from the bucket: takes over what restores on other hosts touched. */
    void fetchSet(String snapshotId) {
        try {
            Optional<byte[]> shared = blocks.bucket().orElseThrow().hint(snapshotId);
            if (shared.isPresent()) {
                var _ = sets.add(snapshotId, WorkingSets.fromBytes(Path.of(snapshotId), shared.get()));
            }
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException e) {
            LOG.info("Ignoring the shared working set of snapshot {}: {}", snapshotId, e.getMessage());
        }
    }

    void forget(String snapshotId) {
        sets.delete(snapshotId);
    }
}
