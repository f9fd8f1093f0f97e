package dev.ramet.activities.usage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Operation.Kind;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Timers;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ComputeTest extends Books {
    @Test
    void onlyTheTimeWithAVmOfItsOwnCountsAndOutlastsTheSandbox() {
        Operation create = begin(Kind.CREATE, plan(2));
        pass(1000);
        Sandbox sandbox = commit(create);
        pass(10);
        abort(begin(Kind.PAUSE, sandbox));
        Operation pause = begin(Kind.PAUSE, sandbox);
        pass(1);
        catalog.transitions().commitSave(pause, 0);
        pass(1000);
        abort(begin(Kind.RESUME, sandbox));
        Operation resume = begin(Kind.RESUME, sandbox);
        pass(1000);
        assertThat(total()).isEqualTo(compute(22));

        catalog.transitions().switchVm(resume);
        pass(5);
        destroy(sandbox);
        pass(1000);

        assertThat(groups(new UsageQuery.BySandbox())).isEqualTo(Map.of(sandbox.sandboxId(), compute(32)));
    }

    @Test
    void everyChildOfAForkCountsAndNoneOfAFailedOne() {
        Sandbox parent = create(1);
        pause(parent);
        Operation failed = begin(Kind.FORK, forkOf(parent, 5));
        commit(begin(Kind.FORK, forkOf(parent, 3)));
        pass(10);
        abort(failed);

        assertThat(groups(new UsageQuery.BySandbox()).values()).containsExactly(compute(10), compute(10), compute(10));
    }

    @Test
    void repeatsRestartsAndTransactionsThatFailChangeNothing() {
        Operation create = begin(Kind.CREATE, plan(1));
        Sandbox sandbox = commit(create);
        pass(10);
        commit(create);
        assertThatThrownBy(() -> catalog.database().write(() -> {
                    destroy(sandbox);
                    throw new IllegalStateException("crash");
                }))
                .hasMessage("crash");
        pass(10);
        restart();
        pass(10);
        destroy(sandbox);
        pass(10);
        destroy(sandbox);
        restart();
        pass(10);

        assertThat(total()).isEqualTo(compute(30));
    }

    @Test
    void aRollbackIsChargedOnceAndAtItsNewSizeFromTheSwitch() {
        Sandbox large = create(4);
        String snapshotId = snapshot(large, 0);
        destroy(large);
        Sandbox sandbox = create(1);
        Operation rollback = beginRollback(sandbox, snapshotId);
        pass(10);
        catalog.transitions().switchVm(rollback);
        pass(10);
        catalog.transitions().switchVm(rollback);

        assertThat(total()).isEqualTo(compute(10 + 40));
    }

    @Test
    void anExpiredLifetimeAndAClosedOwnerEndTheCharge() {
        commit(begin(Kind.CREATE, plan(1, Map.of(), new Timers(null, 10_000L, null))));
        commit(catalog.owners().begin(ticket(Kind.CREATE, "run"), plan(2)));
        pass(10);
        catalog.sandboxes().destroyExpired();
        catalog.owners().close(TENANT, "run", false);
        pass(1000);

        assertThat(total()).isEqualTo(compute(30));
    }

    @Test
    void labelsCountAsTheyWereAtTheTime() {
        Sandbox sandbox = create(1, Map.of("team", "a", "job", "x"));
        pass(1);
        relabel(sandbox, Map.of("team", "", "job", "x"));
        pass(2);
        relabel(sandbox, Map.of());
        pass(4);
        pause(sandbox);
        relabel(sandbox, Map.of("team", "a"));
        pass(1000);
        resume(sandbox);
        pass(8);

        assertThat(groups(new UsageQuery.ByLabel("team")))
                .isEqualTo(Map.of("a", compute(9), "", compute(2), "none", compute(4)));
        var both = List.of(Map.entry("team", "a"), Map.entry("job", "x"));
        assertThat(report(new UsageQuery(TENANT, START, now, null, both, null, null, 1))
                        .total())
                .isEqualTo(compute(1));
    }

    @Test
    void aVmThatDiedUnseenCountsUntilItsHostLastConfirmedIt() {
        Sandbox dead = create(1);
        Sandbox survivor = create(1);
        String snapshotId = snapshot(dead, 0);
        pass(10);
        catalog.meter().noteSeen(HOST);
        catalog.meter().storeSightings();
        pass(3600);
        restart();
        fail(dead);
        pass(100);
        catalog.transitions().switchVm(beginRollback(dead, snapshotId));
        pass(1);

        assertThat(groups(new UsageQuery.BySandbox()))
                .isEqualTo(Map.of(dead.sandboxId(), compute(11), survivor.sandboxId(), compute(3711)));
    }

    @Test
    void aSightingThatIsNotStoredYetCountsToo() {
        Sandbox sandbox = create(1);
        catalog.meter().noteSeen(HOST);
        catalog.meter().storeSightings();
        pass(2);
        catalog.meter().noteSeen(HOST);
        pass(1);
        fail(sandbox);

        assertThat(total()).isEqualTo(compute(2));
    }

    @Test
    void aClockThatStepsBackGivesNoNegativeTimeAndCountsNoneTwice() {
        Sandbox sandbox = create(1);
        pass(100);
        pause(sandbox);
        pass(-60);
        resume(sandbox);
        pass(10);
        assertThat(total(Instant.EPOCH, START.plusSeconds(1000))).isEqualTo(compute(100));
        pause(sandbox);
        resume(sandbox);
        pass(57);

        assertThat(total()).isEqualTo(compute(107));
    }

    @Test
    void whatRanBeforeThereWasAMeterCountsFromTheUpgrade() {
        create(1);
        pause(create(2));
        catalog.database().update("DELETE FROM usage_intervals");
        pass(1000);
        restart();
        pass(7);

        assertThat(total()).isEqualTo(compute(7));
    }
}
