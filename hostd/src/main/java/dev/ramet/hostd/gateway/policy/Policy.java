package dev.ramet.hostd.gateway.policy;

import dev.ramet.hostd.failure.HostException;
import dev.ramet.proto.egress.EgressRule;
import dev.ramet.proto.egress.Ports;
import dev.ramet.proto.host.ApiAccess;
import dev.ramet.proto.host.CertificateAuthority;
import dev.ramet.proto.host.InjectedSecret;
import dev.ramet.proto.host.NetworkSettings;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One revision of a sandbox's settings, parsed. Names are in lower case, without a trailing dot. */
public final class Policy {
    /** No rule matches other text, such as a DNS label with an escaped dot in it. */
    private static final Pattern HOST_NAME = Pattern.compile("[a-z0-9_][a-z0-9_.-]{0,252}");

    private static final Pattern HEADER_TEXT = Pattern.compile("[\\t\\P{Cntrl}]+");

    private record Binding(InjectedSecret secret, List<EgressRule> hosts) {}

    private final NetworkSettings settings;
    private final List<EgressRule> rules;
    private final List<Binding> bindings;

    /** Throws a HostException if the settings are not valid. */
    public Policy(NetworkSettings settings) {
        this.settings = settings;
        try {
            rules = settings.getAllowList().stream().map(EgressRule::parse).toList();
            bindings = settings.getSecretsList().stream().map(Policy::bind).toList();
        } catch (IllegalArgumentException refusal) {
            throw new HostException(HostException.Kind.INVALID, String.valueOf(refusal.getMessage()));
        }
        if (!bindings.isEmpty() && !settings.hasAuthority()) {
            throw new HostException(HostException.Kind.INVALID, "secrets need a certificate authority");
        }
        if (settings.hasApiAccess() && !settings.getApiAccess().getUrl().startsWith("http://")) {
            throw new HostException(HostException.Kind.INVALID, "the relay reaches api only at an http:// URL");
        }
    }

    private static Binding bind(InjectedSecret secret) {
        if (secret.getValue().trim().isEmpty()
                || !HEADER_TEXT.matcher(secret.getValue()).matches()
                || !HEADER_TEXT.matcher(secret.getPlaceholder()).matches()) {
            throw new IllegalArgumentException("the secret " + secret.getName() + " cannot stand in a header");
        }
        return new Binding(
                secret,
                secret.getHostsList().stream().map(EgressRule::parseSecretHost).toList());
    }

    public boolean isOpen() {
        return settings.getOpen();
    }

    public boolean resolves(String name) {
        return isOpen() || !portsOf(name).isEmpty();
    }

    /** The ports that the allow-list and the secrets open at a name's addresses. */
    private Set<Ports> portsOf(String name) {
        if (!HOST_NAME.matcher(name).matches()) {
            return Set.of();
        }
        return Stream.concat(
                        rules.stream().filter(rule -> rule.matches(name)).map(EgressRule::ports),
                        secretsFor(name).isEmpty() ? Stream.empty() : Stream.of(Ports.HTTPS))
                .collect(Collectors.toUnmodifiableSet());
    }

    boolean allowsName(String name, int port) {
        return isOpen()
                ? HOST_NAME.matcher(name).matches()
                : portsOf(name).stream().anyMatch(ports -> ports.contains(port));
    }

    boolean allowsAddress(InetSocketAddress destination) {
        return isOpen()
                || rules.stream()
                        .anyMatch(rule -> rule.contains(destination.getAddress())
                                && rule.ports().contains(destination.getPort()));
    }

    /** Whether this is sure to allow all that another does. */
    boolean covers(Policy other) {
        return isOpen()
                || (!other.isOpen()
                        && Set.copyOf(rules).containsAll(other.rules)
                        && secretHosts().containsAll(other.secretHosts()));
    }

    private Set<EgressRule> secretHosts() {
        return bindings.stream().flatMap(binding -> binding.hosts().stream()).collect(Collectors.toSet());
    }

    public List<InjectedSecret> secretsFor(String host) {
        if (!HOST_NAME.matcher(host).matches()) {
            return List.of();
        }
        return bindings.stream()
                .filter(binding -> binding.hosts().stream().anyMatch(rule -> rule.matches(host)))
                .map(Binding::secret)
                .toList();
    }

    public CertificateAuthority authority() {
        return settings.getAuthority();
    }

    public Optional<ApiAccess> apiAccess() {
        return settings.hasApiAccess() ? Optional.of(settings.getApiAccess()) : Optional.empty();
    }
}
