package dev.ramet.activities.usage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Operation.Details;
import dev.ramet.activities.catalog.Operation.Kind;
import dev.ramet.activities.catalog.Plan;
import dev.ramet.activities.catalog.Quotas.Limits;
import dev.ramet.activities.catalog.Quotas.Used;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Ticket;
import dev.ramet.workflows.ProblemCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class QuotasTest extends Books {
    @Test
    void concurrentForksTakeExactlyTheRoomThatThereIs() throws Exception {
        Sandbox parent = create(1);
        limit(new Limits(22L, null, null, null));

        assertThat(admittedOf(IntStream.range(0, 64)
                        .<Runnable>mapToObj(_ -> () -> begin(Kind.FORK, forkOf(parent, 2)))
                        .toList()))
                .isEqualTo(10);
        assertThat(used()).isEqualTo(new Used(21, 21, 21 * 512, 0));
    }

    @Test
    void concurrentResumesAndCreatesShareTheRoom() throws Exception {
        List<Runnable> requests = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            Sandbox sandbox = create(1);
            pause(sandbox);
            requests.add(() -> begin(Kind.RESUME, sandbox));
            requests.add(() -> begin(Kind.CREATE, plan(1)));
        }
        limit(new Limits(null, 7L, null, null));

        assertThat(admittedOf(requests)).isEqualTo(7);
        assertThat(used().vcpus()).isEqualTo(7);
    }

    @Test
    void aRefusalNamesTheFiguresAndLeavesItsKeyFree() {
        limit(new Limits(null, null, 2048L, null));
        Plan fork = forkOf(create(1), 2);
        Operation holder = begin(Kind.CREATE, plan(2));
        Ticket ticket = ticket(Kind.FORK, null);

        assertRefused(
                () -> catalog.operations().begin(ticket, fork, "workflow"),
                "quota of memory_mib is 2048, with 1536 in use, and this request needs 1024 more");
        assertThat(catalog.operations().findByKey(ticket)).isEmpty();

        abort(holder);
        Operation admitted = catalog.operations().begin(ticket, fork, "workflow");
        limit(new Limits(0L, 0L, 0L, 0L));
        assertThat(catalog.operations().begin(ticket, fork, "workflow")).isEqualTo(admitted);
    }

    @Test
    void aPausedSandboxCountsOnlyAsASandbox() {
        limit(new Limits(2L, 2L, null, null));
        Sandbox paused = create(2);
        pause(paused);
        Sandbox running = create(1);

        assertThat(used()).isEqualTo(new Used(2, 1, 512, 0));
        assertRefused(() -> create(1), "quota of sandboxes is 2, with 2 in use");
        assertRefused(() -> resume(paused), "quota of vcpus is 2, with 1 in use, and this request needs 2 more");
        destroy(running);
        resume(paused);
        assertThat(used()).isEqualTo(new Used(1, 2, 1024, 0));
    }

    @Test
    void whatTakesNoMoreRoomIsNeverRefused() {
        Sandbox sandbox = create(2);
        String snapshotId = snapshot(sandbox, GIB);
        limit(new Limits(0L, 0L, 0L, 0L));

        resume(sandbox);
        catalog.transitions().switchVm(beginRollback(sandbox, snapshotId));
        relabel(sandbox, Map.of("a", "b"));
        pause(sandbox);
        begin(Kind.DELETE_SNAPSHOT, new Plan.DeleteSnapshot(catalog.snapshots().resolve(TENANT, snapshotId)));
        destroy(sandbox);
        measure(Map.of(), Map.of());

        assertThat(used()).isEqualTo(new Used(0, 0, 0, 0));
    }

    @Test
    void aRollbackTakesWhatItGrowsByFromItsTurn() {
        Sandbox large = create(3);
        String snapshotId = snapshot(large, 0);
        destroy(large);
        Sandbox first = create(1);
        Sandbox second = create(1);
        limit(new Limits(null, 5L, null, null));

        Operation growing = beginRollback(first, snapshotId);

        assertRefused(() -> beginRollback(second, snapshotId), "with 4 in use, and this request needs 2 more");
        abort(growing);
        catalog.transitions().switchVm(beginRollback(second, snapshotId));
        assertThat(used().vcpus()).isEqualTo(4);
    }

    @Test
    void aRunsFailedSandboxKeepsItsRoomAndAnyOtherGivesItUp() {
        Sandbox ofRun = commit(catalog.owners().begin(ticket(Kind.CREATE, "run"), plan(1)));
        Sandbox plain = create(1);
        String snapshotId = snapshot(plain, 0);
        limit(new Limits(null, 2L, null, null));
        fail(ofRun);
        fail(plain);
        create(1);

        assertRefused(() -> beginRollback(plain, snapshotId), "with 2 in use");
        catalog.transitions().switchVm(beginRollback(ofRun, snapshotId));
        assertThat(used()).isEqualTo(new Used(3, 2, 1024, 0));
    }

    @Test
    void fullStorageRefusesNewSandboxesAndSnapshotsButNoResume() {
        Sandbox sandbox = create(1);
        limit(new Limits(null, null, null, GIB));
        measure(Map.of(sandbox.vmId(), GIB), Map.of());

        assertRefused(() -> create(1), "quota of stored_bytes is 1073741824, with 1073741824 in use");
        assertRefused(() -> snapshot(sandbox, 0), "stored_bytes");
        pause(sandbox);
        assertRefused(() -> snapshot(sandbox, 0), "stored_bytes");
        resume(sandbox);
        measure(Map.of(sandbox.vmId(), GIB - 1), Map.of());
        assertThat(catalog.snapshots().find(snapshot(sandbox, 0))).isPresent();
    }

    @Test
    void aSnapshotCountsBeforeItIsMeasuredAndStopsThoseQueuedBehindIt() {
        Sandbox sandbox = create(1);
        limit(new Limits(null, null, null, GIB));
        Operation first = begin(Kind.SNAPSHOT, sandbox);
        Operation queued = begin(Kind.SNAPSHOT, sandbox);

        // It is saved just after the host has answered.
        new StorageSampler(catalog, () -> {
                    catalog.transitions().commitSave(first, 2 * GIB);
                    return List.of();
                })
                .sample();

        assertRefused(() -> catalog.transitions().takeTurn(queued), "with 2147483648 in use");
        measure(Map.of(), Map.of(first.ownSnapshotId(), 2 * GIB));
        assertThat(used().storedBytes()).isEqualTo(2 * GIB);
    }

    @Test
    void anEvaluationMaySaveItsLeaderWhenStorageIsFullButNotItsSource() {
        Sandbox source = create(1);
        Sandbox candidate = commit(catalog.owners().begin(ticket(Kind.RESTORE, "evaluation"), plan(1)));
        limit(new Limits(null, null, null, 0L));

        assertRefused(() -> saveForEvaluation(source), "stored_bytes");
        assertThat(saveForEvaluation(candidate).undecided()).isTrue();
    }

    @Test
    void oneTenantsUseAndLimitsAreNotAnothers() {
        catalog.tenants().registerApiKey("other", "bootstrap", "other key");
        catalog.quotas().set("other", new Limits(0L, 0L, 0L, 0L));

        measure(Map.of(create(1).vmId(), GIB), Map.of());

        assertThat(catalog.quotas().usedBy("other")).isEqualTo(new Used(0, 0, 0, 0));
    }

    private Operation saveForEvaluation(Sandbox sandbox) {
        return catalog.owners()
                .begin(ticket(Kind.SNAPSHOT, "evaluation"), new Plan.Change(sandbox, Details.saving(null, false)));
    }

    private void limit(Limits limits) {
        catalog.quotas().set(TENANT, limits);
    }

    private Used used() {
        return catalog.quotas().usedBy(TENANT);
    }

    private static long admittedOf(List<Runnable> requests) throws Exception {
        CyclicBarrier start = new CyclicBarrier(requests.size());
        List<Callable<Boolean>> tasks = requests.stream()
                .<Callable<Boolean>>map(request -> () -> {
                    start.await();
                    try {
                        request.run();
                        return true;
                    } catch (ProblemException refusal) {
                        assertThat(refusal.code()).isEqualTo(ProblemCode.QUOTA_EXCEEDED);
                        return false;
                    }
                })
                .toList();
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            return threads.invokeAll(tasks).stream().filter(Future::resultNow).count();
        }
    }

    private static void assertRefused(ThrowingCallable request, String cause) {
        assertThatThrownBy(request)
                .hasMessageContaining(cause)
                .isInstanceOfSatisfying(
                        ProblemException.class,
                        refusal -> assertThat(refusal.code()).isEqualTo(ProblemCode.QUOTA_EXCEEDED));
    }
}
