package dev.ramet.blockstore;

import dev.ramet.blockstore.overlay.Content;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Collection;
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
    static final String CLOSED = "the block store is closed";

    private static final Logger LOG = LoggerFactory.getLogger(Namespace.class);
    private static final Pattern ID = Pattern.compile("[a-z0-9_-]{1,64}");

    private final String kind;
    private final Records records;
    private final Map<String, V> volumes = new ConcurrentHashMap<>();
    private final Map<String, IOException> damaged = new ConcurrentHashMap<>();
    private final Set<String> busy = new HashSet<>();
    private boolean closed;

    interface Loader {
        Content load(Records.Pointer pointer) throws IOException;
    }

    Namespace(String kind, Records records) {
        this.kind = kind;
        this.records = records;
    }

    static void checkId(String what, String id) {
        if (!ID.matcher(id).matches()) {
            throw new IllegalArgumentException(what + " \"" + id + "\" does not match " + ID);
        }
    }

    void load(Loader loader, BiFunction<String, Content, V> constructor) throws IOException {
        for (String id : records.recover()) {
            try {
                Content content = loader.load(records.read(id));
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
        return exclusively(id, () -> {
            if (contains(id)) {
                throw new IOException(kind + " " + id + " already exists");
            }
            V volume = maker.run();
            volumes.put(id, volume);
            return volume;
        });
    }

    void createIfAbsent(String id, Step<V> maker) throws IOException {
        exclusively(id, () -> {
            if (find(id).isEmpty()) {
                volumes.put(id, maker.run());
            }
        });
    }

    /** Records durable content for good. Does nothing if the volume has been deleted, even if its id is in use again. */
    void persist(String id, V volume, Content content) throws IOException {
        if (volume.equals(volumes.get(id))) {
            exclusively(id, () -> {
                if (volume.equals(volumes.get(id))) {
                    records.writeDurably(id, content);
                }
            });
        }
    }

    void delete(String id) throws IOException {
        exclusively(id, () -> {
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

    /** Waits for the changes in progress, so that none touches the directory once another process may have it. */
    void close() {
        boolean interrupted = false;
        synchronized (this) {
            closed = true;
            while (!busy.isEmpty()) {
                try {
                    wait();
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        }
        volumes.values().forEach(volume -> volume.retire(CLOSED));
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void exclusively(String id, Step.Action action) throws IOException {
        exclusively(id, action.asStep());
    }

    private <T> T exclusively(String id, Step<T> step) throws IOException {
        checkId(kind + " id", id);
        claim(id);
        try {
            return step.run();
        } finally {
            synchronized (this) {
                busy.remove(id);
                notifyAll();
            }
        }
    }

    private synchronized void claim(String id) throws IOException {
        try {
            while (busy.contains(id)) {
                wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while another call had " + kind + " " + id);
        }
        if (closed) {
            throw new IOException(CLOSED);
        }
        busy.add(id);
    }
}
