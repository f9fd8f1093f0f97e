package dev.ramet.activities.admission;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Egress;
import dev.ramet.activities.catalog.Network;
import dev.ramet.activities.catalog.NetworkChange;
import dev.ramet.activities.identity.Ids;
import dev.ramet.proto.egress.EgressRule;
import dev.ramet.workflows.network.EgressInput;
import dev.ramet.workflows.network.NetworkInput;
import dev.ramet.workflows.network.SecretInput;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Checks a request's egress, secrets and API access. No message here may quote what could be a secret's value. */
public final class NetworkLimits {
    private static final int MAX_RULES = 256;
    private static final int MAX_SECRETS = 32;
    private static final int MAX_SECRET_HOSTS = 16;
    private static final int MIN_VALUE_BYTES = 8;
    private static final int MAX_VALUE_BYTES = 8192;
    private static final int MAX_CAUSE_CHARS = 500;
    private static final Pattern VARIABLE = Pattern.compile("[A-Za-z_][A-Za-z0-9_]{0,127}");
    /** hostd sets these in a guest that has secrets. */
    public static final Set<String> TRUST_VARIABLES = Set.of(
            "SSL_CERT_FILE",
            "CURL_CA_BUNDLE",
            "REQUESTS_CA_BUNDLE",
            "GIT_SSL_CAINFO",
            "PIP_CERT",
            "NODE_EXTRA_CA_CERTS");
    /** hostd sets these in a guest that has API access. */
    private static final Set<String> API_VARIABLES = Set.of("RAMET_URL", "RAMET_API_KEY");

    private NetworkLimits() {}

    public static NetworkChange change(NetworkInput given) {
        EgressInput egress = given.egress();
        Map<String, SecretInput> secrets = given.secrets();
        return new NetworkChange(
                egress == null ? null : egress(egress), secrets == null ? null : secretIds(secrets), given.apiAccess());
    }

    public static void secretVariables(Set<String> variables) {
        requireAtMost("secrets", variables.size(), MAX_SECRETS);
        for (String variable : variables) {
            if (!VARIABLE.matcher(variable).matches()) {
                throw ProblemException.invalid(
                        "secrets",
                        "a key must be a variable's name: 1 to 128 ASCII letters, digits or '_', and no digit first");
            }
            if (TRUST_VARIABLES.contains(variable)) {
                throw ProblemException.invalid(
                        "secrets." + variable, "is a variable that Ramet sets; use another name");
            }
        }
    }

    /** Text that a header can carry unchanged. */
    public static String secretValue(String field, @Nullable String given) {
        String value = Limits.requiredText(field, given, MAX_VALUE_BYTES);
        if (value.getBytes(UTF_8).length < MIN_VALUE_BYTES) {
            throw ProblemException.invalid(field, "must be at least %d bytes".formatted(MIN_VALUE_BYTES));
        }
        if (value.chars().anyMatch(Character::isISOControl) || value.startsWith(" ") || value.endsWith(" ")) {
            throw ProblemException.invalid(
                    field,
                    "goes into a header, so it must have no line break or other control character, and no space at either end");
        }
        return value;
    }

    public static List<String> secretHosts(String field, @Nullable List<String> hosts) {
        if (hosts == null || hosts.isEmpty()) {
            throw ProblemException.invalid(field, "must name at least one host that may receive the value");
        }
        return rules(field, hosts, MAX_SECRET_HOSTS, EgressRule::parseSecretHost);
    }

    /** A variable has one meaning in a guest. Either side of a clash may be inherited. */
    public static void refuseClashes(Network network, Map<String, String> env) {
        for (String variable : network.secrets().keySet()) {
            if (env.containsKey(variable)) {
                throw ProblemException.invalid(
                        "secrets." + variable, "is also in the sandbox's env, given or inherited; rename one of them");
            }
            if (network.apiAccess() && API_VARIABLES.contains(variable)) {
                throw ProblemException.invalid(
                        "secrets." + variable, "is a variable that api_access sets; use another name");
            }
        }
    }

    private static Egress egress(EgressInput given) {
        refuseUnknown("egress", given.unknownFields());
        boolean open = Boolean.TRUE.equals(given.open());
        if (open == (given.allow() != null)) {
            throw ProblemException.invalid(
                    "egress", "must be either {\"allow\": [...]}, where an empty list denies all, or {\"open\": true}");
        }
        return given.allow() == null
                ? Egress.OPEN
                : Egress.allowing(rules("egress.allow", given.allow(), MAX_RULES, EgressRule::parse));
    }

    private static Map<String, String> secretIds(Map<String, SecretInput> given) {
        secretVariables(given.keySet());
        Map<String, String> secretIds = new TreeMap<>();
        given.forEach((variable, secret) -> secretIds.put(variable, secretId("secrets." + variable, secret)));
        return secretIds;
    }

    public static String secretId(String field, SecretInput given) {
        if (given.unknownFields().containsKey("value")) {
            throw ProblemException.invalid(
                    field + ".value",
                    "a workflow takes no value, because Temporal keeps its input in history, as it has now kept this one."
                            + " Store a new value with POST /v1/secrets, and pass its secret_id");
        }
        refuseUnknown(field, given.unknownFields());
        if (given.secretId() == null || !Ids.isSecret(given.secretId())) {
            throw ProblemException.invalid(field + ".secret_id", "must be an id that POST /v1/secrets has returned");
        }
        return given.secretId();
    }

    /** Canonical, in the order given, and each once. */
    private static List<String> rules(String field, List<String> given, int max, Function<String, EgressRule> parser) {
        requireAtMost(field, given.size(), max);
        Set<String> rules = new LinkedHashSet<>();
        for (int index = 0; index < given.size(); index++) {
            try {
                rules.add(parser.apply(given.get(index)).toString());
            } catch (IllegalArgumentException refusal) {
                throw ProblemException.invalid(
                        field + "." + index,
                        ProblemException.abridge(requireNonNull(refusal.getMessage()), MAX_CAUSE_CHARS));
            }
        }
        return List.copyOf(rules);
    }

    private static void requireAtMost(String field, int count, int max) {
        if (count > max) {
            throw ProblemException.invalid(field, "must have at most %d entries, not %d".formatted(max, count));
        }
    }

    private static void refuseUnknown(String field, Map<String, Object> unknownFields) {
        try {
            Requests.refuseUnknown(unknownFields);
        } catch (ProblemException refusal) {
            throw new ProblemException(refusal.code(), field + "." + refusal.getMessage());
        }
    }
}
