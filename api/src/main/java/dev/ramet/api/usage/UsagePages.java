package dev.ramet.api.usage;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Sandboxes;
import dev.ramet.activities.usage.UsageQuery;
import dev.ramet.activities.usage.UsageReports;
import dev.ramet.activities.usage.UsageRetention;
import dev.ramet.api.sandboxes.Cursors;
import dev.ramet.api.sandboxes.Inventory;
import dev.ramet.workflows.ProblemCode;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Checks a request for usage, and answers it a page at a time. */
final class UsagePages {
    /** A cursor carries the window, so that the pages of one listing add up though the default end moves on. */
    private static final Pattern CURSOR = Pattern.compile("(?s)1\\.(-?\\d{1,15})\\.(-?\\d{1,15})\\.(.*)");

    private static final Pattern BY_LABEL = Pattern.compile("label:([^=\\x00]+)");
    private static final int MAX_YEAR = 9999;

    /** A long report holds one of the catalog's few connections, which every other request needs. */
    private static final int MAX_REPORTS_AT_ONCE = 2;

    private static final Duration TURN_PATIENCE = Duration.ofSeconds(30);

    private final UsageReports reports;
    private final Sandboxes sandboxes;
    private final InstantSource clock;
    private final Semaphore turns = new Semaphore(MAX_REPORTS_AT_ONCE, true);

    /** The query parameters, as they were sent. */
    record Request(
            @Nullable String from,
            @Nullable String to,
            @Nullable String sandboxId,
            List<String> labels,
            @Nullable String groupBy,
            int limit,
            @Nullable String cursor) {}

    private record Start(Instant from, Instant to, @Nullable String after) {}

    UsagePages(UsageReports reports, Sandboxes sandboxes, InstantSource clock) {
        this.reports = reports;
        this.sandboxes = sandboxes;
        this.clock = clock;
    }

    UsageDocument read(String tenantId, Request request) {
        Start start = request.cursor() == null ? firstPage(request) : laterPage(request.cursor());
        UsageReports.Report report = inTurn(new UsageQuery(
                tenantId,
                start.from(),
                start.to(),
                request.sandboxId() == null
                        ? null
                        : sandboxes.resolve(tenantId, request.sandboxId()).sandboxId(),
                Inventory.parseLabels(request.labels()),
                request.groupBy() == null ? null : grouping(request.groupBy()),
                start.after(),
                Cursors.rowsToRead(request.limit())));
        List<UsageReports.Group> page =
                report.groups().stream().limit(request.limit()).toList();
        return new UsageDocument(
                start.from().toString(),
                start.to().toString(),
                report.total(),
                page.stream().map(UsageDocument.UsageGroup::of).toList(),
                report.groups().size() > page.size() ? cursorAfter(start, page.getLast()) : null);
    }

    private UsageReports.Report inTurn(UsageQuery query) {
        if (!Uninterruptibles.tryAcquireUninterruptibly(turns, TURN_PATIENCE)) {
            throw new ProblemException(
                    ProblemCode.UNAVAILABLE, "The server is busy with other usage reports. Try again.");
        }
        try {
            return reports.report(query);
        } finally {
            turns.release();
        }
    }

    private Start firstPage(Request request) {
        Instant now = Instant.ofEpochMilli(clock.millis());
        Instant from = request.from() == null ? now.minus(UsageRetention.PERIOD) : instant("from", request.from());
        Instant to = request.to() == null ? now : instant("to", request.to());
        if (!from.isAfter(to)) {
            return new Start(from, to, null);
        }
        if (request.from() != null && request.to() != null) {
            throw ProblemException.invalid("from", "must not be after to");
        }
        // A default gives way, which leaves an empty window.
        Instant given = request.from() == null ? to : from;
        return new Start(given, given, null);
    }

    private static Start laterPage(String cursor) {
        Matcher parts = Cursors.decode(cursor, CURSOR);
        return new Start(
                Instant.ofEpochMilli(Long.parseLong(parts.group(1))),
                Instant.ofEpochMilli(Long.parseLong(parts.group(2))),
                parts.group(3));
    }

    private static String cursorAfter(Start start, UsageReports.Group last) {
        return Cursors.encode(
                "1." + start.from().toEpochMilli() + "." + start.to().toEpochMilli() + "." + last.place());
    }

    private static Instant instant(String field, String text) {
        try {
            OffsetDateTime time = OffsetDateTime.parse(text);
            if (time.getYear() >= 0 && time.getYear() <= MAX_YEAR) {
                return time.toInstant().truncatedTo(ChronoUnit.MILLIS);
            }
        } catch (DateTimeParseException _) {
            // Refused below, like a year that RFC 3339 cannot write.
        }
        throw ProblemException.invalid(
                field,
                "must be an RFC 3339 time such as 2026-01-31T00:00:00Z, with any + sent as %2B, not "
                        + ProblemException.quote(text));
    }

    private static UsageQuery.Grouping grouping(String groupBy) {
        if (groupBy.equals("sandbox")) {
            return new UsageQuery.BySandbox();
        }
        Matcher label = BY_LABEL.matcher(groupBy);
        if (!label.matches()) {
            throw ProblemException.invalid(
                    "group_by", "must be sandbox or label:KEY, not " + ProblemException.quote(groupBy));
        }
        return new UsageQuery.ByLabel(label.group(1));
    }
}
