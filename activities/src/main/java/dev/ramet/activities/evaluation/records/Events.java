package dev.ramet.activities.evaluation.records;

import dev.ramet.activities.catalog.Database;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The event rows. Each is written in the transaction of the change that it tells of, and so exactly once. */
public final class Events {
    private static final String INSERT = """
            INSERT INTO evaluation_events
                (evaluation_id, tenant_id, sequence, type, at_millis, candidate, status, score, sandbox_id, detail)
            """;

    private final Database database;
    private final InstantSource clock;

    public enum Type {
        STARTED,
        CANDIDATE_STARTED,
        CANDIDATE_RETRIED,
        CANDIDATE_FINISHED,
        FINISHED
    }

    public record Event(int sequence, Type type, Instant at, Subject subject) {}

    /** What an event says beyond its type. */
    public record Subject(
            @Nullable String candidate,
            @Nullable String status,
            @Nullable Double score,
            @Nullable String sandboxId,
            @Nullable String detail) {
        static final Subject NONE = new Subject(null, null, null, null, null);
    }

    public Events(Database database, InstantSource clock) {
        this.database = database;
        this.clock = clock;
    }

    public List<Event> after(String evaluationId, int sequence, int limit) {
        return select("evaluation_id = ? AND sequence > ? ORDER BY sequence LIMIT ?", evaluationId, sequence, limit);
    }

    /** How long nothing has happened to an evaluation. */
    public Duration silence(Evaluation evaluation) {
        return Duration.between(latest(evaluation).map(Event::at).orElse(evaluation.createdAt()), clock.instant());
    }

    void append(Evaluation evaluation, Type type, Subject subject) {
        database.update(
                INSERT + "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                evaluation.evaluationId(),
                evaluation.tenantId(),
                lastSequence(evaluation) + 1,
                Words.of(type),
                clock.millis(),
                subject.candidate(),
                subject.status(),
                subject.score(),
                subject.sandboxId(),
                subject.detail());
    }

    /** A finish for each candidate that has the status {@code from}, which may be thousands. */
    void appendFinishes(Evaluation evaluation, Candidate.Status from, Candidate.Status to, String reason) {
        database.update(
                INSERT + """
                SELECT evaluation_id, tenant_id, ? + ROW_NUMBER() OVER (ORDER BY candidate_index), ?, ?, name, ?, NULL,
                       sandbox_id, ?
                FROM evaluation_candidates WHERE evaluation_id = ? AND status = ?
                """,
                lastSequence(evaluation),
                Words.of(Type.CANDIDATE_FINISHED),
                clock.millis(),
                Words.of(to),
                reason,
                evaluation.evaluationId(),
                Words.of(from));
    }

    private int lastSequence(Evaluation evaluation) {
        return latest(evaluation).map(Event::sequence).orElse(0);
    }

    private Optional<Event> latest(Evaluation evaluation) {
        return select("evaluation_id = ? ORDER BY sequence DESC LIMIT 1", evaluation.evaluationId()).stream()
                .findFirst();
    }

    private List<Event> select(String where, Object... parameters) {
        return database.sql("SELECT * FROM evaluation_events WHERE " + where, parameters)
                .query((row, _) -> new Event(
                        row.getInt("sequence"),
                        Columns.word(row, "type", Type.class),
                        Instant.ofEpochMilli(row.getLong("at_millis")),
                        new Subject(
                                row.getString("candidate"),
                                row.getString("status"),
                                Columns.doubleOrNull(row, "score"),
                                row.getString("sandbox_id"),
                                row.getString("detail"))))
                .list();
    }
}
