package dev.ramet.activities.template;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Changes;
import dev.ramet.activities.catalog.Database;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;

/** Each build's log, as numbered pieces of text. */
public final class BuildLogs {
    private static final int PAGE_SIZE = 100;

    private final Database database;
    private final Builds builds;
    private final Changes changes;
    private final InstantSource clock;

    public record Entry(int sequence, Instant at, String text) {}

    /** {@code ended} is true once the build has finished, and nothing follows these. */
    public record Page(List<Entry> entries, boolean ended) {}

    public BuildLogs(Database database, Builds builds, Changes changes, InstantSource clock) {
        this.database = database;
        this.builds = builds;
        this.changes = changes;
        this.clock = clock;
    }

    public Page await(String tenantId, String buildId, int after, Duration patience) {
        return changes.await(
                buildId,
                patience,
                () -> read(tenantId, buildId, after),
                page -> page.ended() || !page.entries().isEmpty());
    }

    /** A build that has an ending takes no more, so that a reader who has seen its end has seen all. */
    void append(Build build, String text) {
        database.update(
                """
                INSERT INTO template_build_logs (build_id, sequence, at_millis, text)
                SELECT build_id, (SELECT COALESCE(MAX(sequence), 0) + 1 FROM template_build_logs WHERE build_id = ?), ?, ?
                FROM template_builds WHERE build_id = ? AND ending IS NULL
                """,
                build.buildId(),
                clock.millis(),
                ProblemException.abridge(text, Integer.MAX_VALUE),
                build.buildId());
        changes.announce(build.buildId());
    }

    private Page read(String tenantId, String buildId, int after) {
        boolean finished = builds.get(tenantId, buildId).finished();
        List<Entry> entries = database.sql(
                        "SELECT sequence, at_millis, text FROM template_build_logs WHERE build_id = ? AND sequence > ? ORDER BY sequence LIMIT ?",
                        buildId,
                        after,
                        PAGE_SIZE)
                .query((row, _) -> new Entry(row.getInt(1), Instant.ofEpochMilli(row.getLong(2)), row.getString(3)))
                .list();
        return new Page(entries, finished && entries.size() < PAGE_SIZE);
    }
}
