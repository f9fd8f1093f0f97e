package dev.ramet.hostd.guest;

import java.util.Map;

/** What sets a sandbox apart from the capture that it was restored from. */
public record Identity(String sandboxId, Map<String, String> env) {
    /** The variables stay out of logs. */
    @Override
    public String toString() {
        return sandboxId;
    }
}
