package dev.ramet.pager.linux;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Paces a loop that waits for something which gives no signal, and ends it at a limit. */
public final class Patience {
    private static final long SHORTEST_PAUSE_NANOS = 50_000;
    private static final long LONGEST_PAUSE_NANOS = 20_000_000;

    /** Pausing for this fraction of the time waited so far bounds how late the loop notices. */
    private static final int PAUSE_DIVISOR = 32;

    private final String awaited;
    private final Duration limit;
    private final long startNanos = System.nanoTime();

    public Patience(String awaited, Duration limit) {
        this.awaited = awaited;
        this.limit = limit;
    }

    public void pause() throws IOException {
        long waitedNanos = System.nanoTime() - startNanos;
        if (waitedNanos > limit.toNanos()) {
            throw new IOException("waited " + limit.toSeconds() + " s in vain for " + awaited);
        }
        LockSupport.parkNanos(Math.clamp(waitedNanos / PAUSE_DIVISOR, SHORTEST_PAUSE_NANOS, LONGEST_PAUSE_NANOS));
    }
}
