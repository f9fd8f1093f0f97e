package dev.ramet.hostd.machine;

import java.io.IOException;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Notices a guest that has halted and left its VMM running, as one that powers off under Firecracker does. However slow
 * a live guest is, a message wakes one of its vCPUs. So this never judges by how long an answer takes.
 */
final class HaltWatch {
    interface Subject {
        /** See {@link VcpuThreads#runsIfAsleep}. */
        OptionalLong vcpuRunsIfAsleep();

        /** Sends the guest a message, and calls {@code onSent} as that leaves. */
        CompletableFuture<?> ping(Runnable onSent);

        /** Returns once the VMM has had a turn to deliver it. */
        void awaitVmm() throws IOException;
    }

    private final Subject subject;
    private OptionalLong lastRuns = OptionalLong.empty();
    private CompletableFuture<?> ping = CompletableFuture.completedFuture(null);
    private AtomicBoolean sent = new AtomicBoolean();
    private boolean delivered;

    HaltWatch(Subject subject) {
        this.subject = subject;
    }

    /** Takes one look. It takes four in a row to be sure. */
    boolean hasHalted() throws IOException {
        OptionalLong runs = subject.vcpuRunsIfAsleep();
        if (runs.isEmpty() || !runs.equals(lastRuns)) {
            reset();
            lastRuns = runs;
        } else if (ping.isDone()) {
            AtomicBoolean thisSent = new AtomicBoolean();
            sent = thisSent;
            delivered = false;
            ping = subject.ping(() -> thisSent.set(true));
        } else if (delivered) {
            return true;
        } else if (sent.get()) {
            subject.awaitVmm();
            delivered = true;
        }
        return false;
    }

    void reset() {
        lastRuns = OptionalLong.empty();
        ping.cancel(false);
    }
}
