package dev.ramet.api.run;

import static dev.ramet.api.http.Authentication.callerOf;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.catalog.Position;
import dev.ramet.activities.run.Run;
import dev.ramet.activities.run.RunColumns;
import dev.ramet.api.access.Caller;
import dev.ramet.api.sandboxes.Cursors;
import jakarta.ws.rs.container.ContainerRequestContext;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What the routes of runs and of steps check alike. */
final class RunParameters {
    private static final Duration MAX_WAIT = Duration.ofMinutes(5);
    private static final Pattern OWNER_ID = Pattern.compile("ro[a-z2-7]{20}");

    private RunParameters() {}

    static String tenantOf(ContainerRequestContext request) {
        Caller caller = callerOf(request);
        caller.requireApiKey();
        return caller.tenantId();
    }

    static Duration patience(double waitSeconds) {
        return Limits.seconds("wait", waitSeconds, MAX_WAIT);
    }

    static Run.@Nullable State state(@Nullable String word) {
        List<String> words =
                Arrays.stream(Run.State.values()).map(RunColumns::wordOf).toList();
        if (word != null && !words.contains(word)) {
            throw ProblemException.invalid(
                    "state", "must be one of %s, not %s".formatted(words, ProblemException.quote(word)));
        }
        return word == null ? null : RunColumns.stateOf(Run.State.class, word);
    }

    /** {@code place} is the run's time of creation in a list of runs, and the next index in a list of its steps. */
    static String cursor(long place, Run run) {
        return Cursors.after(new Position(place, run.owner().ownerId()));
    }

    static Position position(@Nullable String cursor) {
        return Objects.requireNonNullElse(Cursors.parse(cursor, OWNER_ID.asMatchPredicate()), new Position(0, ""));
    }

    static int firstIndex(@Nullable String cursor, Run run) {
        Position position = position(cursor);
        if (cursor != null
                && (!position.id().equals(run.owner().ownerId())
                        || position.createdAtMillis() > run.steps().submitted())) {
            throw Cursors.malformed();
        }
        return (int) position.createdAtMillis();
    }
}
