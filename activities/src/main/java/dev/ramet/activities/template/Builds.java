package dev.ramet.activities.template;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Changes;
import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.catalog.Position;
import dev.ramet.activities.catalog.Snapshot;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.activities.worker.WorkflowChain;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The build rows. Each change is one transaction, and is safe to repeat. */
public final class Builds {
    private static final Duration RETENTION = Duration.ofDays(7);

    private final Catalog catalog;
    private final Database database;
    private final Changes changes;
    private final InstantSource clock;

    public Builds(Catalog catalog, Changes changes, InstantSource clock) {
        this.catalog = catalog;
        this.database = catalog.database();
        this.changes = changes;
        this.clock = clock;
    }

    public Build get(String tenantId, String buildId) {
        return select("tenant_id = ? AND build_id = ?", tenantId, buildId).stream()
                .findFirst()
                .orElseThrow(() -> new ProblemException(
                        ProblemCode.NOT_FOUND,
                        "There is no build %s. Finished ones are kept for %d days."
                                .formatted(ProblemException.quote(buildId), RETENTION.toDays())));
    }

    public Build await(String tenantId, String buildId, Duration patience) {
        return changes.await(buildId, patience, () -> get(tenantId, buildId), Build::finished);
    }

    /** Oldest first. */
    public List<Build> list(String tenantId, Position after, int limit) {
        return select(
                "tenant_id = ? AND (created_at_millis, build_id) > (?, ?) ORDER BY created_at_millis, build_id LIMIT ?",
                tenantId,
                after.createdAtMillis(),
                after.id(),
                limit);
    }

    public void prune() {
        database.update(
                "DELETE FROM template_builds WHERE finished_at_millis < ?", clock.millis() - RETENTION.toMillis());
    }

    Build reread(Build build) {
        return get(build.tenantId(), build.buildId());
    }

    Optional<Build> findByKey(String tenantId, String keyDigest) {
        return select("tenant_id = ? AND key_digest = ?", tenantId, keyDigest).stream()
                .findFirst();
    }

    List<Build> unfinished() {
        return select("finished_at_millis IS NULL");
    }

    int countUnfinished(String tenantId) {
        return database.sql(
                        "SELECT COUNT(*) FROM template_builds WHERE finished_at_millis IS NULL AND tenant_id = ?",
                        tenantId)
                .query(Integer.class)
                .single();
    }

    /** {@code caller} is null if REST has yet to start the workflow. */
    Build insert(
            String tenantId,
            String keyDigest,
            String requestDigest,
            Definition definition,
            @Nullable WorkflowChain caller) {
        String buildId = Ids.derive("tb", Ids.newSecret());
        WorkflowChain workflow = requireNonNullElse(caller, new WorkflowChain(tenantId + "/build/" + buildId, null));
        database.update(
                """
                INSERT INTO template_builds (build_id, tenant_id, key_digest, request_digest, format_version, definition,
                    workflow_id, first_execution_id, created_at_millis)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
                """,
                buildId,
                tenantId,
                keyDigest,
                requestDigest,
                Definition.FORMAT_VERSION,
                StrictJson.write(definition),
                workflow.workflowId(),
                workflow.firstExecutionId(),
                clock.millis());
        return get(tenantId, buildId);
    }

    /** Empty if the build has ended, or has had another attempt, since it was read. */
    Optional<Build> beginAttempt(Build build) {
        return database.write(() -> database.update(
                                "UPDATE template_builds SET attempts = attempts + 1 WHERE build_id = ? AND attempts = ? AND ending IS NULL",
                                build.buildId(),
                                build.attempts())
                        == 1
                ? Optional.of(reread(build))
                : Optional.empty());
    }

    /** Repoints the name, unless the build has an ending. */
    void succeed(Build build, Snapshot result) {
        database.write(() -> {
            if (end(build, Build.Ending.SUCCEEDED, null)) {
                catalog.templates().put(build.definition().name(), result, build.buildId());
            }
            return true;
        });
    }

    /** The first ending stands. Says whether this was it. */
    boolean end(Build build, Build.Ending ending, @Nullable Problem problem) {
        return database.update(
                        "UPDATE template_builds SET ending = ?, problem_code = ?, problem_detail = ? WHERE build_id = ? AND ending IS NULL",
                        ending.wireName(),
                        problem == null ? null : problem.code().wireName(),
                        problem == null ? null : problem.detail(),
                        build.buildId())
                == 1;
    }

    void markFinished(Build build) {
        database.update(
                "UPDATE template_builds SET finished_at_millis = ? WHERE build_id = ? AND finished_at_millis IS NULL",
                clock.millis(),
                build.buildId());
        changes.announce(build.buildId());
    }

    private List<Build> select(String where, Object... parameters) {
        return database.sql("SELECT * FROM template_builds WHERE " + where, parameters)
                .query((row, _) -> build(row))
                .list();
    }

    private static Build build(ResultSet row) throws SQLException {
        String ending = row.getString("ending");
        String problemCode = row.getString("problem_code");
        long finishedAtMillis = row.getLong("finished_at_millis");
        return new Build(
                row.getString("build_id"),
                row.getString("tenant_id"),
                row.getString("request_digest"),
                StrictJson.readObject(row.getString("definition").getBytes(UTF_8), Definition.class),
                new WorkflowChain(row.getString("workflow_id"), row.getString("first_execution_id")),
                row.getInt("attempts"),
                ending == null ? null : Build.Ending.valueOf(ending.toUpperCase(Locale.ROOT)),
                problemCode == null
                        ? null
                        : new Problem(ProblemCode.fromWireName(problemCode), row.getString("problem_detail")),
                Instant.ofEpochMilli(row.getLong("created_at_millis")),
                finishedAtMillis == 0 ? null : Instant.ofEpochMilli(finishedAtMillis));
    }
}
