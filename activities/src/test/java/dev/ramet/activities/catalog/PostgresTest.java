package dev.ramet.activities.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.database.DatabaseAddress;
import dev.ramet.activities.fixtures.PostgresServer;
import dev.ramet.workflows.ProblemCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.dao.DataAccessException;

/** What only PostgreSQL has: several replicas, and a server that fails apart from them. */
class PostgresTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final String SESSIONS =
            "FROM pg_stat_activity WHERE datname = current_database() AND application_name IN ('ramet-api', 'ramet-election')";

    private final PostgresServer shared = PostgresServer.shared();
    private final List<Database> opened = new CopyOnWriteArrayList<>();

    @AfterEach
    void close() {
        opened.forEach(Database::close);
    }

    @Test
    void replicasThatStartTogetherMigrateOnceAndThenWriteOneAtATime() {
        String url = shared.newDatabase("") + "&options=-c%20default_transaction_isolation=serializable";
        List<Database> replicas = together(3, _ -> open(url));
        addCounter(replicas.getFirst());

        together(150, index -> increment(replicas.get(index % 3)));

        assertThat(count(replicas.getLast())).isEqualTo(150);
    }

    @Test
    void aReplicaThatIsCutOffLosesTheWritersLockAndTheLeadAndThenComesBack() throws IOException {
        String url = shared.newCatalog();
        try (Relay relay = new Relay(shared.port())) {
            Database cutOff = open(url.replace(":" + shared.port(), ":" + relay.port()));
            await().atMost(PATIENCE).until(cutOff.peers()::isLeader);
            Database other = open(url);
            addCounter(other);

            assertUnavailable(() -> cutOff.write(() -> {
                increment(cutOff);
                relay.cut();
                await().atMost(PATIENCE).until(other.peers()::isLeader);
                assertThat(cutOff.peers().isLeader()).isFalse();
                assertThat(CompletableFuture.supplyAsync(() -> increment(other)).join())
                        .isEqualTo(1);
                relay.mend();
                return increment(cutOff);
            }));

            assertThat(onceAvailable(() -> increment(cutOff))).isEqualTo(2);
            other.close();
            await().atMost(PATIENCE).until(cutOff.peers()::isLeader);
        }
    }

    @Test
    void aFailoverIsUnavailableAndThenHealsOnThePromotedStandby() throws IOException {
        try (PostgresServer primary = new PostgresServer("-F").start();
                PostgresServer standby = new PostgresServer("-F")) {
            Database database = open(primary.url("ramet").replace("//", "//127.0.0.1:" + standby.port() + ","));
            addCounter(database);
            increment(database);
            standby.startFollowing(primary);

            assertUnavailable(() -> database.write(() -> {
                increment(database);
                primary.crash();
                return true;
            }));
            assertUnavailable(() -> count(database));
            assertUnavailable(() -> database.scan(ResultSet::next, "SELECT * FROM counter"));
            assertUnavailable(() -> increment(database));
            await().atMost(PATIENCE).until(() -> !database.peers().isLeader());
            standby.promote();

            assertThat(onceAvailable(() -> increment(database))).isEqualTo(2);
            await().atMost(PATIENCE).until(database.peers()::isLeader);
        }
    }

    @Test
    void newsReachesTheOtherReplicaOnly() {
        String url = shared.newCatalog();
        List<Database> replicas = List.of(open(url), open(url));
        Set<String> heard = ConcurrentHashMap.newKeySet();
        replicas.getFirst().peers().listen(subject -> heard.add("first: " + subject));
        replicas.getLast().peers().listen(subject -> heard.add("last: " + subject));

        // News from before a replica listens is lost.
        await().atMost(PATIENCE).until(() -> {
            replicas.getFirst().peers().tell("a b");
            replicas.getLast().peers().tell("c");
            return heard.containsAll(Set.of("last: a b", "first: c"));
        });

        assertThat(heard).hasSize(2);
    }

    @Test
    void aColumnThatALaterReleaseAddsCostsAtMostARetryAndAMistakeIsNoOutage() {
        Database database = open(shared.newCatalog());
        addCounter(database);
        IntStream.range(0, 10).forEach(_ -> increment(database));

        database.update("ALTER TABLE counter ADD COLUMN later TEXT");

        assertThat(onceAvailable(() -> increment(database))).isEqualTo(11);
        assertThatThrownBy(() -> database.update("UPDATE counter SET n = NULL"))
                .isInstanceOf(DataAccessException.class);
    }

    @Test
    void thePasswordFileIsReadForEachConnection(@TempDir Path folder) throws IOException {
        String url = shared.newCatalog().replaceFirst("&password=.*", "");
        Path file = Files.copy(shared.passwordFile(), folder.resolve("password"));
        Database database = new Database(new DatabaseAddress(url, file, 2));
        opened.add(database);
        addCounter(database);

        // The pool's two and the election's: none is being opened with the old password.
        await().atMost(PATIENCE)
                .until(() -> database.sql("SELECT COUNT(*) " + SESSIONS)
                                .query(Integer.class)
                                .single()
                        == 3);

        Files.writeString(file, "outdated");
        assertUnavailable(() -> database.sql(
                        "SELECT pg_terminate_backend(pid, 10000) " + SESSIONS + " ORDER BY pid = pg_backend_pid()")
                .query()
                .listOfRows());
        // The first two may be given the ended sessions.
        IntStream.range(0, 3).forEach(_ -> assertUnavailable(() -> count(database)));
        Files.writeString(file, Files.readString(shared.passwordFile()));

        assertThat(onceAvailable(() -> increment(database))).isEqualTo(1);
    }

    @Test
    void aDatabaseThatWillNotDoIsRefusedWithTheCauseAndWithoutThePassword() {
        String url = shared.url("ramet").replaceFirst("password=.*", "password=hush");
        Map<String, String> causes = Map.of(
                url,
                "password authentication failed",
                url.replace(":" + shared.port(), ":port"),
                "must have the form",
                shared.newDatabase("TEMPLATE template0 ENCODING 'LATIN1'"),
                "encoding UTF8, not LATIN1");

        causes.forEach((bad, cause) -> assertThatThrownBy(() -> open(bad))
                .hasMessageContainingAll("Cannot open the catalog at jdbc:postgresql://127.0.0.1", cause)
                .hasMessageNotContainingAny("hush", "password="));
    }

    private Database open(String url) {
        Database database = new Database(url);
        opened.add(database);
        return database;
    }

    private static void addCounter(Database database) {
        database.update("CREATE TABLE counter (n INTEGER NOT NULL)");
        database.update("INSERT INTO counter VALUES (0)");
    }

    /** It reads and then writes, so it counts right only if writers take turns. */
    private static int increment(Database database) {
        return database.write(() -> {
            int next = count(database) + 1;
            database.update("UPDATE counter SET n = ?", next);
            return next;
        });
    }

    private static int count(Database database) {
        return database.sql("SELECT * FROM counter")
                .query((row, _) -> row.getInt("n"))
                .single();
    }

    private static void assertUnavailable(Runnable call) {
        assertThatThrownBy(call::run)
                .isInstanceOfSatisfying(
                        ProblemException.class,
                        refusal -> assertThat(refusal.code()).isEqualTo(ProblemCode.UNAVAILABLE))
                .hasMessageContainingAll("PostgreSQL", "same idempotency key");
    }

    private static int onceAvailable(Supplier<Integer> call) {
        return await().atMost(PATIENCE).ignoreException(ProblemException.class).until(call::get, _ -> true);
    }

    private static <T> List<T> together(int count, Function<Integer, T> work) {
        return IntStream.range(0, count)
                .boxed()
                .gather(Gatherers.mapConcurrent(count, work))
                .toList();
    }
}
