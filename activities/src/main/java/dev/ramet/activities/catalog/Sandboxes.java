package dev.ramet.activities.catalog;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.proto.host.Size;
import dev.ramet.workflows.ProblemCode;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.RowCallbackHandler;

/** The sandbox rows. A state only moves forward: creating, running, failed, destroyed. */
public final class Sandboxes {
    public static final String LOST = "its host no longer has it";

    private static final int MAX_REASON_CHARS = 2000;
    private static final TypeReference<Map<String, String>> VARIABLES = new TypeReference<>() {};

    private final Database database;
    private final InstantSource clock;

    Sandboxes(Database database, InstantSource clock) {
        this.database = database;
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
        return select("sandbox_id = ?", sandboxId).stream().findFirst();
    }

    /** The sandboxes that an operation makes or destroys, in its order. */
    public List<Sandbox> of(Operation operation) {
        if (operation.ticket().kind() == Operation.Kind.DESTROY) {
            return select("sandbox_id = ?", operation.targetId());
        }
        Map<String, Sandbox> byId = select("operation_id = ?", operation.operationId()).stream()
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
                    List.of(query.after().createdAtMillis(), query.after().sandboxId()));
        }
        parameters.add(query.limit());
        return select(where + " ORDER BY created_at_millis, sandbox_id LIMIT ?", parameters.toArray());
    }

    public Map<String, String> envOf(Sandbox sandbox) {
        String json = database.sql(
                        "SELECT env FROM sandboxes WHERE sandbox_id = ? AND env IS NOT NULL", sandbox.sandboxId())
                .query(String.class)
                .optional()
                .orElseThrow(sandbox::destroyed);
        try {
            return StrictJson.MAPPER.readValue(json, VARIABLES);
        } catch (JsonProcessingException e) {
            throw new IllegalStateException("The catalog's env of " + sandbox.sandboxId() + " is corrupt", e);
        }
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
        if (find(sandbox.sandboxId()).orElseThrow().state() == Sandbox.State.DESTROYED) {
            return sandbox.destroyed();
        }
        return switch (refusal.code()) {
            case SANDBOX_NOT_FOUND -> sandbox.failed(LOST);
            case SANDBOX_FAILED -> sandbox.failed(refusal.problem().detail());
            default -> refusal;
        };
    }

    public Map<String, Set<String>> runningIdsByHost() {
        Map<String, Set<String>> running = new HashMap<>();
        RowCallbackHandler collect = row -> running.computeIfAbsent(row.getString("host_id"), _ -> new HashSet<>())
                .add(row.getString("sandbox_id"));
        database.sql("SELECT host_id, sandbox_id FROM sandboxes WHERE state = 'running'")
                .query(collect);
        return running;
    }

    public long count(Sandbox.State state) {
        return database.sql("SELECT COUNT(*) FROM sandboxes WHERE state = ?", state.wireName())
                .query(Long.class)
                .single();
    }

    /** Returns false, and changes nothing, unless the sandbox was running. */
    public boolean markFailed(String sandboxId, String reason) {
        return database.update(
                        "UPDATE sandboxes SET state = 'failed', reason = ? WHERE sandbox_id = ? AND state = 'running'",
                        ProblemException.abridge(reason, MAX_REASON_CHARS),
                        sandboxId)
                == 1;
    }

    void insert(Operation operation, Sandbox.Spec spec, Map<String, String> env) {
        String tenantId = operation.ticket().tenantId();
        requireFreeName(tenantId, spec.name());
        String envJson = StrictJson.write(env);
        long now = clock.millis();
        Size size = spec.size();
        for (String sandboxId : operation.sandboxIds()) {
            database.update(
                    """
                    INSERT INTO sandboxes (sandbox_id, tenant_id, operation_id, name, state, template, parent_id,
                                           host_id, vmm, vcpus, memory_mib, disk_mib, env, created_at_millis)
                    VALUES (?, ?, ?, ?, 'creating', ?, ?, ?, ?, ?, ?, ?, ?, ?)
                    """,
                    sandboxId,
                    tenantId,
                    operation.operationId(),
                    spec.name(),
                    spec.template(),
                    spec.parentId(),
                    spec.hostId(),
                    spec.vmm(),
                    size.getVcpus(),
                    size.getMemoryMib(),
                    size.getDiskMib(),
                    envJson,
                    now);
            spec.labels()
                    .forEach((key, value) -> database.update(
                            "INSERT INTO sandbox_labels (sandbox_id, tenant_id, label_key, label_value) VALUES (?, ?, ?, ?)",
                            sandboxId,
                            tenantId,
                            key,
                            value));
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

    void markRunning(Operation operation) {
        requireIntact(operation);
        database.update(
                "UPDATE sandboxes SET state = 'running' WHERE operation_id = ? AND state = 'creating'",
                operation.operationId());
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

    void markDestroyed(String sandboxId) {
        database.update("UPDATE sandboxes SET state = 'destroyed', env = NULL WHERE sandbox_id = ?", sandboxId);
    }

    private Optional<Sandbox> findLive(String tenantId, String name) {
        return select("tenant_id = ? AND name = ? AND state <> 'destroyed'", tenantId, name).stream()
                .findFirst();
    }

    private List<Sandbox> select(String where, @Nullable Object... parameters) {
        Map<String, Sandbox> found = new LinkedHashMap<>();
        RowCallbackHandler collect = row -> {
            Sandbox sandbox = found.get(row.getString("sandbox_id"));
            if (sandbox == null) {
                sandbox = withoutLabels(row);
                found.put(sandbox.sandboxId(), sandbox);
            }
            String labelKey = row.getString("label_key");
            if (labelKey != null) {
                sandbox.spec().labels().put(labelKey, row.getString("label_value"));
            }
        };
        String statement = """
                SELECT s.*, l.label_key, l.label_value
                FROM (SELECT sandbox_id, tenant_id, name, state, reason, template, parent_id, host_id, vmm,
                             vcpus, memory_mib, disk_mib, created_at_millis
                      FROM sandboxes WHERE %s) s
                LEFT JOIN sandbox_labels l ON l.sandbox_id = s.sandbox_id
                ORDER BY s.created_at_millis, s.sandbox_id
                """.formatted(where);
        database.sql(statement, parameters).query(collect);
        return List.copyOf(found.values());
    }

    private static Sandbox withoutLabels(ResultSet row) throws SQLException {
        Size size = Size.newBuilder()
                .setVcpus(row.getInt("vcpus"))
                .setMemoryMib(row.getInt("memory_mib"))
                .setDiskMib(row.getInt("disk_mib"))
                .build();
        return new Sandbox(
                row.getString("sandbox_id"),
                row.getString("tenant_id"),
                Sandbox.State.valueOf(row.getString("state").toUpperCase(Locale.ROOT)),
                row.getString("reason"),
                new Sandbox.Spec(
                        row.getString("name"),
                        row.getString("template"),
                        row.getString("parent_id"),
                        row.getString("host_id"),
                        row.getString("vmm"),
                        size,
                        new TreeMap<>()),
                Instant.ofEpochMilli(row.getLong("created_at_millis")));
    }
}
