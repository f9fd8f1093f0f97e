package dev.ramet.hostd.network.rules;

import dev.ramet.hostd.failure.HostException;
import dev.ramet.proto.egress.EgressRule;
import dev.ramet.proto.egress.Ports;
import dev.ramet.proto.host.NetworkSettings;
import java.util.List;
import java.util.stream.Stream;

/** One sandbox's settings, with their rules parsed. Only what the parser gives back reaches a ruleset. */
public final class NetworkPolicy {
    public static final NetworkPolicy CLOSED = of(NetworkSettings.getDefaultInstance());
    public static final NetworkPolicy OPEN =
            of(NetworkSettings.newBuilder().setOpen(true).build());

    private static final int MAX_RULES = 256;

    private final NetworkSettings settings;
    private final List<EgressRule> rules;

    private NetworkPolicy(NetworkSettings settings, List<EgressRule> rules) {
        this.settings = settings;
        this.rules = rules;
    }

    public static NetworkPolicy of(NetworkSettings settings) {
        if (settings.getAllowCount() > MAX_RULES) {
            throw new HostException(HostException.Kind.INVALID, "an allow-list has at most " + MAX_RULES + " entries");
        }
        Stream<String> secretHosts = settings.getSecretsList().stream()
                .flatMap(secret -> secret.getHostsList().stream())
                .map(host -> EgressRule.parseSecretHost(host) + ":" + Ports.HTTPS);
        try {
            List<EgressRule> rules = Stream.concat(settings.getAllowList().stream(), secretHosts)
                    .map(EgressRule::parse)
                    .distinct()
                    .toList();
            return new NetworkPolicy(settings, settings.getOpen() ? List.of() : rules);
        } catch (IllegalArgumentException e) {
            throw new HostException(HostException.Kind.INVALID, String.valueOf(e.getMessage()));
        }
    }

    /** They hold secrets. */
    public NetworkSettings settings() {
        return settings;
    }

    public long revision() {
        return settings.getRevision();
    }

    /** Whether the guest can reach anything at all. */
    public boolean allowsAnything() {
        return settings.getOpen() || !rules.isEmpty() || settings.hasApiAccess();
    }

    /** The allow-list and the secrets' hosts. Empty if the policy is open. */
    List<EgressRule> rules() {
        return rules;
    }

    /** The ports that an answer for this name opens. */
    Stream<Ports> portsFor(String name) {
        return rules.stream().filter(rule -> rule.matches(name)).map(EgressRule::ports);
    }
}
