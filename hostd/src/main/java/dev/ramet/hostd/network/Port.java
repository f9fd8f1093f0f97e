package dev.ramet.hostd.network;

import dev.ramet.hostd.network.rules.NetworkPolicy;
import dev.ramet.hostd.network.rules.PolicyRules;
import dev.ramet.hostd.network.slot.Slot;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** A slot that is set aside for one VM. Until it is connected it has the open policy's rules, and no gateway. */
public final class Port implements Closeable {
    private final SharedNetwork shared;
    private final Path vmDirectory;
    private Slot slot;
    private Optional<VmNetwork> network = Optional.empty();

    Port(SharedNetwork shared, Slot slot, Path vmDirectory) {
        this.shared = shared;
        this.slot = slot;
        this.vmDirectory = vmDirectory;
    }

    public synchronized Path namespace() {
        return slot.namespace().file();
    }

    /** Loads a policy's rules alone, for a guest that runs before it is anybody's. */
    public synchronized void preset(NetworkPolicy policy) throws IOException {
        PolicyRules rules = shared.rulesFor(policy);
        slot.namespace().tools().nft(rules.render(List.of()));
        slot = new Slot(slot.number(), slot.namespace(), rules.digest());
    }

    /**
     * Returns with the policy in force.
     *
     * @param answersFrom the directory of the capture that the VM continues, if any, and otherwise its own
     */
    public synchronized VmNetwork connect(NetworkPolicy policy, Path answersFrom) throws IOException {
        network = Optional.of(new VmNetwork(shared, slot, vmDirectory, policy, answersFrom));
        return network.get();
    }

    @Override
    public synchronized void close() throws IOException {
        if (network.isPresent()) {
            network.get().close();
        } else {
            shared.pool().discard(slot.number());
        }
    }
}
