package dev.ramet.hostd.pressure;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.ramet.hostd.machine.Machine;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stops every guest that could write, for as long as the host is about to run out of memory. */
final class Brake {
    private static final Logger LOG = LoggerFactory.getLogger(Brake.class);

    interface Work {
        void run() throws IOException;
    }

    private final Set<Machine> held = new HashSet<>();
    private final Multiset<Machine> exempt = HashMultiset.create();

    /** Those that the last hostd stopped stay so until there is room. */
    synchronized void inherit(List<Machine> machines) {
        machines.stream().filter(machine -> machine.footprint().isHeld()).forEach(held::add);
    }

    /** Called again and again, since a capture lets its VM run when it ends. */
    synchronized void apply(List<Machine> machines) {
        for (Machine machine : machines) {
            // One that cannot spill gains nothing by waiting.
            boolean canSpill = machine.footprint().memory().servesFaults();
            if (canSpill && !machine.mayBeStopped() && !exempt.contains(machine) && held.add(machine)) {
                attempt(machine, machine.footprint()::hold);
            }
        }
    }

    synchronized void release() {
        held.forEach(machine -> attempt(machine, machine.footprint()::release));
        held.clear();
    }

    /** A VMM must run to be paused, and to map its layers. */
    void without(Machine machine, Work work) throws IOException {
        synchronized (this) {
            exempt.add(machine);
            if (held.remove(machine)) {
                attempt(machine, machine.footprint()::release);
            }
        }
        try {
            work.run();
        } finally {
            synchronized (this) {
                exempt.remove(machine);
            }
        }
    }

    private static void attempt(Machine machine, Work signal) {
        try {
            signal.run();
        } catch (IOException e) {
            if (!machine.ended().isDone()) {
                LOG.warn("Cannot signal the VMM of {}: {}", machine.id(), e.getMessage());
            }
        }
    }
}
