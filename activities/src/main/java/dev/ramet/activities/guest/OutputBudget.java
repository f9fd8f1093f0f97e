package dev.ramet.activities.guest;

import dev.ramet.activities.ProblemException;
import dev.ramet.workflows.ProblemCode;
import java.io.Closeable;

/** Bounds the output that all exec calls together hold in memory. */
public final class OutputBudget {
    /** Not counted, like a connection's own buffers, so that loud commands cannot shut out the quiet ones. */
    private static final int FREE_BYTES_PER_CALL = 64 * 1024;

    private final long limitBytes;
    private long usedBytes;

    public OutputBudget(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    public Share newShare() {
        return new Share();
    }

    /** One call's part. Close it once the response has been sent. */
    public final class Share implements Closeable {
        private long countedBytes;

        private Share() {}

        void resize(long bytes) {
            long counted = Math.max(0, bytes - FREE_BYTES_PER_CALL);
            synchronized (OutputBudget.this) {
                if (usedBytes - countedBytes + counted > limitBytes) {
                    throw new ProblemException(
                            ProblemCode.UNAVAILABLE,
                            "The server holds too much output for exec calls (the limit is %d bytes). The command is unaffected: try again with the same idempotency key."
                                    .formatted(limitBytes));
                }
                usedBytes += counted - countedBytes;
                countedBytes = counted;
            }
        }

        @Override
        public void close() {
            resize(0);
        }
    }
}
