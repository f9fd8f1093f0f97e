package dev.ramet.activities.database;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.SQLException;
import java.util.Optional;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteErrorCode;
import org.sqlite.SQLiteException;

/** A catalog in a file, for one process. */
final class Sqlite implements Engine {
    private static final int BUSY_TIMEOUT_MILLIS = 30_000;
    private static final int PRIMARY_CODE_MASK = 0xFF;

    private final HikariDataSource pool;

    Sqlite(DatabaseAddress address) {
        SQLiteConfig sqlite = new SQLiteConfig();
        sqlite.setJournalMode(SQLiteConfig.JournalMode.WAL);
        sqlite.setSynchronous(SQLiteConfig.SynchronousMode.FULL);
        sqlite.setTransactionMode(SQLiteConfig.TransactionMode.IMMEDIATE);
        sqlite.setBusyTimeout(BUSY_TIMEOUT_MILLIS);
        sqlite.enforceForeignKeys(true);
        sqlite.setGetGeneratedKeys(false);
        HikariConfig config = new HikariConfig();
        config.setPoolName("catalog");
        config.setJdbcUrl(address.url());
        config.setDataSourceProperties(sqlite.toProperties());
        config.setMaximumPoolSize(address.poolSize());
        pool = new HikariDataSource(config);
        Migrations.apply(pool);
    }

    @Override
    public DataSource connections() {
        return pool;
    }

    @Override
    public boolean isShared() {
        return false;
    }

    @Override
    public Peers peers() {
        return Peers.NONE;
    }

    /** An immediate transaction has done that already. */
    @Override
    public void excludeOtherWriters(JdbcClient transaction) {}

    @Override
    public @Nullable Object storable(@Nullable Object parameter) {
        return parameter;
    }

    @Override
    public Optional<String> outageOf(SQLException failure) {
        return failure instanceof SQLiteException sqlite && isAboutDisk(sqlite.getResultCode())
                ? Optional.of("The disk that holds the server's catalog is full or failing (%s)."
                        .formatted(sqlite.getResultCode().name()))
                : Optional.empty();
    }

    @Override
    public void close() {
        pool.close();
    }

    private static boolean isAboutDisk(SQLiteErrorCode error) {
        int primaryCode = error.code & PRIMARY_CODE_MASK;
        return primaryCode == SQLiteErrorCode.SQLITE_FULL.code || primaryCode == SQLiteErrorCode.SQLITE_IOERR.code;
    }
}
