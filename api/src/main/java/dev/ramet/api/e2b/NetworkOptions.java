package dev.ramet.api.e2b;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.api.sandboxes.NetworkFields;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** E2B's settings for the outside world. Ramet's are a list of what is allowed, so only some have a translation. */
@CamelCase
record NetworkOptions(
        @Nullable List<String> allowOut,
        @Nullable List<String> denyOut,
        @JsonProperty("allow_internet_access") @Nullable Boolean allowInternetAccess,
        @Nullable Boolean allowPublicTraffic,
        @Nullable Boolean exposeLocalhostPorts,
        @Nullable JsonNode rules,
        @Nullable JsonNode egressProxy,
        @Nullable JsonNode dnsServers,
        @Nullable JsonNode maskRequestHost,
        @Nullable JsonNode httpsPorts) {
    static final NetworkOptions NONE = new NetworkOptions(null, null, null, null, null, null, null, null, null, null);
    static final NetworkFields UNCHANGED = new EgressOnly(null);
    static final String ALL_TRAFFIC = "0.0.0.0/0";

    private record EgressOnly(NetworkFields.@Nullable EgressRequest egress) implements NetworkFields {
        @Override
        public @Nullable Map<String, NetworkFields.SecretRequest> secrets() {
            return null;
        }

        @Override
        public @Nullable Boolean apiAccess() {
            return null;
        }
    }

    /** Older clients always ask for the internet, so that does not lift the rules of a snapshot or a template. */
    NetworkFields forNewSandbox(@Nullable Boolean internet) {
        List<String> allowed = allowed(internet);
        return allowed == null ? UNCHANGED : new EgressOnly(new NetworkFields.EgressRequest(allowed, null));
    }

    NetworkFields asReplacement() {
        Refusal.unsupportedIf(Boolean.TRUE.equals(allowPublicTraffic), "making a sandbox's hosts public afterwards");
        List<String> allowed = allowed(allowInternetAccess);
        if (closesHosts() && allowOut == null && denyOut == null && allowInternetAccess == null) {
            // Closing the way in must not open the way out.
            return UNCHANGED;
        }
        return new EgressOnly(new NetworkFields.EgressRequest(allowed, allowed == null ? Boolean.TRUE : null));
    }

    boolean closesHosts() {
        return Boolean.FALSE.equals(allowPublicTraffic);
    }

    /** Null stands for everything. What is allowed wins over what is denied. */
    private @Nullable List<String> allowed(@Nullable Boolean internet) {
        Refusal.unsupportedIf(
                Refusal.isGiven(rules), "network.rules: give the sandbox secrets through Ramet's own API");
        Refusal.unsupportedIf(Refusal.isGiven(egressProxy), "network.egressProxy");
        Refusal.unsupportedIf(Refusal.isGiven(dnsServers), "network.dnsServers");
        Refusal.unsupportedIf(Refusal.isGiven(maskRequestHost), "network.maskRequestHost");
        Refusal.unsupportedIf(Refusal.isGiven(httpsPorts), "network.httpsPorts");
        Refusal.unsupportedIf(
                Boolean.FALSE.equals(exposeLocalhostPorts), "hiding the ports that are bound to localhost");
        List<String> allow = requireNonNullElse(allowOut, List.of());
        List<String> deny = requireNonNullElse(denyOut, List.of());
        boolean deniesAll = Boolean.FALSE.equals(internet) || deny.contains(ALL_TRAFFIC);
        Refusal.unsupportedIf(
                !deniesAll && !deny.isEmpty(), "denying only some addresses: deny 0.0.0.0/0, and list what is allowed");
        // With no denial, a list would restrict nothing, though whoever wrote it meant it to.
        boolean restricts = deniesAll || !allow.isEmpty();
        return restricts && !allow.contains(ALL_TRAFFIC) ? allow : null;
    }
}
