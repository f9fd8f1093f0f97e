package dev.ramet.hostd.gateway.transport;

/** A token bucket, for one event loop. */
public final class Allowance {
    private final int perSecond;
    private final int burst;
    private double tokens;
    private long refilledAtNanos = System.nanoTime();

    public Allowance(int perSecond, int burst) {
        this.perSecond = perSecond;
        this.burst = burst;
        this.tokens = burst;
    }

    public boolean take() {
        long now = System.nanoTime();
        tokens = Math.min(burst, tokens + (now - refilledAtNanos) / 1e9 * perSecond);
        refilledAtNanos = now;
        if (tokens < 1) {
            return false;
        }
        tokens--;
        return true;
    }
}
