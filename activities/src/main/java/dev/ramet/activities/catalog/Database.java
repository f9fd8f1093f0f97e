package dev.ramet.activities.catalog;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.ramet.activities.ProblemException;
import dev.ramet.workflows.ProblemCode;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.flywaydb.core.Flyway;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.support.TransactionTemplate;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteException;

/** Connections to SQLite: many readers at once, and one durable writer at a time. */
public final class Database implements AutoCloseable {
    private static final int CONNECTIONS = 8;
    private static final int BUSY_TIMEOUT_MILLIS = 30_000;
    private static final int PRIMARY_CODE_MASK = 0xFF;

    private final HikariDataSource pool;
    private final JdbcClient client;
    private final TransactionTemplate transactions;
    // Writers queue here in order. Left to SQLite they would sleep and retry, and could starve.
    private final ReentrantLock writer = new ReentrantLock(true);

    Database(String url) {
        if (!url.startsWith("jdbc:sqlite:")) {
            throw new IllegalArgumentException("The catalog URL must have the form jdbc:sqlite:FILE");
        }
        SQLiteConfig sqlite = new SQLiteConfig();
        sqlite.setJournalMode(SQLiteConfig.JournalMode.WAL);
        sqlite.setSynchronous(SQLiteConfig.SynchronousMode.FULL);
        sqlite.setTransactionMode(SQLiteConfig.TransactionMode.IMMEDIATE);
        sqlite.setBusyTimeout(BUSY_TIMEOUT_MILLIS);
        sqlite.enforceForeignKeys(true);
        sqlite.setGetGeneratedKeys(false);
        HikariConfig config = new HikariConfig();
        config.setPoolName("catalog");
        config.setJdbcUrl(url);
        config.setDataSourceProperties(sqlite.toProperties());
        config.setMaximumPoolSize(CONNECTIONS);
        pool = new HikariDataSource(config);
        Flyway.configure()
                .dataSource(pool)
                .locations("classpath:dev/ramet/catalog")
                .failOnMissingLocations(true)
                // By default Flyway lets an older release run on a newer schema.
                .ignoreMigrationPatterns(new String[0])
                .load()
                .migrate();
        client = JdbcClient.create(pool);
        transactions = new TransactionTemplate(new DataSourceTransactionManager(pool));
    }

    public JdbcClient.StatementSpec sql(String statement, @Nullable Object... parameters) {
        return client.sql(statement).params(parameters);
    }

    /**
     * Runs the work in one transaction, or as part of the one that this thread has open. A full or failing disk is
     * {@code unavailable}: the transaction is recorded whole or not at all, and a repeat under its key finds out which.
     */
    public <T> T write(Supplier<T> work) {
        writer.lock();
        try {
            return Objects.requireNonNull(transactions.execute(_ -> work.get()));
        } catch (RuntimeException failure) {
            // Not inside a transaction, whose work might catch a problem and go on after SQLite has rolled back.
            SQLiteErrorCode diskError = writer.getHoldCount() == 1 ? diskErrorIn(failure) : null;
            if (diskError == null) {
                throw failure;
            }
            throw new ProblemException(
                    ProblemCode.UNAVAILABLE,
                    "The disk that holds the server's catalog is full or failing (%s). Try again with the same idempotency key."
                            .formatted(diskError.name()));
        } finally {
            writer.unlock();
        }
    }

    /** Returns the number of rows changed. */
    public int update(String statement, @Nullable Object... parameters) {
        return write(() -> sql(statement, parameters).update());
    }

    @Override
    public void close() {
        pool.close();
    }

    private static @Nullable SQLiteErrorCode diskErrorIn(@Nullable Throwable failure) {
        return switch (failure) {
            case null -> null;
            case SQLiteException sqlite -> isAboutDisk(sqlite.getResultCode()) ? sqlite.getResultCode() : null;
            // Where SQLite has rolled back by itself, Spring's rollback fails, and hides the first failure.
            case TransactionSystemException rollback
            when rollback.getApplicationException() != null -> diskErrorIn(rollback.getApplicationException());
            default -> diskErrorIn(failure.getCause());
        };
    }

    private static boolean isAboutDisk(SQLiteErrorCode error) {
        int primaryCode = error.code & PRIMARY_CODE_MASK;
        return primaryCode == SQLiteErrorCode.SQLITE_FULL.code || primaryCode == SQLiteErrorCode.SQLITE_IOERR.code;
    }
}
