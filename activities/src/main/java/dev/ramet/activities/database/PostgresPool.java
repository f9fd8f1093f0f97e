package dev.ramet.activities.database;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.SQLExceptionOverride;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** The pooled connections. During an outage it refuses at once, so that callers do not each wait for their timeout. */
final class PostgresPool extends DelegatingDataSource implements AutoCloseable {
    static final String READ_ONLY = "25006";

    private static final Duration CONNECTION_PATIENCE = Duration.ofSeconds(5);
    private static final Duration VALIDATION_PATIENCE = Duration.ofSeconds(2);
    private static final Duration REFUSING = Duration.ofSeconds(2);

    private final HikariDataSource pool;
    private volatile long refusingUntilNanos = System.nanoTime();

    PostgresPool(PostgresSessions sessions, int size) {
        HikariConfig config = new HikariConfig();
        config.setPoolName("catalog");
        config.setDataSource(sessions);
        config.setMaximumPoolSize(size);
        config.setConnectionTimeout(CONNECTION_PATIENCE.toMillis());
        config.setValidationTimeout(VALIDATION_PATIENCE.toMillis());
        config.setExceptionOverride(new LeaveDemotedPrimary());
        pool = new HikariDataSource(config);
        setTargetDataSource(pool);
    }

    @Override
    public Connection getConnection() throws SQLException {
        if (System.nanoTime() - refusingUntilNanos < 0
                && pool.getHikariPoolMXBean().getTotalConnections() == 0) {
            throw new SQLTransientConnectionException("PostgreSQL has just failed to answer");
        }
        try {
            return pool.getConnection();
        } catch (SQLTransientConnectionException e) {
            refusingUntilNanos = System.nanoTime() + REFUSING.toNanos();
            throw e;
        }
    }

    @Override
    public void close() {
        pool.close();
    }

    private static final class LeaveDemotedPrimary implements SQLExceptionOverride {
        @java.lang.Override
        public SQLExceptionOverride.Override adjudicate(SQLException failure) {
            return READ_ONLY.equals(failure.getSQLState())
                    ? SQLExceptionOverride.Override.MUST_EVICT
                    : SQLExceptionOverride.Override.CONTINUE_EVICT;
        }
    }
}
