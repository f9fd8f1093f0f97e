package dev.ramet.hostd.snapshot;

import dev.ramet.blockstore.BucketTier;
import dev.ramet.hostd.chore.Chore;
import dev.ramet.hostd.storage.RecordFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Which of this host's snapshots the bucket has, and the deletions that it has yet to hear of. */
public final class BucketCopies {
    private static final Logger LOG = LoggerFactory.getLogger(BucketCopies.class);
    private static final Duration RETRY_DELAY = Duration.ofSeconds(5);
    /** A deletion that takes longer goes on in the background. */
    private static final Duration DELETION_WAIT = Duration.ofSeconds(5);

    enum State {
        SAVED_HERE,
        FETCHED,
        TO_DELETE
    }

    /** A file named by the snapshot's id. Losing one costs a request, or leaves a deletion to the next collection. */
    record Note(String bucket, State state) {}

    private final BucketTier tier;
    private final String url;
    private final Path directory;
    private final Map<String, State> states = new ConcurrentHashMap<>();
    private final Chore deleting = new Chore("delete snapshots from the bucket", this::retryDeletions);

    public BucketCopies(BucketTier tier, String url, Path directory) throws IOException {
        this.tier = tier;
        this.url = url;
        this.directory = Files.createDirectories(directory);
        try (Stream<Path> files = Files.list(directory)) {
            for (Path file : files.toList()) {
                recover(file);
            }
        }
        deleting.requestWithin(Duration.ZERO);
        deleting.start();
    }

    private void recover(Path file) throws IOException {
        String id = file.getFileName().toString();
        try {
            Note note = RecordFiles.read(file, Note.class);
            if (note.bucket().equals(url) && !id.contains(".")) {
                states.put(id, note.state());
                return;
            }
        } catch (IOException e) {
            LOG.info("Ignoring a note: {}", e.getMessage());
        }
        Files.delete(file);
    }

    BucketTier tier() {
        return tier;
    }

    Optional<State> stateOf(String id) {
        return Optional.ofNullable(states.get(id));
    }

    /** Nothing takes the place of a deletion. */
    synchronized void note(String id, State state) {
        if (states.get(id) != State.TO_DELETE) {
            states.put(id, state);
            try {
                RecordFiles.write(directory.resolve(id), new Note(url, state));
            } catch (IOException e) {
                LOG.warn("Cannot note that snapshot {} is {}: {}", id, state, e.getMessage());
            }
        }
    }

    /** For a snapshot that this host has failed to take on. A deletion stays to be done. */
    synchronized void forget(String id) throws IOException {
        if (states.get(id) != State.TO_DELETE) {
            states.remove(id);
            Files.deleteIfExists(directory.resolve(id));
        }
    }

    /** A deletion that overtakes the upload is repeated after it. */
    void upload(String id, Snapshot.Whole snapshot, byte[] record, Predicate<String> wasDeleted) throws IOException {
        try {
            tier.publish(id, snapshot.capture().tenantId(), snapshot.imageIds(id), record);
            note(id, State.SAVED_HERE);
        } finally {
            if (wasDeleted.test(id)) {
                delete(id);
            }
        }
    }

    /** Returns once the bucket has deleted it, or else leaves that to be retried. */
    void delete(String id) {
        note(id, State.TO_DELETE);
        CompletableFuture.runAsync(() -> tryToDelete(id), Thread::startVirtualThread)
                .completeOnTimeout(null, DELETION_WAIT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    private void retryDeletions() {
        for (Map.Entry<String, State> snapshot : states.entrySet()) {
            if (snapshot.getValue() == State.TO_DELETE && !tryToDelete(snapshot.getKey())) {
                return;
            }
        }
    }

    private boolean tryToDelete(String id) {
        try {
            tier.delete(id);
            synchronized (this) {
                Files.deleteIfExists(directory.resolve(id));
                states.remove(id);
            }
            return true;
        } catch (IOException e) {
            LOG.warn("Snapshot {} will be deleted from the bucket later: {}", id, e.getMessage());
            deleting.requestWithin(RETRY_DELAY);
            return false;
        }
    }
}
