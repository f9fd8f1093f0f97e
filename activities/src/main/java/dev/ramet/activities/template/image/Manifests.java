package dev.ramet.activities.template.image;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.guest.GuestFiles;
import dev.ramet.activities.json.StrictJson;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.DigestUtils;

/** Finds an image's parts from its index or manifest, in the OCI format or Docker's. */
final class Manifests {
    static final int MAX_DOCUMENT_BYTES = 4 * 1024 * 1024;

    private static final int MAX_INDEX_DEPTH = 4;
    private static final Pattern DIGEST = Pattern.compile("sha256:[0-9a-f]{64}");

    /** Gives content by its digest. The caller checks that. */
    interface Store {
        byte[] manifest(String digest) throws IOException;

        byte[] configuration(String digest) throws IOException;

        GuestFiles.Download layer(String digest);
    }

    private Manifests() {}

    static Image read(byte[] top, Store store) throws IOException {
        JsonNode manifest = json(top);
        for (int depth = 0; manifest.has("manifests") && depth < MAX_INDEX_DEPTH; depth++) {
            String digest = digestOf(choose(manifest.path("manifests")));
            manifest = json(checked(digest, store.manifest(digest)));
        }
        if (!manifest.has("config")) {
            throw new IOException("its manifest is neither OCI's nor Docker's version 2");
        }
        List<String> layers = new ArrayList<>();
        for (JsonNode layer : manifest.path("layers")) {
            layers.add(digestOf(layer));
        }
        String configuration = digestOf(manifest.path("config"));
        return Image.of(
                String.join(" ", layers),
                json(checked(configuration, store.configuration(configuration))),
                layers.stream().map(store::layer).toList());
    }

    static byte[] document(InputStream content) throws IOException {
        byte[] bytes = content.readNBytes(MAX_DOCUMENT_BYTES + 1);
        if (bytes.length > MAX_DOCUMENT_BYTES) {
            throw new IOException("it has a manifest of more than %d MiB".formatted(MAX_DOCUMENT_BYTES >> 20));
        }
        return bytes;
    }

    static JsonNode json(byte[] document) throws IOException {
        try {
            return StrictJson.MAPPER.readTree(document);
        } catch (IOException _) {
            throw new IOException("it has a manifest that is not JSON");
        }
    }

    static byte[] checked(String digest, byte[] content) throws IOException {
        requireDigest(digest, DigestUtils.sha256(content));
        return content;
    }

    static void requireDigest(String digest, byte[] actual) throws IOException {
        if (!digest.equals("sha256:" + HexFormat.of().formatHex(actual))) {
            throw new IOException("the content of %s does not have that digest".formatted(digest));
        }
    }

    private static JsonNode choose(JsonNode manifests) throws IOException {
        return manifests
                .valueStream()
                .filter(each -> each.at("/platform/os").asText("linux").equals("linux")
                        && each.at("/platform/architecture").asText("amd64").equals("amd64"))
                .findFirst()
                .orElseThrow(() -> new IOException("it has no variant for linux/amd64"));
    }

    private static String digestOf(JsonNode descriptor) throws IOException {
        String digest = descriptor.path("digest").asText();
        if (!DIGEST.matcher(digest).matches()) {
            throw new IOException(ProblemException.quote(digest) + " is not a SHA-256 digest");
        }
        return digest;
    }
}
