package dev.ramet.activities.catalog;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** When each host last confirmed its running VMs. It is stored less often than it is noted, since that takes a sync. */
final class Sightings {
    private final Database database;
    private final Map<String, Long> notedMillis = new ConcurrentHashMap<>();

    Sightings(Database database) {
        this.database = database;
    }

    void note(String hostId, long nowMillis) {
        notedMillis.put(hostId, nowMillis);
    }

    void store() {
        notedMillis.forEach((hostId, seenMillis) -> {
            // Another replica may have seen the host since.
            if (seenMillis > storedMillis(hostId)) {
                database.update("""
                        INSERT INTO host_sightings (host_id, seen_at_millis) VALUES (?, ?)
                        ON CONFLICT (host_id) DO UPDATE SET seen_at_millis = excluded.seen_at_millis
                        WHERE host_sightings.seen_at_millis < excluded.seen_at_millis
                        """, hostId, seenMillis);
            }
        });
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
