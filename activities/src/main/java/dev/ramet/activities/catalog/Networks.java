package dev.ramet.activities.catalog;

import com.fasterxml.jackson.core.type.TypeReference;
import dev.ramet.activities.json.StrictJson;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** Changes sandboxes' network settings. Each change also reaches the forks and snapshots that are still being made. */
public final class Networks {
    private static final TypeReference<NetworkChange> CHANGE = new TypeReference<>() {};

    private final Database database;
    private final SandboxRows rows;
    private final Sandboxes sandboxes;
    private final Secrets secrets;

    Networks(Database database, Sandboxes sandboxes, Secrets secrets) {
        this.database = database;
        this.rows = new SandboxRows(database);
        this.sandboxes = sandboxes;
        this.secrets = secrets;
    }

    /** The sandbox, and those of its live forks whose settings have changed since they were admitted. */
    public List<Sandbox> reachedByChangesTo(String sandboxId) {
        return rows.select(
                "(sandbox_id = ? OR (parent_id = ? AND network_revision > 1)) AND state <> 'destroyed'",
                sandboxId,
                sandboxId);
    }

    /** The settings of an operation's new sandboxes. Since it was planned, a fork's parent may have got others. */
    Network settle(Operation operation, Plan.Make make) {
        if (operation.kind() != Operation.Kind.FORK) {
            return secrets.adopt(
                    operation.tenantId(), make.network(), make.spec().network());
        }
        if (make.network().changesAnything()) {
            database.update(
                    "UPDATE operations SET network_change = ? WHERE operation_id = ?",
                    StrictJson.write(make.network()),
                    operation.operationId());
        }
        return secrets.adopt(
                operation.tenantId(),
                make.network(),
                sandboxes.targetOf(operation).spec().network());
    }

    /** A fork or a snapshot that is under way may hold what the guest does after this, so it gets the change too. */
    void change(Sandbox asPlanned, NetworkChange change) {
        Sandbox sandbox = sandboxes.reread(asPlanned);
        Network network =
                secrets.adopt(sandbox.tenantId(), change, sandbox.spec().network());
        revise(network, "sandbox_id = ?", sandbox.sandboxId());
        store("snapshots SET", network, "state = 'saving' AND sandbox_id = ?", sandbox.sandboxId());
        database.sql("""
                        SELECT operation_id, network_change FROM operations
                        WHERE state = 'running' AND kind = 'fork' AND target_id = ?
                          AND operation_id IN (SELECT operation_id FROM sandboxes WHERE state = 'creating')
                        """, sandbox.sandboxId())
                .query((row, _) -> Map.entry(row.getString("operation_id"), givenTo(row)))
                .list()
                .forEach(fork -> revise(
                        secrets.apply(sandbox.tenantId(), fork.getValue(), network),
                        "state = 'creating' AND operation_id = ?",
                        fork.getKey()));
    }

    private void revise(Network network, String where, String id) {
        store("sandboxes SET network_revision = network_revision + 1,", network, where, id);
    }

    private void store(String tableAndSet, Network network, String where, String id) {
        database.update(
                "UPDATE " + tableAndSet + " egress_allow = ?, secrets = ?, api_access = ? WHERE " + where,
                NetworkColumns.egressAllowOf(network),
                NetworkColumns.secretsOf(network),
                network.apiAccess(),
                id);
    }

    private static NetworkChange givenTo(ResultSet fork) throws SQLException {
        String json = fork.getString("network_change");
        return json == null ? NetworkChange.NONE : Columns.json(json, CHANGE, fork.getString("operation_id"));
    }
}
