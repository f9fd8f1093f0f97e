package dev.ramet.hostd.capture;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.storage.Folders;
import dev.ramet.hostd.storage.RecordFiles;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * The captures on the runtime tmpfs. One exists while its record does, which is written last and deleted first. The
 * other files of a deleted capture stay for as long as a restore holds them.
 */
public final class Captures {
    public interface Writer {
        void write(CaptureFiles into) throws IOException;
    }

    /** Frees a capture's layers and its disk, just before its directory goes. */
    public interface Parts {
        void release(String captureId, CaptureFiles files) throws IOException;
    }

    /** A capture whose files stay until this is closed. */
    public record Held(CaptureFiles files, CaptureRecord record, Closeable hold) implements Closeable {
        @Override
        public void close() throws IOException {
            hold.close();
        }
    }

    private final Path directory;
    private final Parts parts;
    private final Multiset<String> holds = HashMultiset.create();

    /** Sweeps away what an earlier hostd had not finished making or deleting. */
    public Captures(Path directory, Parts parts) throws IOException {
        this.directory = directory;
        this.parts = parts;
        for (String id : Folders.namesIn(directory)) {
            removeIfUnused(id);
        }
    }

    public List<String> ids() throws IOException {
        return Folders.namesIn(directory).stream().filter(this::exists).toList();
    }

    /** Also those that are being made, and the deleted ones that a restore still holds. */
    public List<String> idsWithUnfinished() throws IOException {
        return Folders.namesIn(directory);
    }

    public boolean exists(String id) {
        return Files.exists(filesOf(id).record());
    }

    /** Does nothing if the capture exists. Calls for one id must take turns. */
    public void create(String id, CaptureRecord record, Writer writer) throws IOException {
        synchronized (this) {
            if (exists(id)) {
                return;
            }
            awaitHolders(id);
            holds.add(id);
        }
        try {
            CaptureFiles files = filesOf(id);
            Files.createDirectory(files.directory());
            writer.write(files);
            RecordFiles.write(files.record(), record);
        } finally {
            letGo(id);
        }
    }

    public synchronized Held hold(String id) throws IOException {
        if (!exists(id)) {
            throw new HostException(HostException.Kind.NOT_FOUND, "this host has no capture " + id);
        }
        CaptureRecord record = RecordFiles.read(filesOf(id).record(), CaptureRecord.class);
        holds.add(id);
        return new Held(filesOf(id), record, () -> letGo(id));
    }

    public synchronized void delete(String id) throws IOException {
        Files.deleteIfExists(filesOf(id).record());
        removeIfUnused(id);
    }

    /** Returns once no restore is using the files of a deleted capture. */
    public synchronized void awaitHolders(String id) throws IOException {
        try {
            while (holds.contains(id)) {
                wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while capture " + id + " was in use");
        }
    }

    private synchronized void letGo(String id) throws IOException {
        holds.remove(id);
        notifyAll();
        removeIfUnused(id);
    }

    private void removeIfUnused(String id) throws IOException {
        if (!holds.contains(id) && !exists(id) && Files.exists(filesOf(id).directory())) {
            parts.release(id, filesOf(id));
            Folders.delete(filesOf(id).directory());
        }
    }

    private CaptureFiles filesOf(String id) {
        return new CaptureFiles(directory.resolve(id), id);
    }
}
