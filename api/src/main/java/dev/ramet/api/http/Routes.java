package dev.ramet.api.http;

import jakarta.ws.rs.Path;
import jakarta.ws.rs.container.ContainerRequestContext;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.glassfish.jersey.server.ExtendedUriInfo;
import org.glassfish.jersey.server.model.ResourceMethod;
import org.jspecify.annotations.Nullable;

/** What a request was matched to. */
public final class Routes {
    private static final String NAME = Routes.class.getName();

    private Routes() {}

    /** For filters, which run only after a match. */
    static Method methodOf(ContainerRequestContext request) {
        return Objects.requireNonNull(matched(request)).getInvocable().getDefinitionMethod();
    }

    /** The matched method's path as OpenAPI has it, however the request spelled it. */
    static String templateOf(ContainerRequestContext request) {
        Method method = methodOf(request);
        return Stream.of(method.getDeclaringClass().getAnnotation(Path.class), method.getAnnotation(Path.class))
                .filter(Objects::nonNull)
                .map(Path::value)
                .collect(Collectors.joining("/"));
    }

    /** HEAD is served by the method for GET. */
    static String verbOf(ContainerRequestContext request) {
        return request.getMethod().equals("HEAD") ? "GET" : request.getMethod();
    }

    /** For a resource method that serves many calls. Metrics and the audit log then tell them apart. */
    public static void rename(ContainerRequestContext request, String name) {
        request.setProperty(NAME, name);
    }

    /** One of a fixed set of names, whatever the request. */
    static String nameOf(ContainerRequestContext request) {
        if (request.getProperty(NAME) instanceof String name) {
            return name;
        }
        ResourceMethod method = matched(request);
        return method == null
                ? "unmatched"
                : method.getInvocable().getDefinitionMethod().getName();
    }

    private static @Nullable ResourceMethod matched(ContainerRequestContext request) {
        return ((ExtendedUriInfo) request.getUriInfo()).getMatchedResourceMethod();
    }
}
