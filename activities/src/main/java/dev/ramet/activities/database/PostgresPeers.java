package dev.ramet.activities.database;

import com.google.common.util.concurrent.Uninterruptibles;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.simple.JdbcClient;

/**
 * Each replica keeps one session, on which it hears the others' news and asks for the leader's lock. The lock goes with
 * the session: at once when its process dies, and after a few seconds of silence when that hangs or is cut off.
 */
final class PostgresPeers implements Peers, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PostgresPeers.class);
    private static final String CHANNEL = "ramet_changes_v1";
    private static final Duration ROUND = Duration.ofMillis(500);
    private static final Duration SESSION_TIMEOUT = Duration.ofSeconds(6);
    /** Shorter than the session's timeout, so that a leader that is cut off stands down before it is replaced. */
    private static final Duration TERM = Duration.ofSeconds(5);

    private static final int MAX_UNTOLD = 10_000;

    /** Starts this replica's news, which it need not hear. */
    private final String signature = UUID.randomUUID() + " ";

    private final List<Consumer<String>> listeners = new CopyOnWriteArrayList<>();
    private final BlockingQueue<String> untold = new LinkedBlockingQueue<>(MAX_UNTOLD);
    private final List<Thread> threads;
    private volatile long termEndNanos = System.nanoTime();

    PostgresPeers(DatabaseAddress address, DataSource pool) {
        DataSource sessions = new PostgresSessions(
                address,
                "ramet-election",
                SESSION_TIMEOUT,
                "SET idle_session_timeout = %d; LISTEN %s;".formatted(SESSION_TIMEOUT.toMillis(), CHANNEL));
        // Virtual, so that an interrupt also ends a wait on the socket.
        threads = List.of(
                Thread.ofVirtual().name("catalog-election").start(() -> attend(sessions)),
                Thread.ofVirtual().name("catalog-news").start(() -> broadcast(JdbcClient.create(pool))));
    }

    @Override
    public boolean isLeader() {
        return System.nanoTime() - termEndNanos < 0;
    }

    @Override
    public void tell(String subject) {
        var _ = untold.offer(signature + subject);
    }

    @Override
    public void listen(Consumer<String> listener) {
        listeners.add(listener);
    }

    @Override
    public void close() {
        threads.forEach(Thread::interrupt);
        threads.forEach(thread -> Uninterruptibles.joinUninterruptibly(thread, SESSION_TIMEOUT));
    }

    private void attend(DataSource sessions) {
        boolean wasConnected = true;
        try {
            while (true) {
                try (Connection session = sessions.getConnection()) {
                    wasConnected = true;
                    stand(session);
                } catch (SQLException | RuntimeException e) {
                    if (wasConnected && !Thread.currentThread().isInterrupted()) {
                        LOG.warn("This replica has lost PostgreSQL, and will connect again: {}", e.getMessage());
                    }
                    wasConnected = false;
                }
                Thread.sleep(ROUND);
            }
        } catch (InterruptedException _) {
            // Closed.
        }
    }

    private void stand(Connection session) throws SQLException {
        boolean leading = false;
        try (Statement statement = session.createStatement()) {
            while (!Thread.currentThread().isInterrupted()) {
                long askedNanos = System.nanoTime();
                String question = leading ? "SELECT TRUE" : "SELECT pg_try_advisory_lock(" + Postgres.LOCKS + ", 2)";
                try (ResultSet answer = statement.executeQuery(question)) {
                    if (answer.next() && answer.getBoolean(1)) {
                        termEndNanos = askedNanos + TERM.toNanos();
                        if (!leading) {
                            LOG.info("This replica now runs the background jobs");
                        }
                        leading = true;
                    }
                }
                hearUntil(session.unwrap(PGConnection.class), askedNanos + ROUND.toNanos());
            }
        } finally {
            termEndNanos = System.nanoTime();
        }
    }

    private void hearUntil(PGConnection session, long endNanos) throws SQLException {
        do {
            // Zero would wait for ever.
            int millis = (int) Math.max(1, TimeUnit.NANOSECONDS.toMillis(endNanos - System.nanoTime()));
            for (PGNotification news : session.getNotifications(millis)) {
                String text = news.getParameter();
                if (!text.startsWith(signature)) {
                    listeners.forEach(listener -> listener.accept(text.substring(text.indexOf(' ') + 1)));
                }
            }
        } while (System.nanoTime() - endNanos < 0);
    }

    private void broadcast(JdbcClient client) {
        try {
            while (true) {
                Set<String> batch = new HashSet<>(Set.of(untold.take()));
                untold.drainTo(batch);
                try {
                    client.sql("SELECT pg_notify(?, news) FROM unnest(?) AS news")
                            .param(CHANNEL)
                            .param(batch.toArray(String[]::new))
                            .query(_ -> {});
                } catch (DataAccessException e) {
                    LOG.debug("The other replicas will find {} changes by polling", batch.size(), e);
                }
            }
        } catch (InterruptedException _) {
            // Closed.
        }
    }
}
