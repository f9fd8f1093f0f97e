package dev.ramet.activities.guest;

import dev.ramet.proto.guest.FileData;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Semaphore;
import java.util.function.LongFunction;

/** The rest of a file, in order. It asks ahead, so that the guest reads while earlier pieces are passed on. */
final class FilePieces implements AutoCloseable {
    static final int PIECE_BYTES = 512 * 1024;
    private static final int MAX_AHEAD = 4;

    /** Over all reads, so that together they fill neither this memory nor a guest's places for calls. */
    private static final Semaphore AHEAD = new Semaphore(64);

    private final LongFunction<FileData> readAt;
    private final Deque<EarlyCall<FileData>> asked = new ArrayDeque<>();
    private long offset;

    FilePieces(LongFunction<FileData> readAt, long offset) {
        this.readAt = readAt;
        this.offset = offset;
    }

    FileData next() {
        while (asked.size() < MAX_AHEAD && AHEAD.tryAcquire()) {
            long start = offset + (long) asked.size() * PIECE_BYTES;
            asked.add(new EarlyCall<>(() -> readAt.apply(start)));
        }
        FileData piece =
                asked.isEmpty() ? readAt.apply(offset) : asked.element().await();
        offset += piece.getData().size();
        if (piece.getData().size() != PIECE_BYTES) {
            // The later ones were asked for at offsets that have proved wrong.
            close();
        } else if (!asked.isEmpty()) {
            dropOldest();
        }
        return piece;
    }

    @Override
    public void close() {
        while (!asked.isEmpty()) {
            dropOldest();
        }
    }

    private void dropOldest() {
        asked.remove().close();
        AHEAD.release();
    }
}
