package dev.ramet.activities.catalog;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.ProblemException;
import dev.ramet.proto.host.Size;
import dev.ramet.workflows.ProblemCode;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * What each tenant may hold. A check is made in the transaction that takes the room, and use is read from the rows
 * themselves, so there is no counter to go wrong.
 */
public final class Quotas {
    private final Database database;
    private final Snapshots snapshots;

    /** Null is no limit. */
    public record Limits(
            @Nullable Long sandboxes,
            @Nullable Long vcpus,
            @Nullable Long memoryMib,
            @Nullable Long storedBytes) {
        public static final Limits NONE = new Limits(null, null, null, null);
    }

    public record Used(long sandboxes, long vcpus, long memoryMib, long storedBytes) {}

    private record Room(long sandboxes, long vcpus, long memoryMib) {}

    Quotas(Database database, Snapshots snapshots) {
        this.database = database;
        this.snapshots = snapshots;
    }

    public Limits limitsOf(String tenantId) {
        return database.sql("SELECT * FROM quotas WHERE tenant_id = ?", tenantId)
                .query((row, _) -> new Limits(
                        limit(row, "sandboxes"),
                        limit(row, "vcpus"),
                        limit(row, "memory_mib"),
                        limit(row, "stored_bytes")))
                .optional()
                .orElse(Limits.NONE);
    }

    /** A limit below the tenant's use ends nothing. */
    public void set(String tenantId, Limits limits) {
        database.update("""
                INSERT INTO quotas (tenant_id, sandboxes, vcpus, memory_mib, stored_bytes) VALUES (?, ?, ?, ?, ?)
                ON CONFLICT (tenant_id) DO UPDATE SET sandboxes = excluded.sandboxes, vcpus = excluded.vcpus,
                    memory_mib = excluded.memory_mib, stored_bytes = excluded.stored_bytes
                """, tenantId, limits.sandboxes(), limits.vcpus(), limits.memoryMib(), limits.storedBytes());
    }

    public Used usedBy(String tenantId) {
        Room room = roomTaken("tenant_id", tenantId);
        return new Used(room.sandboxes(), room.vcpus(), room.memoryMib(), storedBytesOf(tenantId));
    }

    public boolean hasRoomForSandbox(String tenantId) {
        Long limit = limitsOf(tenantId).sandboxes();
        return limit == null || roomTaken("tenant_id", tenantId).sandboxes() < limit;
    }

    /** Whether some of the room is taken by a sandbox that an evaluation or a run is still making. */
    public boolean isOwnedSandboxStarting(String tenantId) {
        return database.sql(
                        "SELECT 1 FROM sandboxes WHERE state = 'creating' AND tenant_id = ? AND owner_id IS NOT NULL LIMIT 1",
                        tenantId)
                .query(Integer.class)
                .optional()
                .isPresent();
    }

    /** Throws if the new sandboxes do not fit. Outside a transaction that is only a forecast. */
    public void requireRoom(String tenantId, Plan.Make make) {
        Limits limits = limitsOf(tenantId);
        Size size = make.spec().size();
        long count = make.count();
        requireRoom(tenantId, limits, new Room(count, count * size.getVcpus(), count * size.getMemoryMib()));
        requireStorage(tenantId, limits);
    }

    /** For the transaction in which an operation asks for its turn. Until it has that, it takes no room. */
    void requireRoom(Operation operation, Sandbox sandbox) {
        switch (operation.kind()) {
            case RESUME -> requireRoomForVm(sandbox, sandbox.spec().size());
            case ROLLBACK -> {
                Snapshot target = snapshots
                        .find(requireNonNull(operation.details().snapshotId()))
                        .orElseThrow();
                requireRoomForVm(sandbox, target.spec().size());
            }
            case SNAPSHOT -> {
                if (!savesCandidate(operation, sandbox)) {
                    requireStorage(sandbox.tenantId(), limitsOf(sandbox.tenantId()));
                }
            }
            case CREATE, FORK, RESTORE, PAUSE, UPDATE, DESTROY, DELETE_SNAPSHOT -> {}
        }
    }

    /** An evaluation saves a leading candidate once, and cannot free that candidate's room before it has. */
    private static boolean savesCandidate(Operation snapshot, Sandbox sandbox) {
        return snapshot.details().unlisted()
                && sandbox.ownerId() != null
                && sandbox.ownerId().equals(snapshot.ticket().ownerId());
    }

    private void requireRoomForVm(Sandbox sandbox, Size size) {
        Room has = roomTaken("sandbox_id", sandbox.sandboxId());
        requireRoom(
                sandbox.tenantId(),
                limitsOf(sandbox.tenantId()),
                new Room(0, size.getVcpus() - has.vcpus(), size.getMemoryMib() - has.memoryMib()));
    }

    private void requireRoom(String tenantId, Limits limits, Room wanted) {
        if (limits.equals(Limits.NONE)) {
            return;
        }
        Room taken = roomTaken("tenant_id", tenantId);
        require("sandboxes", limits.sandboxes(), taken.sandboxes(), wanted.sandboxes(), "Destroy");
        require("vcpus", limits.vcpus(), taken.vcpus(), wanted.vcpus(), "Pause or destroy");
        require("memory_mib", limits.memoryMib(), taken.memoryMib(), wanted.memoryMib(), "Pause or destroy");
    }

    private static void require(String name, @Nullable Long limit, long used, long wanted, String cure) {
        if (limit != null && wanted > 0 && used + wanted > limit) {
            throw exceeded(name, limit, used, wanted + " more", cure + " sandboxes");
        }
    }

    /** What a request will store is not known beforehand, so any room will do. */
    private void requireStorage(String tenantId, Limits limits) {
        Long limit = limits.storedBytes();
        if (limit == null) {
            return;
        }
        long used = storedBytesOf(tenantId);
        if (used >= limit) {
            throw exceeded("stored_bytes", limit, used, "room to store more", "Delete snapshots or destroy sandboxes");
        }
    }

    private static ProblemException exceeded(String name, long limit, long used, String wanted, String cure) {
        return new ProblemException(
                ProblemCode.QUOTA_EXCEEDED,
                "The tenant's quota of %s is %d, with %d in use, and this request needs %s. %s, or ask the operator to raise it."
                        .formatted(name, limit, used, wanted, cure));
    }

    /**
     * The vCPUs and memory of live sandboxes. One that is being rolled back takes the larger of its two sizes.
     * A run's failed sandbox keeps its room, so that its recovery finds it, and so does one that a drain moves.
     */
    private Room roomTaken(String column, String id) {
        String statement = """
                SELECT COUNT(*),
                       SUM(CASE WHEN NOT has_vm THEN 0 WHEN next_vcpus > vcpus THEN next_vcpus ELSE vcpus END),
                       SUM(CASE WHEN NOT has_vm THEN 0 WHEN next_mib > memory_mib THEN next_mib ELSE memory_mib END)
                FROM (SELECT s.vcpus, s.memory_mib, n.vcpus AS next_vcpus, n.memory_mib AS next_mib,
                             s.state NOT IN ('paused', 'failed') OR s.next_vm_id IS NOT NULL OR s.moving
                                 OR (s.state = 'failed' AND s.owner_id IS NOT NULL) AS has_vm
                      FROM sandboxes s
                      LEFT JOIN operations o ON o.operation_id = s.holder_id
                      LEFT JOIN snapshots n ON n.snapshot_id = o.snapshot_id
                      WHERE s.state <> 'destroyed' AND s.%s = ?) live
                """.formatted(column);
        return database.sql(statement, id)
                .query((row, _) -> new Room(row.getLong(1), row.getLong(2), row.getLong(3)))
                .single();
    }

    private long storedBytesOf(String tenantId) {
        return database.sql("""
                        SELECT (SELECT COALESCE(SUM(latest_bytes), 0) FROM usage_intervals
                                WHERE tenant_id = ? AND end_millis = ?)
                             + (SELECT COALESCE(SUM(added_bytes), 0) FROM snapshots
                                WHERE tenant_id = ? AND NOT measured AND added_bytes > 0)
                        """, tenantId, Meter.OPEN_END_MILLIS, tenantId)
                .query(Long.class)
                .single();
    }

    private static @Nullable Long limit(ResultSet row, String column) throws SQLException {
        long limit = row.getLong(column);
        return row.wasNull() ? null : limit;
    }
}
