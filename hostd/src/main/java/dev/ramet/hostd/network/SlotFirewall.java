package dev.ramet.hostd.network;

import com.google.common.util.concurrent.RateLimiter;
import dev.ramet.hostd.gateway.policy.Firewall;
import dev.ramet.hostd.gateway.policy.Opening;
import dev.ramet.hostd.network.rules.PolicyRules;
import dev.ramet.hostd.network.slot.Namespace;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;

/** Keeps one slot's policy table in step with its policy and its resolver's answers. */
final class SlotFirewall implements Firewall, Closeable {
    /** Each is a run of nft, which a guest must not be able to keep the host busy with. */
    private static final double OPENINGS_PER_SECOND = 20;

    private final Namespace namespace;
    private final Path vmDirectory;
    private final Conntrack conntrack;
    private final Answers answers = new Answers(InstantSource.system());
    private final RateLimiter openings = RateLimiter.create(OPENINGS_PER_SECOND);
    private PolicyRules rules;
    private boolean closed;

    SlotFirewall(Namespace namespace, Path vmDirectory, PolicyRules rules) throws IOException {
        this.namespace = namespace;
        this.vmDirectory = vmDirectory;
        this.rules = rules;
        this.conntrack = namespace.enter(Conntrack::new);
    }

    /** They open nothing until {@link #enforce}, and then only where the policy allows their names. */
    synchronized List<Opening> loadAnswers(Path directory) throws IOException {
        answers.load(directory);
        answers.save(vmDirectory);
        return answers.openings();
    }

    synchronized void saveAnswers(Path directory) throws IOException {
        answers.save(directory);
    }

    synchronized void enforce(PolicyRules next) throws IOException {
        namespace.tools().nft(next.render(answers.all()));
        rules = next;
        answers.save(vmDirectory);
    }

    @Override
    public void open(Set<Opening> wanted) throws IOException {
        List<Opening> stale = toOpenInKernel(wanted);
        if (!stale.isEmpty()) {
            openings.acquire();
            renew(stale);
        }
    }

    /** Under the open policy answers are only noted, for the allow-list that a change or a fork may bring. */
    private synchronized List<Opening> toOpenInKernel(Set<Opening> wanted) {
        if (!rules.dependsOnAnswers()) {
            answers.renew(wanted);
            answers.trim();
            return List.of();
        }
        return wanted.stream().filter(opening -> !answers.isFresh(opening)).toList();
    }

    private synchronized void renew(List<Opening> stale) throws IOException {
        if (closed) {
            throw new ClosedChannelException();
        }
        answers.renew(stale);
        try {
            namespace
                    .tools()
                    .nft(answers.trim() ? rules.render(answers.all()) : rules.renderAdditions(answers.of(stale)));
        } catch (IOException e) {
            answers.forget(stale);
            throw e;
        }
        answers.save(vmDirectory);
    }

    @Override
    public InetSocketAddress originalDestination(SocketChannel accepted) throws IOException {
        return conntrack.originalDestination(
                (InetSocketAddress) accepted.getLocalAddress(), (InetSocketAddress) accepted.getRemoteAddress());
    }

    @Override
    public synchronized void close() throws IOException {
        closed = true;
        conntrack.close();
    }
}
