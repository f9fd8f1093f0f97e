package dev.ramet.hostd.snapshot;

import dev.ramet.hostd.capture.Captures;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a snapshot in memory, as a capture, while it is being restored and for a moment after. Its sandboxes hold their
 * own pages, and a later load shares those.
 */
final class LoadedSnapshots {
    private static final Logger LOG = LoggerFactory.getLogger(LoadedSnapshots.class);

    interface Loader {
        /** Makes the capture, unless it exists. */
        void load(String captureId) throws IOException;
    }

    /** Its monitor is held while the snapshot is loaded, and the enclosing one guards its fields. */
    private static final class Use {
        private int restores;
        private long endedRestores;
        private boolean unwanted;
    }

    private final Captures captures;
    private final Duration linger;
    private final Map<String, Use> uses = new HashMap<>();

    LoadedSnapshots(Captures captures, Duration linger) {
        this.captures = captures;
        this.linger = linger;
    }

    Captures.Held hold(String id, Loader loader) throws IOException {
        Use use = begin(id);
        try {
            Captures.Held capture;
            synchronized (use) {
                loader.load(SnapshotNames.stored(id));
                capture = captures.hold(SnapshotNames.stored(id));
            }
            return new Captures.Held(capture.files(), capture.record(), () -> {
                try (capture) {
                    end(id, use);
                }
            });
        } catch (IOException | RuntimeException e) {
            end(id, use);
            throw e;
        }
    }

    /** Unloads the snapshot as soon as no restore is using it. */
    synchronized void forget(String id) throws IOException {
        Use use = uses.get(id);
        if (use != null) {
            use.unwanted = true;
            unloadIfUnusedSince(id, use, use.endedRestores);
        }
    }

    private synchronized Use begin(String id) {
        Use use = uses.computeIfAbsent(id, _ -> new Use());
        use.restores++;
        return use;
    }

    private synchronized void end(String id, Use use) throws IOException {
        use.restores--;
        long ended = ++use.endedRestores;
        if (use.unwanted) {
            unloadIfUnusedSince(id, use, ended);
        } else if (use.restores == 0) {
            Thread.ofVirtual().name("unload-" + id).start(() -> unloadLater(id, use, ended));
        }
    }

    private void unloadLater(String id, Use use, long ended) {
        LockSupport.parkNanos(linger.toNanos());
        try {
            unloadIfUnusedSince(id, use, ended);
        } catch (IOException e) {
            LOG.warn("Cannot unload snapshot {}", id, e);
        }
    }

    private synchronized void unloadIfUnusedSince(String id, Use use, long ended) throws IOException {
        if (use.restores == 0 && use.endedRestores == ended && uses.remove(id, use)) {
            captures.delete(SnapshotNames.stored(id));
        }
    }
}
