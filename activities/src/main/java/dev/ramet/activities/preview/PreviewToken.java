package dev.ramet.activities.preview;

import dev.ramet.activities.identity.Ids;

/** The credential in a private preview's URL: {@code rpv1_} and 256 random bits in hex. */
public record PreviewToken(String text) {
    static PreviewToken generate() {
        return new PreviewToken("rpv1_" + Ids.newSecret());
    }

    /** The first part of the preview's host name. It tells nothing of the token. */
    public String label() {
        return Ids.derive("pv", text);
    }

    public String digest() {
        return Ids.digest("preview-token", text);
    }

    @Override
    public String toString() {
        return "a preview token";
    }
}
