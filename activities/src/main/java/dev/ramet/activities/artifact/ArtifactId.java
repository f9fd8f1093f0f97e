package dev.ramet.activities.artifact;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.commons.codec.binary.Base32;
import org.apache.commons.codec.digest.DigestUtils;

/** Works out an artifact's id, which is a hash of its tenant and its content. */
final class ArtifactId {
    private static final int CHARS = 40;
    private static final Pattern FORM = Pattern.compile("ar[a-z2-7]{" + CHARS + "}");

    private final MessageDigest digest = DigestUtils.getSha256Digest();

    ArtifactId(String tenantId) {
        digest.update((tenantId + '\0').getBytes(UTF_8));
    }

    static boolean isWellFormed(String id) {
        return FORM.matcher(id).matches();
    }

    static String of(String tenantId, InputStream content) throws IOException {
        ArtifactId id = new ArtifactId(tenantId);
        DigestUtils.updateDigest(id.digest, content);
        return id.finish();
    }

    void add(byte[] piece) {
        digest.update(piece);
    }

    String finish() {
        return "ar"
                + new Base32()
                        .encodeToString(digest.digest())
                        .substring(0, CHARS)
                        .toLowerCase(Locale.ROOT);
    }
}
