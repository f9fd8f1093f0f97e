package dev.ramet.workflows.sandbox;

import io.temporal.workflow.Workflow;

/** A bounded wait on timers. Pauses grow with the time waited, so that an hour's wait stays a small history. */
public final class Patience {
    private static final long MIN_PAUSE_MILLIS = 100;
    private static final long MAX_PAUSE_MILLIS = 15_000;

    private final long startMillis = Workflow.currentTimeMillis();
    private final long limitMillis;

    public Patience(long limitMillis) {
        this.limitMillis = limitMillis;
    }

    /** Returns false, at once, if the time is up. */
    public boolean pause() {
        long waitedMillis = Workflow.currentTimeMillis() - startMillis;
        long leftMillis = limitMillis - waitedMillis;
        if (leftMillis <= 0) {
            return false;
        }
        Workflow.sleep(Math.min(leftMillis, Math.clamp(waitedMillis / 8, MIN_PAUSE_MILLIS, MAX_PAUSE_MILLIS)));
        return true;
    }
}
