package dev.ramet.activities.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.credentials.SigningKeys;
import dev.ramet.activities.fixtures.OnEachEngine;
import dev.ramet.activities.fixtures.TestEngine;
import dev.ramet.activities.identity.Sealer;
import dev.ramet.activities.identity.SigningKey;
import dev.ramet.proto.host.Size;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Phaser;
import java.util.function.Function;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import org.flywaydb.core.api.FlywayException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CatalogTest extends OnEachEngine {
    private static final String TENANT = "default";
    private static final Problem BROKEN = new Problem(ProblemCode.INTERNAL, "broken");

    private Instant now = Instant.parse("2026-01-01T00:00:00Z");
    private String url;
    private Catalog catalog;
    private Operations operations;
    private Sandboxes sandboxes;

    @BeforeEach
    void open(@TempDir Path folder) {
        url = newCatalog(folder.resolve("a catalog.db"));
        reopen();
        catalog.tenants().registerApiKey(TENANT, "bootstrap", "first-key");
    }

    @AfterEach
    void close() {
        catalog.close();
    }

    @Test
    void oneKeyRacedGivesOneOperation() {
        List<String> ids = race(10, _ -> begin("key", "name", 1).operationId());

        assertThat(Set.copyOf(ids)).hasSize(1);
        assertThat(sandboxes.count(Sandbox.State.CREATING)).isEqualTo(1);
    }

    @Test
    void oneNameRacedHasOneWinnerAndTheLosersLeaveNoRow() {
        List<String> results = race(10, index -> {
            try {
                return begin("key" + index, "name", 1).state().wireName();
            } catch (ProblemException refusal) {
                assertThat(operations.findByKey(ticket("key" + index, Operation.Kind.CREATE)))
                        .isEmpty();
                return refusal.code().wireName();
            }
        });

        assertThat(results).containsOnly("running", "conflict").containsOnlyOnce("running");
    }

    @Test
    void manyWritersAndReadersNeverFindTheDatabaseBusy() {
        race(
                100,
                index -> sandboxes.of(
                        operations.commit(TENANT, begin("key" + index, null, 3).operationId())));

        assertThat(sandboxes.count(Sandbox.State.RUNNING)).isEqualTo(300);
    }

    @Test
    void ofARacedCommitAndAbortTheFirstStandsForEverySandbox() {
        for (int round = 0; round < 20; round++) {
            String id = begin("key" + round, null, 3).operationId();

            List<Operation> seen =
                    race(2, index -> index == 0 ? operations.commit(TENANT, id) : operations.abort(TENANT, id, BROKEN));

            assertThat(seen.getFirst()).isEqualTo(seen.getLast());
            assertThat(sandboxes.of(seen.getFirst()))
                    .extracting(Sandbox::state)
                    .containsOnly(seen.getFirst().problem() == null ? Sandbox.State.RUNNING : Sandbox.State.DESTROYED);
        }
    }

    @Test
    void nothingBringsADestroyedSandboxBack() {
        Operation making = begin("make", null, 2);
        Sandbox victim = sandboxes.of(making).getLast();
        operations.begin(ticket("destroy", Operation.Kind.DESTROY), new Plan.Destroy(victim), "workflow");

        assertThatThrownBy(() -> operations.commit(TENANT, making.operationId()))
                .hasMessageContaining(victim.sandboxId());
        assertThat(sandboxes.markFailed(victim.sandboxId(), "late")).isFalse();
        assertThat(sandboxes.of(making))
                .extracting(Sandbox::state)
                .containsExactly(Sandbox.State.CREATING, Sandbox.State.DESTROYED);
        assertThatThrownBy(() -> sandboxes.envOf(victim)).hasMessageContaining("was destroyed");
    }

    @Test
    void aKeyLastsSevenDaysFromItsEndAndThenNamesNewSandboxes() {
        Operation unfinished = begin("unfinished", null, 1);
        Operation first = operations.commit(TENANT, begin("key", null, 1).operationId());

        now = now.plus(Duration.ofDays(7));
        operations.prune();
        assertThat(begin("key", null, 1)).isEqualTo(first);

        now = now.plusMillis(1);
        operations.prune();
        assertThat(begin("key", null, 1).sandboxIds()).doesNotContainAnyElementsOf(first.sandboxIds());
        assertThat(sandboxes.resolve(TENANT, first.sandboxIds().getFirst()).state())
                .isEqualTo(Sandbox.State.RUNNING);
        assertThat(begin("unfinished", null, 1)).isEqualTo(unfinished);
    }

    @Test
    void everyLabelOfAFilterMustMatch() {
        List<String> ids = begin("key", null, 2).sandboxIds();

        assertThat(withLabels(List.of(Map.entry("a", "1"), Map.entry("b", "2"))))
                .containsExactlyInAnyOrderElementsOf(ids);
        assertThat(withLabels(List.of(Map.entry("a", "1"), Map.entry("b", "1"))))
                .isEmpty();
    }

    @Test
    void aNewBootstrapKeyReplacesTheOldOneAndKeepsTokensValid() {
        Sealer sealer = new Sealer(new byte[Sealer.MIN_KEY_BYTES]);
        SigningKey key = new SigningKeys(catalog.database(), sealer, () -> now).current(TENANT);
        catalog.close();
        reopen();

        catalog.tenants().registerApiKey(TENANT, "bootstrap", "second-key");

        assertThat(catalog.tenants().ownerOfApiKey("first-key")).isEmpty();
        assertThat(catalog.tenants().ownerOfApiKey("second-key")).contains(TENANT);
        assertThat(new SigningKeys(catalog.database(), sealer, () -> now).current(TENANT))
                .isEqualTo(key);
    }

    @Test
    void theDatabaseIsDurableHoldsNoKeyAndRefusesAnOlderRelease() {
        try (Database database = new Database(url)) {
            if (engine == TestEngine.SQLITE) {
                assertThat(database.sql("PRAGMA journal_mode")
                                .query(String.class)
                                .single())
                        .isEqualTo("wal");
                assertThat(database.sql("PRAGMA synchronous")
                                .query(Integer.class)
                                .single())
                        .as("FULL")
                        .isEqualTo(2);
            } else {
                assertThat(database.sql("SHOW synchronous_commit")
                                .query(String.class)
                                .single())
                        .isEqualTo("on");
            }
            assertThat(database.sql("SELECT * FROM api_keys")
                            .query()
                            .singleRow()
                            .toString())
                    .doesNotContain("first-key");
            database.update("""
                    INSERT INTO flyway_schema_history (installed_rank, version, description, type, script, installed_by, execution_time, success)
                    VALUES (999, '999', 'later', 'SQL', 'V999__later.sql', '', 0, TRUE)
                    """);
        }

        assertThatThrownBy(this::reopen).isInstanceOf(FlywayException.class).hasMessageContaining("999");
    }

    @Test
    void textSortsByItsBytesAndALookupMayHoldNul() {
        List<String> names = List.of("B", "_", "a", "a-c", "ab");
        names.forEach(catalog.tenants()::add);

        assertThat(catalog.tenants().list(new Position(now.toEpochMilli(), "B"), 4))
                .extracting(Tenants.Tenant::tenantId)
                .isEqualTo(names.subList(1, 5));
        assertThat(catalog.tenants().exists("a\0")).isFalse();
    }

    private void reopen() {
        catalog = new Catalog(url, () -> now);
        operations = catalog.operations();
        sandboxes = catalog.sandboxes();
    }

    private List<String> withLabels(List<Map.Entry<String, String>> labels) {
        return sandboxes.list(new SandboxQuery(TENANT, labels, null, null, null, 10)).stream()
                .map(Sandbox::sandboxId)
                .toList();
    }

    private Operation begin(String key, String name, int count) {
        Sandbox.Spec spec = new Sandbox.Spec(
                name,
                "base",
                null,
                null,
                "host1",
                "qemu",
                Size.getDefaultInstance(),
                Map.of("a", "1", "b", "2"),
                Timers.UNSET,
                Network.DEFAULT);
        return operations.begin(
                ticket(key, Operation.Kind.CREATE),
                new Plan.Make(count, spec, Map.of("A", "1"), Operation.Details.NONE, NetworkChange.NONE),
                "workflow");
    }

    private static Ticket ticket(String key, Operation.Kind kind) {
        return new Ticket(TENANT, kind, key, "request", null, null);
    }

    private static <T> List<T> race(int racers, Function<Integer, T> work) {
        var start = new Phaser(racers);
        return IntStream.range(0, racers)
                .boxed()
                .gather(Gatherers.mapConcurrent(racers, index -> {
                    start.arriveAndAwaitAdvance();
                    return work.apply(index);
                }))
                .toList();
    }
}
