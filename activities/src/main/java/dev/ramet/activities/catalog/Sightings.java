package dev.ramet.activities.catalog;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** When each host last confirmed its running VMs. It is stored less often than it is noted, since that takes a sync. */
final class Sightings {
    private static final Duration STORING_INTERVAL = Duration.ofSeconds(5);

    private final Database database;
    private final Map<String, Long> notedMillis = new ConcurrentHashMap<>();

    Sightings(Database database) {
        this.database = database;
    }

    void note(String hostId, long nowMillis) {
        notedMillis.put(hostId, nowMillis);
        if (Math.abs(nowMillis - storedMillis(hostId)) >= STORING_INTERVAL.toMillis()) {
            database.update("""
                    INSERT INTO host_sightings (host_id, seen_at_millis) VALUES (?, ?)
                    ON CONFLICT (host_id) DO UPDATE SET seen_at_millis = excluded.seen_at_millis
                    """, hostId, nowMillis);
        }
    }

    /** Zero if it never has. */
    long lastMillis(String hostId) {
        return Math.max(notedMillis.getOrDefault(hostId, 0L), storedMillis(hostId));
    }

    private long storedMillis(String hostId) {
        return database.sql("SELECT seen_at_millis FROM host_sightings WHERE host_id = ?", hostId)
                .query(Long.class)
                .optional()
                .orElse(0L);
    }
}
