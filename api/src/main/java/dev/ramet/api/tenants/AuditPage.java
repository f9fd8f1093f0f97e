package dev.ramet.api.tenants;

import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.audit.Audit;
import dev.ramet.activities.audit.AuditEvent;
import dev.ramet.activities.audit.AuditTable;
import dev.ramet.activities.catalog.Position;
import dev.ramet.api.sandboxes.Cursors;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A page of the audit log, oldest first. */
record AuditPage(List<Event> events, @Nullable String nextCursor) {
    @Schema(name = "AuditEvent")
    record Event(
            String eventId,
            @Schema(format = "date-time") String at,
            @Nullable String tenantId,

            @Schema(description = "api_key, oidc, sandbox_token, operator, workflow or unauthenticated")
            String actorKind,

            @Nullable String actorId,

            @Schema(description = "A route's operationId, or a workflow's type")
            String action,

            @Nullable String target,
            List<String> createdIds,

            @Schema(description = "ok, accepted, or a problem's code")
            String outcome,

            @Nullable String requestId,
            @Nullable String address,

            @Schema(description = "More than 1 if events were only counted")
            long count) {
        static Event of(AuditTable.Entry entry) {
            AuditEvent event = entry.event();
            return new Event(
                    entry.eventId(),
                    entry.at().toString(),
                    event.tenantId(),
                    event.actor().kind().wireName(),
                    event.actor().id(),
                    event.origin().action(),
                    event.target(),
                    event.createdIds(),
                    event.outcome(),
                    event.origin().requestId(),
                    event.origin().address(),
                    entry.count());
        }
    }

    /** A null tenant is every one. */
    static AuditPage read(
            Audit audit, @Nullable String tenantId, @Nullable String since, int limit, @Nullable String cursor) {
        Position start = new Position(since == null ? 0 : AuditTable.microsOf(parseInstant(since)), "");
        Position after = requireNonNullElse(Cursors.parse(cursor, id -> id.startsWith("ev")), start);
        Page<AuditTable.Entry> page = Page.of(
                audit.list(tenantId, after, Cursors.rowsToRead(limit)),
                limit,
                entry -> new Position(entry.atMicros(), entry.eventId()));
        return new AuditPage(page.map(Event::of), page.nextCursor());
    }

    private static Instant parseInstant(String text) {
        try {
            return Instant.parse(text);
        } catch (DateTimeParseException _) {
            throw ProblemException.invalid(
                    "since", "must be an instant such as 2030-01-31T12:00:00Z, not " + ProblemException.quote(text));
        }
    }
}
