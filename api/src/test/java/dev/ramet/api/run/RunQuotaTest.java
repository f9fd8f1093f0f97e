package dev.ramet.api.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.activities.catalog.Quotas;
import dev.ramet.activities.catalog.Tenants;
import dev.ramet.api.SharedStack;
import dev.ramet.api.Stack;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedStack.class)
class RunQuotaTest {
    @AfterEach
    void liftTheQuota(Stack stack) {
        stack.catalog().quotas().set(Tenants.DEFAULT, Quotas.Limits.NONE);
    }

    @Test
    void aRunRecoversWithNoRoomAtAll(Stack stack) {
        ScriptedGuests guests = new ScriptedGuests(stack.host);
        TestRun run = TestRun.start(stack, "{}");
        run.step("a");
        stack.catalog().quotas().set(Tenants.DEFAULT, new Quotas.Limits(0L, 0L, 0L, null));

        guests.kill(run.vmId());

        assertThat(run.logAt(run.step("b"))).containsExactly("a", "b");
        assertThat(run.info().path("recoveries").asInt()).isEqualTo(1);
    }

    @Test
    void aCheckpointWaitsForStorageAndItsStepRunsOnce(Stack stack) {
        ScriptedGuests guests = new ScriptedGuests(stack.host);
        TestRun run = TestRun.start(stack, "{}");
        stack.catalog().quotas().set(Tenants.DEFAULT, new Quotas.Limits(null, null, null, 0L));

        run.begin("a");
        run.post("/steps?wait=1", TestRun.input("a")).expect(202);
        liftTheQuota(stack);

        assertThat(run.logAt(run.step("a"))).containsExactly("a");
        assertThat(guests.started).containsExactly("a");
    }
}
