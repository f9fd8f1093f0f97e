package dev.ramet.activities.database;

import java.util.stream.Stream;
import javax.sql.DataSource;
import org.flywaydb.core.Flyway;

/** Brings a database's schema up to date. */
final class Migrations {
    private static final String PORTABLE = "classpath:dev/ramet/catalog";
    /** Flyway tries once a second for the lock of a process that is migrating. */
    private static final int LOCK_TRIES = 600;

    private Migrations() {}

    static void apply(DataSource connections, String... callbackLocations) {
        Flyway.configure()
                .dataSource(connections)
                .locations(Stream.concat(Stream.of(PORTABLE), Stream.of(callbackLocations))
                        .toArray(String[]::new))
                .failOnMissingLocations(true)
                // By default Flyway lets an older release run on a newer schema.
                .ignoreMigrationPatterns(new String[0])
                .lockRetryCount(LOCK_TRIES)
                .outputQueryResults(false)
                .load()
                .migrate();
    }
}
