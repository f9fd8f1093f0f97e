package dev.ramet.hostd.lease;

import dev.ramet.hostd.chore.Chore;
import dev.ramet.hostd.machine.Machine;
import dev.ramet.hostd.sandbox.Sandboxes;
import dev.ramet.hostd.sandbox.Status;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the guests stopped while the host has no lease, and ends them once the catalog has given the host up. */
public final class Fencing {
    private static final Logger LOG = LoggerFactory.getLogger(Fencing.class);
    private static final Duration INTERVAL = Duration.ofMillis(100);

    private final Lease lease;
    private final Sandboxes sandboxes;
    private final Chore enforcing = new Chore("enforce the lease", this::enforceAndRepeat);
    private boolean frozen;

    public Fencing(Lease lease, Sandboxes sandboxes) {
        this.lease = lease;
        this.sandboxes = sandboxes;
    }

    /** The guests of a lapsed lease are stopped on return. */
    public void start() {
        if (lease.isRequired()) {
            enforceAndRepeat();
            enforcing.start();
        }
    }

    public synchronized void giveUp(String hostId) throws IOException {
        if (lease.isRequired() && hostId.equals(lease.hostId())) {
            Set<String> vmIds = sandboxes.statuses().keySet();
            LOG.warn("The cluster has given up host {}: destroying its {} VMs", hostId, vmIds.size());
            for (String vmId : vmIds) {
                sandboxes.destroy(vmId);
            }
            lease.takeNextId();
        }
    }

    private void enforceAndRepeat() {
        enforcing.requestWithin(INTERVAL);
        boolean lapsed = !lease.allowsWork();
        if (!lapsed && !frozen) {
            return;
        }
        boolean signalledAll = true;
        for (Status status : sandboxes.statuses().values()) {
            if (status instanceof Status.Live live) {
                signalledAll &= signal(live.machine(), lapsed);
            }
        }
        if (lapsed != frozen && (lapsed || signalledAll)) {
            LOG.warn(
                    lapsed
                            ? "This host has no lease: guests are stopped until api grants one"
                            : "This host has a lease");
            frozen = lapsed;
        }
    }

    private static boolean signal(Machine machine, boolean lapsed) {
        try {
            if (lapsed) {
                machine.fence();
            } else {
                machine.unfence();
            }
            return true;
        } catch (IOException e) {
            LOG.debug("Cannot signal the VMM of {}: {}", machine.id(), e.getMessage());
            return false;
        }
    }
}
