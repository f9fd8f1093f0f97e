package dev.ramet.activities.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.hosts.Profile;
import dev.ramet.activities.json.StrictJson;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The catalog's record of a cluster's hosts, which all replicas share. */
public final class HostTable {
    private static final int IDS_A_STATEMENT = 500;
    private static final Duration LOSSES_SHOWN = Duration.ofDays(7);

    private final Database database;
    private final InstantSource clock;

    /** What a host says of itself, and where it was found. */
    record Identity(
            String hostId,
            String machineId,
            String address,
            @Nullable String name,
            @Nullable Profile profile) {}

    record Row(Identity identity, boolean draining, long renewals, Duration lease, boolean lost) {
        String hostId() {
            return identity.hostId();
        }
    }

    public HostTable(Database database, InstantSource clock) {
        this.database = database;
        this.clock = clock;
    }

    List<Row> live() {
        return select("lost_at_millis IS NULL");
    }

    List<Row> liveOrLatelyLost() {
        return select("lost_at_millis IS NULL OR lost_at_millis > ?", clock.millis() - LOSSES_SHOWN.toMillis());
    }

    Optional<Row> find(String hostId) {
        return select("host_id = ?", hostId).stream().findFirst();
    }

    /** Adds a host, or updates one that is not lost. A machine that was being drained still is, under its next id. */
    Row enrol(Identity host) {
        String profile = host.profile() == null ? null : StrictJson.write(host.profile());
        return database.write(() -> {
            if (find(host.hostId()).isEmpty()) {
                List<Row> earlier = select("machine_id = ?", host.machineId());
                database.update(
                        """
                        INSERT INTO hosts (host_id, machine_id, address, draining, renewals, lease_millis, created_at_millis)
                        VALUES (?, ?, '', ?, 0, 0, ?)
                        """,
                        host.hostId(),
                        host.machineId(),
                        !earlier.isEmpty() && earlier.getLast().draining(),
                        clock.millis());
            }
            if (profile != null) {
                database.update(
                        "UPDATE hosts SET machine_id = ?, address = ?, name = ?, profile = ? WHERE host_id = ? AND lost_at_millis IS NULL",
                        host.machineId(),
                        host.address(),
                        host.name(),
                        profile,
                        host.hostId());
            }
            return find(host.hostId()).orElseThrow();
        });
    }

    /** Returns those that may now be granted the lease, which are all that are not lost. */
    Set<String> renew(List<String> hostIds, Duration lease) {
        Set<String> renewed = new HashSet<>();
        for (List<String> some : Lists.partition(hostIds, IDS_A_STATEMENT)) {
            String these = "lost_at_millis IS NULL AND host_id IN (?%s)".formatted(", ?".repeat(some.size() - 1));
            renewed.addAll(database.write(() -> {
                database.update("""
                        UPDATE hosts SET renewals = renewals + 1,
                                         lease_millis = CASE WHEN lease_millis > %1$d THEN lease_millis ELSE %1$d END
                        WHERE %2$s
                        """.formatted(lease.toMillis(), these), some.toArray());
                return database.sql("SELECT host_id FROM hosts WHERE " + these, some.toArray())
                        .query((row, _) -> row.getString(1))
                        .list();
            }));
        }
        return renewed;
    }

    /** False, and nothing changed, if it has been renewed since it was read. */
    boolean markLost(Row seen) {
        return database.update(
                        "UPDATE hosts SET lost_at_millis = ? WHERE host_id = ? AND renewals = ? AND lost_at_millis IS NULL",
                        clock.millis(),
                        seen.hostId(),
                        seen.renewals())
                == 1;
    }

    /** False if there is no such host. */
    boolean setDraining(String hostId, boolean draining) {
        return database.update(
                        "UPDATE hosts SET draining = ? WHERE machine_id = (SELECT machine_id FROM hosts WHERE host_id = ?)",
                        draining,
                        hostId)
                > 0;
    }

    private List<Row> select(String where, Object... parameters) {
        return database.sql("SELECT * FROM hosts WHERE " + where + " ORDER BY created_at_millis, host_id", parameters)
                .query((row, _) -> row(row))
                .list();
    }

    private static Row row(ResultSet row) throws SQLException {
        String profile = row.getString("profile");
        return new Row(
                new Identity(
                        row.getString("host_id"),
                        row.getString("machine_id"),
                        row.getString("address"),
                        row.getString("name"),
                        profile == null ? null : StrictJson.readObject(profile.getBytes(UTF_8), Profile.class)),
                row.getBoolean("draining"),
                row.getLong("renewals"),
                Duration.ofMillis(row.getLong("lease_millis")),
                row.getObject("lost_at_millis") != null);
    }
}
