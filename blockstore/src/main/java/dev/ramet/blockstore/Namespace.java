package dev.ramet.blockstore;

import dev.ramet.blockstore.file.Task;
import dev.ramet.blockstore.overlay.Content;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.NoSuchFileException;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The disks or the images of a store. Changes to one id take turns; a slow one holds up no other id. */
final class Namespace<V extends Volume> {

    private static final Logger LOG = LoggerFactory.getLogger(Namespace.class);
    private static final Pattern ID = Pattern.compile("[a-z0-9_-]{1,64}");

    private final String kind;
    private final Records records;
    private final Lifetime lifetime;
    private final Map<String, V> volumes = new ConcurrentHashMap<>();
    private final Map<String, IOException> damaged = new ConcurrentHashMap<>();
    private final Set<String> busy = new HashSet<>();

    Namespace(String kind, Records records, Lifetime lifetime) {
        this.kind = kind;
        this.records = records;
        this.lifetime = lifetime;
    }

    static void checkId(String what, String id) {
        if (!ID.matcher(id).matches()) {
            throw new IllegalArgumentException(what + " \"" + id + "\" does not match " + ID);
        }
    }

    void load(RecordFormat format, BiFunction<String, Content, V> constructor) throws IOException {
        for (String id : records.recover()) {
            try {
                Content content = records.load(id, format);
                content.retain();
                volumes.put(id, constructor.apply(id, content));
            } catch (IOException e) {
                LOG.error("Cannot load {} {}", kind, id, e);
                damaged.put(id, e);
            }
        }
    }

    Records records() {
        return records;
    }

    boolean contains(String id) {
        checkId(kind + " id", id);
        return volumes.containsKey(id) || damaged.containsKey(id);
    }

    Set<String> ids() {
        Set<String> ids = new HashSet<>(volumes.keySet());
        ids.addAll(damaged.keySet());
        return Set.copyOf(ids);
    }

    Collection<V> intact() {
        return volumes.values();
    }

    boolean hasDamage() {
        return !damaged.isEmpty();
    }

    /** Whether one failed to load for a reason that may pass, such as an I/O error or a format that is not known. */
    boolean hasUnreadable() {
        return damaged.values().stream()
                .anyMatch(cause -> !(cause instanceof DamagedDataException
                        || cause instanceof NoSuchFileException
                        || cause instanceof EOFException));
    }

    /** Empty if it is absent, or failed to load. */
    Optional<V> loaded(String id) {
        checkId(kind + " id", id);
        return Optional.ofNullable(volumes.get(id));
    }

    Optional<V> find(String id) throws IOException {
        checkId(kind + " id", id);
        IOException cause = damaged.get(id);
        if (cause != null) {
            throw new DamagedDataException(kind + " " + id + " is damaged: " + cause, cause);
        }
        return Optional.ofNullable(volumes.get(id));
    }

    V get(String id) throws IOException {
        return find(id).orElseThrow(() -> new IOException(kind + " " + id + " does not exist"));
    }

    /** The maker writes the record. */
    V create(String id, Step<V> maker) throws IOException {
        return claiming(Set.of(id), () -> {
            if (contains(id)) {
                throw new IOException(kind + " " + id + " already exists");
            }
            V volume = maker.run();
            volumes.put(id, volume);
            return volume;
        });
    }

    /** For one who has the id to itself, and has written the record. It takes the place of one that failed to load. */
    void put(String id, V volume) {
        volumes.put(id, volume);
        damaged.remove(id);
    }

    /** Runs the task with the id to itself. Does nothing if the volume has been deleted, even if its id is in use again. */
    void ifListed(String id, V volume, Task task) throws IOException {
        if (volume.equals(volumes.get(id))) {
            exclusively(Set.of(id), () -> {
                if (volume.equals(volumes.get(id))) {
                    task.run();
                }
            });
        }
    }

    void delete(String id) throws IOException {
        exclusively(Set.of(id), () -> {
            V volume = volumes.get(id);
            Content content = volume == null ? null : volume.retire("it was deleted");
            records.delete(id);
            volumes.remove(id);
            damaged.remove(id);
            if (content != null) {
                content.release();
            }
        });
    }

    /** For a store whose lifetime has ended. */
    void retireAll() {
        volumes.values().forEach(volume -> volume.retire(Lifetime.CLOSED));
    }

    void exclusively(Set<String> ids, Task task) throws IOException {
        claiming(ids, Step.of(task));
    }

    private <T> T claiming(Set<String> ids, Step<T> step) throws IOException {
        ids.forEach(id -> checkId(kind + " id", id));
        return lifetime.during(() -> {
            claim(ids);
            try {
                return step.run();
            } finally {
                synchronized (this) {
                    busy.removeAll(ids);
                    notifyAll();
                }
            }
        });
    }

    /** All at once, so that two batches cannot each wait for an id that the other has. */
    private synchronized void claim(Set<String> ids) throws IOException {
        try {
            while (!Collections.disjoint(busy, ids)) {
                wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException(
                    "interrupted while another call had " + kind + " " + String.join(", ", ids));
        }
        busy.addAll(ids);
    }
}
