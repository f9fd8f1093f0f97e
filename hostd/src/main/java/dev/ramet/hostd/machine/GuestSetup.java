package dev.ramet.hostd.machine;

import static dev.ramet.hostd.network.rules.Layout.GATEWAY_IPV4;
import static dev.ramet.hostd.network.rules.Layout.GATEWAY_IPV6;
import static dev.ramet.hostd.network.rules.Layout.GUEST_IPV4;
import static dev.ramet.hostd.network.rules.Layout.GUEST_IPV6;

import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.gateway.GuestEnvironment;
import dev.ramet.hostd.guest.GuestAgent;
import dev.ramet.hostd.guest.Identity;
import dev.ramet.hostd.network.rules.NetworkPolicy;
import dev.ramet.proto.guest.StartProcess;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a sandbox is given besides its memory and disk. */
public record GuestSetup(String guestId, Map<String, String> env, NetworkPolicy network) {
    private static final Logger LOG = LoggerFactory.getLogger(GuestSetup.class);
    private static final Duration PLUG_IN_LIMIT = Duration.ofSeconds(20);

    private static final String PLUG_IN = """
        ip route show default | grep -q . && exit
        ip link set eth0 up && ip address add %1$s/29 dev eth0 && ip route add default via %2$s || exit
        ip address add %3$s/64 dev eth0 nodad && ip route add default via %4$s
        rm -f /etc/resolv.conf && echo nameserver %2$s >/etc/resolv.conf
        """.formatted(GUEST_IPV4, GATEWAY_IPV4, GUEST_IPV6, GATEWAY_IPV6);

    Identity identity() {
        return new Identity(
                guestId,
                GuestEnvironment.of(network.settings(), env),
                network.settings().getAuthority().getCertificatePem());
    }

    /** An agent from before networking takes no variables, and has left its network card down. */
    void update(GuestAgent agent) {
        Identity identity = identity();
        if (!agent.setEnvironment(identity.env(), identity.trustedCertificatePem())) {
            plugIn(agent);
        }
    }

    /** The guest's user may have removed the programs for it, which is no reason to refuse the sandbox. */
    void plugIn(GuestAgent agent) {
        if (!network.allowsAnything()) {
            return;
        }
        try {
            agent.run(
                    StartProcess.newBuilder()
                            .addAllArgv(List.of("/bin/sh", "-c", PLUG_IN))
                            .putEnv("PATH", "/usr/sbin:/usr/bin:/sbin:/bin"),
                    PLUG_IN_LIMIT);
        } catch (HostException e) {
            LOG.info("Cannot bring up the network card of {}: {}", guestId, e.getMessage());
        }
    }

    /** The variables stay out of logs. */
    @Override
    public String toString() {
        return guestId;
    }
}
