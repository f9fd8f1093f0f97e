package dev.ramet.api.preview.proxy;

import dev.ramet.activities.preview.Preview;
import io.netty.handler.codec.http.HttpRequest;
import org.jspecify.annotations.Nullable;

/**
 * A request that may go to a preview.
 *
 * @param request without Ramet's credentials
 * @param newCookie the Set-Cookie value that the token in its query has earned
 */
record Visit(
        HttpRequest request,
        UrlPattern.Origin origin,
        Preview preview,
        @Nullable String newCookie) {
    /** Whether it may go on, now that its preview reads like this. */
    boolean holdsFor(Preview current) {
        return current.isPublic() || !preview.isPublic();
    }

    @Override
    public String toString() {
        return "a visit to port %d of %s".formatted(preview.port(), preview.sandboxId());
    }
}
