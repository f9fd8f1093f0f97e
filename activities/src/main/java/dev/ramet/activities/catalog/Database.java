package dev.ramet.activities.catalog;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.flywaydb.core.Flyway;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.sqlite.SQLiteConfig;

/** Connections to SQLite: many readers at once, and one durable writer at a time. */
public final class Database implements AutoCloseable {
    private static final int CONNECTIONS = 8;
    private static final int BUSY_TIMEOUT_MILLIS = 30_000;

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

    /** Runs the work in one transaction, or as part of the one that this thread has open. */
    public <T> T write(Supplier<T> work) {
        writer.lock();
        try {
            return Objects.requireNonNull(transactions.execute(_ -> work.get()));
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
}
