package dev.ramet.activities.preview;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.time.Instant;
import java.util.List;

/**
 * A port of a sandbox that has a host name.
 *
 * @param wakes whether a request resumes the sandbox from a pause
 * @param isExposed whether its owner chose this very port; a sandbox token opens no other
 */
public record Preview(
        String tenantId,
        String sandboxId,
        int port,
        boolean isPublic,
        boolean wakes,
        boolean isExposed,
        Instant createdAt,
        List<String> tokenDigests) {
    public boolean opensWith(String token) {
        byte[] given = new PreviewToken(token).digest().getBytes(UTF_8);
        return tokenDigests.stream().anyMatch(digest -> MessageDigest.isEqual(given, digest.getBytes(UTF_8)));
    }
}
