package dev.ramet.activities.catalog;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.activities.hosts.HostPaths;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.workflows.ProblemCode;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The sandbox rows: how they are found, made and ended. {@link Transitions} has what happens in between. */
public final class Sandboxes {
    public static final String LOST = HostClient.VM_ABSENT;

    private final Database database;
    private final SandboxRows rows;
    private final Snapshots snapshots;
    private final Meter meter;
    private final InstantSource clock;

    Sandboxes(Database database, Snapshots snapshots, Meter meter, InstantSource clock) {
        this.database = database;
        this.rows = new SandboxRows(database);
        this.snapshots = snapshots;
        this.meter = meter;
        this.clock = clock;
    }

    /** The tenant's sandbox with this id, in any state, or its live one with this name. */
    public Sandbox resolve(String tenantId, String idOrName) {
        Optional<Sandbox> found = Ids.isSandbox(idOrName)
                ? find(idOrName).filter(sandbox -> sandbox.tenantId().equals(tenantId))
                : findLive(tenantId, idOrName);
        return found.orElseThrow(() -> new ProblemException(
                ProblemCode.SANDBOX_NOT_FOUND,
                "No sandbox has the id, and no live one the name, %s.".formatted(ProblemException.quote(idOrName))));
    }

    /** Looks across tenants, so never pass it an id that a user gave. */
    public Optional<Sandbox> find(String sandboxId) {
        return rows.select("sandbox_id = ?", sandboxId).stream().findFirst();
    }

    public Optional<Sandbox> findLive(String tenantId, String name) {
        return rows.select("tenant_id = ? AND name = ? AND state <> 'destroyed'", tenantId, name).stream()
                .findFirst();
    }

    public Sandbox reread(Sandbox sandbox) {
        return find(sandbox.sandboxId()).orElseThrow();
    }

    /** The sandbox that an operation forks, stores, changes or destroys. */
    public Sandbox targetOf(Operation operation) {
        return find(Objects.requireNonNull(operation.targetId())).orElseThrow();
    }

    /** The sandboxes that an operation makes, changes or destroys, in its order. */
    public List<Sandbox> of(Operation operation) {
        if (!operation.kind().makesSandboxes()) {
            return operation.sandboxIds().isEmpty() ? List.of() : List.of(targetOf(operation));
        }
        Map<String, Sandbox> byId = rows.select("operation_id = ?", operation.operationId()).stream()
                .collect(Collectors.toMap(Sandbox::sandboxId, Function.identity()));
        return operation.sandboxIds().stream()
                .map(id -> Objects.requireNonNull(byId.get(id)))
                .toList();
    }

    public List<Sandbox> list(SandboxQuery query) {
        StringBuilder where = new StringBuilder("tenant_id = ?");
        List<Object> parameters = new ArrayList<>(List.of(query.tenantId()));
        if (query.state() == null) {
            where.append(" AND state <> 'destroyed'");
        } else {
            where.append(" AND state = ?");
            parameters.add(query.state().wireName());
        }
        if (query.parentId() != null) {
            where.append(" AND parent_id = ?");
            parameters.add(query.parentId());
        }
        for (Map.Entry<String, String> label : query.labels()) {
            where.append(" AND EXISTS (SELECT 1 FROM sandbox_labels f WHERE f.sandbox_id = sandboxes.sandbox_id")
                    .append(" AND f.label_key = ? AND f.label_value = ?)");
            parameters.addAll(List.of(label.getKey(), label.getValue()));
        }
        if (query.after() != null) {
            where.append(" AND (created_at_millis, sandbox_id) > (?, ?)");
            parameters.addAll(
                    List.of(query.after().createdAtMillis(), query.after().id()));
        }
        parameters.add(query.limit());
        return rows.select(where + " ORDER BY created_at_millis, sandbox_id LIMIT ?", parameters.toArray());
    }

    public Map<String, String> envOf(Sandbox sandbox) {
        String json = database.sql(
                        "SELECT env FROM sandboxes WHERE sandbox_id = ? AND env IS NOT NULL", sandbox.sandboxId())
                .query(String.class)
                .optional()
                .orElseThrow(sandbox::destroyed);
        return Columns.pairs(json, sandbox.sandboxId());
    }

    public void requireFreeName(String tenantId, @Nullable String name) {
        Optional<Sandbox> holder = name == null ? Optional.empty() : findLive(tenantId, name);
        if (holder.isPresent()) {
            throw new ProblemException(
                    ProblemCode.CONFLICT,
                    "name: '%s' is taken by sandbox %s. Destroy that one, or choose another name."
                            .formatted(name, holder.get().sandboxId()));
        }
    }

    /** A host's refusal of a sandbox that was running a moment ago, in the light of what the catalog now knows. */
    public ProblemException explain(Sandbox sandbox, ProblemException refusal) {
        Sandbox now = reread(sandbox);
        if (now.state() == Sandbox.State.DESTROYED) {
            return now.destroyed();
        }
        return switch (refusal.code()) {
            case SANDBOX_NOT_FOUND -> sandbox.failed(LOST);
            case SANDBOX_FAILED -> sandbox.failed(refusal.problem().detail());
            default -> refusal;
        };
    }

    public long count(Sandbox.State state) {
        return database.sql("SELECT COUNT(*) FROM sandboxes WHERE state = ?", state.wireName())
                .query(Long.class)
                .single();
    }

    /**
     * Returns false, and changes nothing, unless the sandbox was running in this VM. No VM's id is used twice, so news
     * from before a pause or a rollback does no harm.
     */
    public boolean markFailed(String vmId, String reason) {
        String sandboxId = Ids.sandboxOfVm(vmId);
        return database.write(() -> {
            int changed = database.update("""
                    UPDATE sandboxes SET state = 'failed', reason = ?, running_since_millis = NULL,
                                         ran_millis = ran_millis + COALESCE(? - running_since_millis, 0)
                    WHERE sandbox_id = ? AND vm_id = ? AND state = 'running'
                    """, HostPaths.hide(reason), clock.millis(), sandboxId, vmId);
            if (changed == 1) {
                meter.follow(sandboxId);
            }
            return changed == 1;
        });
    }

    /** Leaves a tombstone for each running sandbox that has used up its lifetime. The reconciler removes its VM. */
    public void destroyExpired() {
        String expired = """
                state = 'running' AND owner_id IS NULL AND max_lifetime_millis > 0
                AND ran_millis + ? - running_since_millis >= max_lifetime_millis
                """;
        // Nearly always there is none, and a read keeps no writer waiting.
        if (!rows.select(expired + " LIMIT 1", clock.millis()).isEmpty()) {
            database.write(() -> {
                long nowMillis = clock.millis();
                List<Sandbox> ended = rows.select(expired, nowMillis);
                database.update(
                        "UPDATE sandboxes SET state = 'destroyed', reason = ?, env = NULL WHERE " + expired,
                        "it has run for its max_lifetime",
                        nowMillis);
                ended.forEach(sandbox -> meter.follow(sandbox.sandboxId()));
                return ended.size();
            });
        }
    }

    /** Throws if a user has destroyed one of the sandboxes that the operation is making. */
    public void requireIntact(Operation operation) {
        Optional<String> destroyed = database.sql(
                        "SELECT sandbox_id FROM sandboxes WHERE operation_id = ? AND state = 'destroyed' LIMIT 1",
                        operation.operationId())
                .query(String.class)
                .optional();
        if (destroyed.isPresent()) {
            throw new ProblemException(
                    ProblemCode.CONFLICT,
                    "Sandbox %s was destroyed before it was ready, so the whole operation was undone."
                            .formatted(destroyed.get()));
        }
    }

    void insert(Operation operation, Sandbox.Spec spec, Map<String, String> env) {
        requireFreeName(operation.tenantId(), spec.name());
        String envJson = StrictJson.write(env);
        long nowMillis = clock.millis();
        operation.sandboxIds().forEach(sandboxId -> rows.insert(sandboxId, operation, spec, envJson, nowMillis));
    }

    void update(Plan.Update update) {
        Sandbox sandbox = reread(update.sandbox()).requireAliveOrFailed();
        if (update.labels() != null) {
            database.update("DELETE FROM sandbox_labels WHERE sandbox_id = ?", sandbox.sandboxId());
            rows.insertLabels(sandbox.tenantId(), sandbox.sandboxId(), update.labels());
            meter.follow(sandbox.sandboxId());
        }
        if (update.idleTimeoutMillis() != null) {
            database.update(
                    "UPDATE sandboxes SET idle_timeout_millis = ? WHERE sandbox_id = ?",
                    update.idleTimeoutMillis(),
                    sandbox.sandboxId());
        }
    }

    void markRunning(Operation operation) {
        requireIntact(operation);
        database.update(
                "UPDATE sandboxes SET state = 'running', running_since_millis = ? WHERE operation_id = ? AND state = 'creating'",
                clock.millis(),
                operation.operationId());
        meter.start(operation);
    }

    void markUndone(Operation operation) {
        database.update(
                "DELETE FROM sandbox_labels WHERE sandbox_id IN (SELECT sandbox_id FROM sandboxes WHERE operation_id = ?)",
                operation.operationId());
        database.update(
                "UPDATE sandboxes SET state = 'destroyed', reason = ?, env = NULL WHERE operation_id = ? AND state = 'creating'",
                "operation " + operation.operationId() + " failed",
                operation.operationId());
    }

    /** Also drops the snapshot of its pause, whole or half saved. */
    void markDestroyed(String sandboxId, String destroyerId) {
        String pauseSnapshotId = find(sandboxId).orElseThrow().machine().pauseSnapshotId();
        if (pauseSnapshotId != null) {
            snapshots.drop(pauseSnapshotId, destroyerId);
        }
        database.update(
                "UPDATE sandboxes SET state = 'destroyed', env = NULL, pause_snapshot_id = NULL WHERE sandbox_id = ?",
                sandboxId);
        meter.follow(sandboxId);
    }
}
