package dev.ramet.blockstore.file;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Exclusive use of a directory, until it is closed or the process dies. */
public final class DirectoryLock implements Closeable {
    /** Closing any descriptor of a file drops the process's POSIX lock, so a second attempt must not open it. */
    private static final Set<Path> HELD_BY_THIS_PROCESS = ConcurrentHashMap.newKeySet();

    private final Path directory;
    private final OpenFile file;

    private DirectoryLock(Path directory, OpenFile file) {
        this.directory = directory;
        this.file = file;
    }

    public static DirectoryLock acquire(Path directory) throws IOException {
        Path real = directory.toRealPath();
        if (!HELD_BY_THIS_PROCESS.add(real)) {
            throw new IOException(directory + " is already in use by this process");
        }
        try {
            return new DirectoryLock(real, lock(real));
        } catch (IOException e) {
            HELD_BY_THIS_PROCESS.remove(real);
            throw e;
        }
    }

    private static OpenFile lock(Path directory) throws IOException {
        OpenFile file = new OpenFile(directory.resolve("lock"), CREATE, WRITE);
        try {
            if (!file.tryLock()) {
                throw new IOException(directory + " is in use by another process");
            }
            return file;
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    @Override
    public void close() throws IOException {
        try {
            file.close();
        } finally {
            HELD_BY_THIS_PROCESS.remove(directory);
        }
    }
}
