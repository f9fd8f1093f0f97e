package dev.ramet.blockstore.file;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Lends native buffers, which the kernel fills and drains without the JDK's extra copy. When all are out it lends from
 * the heap, so that a borrower who stalls delays nobody.
 */
public final class BufferPool {
    private final int bufferBytes;

    /** A stack: the buffer that came back last is likeliest to be in the processor's cache. */
    private final Deque<ByteBuffer> idle = new ArrayDeque<>();

    private int unallocated;

    public BufferPool(int bufferBytes, int maxBuffers) {
        this.bufferBytes = bufferBytes;
        this.unallocated = maxBuffers;
    }

    /** The length is at most that of the pool's buffers. The loan holds whatever its last borrower left. */
    public Loan borrow(int length) {
        ByteBuffer pooled = take();
        return new Loan(pooled == null ? ByteBuffer.allocate(length) : pooled.slice(0, length), pooled);
    }

    private synchronized @Nullable ByteBuffer take() {
        if (idle.isEmpty() && unallocated > 0) {
            idle.push(ByteBuffer.allocateDirect(bufferBytes));
            unallocated--;
        }
        return idle.poll();
    }

    private synchronized void giveBack(ByteBuffer pooled) {
        idle.push(pooled);
    }

    /** Neither its bytes nor a view of them may be used after it is closed. */
    public final class Loan implements AutoCloseable {
        private final ByteBuffer bytes;
        private @Nullable ByteBuffer pooled;

        private Loan(ByteBuffer bytes, @Nullable ByteBuffer pooled) {
            this.bytes = bytes;
            this.pooled = pooled;
        }

        public ByteBuffer bytes() {
            return bytes;
        }

        @Override
        public void close() {
            if (pooled != null) {
                giveBack(pooled);
                pooled = null;
            }
        }
    }
}
