package dev.ramet.activities.template.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.guest.GuestFiles;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.hc.core5.net.URIBuilder;
import org.jspecify.annotations.Nullable;

/** Pulls one image by the OCI distribution protocol, with basic or token authentication. */
public final class Registry implements Manifests.Store {
    private static final Pattern PARAMETER = Pattern.compile("\\b(realm|service)=\"([^\"]*+)\"");

    private final RegistryHttp http;
    private final ImageName name;
    private final @Nullable String basic;
    private volatile @Nullable String authorization;

    private Registry(RegistryHttp http, ImageName name, @Nullable String credential) {
        this.http = http;
        this.name = name;
        this.basic =
                credential == null ? null : "Basic " + Base64.getEncoder().encodeToString(credential.getBytes(UTF_8));
    }

    /** {@code credential} is "USER:PASSWORD". */
    public static Image read(RegistryHttp http, ImageName name, @Nullable String credential) throws IOException {
        Registry registry = new Registry(http, name, credential);
        byte[] top = registry.manifest(name.version());
        return Manifests.read(name.version().contains(":") ? Manifests.checked(name.version(), top) : top, registry);
    }

    @Override
    public byte[] manifest(String version) throws IOException {
        return document("manifests/" + version);
    }

    @Override
    public byte[] configuration(String digest) throws IOException {
        return document("blobs/" + digest);
    }

    @Override
    public GuestFiles.Download layer(String digest) {
        return sink -> {
            try (RegistryHttp.Answer answer = open("blobs/" + digest)) {
                Image.unpack(answer.body(), digest, sink);
            }
        };
    }

    private byte[] document(String path) throws IOException {
        try (RegistryHttp.Answer answer = open(path)) {
            return Manifests.document(answer.body());
        }
    }

    /** Any request may be challenged, since a token can expire between two layers. */
    private RegistryHttp.Answer open(String path) throws IOException {
        URI uri = http.rootOf(name.server()).resolve("./" + name.repository() + "/" + path);
        RegistryHttp.Answer answer = http.get(uri, authorization);
        if (answer.status() == 401) {
            answer.close();
            authorization = answer.challenge().regionMatches(true, 0, "Bearer", 0, "Bearer".length())
                    ? token(answer.challenge())
                    : basic;
            answer = http.get(uri, authorization);
        }
        return successful(answer);
    }

    private String token(String challenge) throws IOException {
        Map<String, String> given = new HashMap<>();
        PARAMETER.matcher(challenge).results().forEach(each -> given.put(each.group(1), each.group(2)));
        try {
            URIBuilder realm = new URIBuilder(given.getOrDefault("realm", ""))
                    .addParameter("scope", "repository:" + name.repository() + ":pull");
            if (given.containsKey("service")) {
                realm.addParameter("service", given.get("service"));
            }
            try (RegistryHttp.Answer answer = successful(http.get(realm.build(), basic))) {
                JsonNode granted = Manifests.json(Manifests.document(answer.body()));
                return "Bearer "
                        + granted.path("token")
                                .asText(granted.path("access_token").asText());
            }
        } catch (URISyntaxException _) {
            throw new IOException("the registry names a malformed address for its tokens");
        }
    }

    private RegistryHttp.Answer successful(RegistryHttp.Answer answer) throws IOException {
        if (answer.status() == 200) {
            return answer;
        }
        answer.close();
        throw new IOException(
                switch (answer.status()) {
                    case 401, 403 ->
                        basic == null
                                ? "it does not exist, or needs registry_auth for " + name.registry()
                                : "it does not exist, or %s refuses the credential in registry_auth"
                                        .formatted(name.registry());
                    case 404 -> "the registry has no such image";
                    case 429 -> "the registry limits the rate of pulls; wait, or give registry_auth";
                    default -> "the registry answers with status " + answer.status();
                });
    }
}
