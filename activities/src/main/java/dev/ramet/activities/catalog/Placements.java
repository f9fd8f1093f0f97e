package dev.ramet.activities.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ramet.activities.hosts.Profile;
import dev.ramet.activities.json.StrictJson;
import java.time.InstantSource;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Where a cluster starts each new VM. It is decided once for each operation. A single machine records none. */
public final class Placements {
    private final Database database;
    private final OperationRows operations;

    Placements(Database database, InstantSource clock) {
        this.database = database;
        this.operations = new OperationRows(database, clock);
    }

    /** Its VMs' hosts, by VM. Empty until they are decided. */
    public Map<String, String> of(Operation operation) {
        return database
                .sql("SELECT vm_id, host_id FROM placements WHERE operation_id = ?", operation.operationId())
                .query((row, _) -> Map.entry(row.getString(1), row.getString(2)))
                .list()
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    /** It is forgotten with the VM's operation. */
    public Optional<String> hostOf(String vmId) {
        return database.sql("SELECT host_id FROM placements WHERE vm_id = ?", vmId)
                .query(String.class)
                .optional();
    }

    /** The kind of host that saved its copy. Empty if that was no cluster's. */
    public Optional<Profile> originOf(Snapshot snapshot) {
        return database.sql(
                        "SELECT host_profile FROM snapshots WHERE snapshot_id = ? AND host_profile IS NOT NULL",
                        snapshot.storedId())
                .query((row, _) -> StrictJson.readObject(row.getString(1).getBytes(UTF_8), Profile.class))
                .optional();
    }

    /** Returns what stands: an earlier decision if there is one, and nothing if the operation has ended without. */
    public Map<String, String> decide(
            Operation operation, Map<String, String> hostByVm, Function<String, String> vmmOfHost) {
        return database.write(() -> {
            Map<String, String> earlier = of(operation);
            if (!earlier.isEmpty() || !operations.reread(operation).undecided()) {
                return earlier;
            }
            hostByVm.forEach((vmId, hostId) -> {
                database.update(
                        "INSERT INTO placements (vm_id, operation_id, host_id) VALUES (?, ?, ?)",
                        vmId,
                        operation.operationId(),
                        hostId);
                if (operation.kind().makesSandboxes() && !hostId.equals(operation.hostId())) {
                    database.update(
                            "UPDATE sandboxes SET host_id = ?, vmm = ? WHERE sandbox_id = ?",
                            hostId,
                            vmmOfHost.apply(hostId),
                            vmId);
                }
            });
            return hostByVm;
        });
    }
}
