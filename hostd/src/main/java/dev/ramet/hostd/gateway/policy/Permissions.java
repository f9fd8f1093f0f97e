package dev.ramet.hostd.gateway.policy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** What one guest may reach now: its policy, and the addresses that it has been answered for each name. */
public final class Permissions {
    private static final int ANSWERS_KEPT = 2048;

    private final Firewall firewall;
    /**
     * Held across the firewall's work, so that nothing is opened under a policy that has been replaced. It is fair, so
     * that a guest's queries cannot put off a change.
     */
    private final Lock changing = new ReentrantLock(true);

    private final LinkedHashSet<Opening> answers = new LinkedHashSet<>();
    private volatile Policy policy;
    private volatile boolean narrowed;

    public Permissions(Policy policy, Firewall firewall) {
        this.policy = policy;
        this.firewall = firewall;
    }

    public Policy policy() {
        return policy;
    }

    public void replace(Policy next) {
        changing.lock();
        try {
            narrowed = narrowed || !next.covers(policy);
            policy = next;
        } finally {
            changing.unlock();
        }
    }

    /** Opens a name's addresses, and returns once the guest can reach them. False if the name is no longer allowed. */
    public boolean open(String name, List<InetAddress> addresses) throws IOException {
        List<Opening> openings =
                addresses.stream().map(address -> new Opening(name, address)).toList();
        changing.lock();
        try {
            if (!policy.resolves(name)) {
                return false;
            }
            if (!openings.isEmpty()) {
                firewall.open(Set.copyOf(openings));
            }
            remember(openings);
            return true;
        } finally {
            changing.unlock();
        }
    }

    public synchronized void remember(Collection<Opening> answered) {
        answered.forEach(answers::addLast);
        while (answers.size() > ANSWERS_KEPT) {
            answers.removeFirst();
        }
    }

    /**
     * Whether a connection that the kernel has let through is still allowed. The kernel's word holds until the policy
     * narrows; after that it may have been given under the old one.
     */
    public synchronized boolean stillAllows(InetSocketAddress destination) {
        return !narrowed
                || policy.allowsAddress(destination)
                || answers.stream()
                        .anyMatch(answer -> answer.address().equals(destination.getAddress())
                                && policy.allowsName(answer.name(), destination.getPort()));
    }

    /** Whether a name that the guest gives for a destination is allowed, and was answered with that address. */
    public synchronized boolean vouchesFor(String name, InetSocketAddress destination) {
        return answers.contains(new Opening(name, destination.getAddress()))
                && policy.allowsName(name, destination.getPort());
    }
}
