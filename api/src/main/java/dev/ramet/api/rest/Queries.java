package dev.ramet.api.rest;

import static dev.ramet.api.http.Authentication.callerOf;

import dev.ramet.activities.admission.Limits;
import dev.ramet.api.access.Caller;
import jakarta.ws.rs.container.ContainerRequestContext;
import java.time.Duration;

/** What the routes' query parameters share. */
public final class Queries {
    private static final Duration MAX_WAIT = Duration.ofMinutes(5);

    private Queries() {}

    public static String tenantOf(ContainerRequestContext request) {
        Caller caller = callerOf(request);
        caller.requireApiKey();
        return caller.tenantId();
    }

    public static Duration patience(double waitSeconds) {
        return Limits.seconds("wait", waitSeconds, MAX_WAIT);
    }
}
