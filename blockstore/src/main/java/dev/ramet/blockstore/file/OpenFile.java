package dev.ramet.blockstore.file;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * Positional I/O that threads can share. Interrupting one user of a {@code FileChannel} closes it for all of them. An
 * asynchronous channel ignores interrupts, and with an executor that runs in the caller it is a plain pread or pwrite.
 */
public final class OpenFile implements Closeable {
    /** The JDK keeps a native buffer for each thread, as large as the largest transfer that it has made. */
    private static final int MAX_TRANSFER_BYTES = 1 << 20;

    private static final ExecutorService IN_CALLER = new CallerExecutor();

    private final Path path;
    private final AsynchronousFileChannel channel;

    public OpenFile(Path path, OpenOption... options) throws IOException {
        this.path = path;
        this.channel = AsynchronousFileChannel.open(path, Set.of(options), IN_CALLER);
    }

    public long sizeBytes() throws IOException {
        return channel.size();
    }

    /** Fills {@code target}, or fails if the file ends first. */
    public void read(long offset, ByteBuffer target) throws IOException {
        long position = offset;
        while (target.hasRemaining()) {
            int count = outcome("read", channel.read(nextTransfer(position, target), position));
            if (count < 0) {
                throw new EOFException(path + " is cut short: it has no byte " + position);
            }
            target.position(target.position() + count);
            position += count;
        }
    }

    public ByteBuffer read(long offset, int length) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(length);
        read(offset, bytes);
        return bytes.flip();
    }

    public void write(long offset, ByteBuffer source) throws IOException {
        long position = offset;
        while (source.hasRemaining()) {
            int count = outcome("write", channel.write(nextTransfer(position, source), position));
            source.position(source.position() + count);
            position += count;
        }
    }

    /** Puts the content and the length on stable storage. */
    public void syncData() throws SyncFailedException {
        try {
            channel.force(false);
        } catch (IOException e) {
            SyncFailedException failure = new SyncFailedException("cannot sync " + path + ": " + e.getMessage());
            failure.initCause(e);
            throw failure;
        }
    }

    void syncAll() throws IOException {
        channel.force(true);
    }

    boolean tryLock() throws IOException {
        return channel.tryLock() != null;
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    /** Transfers end on page boundaries, so that a kill between two of them tears no page. */
    private static ByteBuffer nextTransfer(long position, ByteBuffer bytes) {
        int toBoundary = MAX_TRANSFER_BYTES - (int) (position % MAX_TRANSFER_BYTES);
        return bytes.slice(bytes.position(), Math.min(bytes.remaining(), toBoundary));
    }

    private int outcome(String action, Future<Integer> finished) throws IOException {
        if (finished.state() == Future.State.SUCCESS) {
            return finished.resultNow();
        }
        Throwable cause = finished.exceptionNow();
        throw new IOException("cannot " + action + " " + path + ": " + cause.getMessage(), cause);
    }

    private static final class CallerExecutor extends AbstractExecutorService {
        @Override
        public void execute(Runnable task) {
            task.run();
        }

        @Override
        public void shutdown() {}

        @Override
        public List<Runnable> shutdownNow() {
            return List.of();
        }

        @Override
        public boolean isShutdown() {
            return false;
        }

        @Override
        public boolean isTerminated() {
            return false;
        }

        @Override
        public boolean awaitTermination(long timeout, TimeUnit unit) {
            return false;
        }
    }
}
