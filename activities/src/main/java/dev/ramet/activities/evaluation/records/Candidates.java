package dev.ramet.activities.evaluation.records;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Database;
import dev.ramet.workflows.ProblemCode;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.springframework.jdbc.core.ResultSetExtractor;
import org.springframework.jdbc.core.RowCallbackHandler;

/** Reads the candidate rows, which {@link CandidateLedger} changes. */
public final class Candidates {
    private static final int PAGE_CHARS = 8 * 1024 * 1024;
    private static final String STANDING = """
            candidate_index, name, status, reason, score, ranking, attempts, losses, sandbox_id, holding,
            lost_sandbox_id, deposed_index
            """;

    private final Database database;

    public record Report(Candidate candidate, Candidate.Outputs outputs) {}

    public Candidates(Database database) {
        this.database = database;
    }

    public Candidate get(String evaluationId, int index) {
        return select(evaluationId, "candidate_index = ?", index).stream()
                .findFirst()
                .orElseThrow(() -> new ProblemException(
                        ProblemCode.NOT_FOUND, "Evaluation %s has no candidate %d.".formatted(evaluationId, index)));
    }

    public Candidate.Inputs inputsOf(String evaluationId, int index) {
        return Columns.json(
                database.sql(
                                "SELECT inputs FROM evaluation_candidates WHERE evaluation_id = ? AND candidate_index = ?",
                                evaluationId,
                                index)
                        .query(String.class)
                        .single(),
                Candidate.Inputs.class);
    }

    /** The finished ones whose sandboxes have not been released, in list order. */
    public List<Candidate> holding(String evaluationId) {
        return select(evaluationId, """
                status NOT IN ('pending', 'running') AND sandbox_id IS NOT NULL AND holding <> 'released'
                ORDER BY candidate_index
                """);
    }

    public List<Candidate> released(String evaluationId) {
        return select(evaluationId, "sandbox_id IS NOT NULL AND holding = 'released'");
    }

    public List<Candidate> running(String evaluationId) {
        return select(evaluationId, "status = 'running' AND sandbox_id IS NOT NULL");
    }

    public boolean anyIsRunning(String evaluationId) {
        return !running(evaluationId).isEmpty();
    }

    public List<Candidate> best(String evaluationId, int limit) {
        return select(evaluationId, "ranking <= ? ORDER BY ranking", limit);
    }

    /** By each final status, unused ones too. */
    public Map<String, Integer> counts(String evaluationId) {
        Map<String, Integer> counts = new TreeMap<>();
        Stream.of(Candidate.Status.values())
                .filter(Candidate.Status::finished)
                .forEach(status -> counts.put(Words.of(status), 0));
        RowCallbackHandler collect = row -> counts.put(row.getString(1), row.getInt(2));
        database.sql(
                        "SELECT status, COUNT(*) FROM evaluation_candidates WHERE evaluation_id = ? GROUP BY status",
                        evaluationId)
                .query(collect);
        return counts;
    }

    /** The candidates after the first {@code skipped}. A page of large outputs ends before the limit. */
    public List<Report> page(String evaluationId, boolean ranked, int skipped, int limit) {
        ResultSetExtractor<List<Report>> whileSmall = rows -> {
            List<Report> page = new ArrayList<>();
            int chars = 0;
            while (chars < PAGE_CHARS && rows.next()) {
                String outputs = rows.getString("outputs");
                chars += outputs == null ? 0 : outputs.length();
                page.add(new Report(
                        candidate(rows),
                        outputs == null ? Candidate.Outputs.NONE : Columns.json(outputs, Candidate.Outputs.class)));
            }
            return page;
        };
        String order = ranked ? "ranking > ? ORDER BY ranking" : "candidate_index >= ? ORDER BY candidate_index";
        return database.scan(
                whileSmall,
                "SELECT %s, outputs FROM evaluation_candidates WHERE evaluation_id = ? AND %s LIMIT ?"
                        .formatted(STANDING, order),
                evaluationId,
                skipped,
                limit);
    }

    private List<Candidate> select(String evaluationId, String where, Object... parameters) {
        return database.sql(
                        "SELECT %s FROM evaluation_candidates WHERE evaluation_id = ? AND %s"
                                .formatted(STANDING, where),
                        Stream.concat(Stream.of(evaluationId), Stream.of(parameters))
                                .toArray())
                .query((row, _) -> candidate(row))
                .list();
    }

    private static Candidate candidate(ResultSet row) throws SQLException {
        return new Candidate(
                row.getInt("candidate_index"),
                row.getString("name"),
                Columns.word(row, "status", Candidate.Status.class),
                row.getString("reason"),
                Columns.doubleOrNull(row, "score"),
                Columns.integerOrNull(row, "ranking"),
                row.getInt("attempts"),
                row.getInt("losses"),
                row.getString("sandbox_id"),
                Columns.word(row, "holding", Candidate.Holding.class),
                row.getString("lost_sandbox_id"),
                Columns.integerOrNull(row, "deposed_index"));
    }
}
