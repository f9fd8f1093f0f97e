package dev.ramet.activities.database;

import java.sql.SQLException;
import java.util.Optional;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;

/** What differs between SQLite and PostgreSQL. The catalog's statements do not. */
public interface Engine extends AutoCloseable {
    DataSource connections();

    /** Whether other processes may use the database at the same time. */
    boolean isShared();

    Peers peers();

    /** The first step of each transaction. It returns once no other process can write until the transaction ends. */
    void excludeOtherWriters(JdbcClient transaction);

    /** The parameter as the database can take it. */
    @Nullable
    Object storable(@Nullable Object parameter);

    /** A sentence for the user, if the failure is one that passes. */
    Optional<String> outageOf(SQLException failure);

    @Override
    void close();
}
