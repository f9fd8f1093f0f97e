package dev.ramet.hostd.gateway;

import dev.ramet.hostd.gateway.policy.Opening;
import dev.ramet.hostd.gateway.policy.Permissions;
import dev.ramet.hostd.gateway.policy.Policy;
import dev.ramet.hostd.gateway.transport.Acceptor;
import dev.ramet.proto.host.NetworkSettings;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** One VM's resolver, proxy and relay. All of its connections run on one shared loop, and it has no thread of its own. */
public final class Gateway implements AutoCloseable {
    private final EventLoop loop;
    private final Permissions permissions;
    private final List<Acceptor> acceptors;
    private final List<Channel> listeners;

    Gateway(EventLoop loop, Permissions permissions, Channel datagrams, List<Acceptor> acceptors) {
        this.loop = loop;
        this.permissions = permissions;
        this.acceptors = acceptors;
        this.listeners = Stream.concat(Stream.of(datagrams), acceptors.stream()).toList();
        // The sockets are bound and queue what arrives, so a fork need not wait for the loop.
        for (Channel listener : listeners) {
            var _ = loop.register(listener);
        }
    }

    /**
     * On return the settings are in force, and the connections that they forbid are closed. It waits for a call of
     * {@code Firewall.open} that is under way, so the caller must not hold what that needs.
     */
    public void update(NetworkSettings settings) {
        permissions.replace(new Policy(settings));
        onLoop(() -> acceptors.forEach(Acceptor::recheck));
    }

    /** Tells it what the guest was answered before: by an earlier hostd, or as the sandbox that it was forked from. */
    public void recall(Collection<Opening> answers) {
        permissions.remember(answers);
    }

    @Override
    public void close() {
        onLoop(() -> listeners.forEach(listener -> {
            var _ = listener.close();
        }));
    }

    private void onLoop(Runnable task) {
        if (!loop.isShuttingDown()) {
            var _ = loop.submit(task).syncUninterruptibly();
        }
    }
}
