package dev.ramet.hostd.network;

import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.gateway.Gateway;
import dev.ramet.hostd.gateway.Listeners;
import dev.ramet.hostd.gateway.policy.Denials;
import dev.ramet.hostd.gateway.policy.Opening;
import dev.ramet.hostd.network.rules.GuardRules;
import dev.ramet.hostd.network.rules.NetworkPolicy;
import dev.ramet.hostd.network.rules.PolicyRules;
import dev.ramet.hostd.network.slot.Slot;
import dev.ramet.proto.host.Denial;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** One VM's slot, with the policy that is in force there and the gateway that serves it. */
public final class VmNetwork implements Closeable {
    private final SharedNetwork shared;
    private final Slot slot;
    private final Path vmDirectory;
    private final Denials denials = new Denials();
    private final KernelDenials kernelDenials = new KernelDenials(denials);
    private final SlotFirewall firewall;
    private final Gateway gateway;
    private volatile NetworkPolicy policy;
    private boolean closed;

    /** Returns with the policy in force. {@code answersFrom} is the directory of the capture or VM that came before. */
    VmNetwork(SharedNetwork shared, Slot slot, Path vmDirectory, NetworkPolicy policy, Path answersFrom)
            throws IOException {
        this.shared = shared;
        this.slot = slot;
        this.vmDirectory = vmDirectory;
        this.policy = policy;
        PolicyRules rules = shared.rulesFor(policy);
        this.firewall = new SlotFirewall(slot.namespace(), vmDirectory, rules);
        try {
            List<Opening> answered = firewall.loadAnswers(answersFrom);
            if (!rules.digest().equals(slot.policyDigest())) {
                firewall.enforce(rules);
            }
            journal(policy, rules.digest());
            this.gateway = openGateway();
            gateway.recall(answered);
        } catch (IOException | RuntimeException e) {
            firewall.close();
            throw e;
        }
    }

    private Gateway openGateway() throws IOException {
        Listeners listeners = slot.namespace().enter(GatewaySockets::open);
        try {
            return shared.gateways().open(listeners, firewall, denials, policy.settings());
        } catch (IOException | RuntimeException e) {
            GatewaySockets.close(listeners);
            throw e;
        }
    }

    public Path namespace() {
        return slot.namespace().file();
    }

    public long revision() {
        return policy.revision();
    }

    /** Does nothing unless the revision is a later one. After a failure, the same revision can be tried again. */
    public synchronized void configure(NetworkPolicy next) throws IOException {
        if (closed) {
            throw new HostException(HostException.Kind.NOT_FOUND, "the sandbox has ended");
        }
        if (Long.compareUnsigned(next.revision(), revision()) <= 0) {
            return;
        }
        gateway.update(next.settings());
        PolicyRules rules = shared.rulesFor(next);
        // Should hostd die now, the next one finds no digest, and so finishes the change.
        journal(next, "");
        firewall.enforce(rules);
        journal(next, rules.digest());
        policy = next;
    }

    private void journal(NetworkPolicy journalled, String policyDigest) throws IOException {
        shared.journal().write(vmDirectory, slot.number(), shared.guardDigest(), policyDigest, journalled.settings());
    }

    /** A fork's processes have the addresses that its parent was given. */
    public void handDownAnswers(Path captureDirectory) throws IOException {
        firewall.saveAnswers(captureDirectory);
    }

    /** The latest first. */
    public synchronized List<Denial> denials() throws IOException {
        if (!closed) {
            kernelDenials.collect(slot.namespace().tools().nftList("table inet " + GuardRules.TABLE));
        }
        return denials.list();
    }

    @Override
    public synchronized void close() throws IOException {
        if (!closed) {
            closed = true;
            gateway.close();
            shared.pool().discard(slot.number());
            firewall.close();
        }
    }
}
