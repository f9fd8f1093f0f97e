package dev.ramet.api.evaluation;

import static dev.ramet.api.http.Authentication.callerOf;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.api.access.Caller;
import jakarta.ws.rs.container.ContainerRequestContext;
import java.time.Duration;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the routes' query parameters share. A cursor is a place in a listing, as opaque text. */
final class Queries {
    private static final Duration MAX_WAIT = Duration.ofMinutes(5);
    private static final int MAX_PAGE = 1000;

    private Queries() {}

    static String tenantOf(ContainerRequestContext request) {
        Caller caller = callerOf(request);
        caller.requireApiKey();
        return caller.tenantId();
    }

    static Duration patience(double waitSeconds) {
        return Limits.seconds("wait", waitSeconds, MAX_WAIT);
    }

    static int pageSize(int limit) {
        return Limits.between("limit", limit, 1, MAX_PAGE);
    }

    static String cursor(String place) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(place.getBytes(UTF_8));
    }

    static Matcher place(String cursor, Pattern form) {
        try {
            Matcher place = form.matcher(new String(Base64.getUrlDecoder().decode(cursor), UTF_8));
            if (place.matches()) {
                return place;
            }
        } catch (IllegalArgumentException _) {
            // Refused below, like any other text that is no cursor.
        }
        throw ProblemException.invalid("cursor", "must be the next_cursor of an earlier page");
    }
}
