package dev.ramet.hostd.snapshot;

import com.google.common.util.concurrent.Striped;
import dev.ramet.blockstore.BucketUnavailableException;
import dev.ramet.blockstore.bucket.Entry;
import dev.ramet.hostd.chore.Chore;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.snapshot.BucketCopies.State;
import dev.ramet.hostd.timing.Timeline;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Moves snapshots between this host and the bucket, other than as they are saved. Without a bucket it does nothing. */
public final class SharedSnapshots {
    private static final Logger LOG = LoggerFactory.getLogger(SharedSnapshots.class);
    private static final Duration RETRY_DELAY = Duration.ofSeconds(10);

    private final Snapshots snapshots;
    private final @Nullable BucketCopies copies;
    private final Striped<Lock> turns = Striped.lazyWeakLock(1024);
    private final Chore uploading = new Chore("upload older snapshots", this::uploadOlder);

    public SharedSnapshots(Snapshots snapshots, @Nullable BucketCopies copies) {
        this.snapshots = snapshots;
        this.copies = copies;
    }

    /** Uploads, in the background, the snapshots that were saved without this bucket. */
    public void start() {
        if (copies != null) {
            uploading.requestWithin(Duration.ZERO);
            uploading.start();
        }
    }

    /** The snapshots that would be lost with this host. */
    public List<String> notUploaded() {
        return snapshots.ids().stream()
                .filter(id -> copies == null || copies.stateOf(id).isEmpty())
                .sorted()
                .toList();
    }

    /** Makes the snapshot exist on this host, if the bucket has it for this tenant. Says whether it is new here. */
    boolean fetch(String id, String tenantId) throws IOException {
        if (copies == null) {
            return false;
        }
        boolean mending = snapshots.hasDamagedRecord(id);
        if (mending && !copies.tier().has(id)) {
            // The restore reports the damage.
            return false;
        }
        if (!mending && snapshots.exists(id)) {
            // Its VM would wait for the bucket, so the restore fails while that still costs nothing.
            if (snapshots.needsBucket(id) && !copies.tier().has(id)) {
                throw absent(id);
            }
            return false;
        }
        snapshots.requireNotDeleted(id);
        // Before the turn, or in an outage each of many restores would wait for all that came before it.
        Entry entry = copies.tier()
                .find(id)
                .filter(found -> found.scope().equals(tenantId))
                .filter(_ -> !copies.stateOf(id).equals(Optional.of(State.TO_DELETE)))
                .orElseThrow(() -> absent(id));
        long startNanos = System.nanoTime();
        Lock turn = turns.get(id);
        turn.lock();
        try (var _ = Timeline.phase("fetch_snapshot")) {
            if (snapshots.exists(id) && !snapshots.hasDamagedRecord(id)) {
                return false;
            }
            snapshots.requireNotDeleted(id);
            copies.tier().requireNoOutageSince(startNanos);
            // A mended snapshot goes on counting where it was saved.
            copies.note(id, mending ? copies.stateOf(id).orElse(State.FETCHED) : State.FETCHED);
            if (!snapshots.adopt(entry, copies.tier())) {
                throw absent(id);
            }
            return true;
        } finally {
            turn.unlock();
        }
    }

    /** For a snapshot that this host has. */
    void requireUploaded(String id) throws IOException {
        if (copies == null || copies.stateOf(id).isPresent()) {
            return;
        }
        Lock turn = turns.get(id);
        turn.lock();
        try (Snapshots.Held held = snapshots.hold(id, _ -> true)) {
            if (copies.tier().has(id)) {
                copies.note(id, State.SAVED_HERE);
            } else {
                copies.upload(id, held.snapshot(), held.record().encode(), snapshots::wasDeleted);
                LOG.info("Uploaded snapshot {}", id);
            }
        } finally {
            turn.unlock();
        }
    }

    /** Removes it from the bucket, now or once that answers. */
    void delete(String id) {
        if (copies != null) {
            copies.delete(id);
        }
    }

    private void uploadOlder() {
        for (String id : notUploaded()) {
            try {
                requireUploaded(id);
            } catch (BucketUnavailableException e) {
                LOG.warn("Older snapshots will be uploaded later: {}", e.getMessage());
                uploading.requestWithin(RETRY_DELAY);
                return;
            } catch (IOException | HostException e) {
                LOG.error("Snapshot {} stays on this host only: {}", id, e.getMessage());
            }
        }
    }

    private static HostException absent(String id) {
        return new HostException(HostException.Kind.NOT_FOUND, "the bucket has no snapshot " + id);
    }
}
