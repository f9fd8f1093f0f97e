package dev.ramet.api.e2b;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.catalog.Position;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.identity.Ids;
import dev.ramet.api.access.Access;
import dev.ramet.api.sandboxes.Cursors;
import java.net.URLDecoder;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The list of sandboxes. */
@Component
final class ListingRoutes implements E2bResource.Part {
    private final Access access;
    private final TermsTable table;
    private final Documents documents;

    ListingRoutes(Access access, TermsTable table, Documents documents) {
        this.access = access;
        this.table = table;
        this.documents = documents;
    }

    @Override
    public List<Route> routes() {
        return List.of(Route.control("GET", "v2/sandboxes", "listSandboxes", this::list));
    }

    private Reply list(Call call) {
        call.requireQueryWithin("metadata", "state", "template", "startedAfter", "order", "nextToken", "limit");
        int limit = call.pageSize();
        String order = requireNonNullElse(call.query("order"), "desc");
        if (!order.equals("asc") && !order.equals("desc")) {
            throw ProblemException.invalid("order", "must be asc or desc, not " + ProblemException.quote(order));
        }
        String template = call.query("template");
        List<Position> found = table.list(new TermsTable.Query(
                call.caller().tenantId(),
                statesOf(call.queryList("state")),
                labelsOf(requireNonNullElse(call.query("metadata"), "")),
                template == null ? null : Limits.text("template", template, 255),
                timeOf(call.query("startedAfter")),
                order.equals("desc"),
                Cursors.parse(call.query("nextToken"), Ids::isSandbox),
                Cursors.rowsToRead(limit)));
        return new Reply.Whole(
                200,
                found.stream()
                        .limit(limit)
                        .map(place -> documents.describe(access.resolve(call.caller(), place.id())))
                        .toList(),
                found.size() > limit ? Cursors.after(found.get(limit - 1)) : null);
    }

    private static List<Sandbox.State> statesOf(List<String> given) {
        return (given.isEmpty() ? List.of("running", "paused") : given)
                .stream()
                        .distinct()
                        .flatMap(state -> switch (state) {
                            case "running" -> Stream.of(Sandbox.State.RUNNING);
                            case "paused" ->
                                Stream.of(Sandbox.State.PAUSING, Sandbox.State.PAUSED, Sandbox.State.RESUMING);
                            default ->
                                throw ProblemException.invalid(
                                        "state", "must be running or paused, not " + ProblemException.quote(state));
                        })
                        .toList();
    }

    /** A query of its own, in which the clients have escaped each key and value twice. */
    private static Map<String, String> labelsOf(String metadata) {
        Map<String, String> labels = new HashMap<>();
        try {
            Splitter.on('&')
                    .omitEmptyStrings()
                    .withKeyValueSeparator('=')
                    .split(metadata)
                    .forEach((key, value) -> labels.put(unescape(key), unescape(value)));
        } catch (IllegalArgumentException _) {
            throw ProblemException.invalid(
                    "metadata", "must be key=value pairs joined by &, each key once, and URL-encoded");
        }
        return Limits.labels(labels);
    }

    private static String unescape(String text) {
        return URLDecoder.decode(URLDecoder.decode(text, UTF_8), UTF_8);
    }

    private static @Nullable Instant timeOf(@Nullable String given) {
        try {
            return given == null
                    ? null
                    : Instant.ofEpochMilli(
                            OffsetDateTime.parse(given).toInstant().toEpochMilli());
        } catch (DateTimeParseException | ArithmeticException _) {
            throw ProblemException.invalid("startedAfter", "must be a time such as 2030-01-31T12:00:00Z");
        }
    }
}
