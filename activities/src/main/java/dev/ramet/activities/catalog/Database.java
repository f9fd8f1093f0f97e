package dev.ramet.activities.catalog;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.database.DatabaseAddress;
import dev.ramet.activities.database.Engine;
import dev.ramet.activities.database.Peers;
import dev.ramet.workflows.ProblemCode;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.ResultSetExtractor;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.support.SQLExceptionTranslator;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Connections to the catalog: many readers at once, and one durable writer at a time among all replicas. An outage of
 * the database, or a full or failing disk, is {@code unavailable}.
 */
public final class Database implements AutoCloseable {
    private static final Duration SHARED_WRITER_PATIENCE = Duration.ofSeconds(25);
    private static final int SCANNED_AT_ONCE = 50;

    private final Engine engine;
    private final JdbcClient client;
    private final TransactionTemplate transactions;
    // Writers queue here in order. Left to SQLite they would sleep and retry, and could starve. Left to PostgreSQL they
    // would take the readers' connections.
    private final ReentrantLock writer = new ReentrantLock(true);

    Database(String url) {
        this(DatabaseAddress.of(url));
    }

    Database(DatabaseAddress address) {
        engine = address.open();
        Connections connections = new Connections();
        JdbcTemplate statements = new JdbcTemplate(connections);
        SQLExceptionTranslator usual = statements.getExceptionTranslator();
        statements.setExceptionTranslator((task, statement, failure) -> {
            throwIfOutage(failure);
            return usual.translate(task, statement, failure);
        });
        client = JdbcClient.create(statements);
        transactions = new TransactionTemplate(new DataSourceTransactionManager(connections));
    }

    public JdbcClient.StatementSpec sql(String statement, @Nullable Object... parameters) {
        return client.sql(statement)
                .params(Arrays.stream(parameters).map(engine::storable).toArray());
    }

    /** For a query whose reader may stop early. Outside a transaction PostgreSQL would send every row first. */
    public <T> T scan(ResultSetExtractor<T> reader, String query, @Nullable Object... parameters) {
        Supplier<T> read =
                () -> sql(query, parameters).withFetchSize(SCANNED_AT_ONCE).query(reader);
        try {
            return isShared() ? requireNonNull(transactions.execute(_ -> read.get())) : read.get();
        } catch (RuntimeException failure) {
            throwIfOutage(failure);
            throw failure;
        }
    }

    /**
     * Runs the work in one transaction, or as part of the one that this thread has open. After an outage it is recorded
     * whole or not at all, and a repeat under its key finds out which. The work must wait for nothing but the catalog:
     * every other writer waits for it.
     */
    public <T> T write(Supplier<T> work) {
        if (writer.isHeldByCurrentThread()) {
            return requireNonNull(transactions.execute(_ -> work.get()));
        }
        awaitTurn();
        try {
            try {
                return requireNonNull(transactions.execute(_ -> {
                    engine.excludeOtherWriters(client);
                    return work.get();
                }));
            } finally {
                writer.unlock();
            }
        } catch (RuntimeException failure) {
            throwIfOutage(failure);
            throw failure;
        }
    }

    /** Returns the number of rows changed. */
    public int update(String statement, @Nullable Object... parameters) {
        return write(() -> sql(statement, parameters).update());
    }

    /** Whether it is PostgreSQL, which other replicas may be using. */
    public boolean isShared() {
        return engine.isShared();
    }

    public Peers peers() {
        return engine.peers();
    }

    @Override
    public void close() {
        engine.close();
    }

    private void awaitTurn() {
        if (!isShared()) {
            writer.lock();
        } else if (!Uninterruptibles.tryLockUninterruptibly(writer, SHARED_WRITER_PATIENCE)) {
            throw unavailable("The server's catalog has too many changes waiting.");
        }
    }

    /** Never inside a transaction, whose work might catch a problem and go on after the database has rolled back. */
    private void throwIfOutage(Throwable failure) {
        if (!writer.isHeldByCurrentThread()) {
            outageIn(failure).ifPresent(outage -> {
                throw outage;
            });
        }
    }

    private Optional<ProblemException> outageIn(@Nullable Throwable failure) {
        return switch (failure) {
            case null -> Optional.empty();
            case SQLException refusal -> engine.outageOf(refusal).map(Database::unavailable);
            case ProblemException problem ->
                Optional.of(problem).filter(_ -> problem.code() == ProblemCode.UNAVAILABLE);
            // Where the database has rolled back by itself, Spring's rollback fails, and hides the first failure.
            case TransactionSystemException rollback
            when rollback.getApplicationException() != null ->
                outageIn(rollback.getApplicationException()).or(() -> outageIn(rollback.getCause()));
            default -> outageIn(failure.getCause());
        };
    }

    private static ProblemException unavailable(String cause) {
        return new ProblemException(ProblemCode.UNAVAILABLE, cause + " Try again with the same idempotency key.");
    }

    private final class Connections extends DelegatingDataSource {
        Connections() {
            super(engine.connections());
        }

        @Override
        public Connection getConnection() throws SQLException {
            try {
                return super.getConnection();
            } catch (SQLException failure) {
                throwIfOutage(failure);
                throw failure;
            }
        }
    }
}
