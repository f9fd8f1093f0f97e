package dev.ramet.api.http;

import dev.ramet.activities.ProblemException;
import dev.ramet.api.access.Access;
import dev.ramet.api.access.Caller;
import dev.ramet.workflows.ProblemCode;
import jakarta.annotation.Priority;
import jakarta.annotation.security.PermitAll;
import jakarta.ws.rs.Priorities;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.container.ContainerRequestFilter;
import jakarta.ws.rs.core.HttpHeaders;
import java.util.Objects;
import org.springframework.stereotype.Component;

/** Requires a bearer credential on every resource that is not marked {@link PermitAll}. */
@Priority(Priorities.AUTHENTICATION)
@Component
public final class Authentication implements ContainerRequestFilter {
    private static final String SCHEME = "Bearer ";

    private final Access access;

    Authentication(Access access) {
        this.access = access;
    }

    public static Caller callerOf(ContainerRequestContext request) {
        return (Caller) Objects.requireNonNull(request.getProperty(Caller.class.getName()));
    }

    @Override
    public void filter(ContainerRequestContext request) {
        if (Routes.methodOf(request).getDeclaringClass().isAnnotationPresent(PermitAll.class)) {
            return;
        }
        String header = request.getHeaderString(HttpHeaders.AUTHORIZATION);
        if (header == null || !header.regionMatches(true, 0, SCHEME, 0, SCHEME.length())) {
            throw new ProblemException(
                    ProblemCode.UNAUTHORIZED,
                    "The API key is missing. Send the header 'Authorization: Bearer <API key>'.");
        }
        request.setProperty(
                Caller.class.getName(),
                access.authenticate(header.substring(SCHEME.length()).strip()));
    }
}
