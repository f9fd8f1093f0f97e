package dev.ramet.activities.usage;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Network;
import dev.ramet.activities.catalog.NetworkChange;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Operation.Details;
import dev.ramet.activities.catalog.Operation.Kind;
import dev.ramet.activities.catalog.Plan;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Ticket;
import dev.ramet.activities.catalog.Timers;
import dev.ramet.activities.fixtures.OnEachEngine;
import dev.ramet.proto.host.Size;
import dev.ramet.proto.host.TenantStorage;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A real catalog on a clock that the test moves, and the lifecycle's transactions without a host. */
abstract class Books extends OnEachEngine {
    static final String TENANT = "default";
    static final String HOST = "host1";
    static final Instant START = Instant.parse("2026-01-01T00:00:00Z");
    static final long GIB = 1L << 30;

    Instant now = START;
    Catalog catalog;

    private String url;

    @BeforeEach
    void open(@TempDir Path folder) {
        url = newCatalog(folder.resolve("catalog.db"));
        catalog = new Catalog(url, () -> now);
        catalog.tenants().registerApiKey(TENANT, "bootstrap", "key");
    }

    @AfterEach
    void close() {
        catalog.close();
    }

    void restart() {
        catalog.close();
        catalog = new Catalog(url, () -> now);
    }

    void pass(long seconds) {
        now = now.plusSeconds(seconds);
    }

    /** Each has half a GiB for each vCPU. */
    static Plan.Make plan(int vcpus, Map<String, String> labels, Timers timers) {
        Size size = Size.newBuilder().setVcpus(vcpus).setMemoryMib(512 * vcpus).build();
        return new Plan.Make(
                1,
                new Sandbox.Spec(null, "base", null, null, HOST, "qemu", size, labels, timers, Network.DEFAULT),
                Map.of(),
                Details.NONE,
                NetworkChange.NONE);
    }

    static Plan.Make plan(int vcpus) {
        return plan(vcpus, Map.of(), Timers.UNSET);
    }

    static Plan.Make forkOf(Sandbox parent, int count) {
        Size size = parent.spec().size();
        var spec = new Sandbox.Spec(
                null, "base", parent.sandboxId(), null, HOST, "qemu", size, Map.of(), Timers.UNSET, Network.DEFAULT);
        return new Plan.Make(count, spec, Map.of(), Details.NONE, NetworkChange.NONE);
    }

    static Ticket ticket(Kind kind, @Nullable String ownerId) {
        return new Ticket(TENANT, kind, UUID.randomUUID().toString(), "request", null, ownerId);
    }

    Operation begin(Kind kind, Plan plan) {
        return catalog.operations().begin(ticket(kind, null), plan, "workflow");
    }

    Operation begin(Kind kind, Sandbox sandbox) {
        return begin(kind, new Plan.Change(sandbox, Details.NONE));
    }

    Sandbox commit(Operation making) {
        return catalog.sandboxes()
                .of(catalog.operations().commit(making.tenantId(), making.operationId()))
                .getFirst();
    }

    void abort(Operation operation) {
        catalog.operations().abort(TENANT, operation.operationId(), new Problem(ProblemCode.INTERNAL, "broken"));
    }

    Sandbox create(int vcpus) {
        return create(vcpus, Map.of());
    }

    Sandbox create(int vcpus, Map<String, String> labels) {
        return commit(begin(Kind.CREATE, plan(vcpus, labels, Timers.UNSET)));
    }

    void pause(Sandbox sandbox) {
        catalog.transitions().commitSave(begin(Kind.PAUSE, sandbox), 0);
    }

    void resume(Sandbox sandbox) {
        catalog.transitions().switchVm(begin(Kind.RESUME, sandbox));
    }

    String snapshot(Sandbox sandbox, long addedBytes) {
        return catalog.transitions()
                .commitSave(begin(Kind.SNAPSHOT, sandbox), addedBytes)
                .ownSnapshotId();
    }

    Operation beginRollback(Sandbox sandbox, String snapshotId) {
        return begin(Kind.ROLLBACK, new Plan.Change(sandbox, Details.using(snapshotId, false)));
    }

    void relabel(Sandbox sandbox, Map<String, String> labels) {
        begin(Kind.UPDATE, new Plan.Update(sandbox, labels, null, NetworkChange.NONE));
    }

    void destroy(Sandbox sandbox) {
        begin(Kind.DESTROY, new Plan.Destroy(sandbox));
    }

    void fail(Sandbox sandbox) {
        catalog.sandboxes().markFailed(catalog.sandboxes().reread(sandbox).vmId(), "it crashed");
    }

    /** Samples a host that holds just this. */
    void measure(Map<String, Long> vmBytes, Map<String, Long> snapshotBytes) {
        new StorageSampler(catalog, () -> measurement(vmBytes, snapshotBytes)).sample();
    }

    static List<TenantStorage> measurement(Map<String, Long> vmBytes, Map<String, Long> snapshotBytes) {
        long storedBytes = Stream.concat(vmBytes.values().stream(), snapshotBytes.values().stream())
                .reduce(0L, Long::sum);
        return List.of(TenantStorage.newBuilder()
                .setTenantId(TENANT)
                .setStoredBytes(storedBytes)
                .putAllVmBytes(vmBytes)
                .putAllSnapshotBytes(snapshotBytes)
                .build());
    }

    UsageReports.Report report(UsageQuery query) {
        return new UsageReports(catalog, () -> now).report(query);
    }

    Figures total(Instant from, Instant to) {
        return report(new UsageQuery(TENANT, from, to, null, List.of(), null, null, 1))
                .total();
    }

    Figures total() {
        return total(Instant.EPOCH, now);
    }

    /** By key, with "none" for null. */
    Map<String, Figures> groups(UsageQuery.Grouping grouping) {
        Map<String, Figures> groups = new HashMap<>();
        report(new UsageQuery(TENANT, Instant.EPOCH, now, null, List.of(), grouping, null, 1000))
                .groups()
                .forEach(group -> groups.put(Objects.requireNonNullElse(group.key(), "none"), group.figures()));
        return groups;
    }

    static Figures compute(double vcpuSeconds) {
        return new Figures(vcpuSeconds, vcpuSeconds / 2, 0, 0);
    }
}
