package dev.ramet.hostd.machine;

import dev.ramet.hostd.vmm.VmHome;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the host has set aside for one VM, with its disk already served.
 *
 * @param ended completes with the reason, once the VM is dead or of no more use
 */
record Berth(VmHome home, GuestDisk disk, CompletableFuture<String> ended) {
    private static final Logger LOG = LoggerFactory.getLogger(Berth.class);

    /** Ends a VMM that would otherwise wait for ever, and with it whatever waits on the VMM. */
    void abandon(String reason) {
        try {
            // If it had ended, its name may be another VM's by now.
            if (ended.complete(reason)) {
                home.cgroup().kill();
            }
        } catch (IOException e) {
            LOG.warn("Cannot end the VMM of {}: {}", home.id(), e.getMessage());
        }
    }
}
