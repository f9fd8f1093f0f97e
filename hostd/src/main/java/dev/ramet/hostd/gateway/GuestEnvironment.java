package dev.ramet.hostd.gateway;

import dev.ramet.proto.host.NetworkSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The variables through which a guest's programs find their placeholders, the authority and the API. */
public final class GuestEnvironment {
    private static final List<String> BUNDLE_VARIABLES =
            List.of("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT");

    private GuestEnvironment() {}

    /** The user's variables, with those that the settings call for. A secret wins over the user's, and they over the rest. */
    public static Map<String, String> of(NetworkSettings settings, Map<String, String> env) {
        Map<String, String> variables = new HashMap<>();
        if (settings.getSecretsCount() > 0) {
            BUNDLE_VARIABLES.forEach(name -> variables.put(name, "/run/ramet/ca-bundle.pem"));
            variables.put("NODE_EXTRA_CA_CERTS", "/run/ramet/ca.pem");
        }
        if (settings.hasApiAccess()) {
            variables.put("RAMET_URL", "http://192.0.0.1:7263");
            variables.put("RAMET_API_KEY", "ramet-placeholder-api-key");
        }
        variables.putAll(env);
        settings.getSecretsList().forEach(secret -> variables.put(secret.getName(), secret.getPlaceholder()));
        return variables;
    }
}
