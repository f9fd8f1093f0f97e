package dev.ramet.hostd.snapshot;

import com.google.common.base.Throwables;
import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.failure.NoRoomException;
import dev.ramet.hostd.garbage.GarbageCollector;
import dev.ramet.proto.phase.Phase;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes a snapshot from its capture to its record, once however often it is asked for. A deletion wins over it. */
public final class Saves {
    private static final Logger LOG = LoggerFactory.getLogger(Saves.class);

    public interface Source {
        void capture(String captureId) throws IOException;
    }

    private final Snapshots snapshots;
    private final SharedSnapshots shared;
    private final Captures captures;
    private final GarbageCollector garbage;
    private final Consumer<String> thaw;
    private final Map<String, CompletableFuture<Long>> underWay = new ConcurrentHashMap<>();

    /** {@code thaw} lets the sandbox run that is frozen for a snapshot, if there is one. */
    public Saves(
            Snapshots snapshots,
            SharedSnapshots shared,
            Captures captures,
            GarbageCollector garbage,
            Consumer<String> thaw) {
        this.snapshots = snapshots;
        this.shared = shared;
        this.captures = captures;
        this.garbage = garbage;
        this.thaw = thaw;
    }

    /** Whether the snapshot's instant has been taken, and so its sandbox need not run again. */
    public boolean isCaptured(String id) {
        return snapshots.exists(id) || captures.exists(SnapshotNames.saving(id));
    }

    /** Finishes, in the background, the saves whose capture an earlier hostd had completed. */
    public void resumeInterrupted() throws IOException {
        List<String> ids = captures.ids().stream()
                .flatMap(captureId -> SnapshotNames.snapshotSavedFrom(captureId).stream())
                .toList();
        for (String id : ids) {
            CompletableFuture<Long> outcome = new CompletableFuture<>();
            underWay.put(id, outcome);
            var _ = outcome.exceptionally(failure -> {
                LOG.warn("Cannot finish saving snapshot {}: {}", id, failure.getMessage());
                return 0L;
            });
            Thread.ofPlatform().name("save-" + id).daemon().start(() -> carryOut(id, _ -> {}, outcome));
        }
    }

    /** Returns the bytes that the snapshot added. */
    public long save(String id, Source source) throws IOException {
        CompletableFuture<Long> outcome = new CompletableFuture<>();
        CompletableFuture<Long> earlier = underWay.putIfAbsent(id, outcome);
        if (earlier == null) {
            carryOut(id, source, outcome);
        }
        try {
            return (earlier == null ? outcome : earlier).join();
        } catch (CompletionException e) {
            Throwable failure = e.getCause() == null ? e : e.getCause();
            Throwables.throwIfInstanceOf(failure, IOException.class);
            Throwables.throwIfUnchecked(failure);
            throw e;
        }
    }

    private void carryOut(String id, Source source, CompletableFuture<Long> outcome) {
        try {
            long addedBytes = storeOnce(id, source);
            underWay.remove(id);
            outcome.complete(addedBytes);
        } catch (IOException | RuntimeException e) {
            if (garbage.isDiskFull() || (e instanceof IOException failure && HostException.isOutOfDisk(failure))) {
                garbage.noteDiskFull();
            }
            // Only now that the capture has gone: the next hostd would store it, and take the sandbox for frozen.
            if (!snapshots.exists(id)) {
                thaw.accept(id);
            }
            underWay.remove(id);
            outcome.completeExceptionally(e);
        }
    }

    private long storeOnce(String id, Source source) throws IOException {
        String captureId = SnapshotNames.saving(id);
        try {
            OptionalLong stored = snapshots.addedBytes(id);
            if (stored.isPresent()) {
                shared.requireUploaded(id);
                return stored.getAsLong();
            }
            // A VMM that flushes its disk as it stops would wait for room, with its guest paused.
            if (garbage.isDiskFull() && !captures.exists(captureId)) {
                throw new NoRoomException("the host's disk is full");
            }
            long startNanos = System.nanoTime();
            source.capture(captureId);
            Phase.SAVE_CAPTURED.reach();
            long addedBytes;
            try (Captures.Held capture = captures.hold(captureId)) {
                addedBytes = snapshots.add(id, capture);
            }
            LOG.info(
                    "Saved snapshot {}: {} bytes in {} ms",
                    id,
                    addedBytes,
                    (System.nanoTime() - startNanos) / 1_000_000);
            Phase.SAVE_RECORDED.reach();
            return addedBytes;
        } finally {
            captures.delete(captureId);
            // Whatever else happened, this is what the caller needs to know.
            snapshots.requireNotDeleted(id);
        }
    }

    /** Does not wait for a save under way, which cleans up after itself. */
    public void delete(String id) throws IOException {
        snapshots.delete(id);
        captures.delete(SnapshotNames.saving(id));
        thaw.accept(id);
        shared.delete(id);
    }

    /** The snapshots that are stored or being saved. */
    public Set<String> ids() {
        // In this order, so that a save which ends meanwhile is not missed.
        Set<String> ids = new TreeSet<>(underWay.keySet());
        ids.addAll(snapshots.ids());
        ids.removeIf(snapshots::wasDeleted);
        return ids;
    }
}
