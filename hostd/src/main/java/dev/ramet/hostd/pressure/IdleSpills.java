package dev.ramet.hostd.pressure;

import dev.ramet.hostd.chore.Chore;
import dev.ramet.hostd.machine.Machine;
import dev.ramet.hostd.machine.Machines;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;

/** Spills each VM once it has been idle for long enough, and not again until it has been used. */
final class IdleSpills {
    private static final Duration INTERVAL = Duration.ofSeconds(1);

    /** After a failure, such as a full disk. */
    private static final Duration RETRY_INTERVAL = Duration.ofMinutes(1);

    private final Machines machines;
    private final Spiller spiller;
    private final Duration idleTime;
    private final Chore looking = new Chore("spill idle sandboxes", this::look);
    private final Map<Machine, Long> spilledAtNanos = new WeakHashMap<>();

    IdleSpills(Machines machines, Spiller spiller, Duration idleTime) {
        this.machines = machines;
        this.spiller = spiller;
        this.idleTime = idleTime;
    }

    void start() {
        looking.requestWithin(INTERVAL);
        looking.start();
    }

    private void look() throws IOException {
        Duration next = RETRY_INTERVAL;
        try {
            for (Machine machine : machines.live()) {
                if (isDue(machine)) {
                    long startNanos = System.nanoTime();
                    List<Machine> inUse = machines.live().stream()
                            .filter(other -> !other.equals(machine) && !isIdle(other))
                            .toList();
                    spiller.take(machine, inUse, Long.MAX_VALUE);
                    spilledAtNanos.put(machine, startNanos);
                }
            }
            next = INTERVAL;
        } finally {
            looking.requestWithin(next);
        }
    }

    private boolean isIdle(Machine machine) {
        return machine.activity().idleTime().compareTo(idleTime) >= 0;
    }

    private boolean isDue(Machine machine) {
        Long lastNanos = spilledAtNanos.get(machine);
        boolean usedSince =
                lastNanos == null || machine.activity().idleTime().toNanos() < System.nanoTime() - lastNanos;
        return usedSince && isIdle(machine) && !machine.mayBeStopped();
    }
}
