package dev.ramet.activities.template;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Changes;
import dev.ramet.activities.catalog.Network;
import dev.ramet.activities.catalog.NetworkChange;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Plan;
import dev.ramet.activities.catalog.Position;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Snapshot;
import dev.ramet.activities.catalog.StepCache;
import dev.ramet.activities.catalog.Templates;
import dev.ramet.activities.catalog.Tenants;
import dev.ramet.activities.catalog.Ticket;
import dev.ramet.activities.catalog.Timers;
import dev.ramet.activities.fixtures.OnEachEngine;
import dev.ramet.proto.host.Size;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The rows of builds, their logs and their cache, which otherwise only builds on real VMs reach. */
class BuildRecordsTest extends OnEachEngine {
    private static final String TENANT = Tenants.DEFAULT;

    private Instant now = Instant.parse("2030-01-01T00:00:00Z");
    private Catalog catalog;
    private Builds builds;
    private BuildLogs logs;
    private Build build;

    @BeforeEach
    void open(@TempDir Path folder) {
        catalog = new Catalog(newCatalog(folder.resolve("catalog.db")), () -> now);
        catalog.tenants().add(TENANT);
        Changes changes = new Changes(catalog.database().peers());
        builds = new Builds(catalog, changes, () -> now);
        logs = new BuildLogs(catalog.database(), builds, changes, () -> now);
        Definition definition = new Definition(
                "app",
                null,
                null,
                "image",
                null,
                Map.of(),
                null,
                Map.of(),
                null,
                null,
                1,
                null,
                null,
                null,
                false,
                1,
                NetworkChange.NONE);
        build = builds.insert(TENANT, "key", "request", definition, null);
    }

    @AfterEach
    void close() {
        catalog.close();
    }

    @Test
    void aBuildLogsUntilItEndsAndItsTemplateOutlastsIt() {
        assertThat(builds.beginAttempt(build)).isPresent();
        assertThat(builds.beginAttempt(build)).isEmpty();
        logs.append(build, "one");
        logs.append(build, "two\0");
        builds.succeed(build, snapshot());
        logs.append(build, "late");
        builds.markFinished(build);

        assertThat(logs.await(TENANT, build.buildId(), 0, Duration.ZERO).entries())
                .containsExactly(new BuildLogs.Entry(1, now, "one"), new BuildLogs.Entry(2, now, "two\uFFFD"));
        now = now.plus(Duration.ofDays(8));
        builds.prune();
        assertThat(builds.list(TENANT, new Position(0, ""), 10)).isEmpty();
        assertThat(catalog.templates().list(TENANT))
                .extracting(Templates.Entry::buildId)
                .containsExactly(build.buildId());
        assertThat(catalog.templates().delete(TENANT, "app")).isTrue();
    }

    @Test
    void aCachedStepIsLentUntilItIsDamagedOrUnused() {
        StepCache cache = catalog.stepCache();
        StepCache.Key key = new StepCache.Key(TENANT, "step");
        Snapshot snapshot = snapshot();
        cache.put(key, snapshot, build.buildId());

        assertThat(cache.borrow(key, "owner", "another build")).isEmpty();
        assertThat(cache.borrow(key, "owner", null).map(Snapshot::storedId)).contains(snapshot.storedId());
        assertThat(cache.forget(snapshot)).isTrue();
        cache.put(key, snapshot, build.buildId());
        now = now.plus(Duration.ofDays(8));
        cache.prune();
        assertThat(cache.borrow(key, "owner", null)).isEmpty();
    }

    private Snapshot snapshot() {
        Sandbox.Spec spec = new Sandbox.Spec(
                null,
                "base",
                null,
                null,
                "host1",
                "qemu",
                Size.getDefaultInstance(),
                Map.of(),
                Timers.UNSET,
                Network.DEFAULT);
        Operation create = begin(
                Operation.Kind.CREATE, new Plan.Make(1, spec, Map.of(), Operation.Details.NONE, NetworkChange.NONE));
        Sandbox sandbox = catalog.sandboxes()
                .of(catalog.operations().commit(TENANT, create.operationId()))
                .getFirst();
        Operation save = catalog.transitions()
                .commitSave(begin(Operation.Kind.SNAPSHOT, new Plan.Change(sandbox, Operation.Details.NONE)), 1);
        return catalog.snapshots().find(save.ownSnapshotId()).orElseThrow();
    }

    private Operation begin(Operation.Kind kind, Plan plan) {
        return catalog.operations()
                .begin(new Ticket(TENANT, kind, kind.name(), "request", null, null), plan, "workflow");
    }
}
