package dev.ramet.blockstore.file;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.ramet.blockstore.DamagedDataException;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Keeps the most recently used files open, so that descriptors grow with neither disks nor depth. */
public final class FilePool implements Closeable {
    private static final int MAX_OPEN_FILES = 256;

    private final LinkedHashMap<Path, Shared> leastRecentFirst = new LinkedHashMap<>(16, 0.75f, true);
    private boolean closed;

    public void read(Path path, long offset, ByteBuffer target) throws IOException {
        try (Shared shared = borrow(path)) {
            shared.file.read(offset, target);
        } catch (NoSuchFileException | EOFException e) {
            throw new DamagedDataException(path + " is missing or cut short", e);
        }
    }

    public void write(Path path, long offset, ByteBuffer source) throws IOException {
        try (Shared shared = borrow(path)) {
            shared.file.write(offset, source);
        }
    }

    public void syncData(Path path) throws IOException {
        try (Shared shared = borrow(path)) {
            shared.file.syncData();
        }
    }

    /** Deletes the file and drops its descriptor, which would otherwise keep the space in use. */
    public void delete(Path path) throws IOException {
        Files.deleteIfExists(path);
        Shared shared;
        synchronized (this) {
            shared = leastRecentFirst.remove(path);
        }
        if (shared != null) {
            shared.close();
        }
    }

    @Override
    public void close() throws IOException {
        List<Shared> all;
        synchronized (this) {
            closed = true;
            all = List.copyOf(leastRecentFirst.values());
            leastRecentFirst.clear();
        }
        for (Shared shared : all) {
            shared.close();
        }
    }

    private synchronized Shared borrow(Path path) throws IOException {
        if (closed) {
            throw new IOException("the block store is closed");
        }
        Shared shared = leastRecentFirst.get(path);
        if (shared == null) {
            if (leastRecentFirst.size() == MAX_OPEN_FILES) {
                leastRecentFirst.pollFirstEntry().getValue().close();
            }
            shared = new Shared(new OpenFile(path, READ, WRITE));
            leastRecentFirst.put(path, shared);
        }
        shared.users.incrementAndGet();
        return shared;
    }

    /** The pool counts as one user, so an evicted file stays open until the calls in progress end. */
    private static final class Shared implements Closeable {
        private final OpenFile file;
        private final AtomicInteger users = new AtomicInteger(1);

        Shared(OpenFile file) {
            this.file = file;
        }

        @Override
        public void close() throws IOException {
            if (users.decrementAndGet() == 0) {
                file.close();
            }
        }
    }
}
