package dev.ramet.activities.database;

import static java.util.Objects.requireNonNullElse;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.springframework.jdbc.core.simple.JdbcClient;

/** A catalog that replicas share. One advisory lock lets them write one at a time, as the catalog's code expects. */
final class Postgres implements Engine {
    /** The first half of each advisory lock's key: "rame" in ASCII. Replicas of every release must agree on the keys. */
    static final int LOCKS = 0x72616d65;

    private static final int OLDEST_VERSION = 14;
    /** A replica that hangs in a transaction loses its session, and the lock, well before another gives up waiting. */
    private static final String SETTINGS = """
            SET idle_in_transaction_session_timeout = '10s'; SET lock_timeout = '25s'; SET statement_timeout = '30s';
            SET jit = off;
            """;

    /** A migration may take long, but one that hangs must give the writers' lock back. */
    private static final String MIGRATION_SETTINGS =
            "SET statement_timeout = 0; SET lock_timeout = '5min'; SET idle_in_transaction_session_timeout = '5min';";

    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(35);
    /**
     * Starts of SQLSTATEs: a broken connection, a deadlock, a lack of resources, a shutdown or a timeout, an I/O error,
     * a session ended for idling, a lock's timeout, and a server that is no longer the primary.
     */
    private static final List<String> PASSING =
            List.of("08", "40", "53", "57", "58", "25P03", "55P03", PostgresPool.READ_ONLY);

    private final PostgresPool pool;
    private final PostgresPeers peers;

    Postgres(DatabaseAddress address) {
        migrate(address);
        PostgresSessions pooled = new PostgresSessions(address, "ramet-api", LONGEST_SILENCE, SETTINGS);
        pool = new PostgresPool(pooled, address.poolSize());
        peers = new PostgresPeers(address, pool);
    }

    static void migrate(DatabaseAddress address) {
        requireSuitable(address, new PostgresSessions(address, "ramet-migration", LONGEST_SILENCE, ""));
        Migrations.apply(
                new PostgresSessions(address, "ramet-migration", Duration.ZERO, MIGRATION_SETTINGS),
                "classpath:dev/ramet/postgresql");
    }

    @Override
    public DataSource connections() {
        return pool;
    }

    @Override
    public boolean isShared() {
        return true;
    }

    @Override
    public Peers peers() {
        return peers;
    }

    @Override
    public void excludeOtherWriters(JdbcClient transaction) {
        transaction.sql("SELECT pg_advisory_xact_lock(" + LOCKS + ", 1)").query(_ -> {});
    }

    /** Text cannot hold NUL. Users' text is refused if it has one, which leaves lookups and what a guest has said. */
    @Override
    public @Nullable Object storable(@Nullable Object parameter) {
        return parameter instanceof String text ? text.replace('\0', '\uFFFD') : parameter;
    }

    @Override
    public Optional<String> outageOf(SQLException failure) {
        String state = requireNonNullElse(failure.getSQLState(), "");
        boolean passes = failure instanceof SQLTransientConnectionException
                || PASSING.stream().anyMatch(state::startsWith)
                || isOutdatedStatement(failure);
        return passes
                ? Optional.of("The server's catalog, in PostgreSQL, is unavailable%s."
                        .formatted(state.isEmpty() ? "" : " (SQLSTATE " + state + ")"))
                : Optional.empty();
    }

    @Override
    public void close() {
        peers.close();
        pool.close();
    }

    /** A newer release has added a column under a prepared statement, which the driver will now prepare again. */
    private static boolean isOutdatedStatement(SQLException failure) {
        return failure instanceof PSQLException refusal
                && refusal.getServerErrorMessage() != null
                && "RevalidateCachedQuery"
                        .equals(refusal.getServerErrorMessage().getRoutine());
    }

    private static void requireSuitable(DatabaseAddress address, DataSource sessions) {
        try (Connection session = sessions.getConnection();
                Statement statement = session.createStatement();
                ResultSet encoding = statement.executeQuery("SHOW server_encoding")) {
            int version = session.getMetaData().getDatabaseMajorVersion();
            if (version < OLDEST_VERSION) {
                throw new SQLException("it needs PostgreSQL %d or later, not %d".formatted(OLDEST_VERSION, version));
            }
            if (encoding.next() && !encoding.getString(1).equals("UTF8")) {
                throw new SQLException("its database must have the encoding UTF8, not " + encoding.getString(1));
            }
        } catch (SQLException e) {
            throw new IllegalStateException("Cannot open the catalog at %s: %s".formatted(address, e.getMessage()), e);
        }
    }
}
