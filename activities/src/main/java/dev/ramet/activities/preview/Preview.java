package dev.ramet.activities.preview;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.time.Instant;

/**
 * An exposed port of a sandbox.
 *
 * @param wakes whether a request resumes the sandbox from a pause
 */
public record Preview(
        String tenantId,
        String sandboxId,
        int port,
        boolean isPublic,
        boolean wakes,
        Instant createdAt,
        String tokenDigest) {
    public boolean opensWith(String token) {
        return MessageDigest.isEqual(new PreviewToken(token).digest().getBytes(UTF_8), tokenDigest.getBytes(UTF_8));
    }
}
