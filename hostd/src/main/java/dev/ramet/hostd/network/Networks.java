package dev.ramet.hostd.network;

import dev.ramet.hostd.network.slot.HostFirewall;
import dev.ramet.hostd.network.slot.Hub;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives VMs their networks. A VM gets none if the operator has turned networking off. */
public interface Networks {
    /** With networking off, this also cuts off the VMs that are running. */
    static Networks open(Hub hub, NetworkOptions options, String hostToken, int hostdPort) throws IOException {
        if (!options.isOn()) {
            hub.remove();
            return new NoNetwork();
        }
        Networks networks = new SharedNetwork(hub, options, hostToken, hostdPort);
        Logger log = LoggerFactory.getLogger(Networks.class);
        try {
            HostFirewall.obstacle().ifPresent(log::warn);
        } catch (IOException e) {
            log.warn("Cannot check the host's firewall: {}", e.getMessage());
        }
        return networks;
    }

    /** Sets aside a slot that only this user can open. */
    Optional<Port> reserve(Path vmDirectory, int uid) throws IOException;

    /** Takes over the network of a VM that an earlier hostd started, if it has one. */
    Optional<VmNetwork> adopt(Path vmDirectory) throws IOException;

    /** Removes the slots that no VM was adopted with, and fills the pool. */
    void finishRecovery() throws IOException;
}
