package dev.ramet.hostd.guest;

import java.util.Map;

/**
 * What sets a guest apart from the capture that it was restored from. Its id outlasts any one VM.
 *
 * @param trustedCertificatePem the authority of the secrets proxy, or empty
 */
public record Identity(String sandboxId, Map<String, String> env, String trustedCertificatePem) {
    public Identity(String sandboxId, Map<String, String> env) {
        this(sandboxId, env, "");
    }

    /** The variables stay out of logs. */
    @Override
    public String toString() {
        return sandboxId;
    }
}
