package dev.ramet.api.http;

import jakarta.ws.rs.container.ContainerRequestContext;
import java.lang.reflect.Method;
import java.util.Objects;
import org.glassfish.jersey.server.ExtendedUriInfo;
import org.glassfish.jersey.server.model.ResourceMethod;
import org.jspecify.annotations.Nullable;

/** What a request was matched to. */
final class Routes {
    private Routes() {}

    /** For filters, which run only after a match. */
    static Method methodOf(ContainerRequestContext request) {
        return Objects.requireNonNull(matched(request)).getInvocable().getDefinitionMethod();
    }

    /** One of a fixed set of names, whatever the request. */
    static String nameOf(ContainerRequestContext request) {
        ResourceMethod method = matched(request);
        return method == null
                ? "unmatched"
                : method.getInvocable().getDefinitionMethod().getName();
    }

    private static @Nullable ResourceMethod matched(ContainerRequestContext request) {
        return ((ExtendedUriInfo) request.getUriInfo()).getMatchedResourceMethod();
    }
}
