package dev.ramet.activities.template.image;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.guest.GuestFiles;
import dev.ramet.activities.template.archive.Tars;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.DigestInputStream;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/**
 * An image for linux/amd64, whose layers have not been fetched.
 *
 * @param identity the same for the same layers
 * @param workdir empty if unset, as is {@code user}
 */
public record Image(
        String identity,
        List<GuestFiles.Download> layers,
        Map<String, String> env,
        String workdir,
        String user,
        List<String> shell) {
    private static final int MAX_LAYERS = 256;

    /** Some tools leave out a layer's last padding and its end mark. */
    private static final int END_BYTES = 3 * 512;

    static Image of(String identity, JsonNode configuration, List<GuestFiles.Download> layers) throws IOException {
        String platform = configuration.path("os").asText("linux") + "/"
                + configuration.path("architecture").asText("amd64");
        JsonNode settings = configuration.path("config");
        if (!platform.equals("linux/amd64")) {
            throw new IOException(
                    "it is for %s, and a sandbox needs linux/amd64".formatted(ProblemException.quote(platform)));
        }
        if (!settings.path("OnBuild").isEmpty()) {
            throw new IOException("it has ONBUILD instructions, which are not supported");
        }
        if (layers.size() > MAX_LAYERS) {
            throw new IOException("it has more than %d layers".formatted(MAX_LAYERS));
        }
        Map<String, String> env = new TreeMap<>();
        for (JsonNode variable : settings.path("Env")) {
            String[] parts = variable.asText().split("=", 2);
            env.put(parts[0], parts.length > 1 ? parts[1] : "");
        }
        return new Image(
                identity,
                layers,
                env,
                settings.path("WorkingDir").asText(""),
                settings.path("User").asText(""),
                settings.path("Shell").valueStream().map(JsonNode::asText).toList());
    }

    /** Writes a layer as a plain tar archive. If its digest is wrong, that fails before the end. */
    static void unpack(InputStream stored, @Nullable String digest, OutputStream sink) throws IOException {
        DigestInputStream hashed = new DigestInputStream(stored, DigestUtils.getSha256Digest());
        try (InputStream plain = Tars.decompressed(hashed)) {
            plain.transferTo(sink);
        }
        hashed.transferTo(OutputStream.nullOutputStream());
        if (digest != null) {
            Manifests.requireDigest(digest, hashed.getMessageDigest().digest());
        }
        sink.write(new byte[END_BYTES]);
    }
}
