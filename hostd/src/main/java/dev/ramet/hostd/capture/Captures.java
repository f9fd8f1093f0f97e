package dev.ramet.hostd.capture;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.storage.Folders;
import dev.ramet.hostd.storage.RecordFiles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The captures on the runtime tmpfs. Each is whole or absent, and one that is being restored outlasts its deletion. */
public final class Captures {
    private static final String DRAFT_SUFFIX = ".draft";

    public interface Writer {
        void write(CaptureFiles into) throws IOException;
    }

    /** Told when a capture's files have gone, or were never finished. */
    public interface DiskImages {
        void release(String captureId) throws IOException;
    }

    /** A capture that stays until this is closed. */
    public final class Held implements Closeable {
        private final String id;
        private final CaptureRecord record;

        private Held(String id, CaptureRecord record) {
            this.id = id;
            this.record = record;
        }

        public CaptureFiles files() {
            return filesOf(id, "");
        }

        public CaptureRecord record() {
            return record;
        }

        @Override
        public void close() throws IOException {
            letGo(id);
        }
    }

    private final Path directory;
    private final DiskImages diskImages;
    private final Multiset<String> holds = HashMultiset.create();
    private final Set<String> deletedWhileHeld = new HashSet<>();

    /** Sweeps away the drafts of an earlier hostd. */
    public Captures(Path directory, DiskImages diskImages) throws IOException {
        this.directory = directory;
        this.diskImages = diskImages;
        for (String name : Folders.namesIn(directory)) {
            if (name.endsWith(DRAFT_SUFFIX)) {
                Folders.delete(directory.resolve(name));
            }
        }
    }

    public List<String> ids() throws IOException {
        return Folders.namesIn(directory).stream()
                .filter(name -> !name.endsWith(DRAFT_SUFFIX))
                .toList();
    }

    public synchronized boolean exists(String id) {
        return Files.exists(directory.resolve(id)) && !deletedWhileHeld.contains(id);
    }

    /** Calls for one id must take turns. */
    public void create(String id, CaptureRecord record, Writer writer) throws IOException {
        CaptureFiles draft = filesOf(id, DRAFT_SUFFIX);
        synchronized (this) {
            deletedWhileHeld.remove(id);
            if (exists(id)) {
                return;
            }
        }
        try {
            Files.createDirectory(draft.directory());
            RecordFiles.write(draft.record(), record);
            writer.write(draft);
            Files.move(draft.directory(), directory.resolve(id), ATOMIC_MOVE);
        } catch (IOException | RuntimeException e) {
            Folders.delete(draft.directory());
            diskImages.release(id);
            throw e;
        }
    }

    public synchronized Held hold(String id) throws IOException {
        if (!exists(id)) {
            throw new HostException(HostException.Kind.NOT_FOUND, "this host has no capture " + id);
        }
        Held held = new Held(id, RecordFiles.read(filesOf(id, "").record(), CaptureRecord.class));
        holds.add(id);
        return held;
    }

    public synchronized void delete(String id) throws IOException {
        if (holds.contains(id)) {
            deletedWhileHeld.add(id);
        } else if (Files.exists(directory.resolve(id))) {
            // Renamed first, so that a crash leaves a draft and not half a capture.
            Path doomed = directory.resolve(id + ".deleted" + DRAFT_SUFFIX);
            Folders.delete(Files.move(directory.resolve(id), doomed, ATOMIC_MOVE));
            diskImages.release(id);
        }
    }

    private synchronized void letGo(String id) throws IOException {
        holds.remove(id);
        if (!holds.contains(id) && deletedWhileHeld.remove(id)) {
            delete(id);
        }
    }

    private CaptureFiles filesOf(String id, String suffix) {
        return new CaptureFiles(directory.resolve(id + suffix), id);
    }
}
