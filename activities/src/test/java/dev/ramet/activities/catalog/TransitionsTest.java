package dev.ramet.activities.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.activities.fixtures.OnEachEngine;
import dev.ramet.proto.host.Size;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TransitionsTest extends OnEachEngine {
    private static final String TENANT = "default";

    private Instant now = Instant.parse("2026-01-01T00:00:00Z");
    private String url;
    private Catalog catalog;
    private Sandbox sandbox;

    @BeforeEach
    void makeASandboxWithAnHourToLive(@TempDir Path folder) {
        url = newCatalog(folder.resolve("catalog.db"));
        catalog = new Catalog(url, () -> now);
        catalog.tenants().registerApiKey(TENANT, "bootstrap", "key");
        Timers timers = new Timers(null, Duration.ofHours(1).toMillis(), null);
        var spec = new Sandbox.Spec(
                null,
                "base",
                null,
                null,
                "host1",
                "qemu",
                Size.getDefaultInstance(),
                Map.of(),
                timers,
                Network.DEFAULT);
        Operation create = begin(
                Operation.Kind.CREATE, new Plan.Make(1, spec, Map.of(), Operation.Details.NONE, NetworkChange.NONE));
        sandbox = catalog.sandboxes()
                .of(catalog.operations().commit(TENANT, create.operationId()))
                .getFirst();
    }

    @AfterEach
    void close() {
        catalog.close();
    }

    @Test
    void aLifetimeCountsRunningTimeAloneAcrossPausesAndRestarts() {
        assertThat(stateAfter(Duration.ofMinutes(40))).isEqualTo(Sandbox.State.RUNNING);
        catalog.transitions().commitSave(change(Operation.Kind.PAUSE), 0);
        assertThat(stateAfter(Duration.ofDays(400))).isEqualTo(Sandbox.State.PAUSED);
        catalog.transitions().switchVm(change(Operation.Kind.RESUME));
        catalog.close();
        catalog = new Catalog(url, () -> now);

        assertThat(stateAfter(Duration.ofMinutes(20).minusMillis(1))).isEqualTo(Sandbox.State.RUNNING);
        assertThat(stateAfter(Duration.ofMillis(1))).isEqualTo(Sandbox.State.DESTROYED);
    }

    @Test
    void newsOfAVmThatTheSandboxHasLeftFailsNothing() {
        String first = sandbox.vmId();
        catalog.transitions().commitSave(change(Operation.Kind.PAUSE), 0);
        assertThat(catalog.sandboxes().markFailed(first, "not listed")).isFalse();
        Operation resume = catalog.transitions().switchVm(change(Operation.Kind.RESUME));

        assertThat(catalog.sandboxes().markFailed(first, "not listed")).isFalse();
        assertThat(catalog.sandboxes().markFailed(resume.newVmId(), "it panicked"))
                .isTrue();
    }

    @Test
    void aVmIsGivenUpOnlyOnceNothingCanComeBackToIt() {
        Operation pause = change(Operation.Kind.PAUSE);
        assertThat(givenUp()).isEmpty();
        catalog.transitions().commitSave(pause, 0);
        Operation failing = change(Operation.Kind.RESUME);
        assertThat(givenUp()).containsExactly("");
        catalog.operations().abort(TENANT, failing.operationId(), new Problem(ProblemCode.INTERNAL, "broken"));
        catalog.transitions().switchVm(change(Operation.Kind.RESUME));

        catalog.transitions().switchVm(failing);

        assertThat(givenUp()).containsExactly("", "v1");
        assertThat(catalog.sandboxes().reread(sandbox).vmId()).endsWith("v2");
    }

    private List<String> givenUp() {
        return List.of("", "v1", "v2", "v3").stream()
                .filter(suffix ->
                        catalog.vms().formerUserOf(sandbox.sandboxId() + suffix).isPresent())
                .toList();
    }

    private Sandbox.State stateAfter(Duration time) {
        now = now.plus(time);
        catalog.sandboxes().destroyExpired();
        return catalog.sandboxes().reread(sandbox).state();
    }

    private Operation change(Operation.Kind kind) {
        return begin(kind, new Plan.Change(sandbox, Operation.Details.NONE));
    }

    private Operation begin(Operation.Kind kind, Plan plan) {
        Ticket ticket = new Ticket(TENANT, kind, UUID.randomUUID().toString(), "request", null, null);
        return catalog.operations().begin(ticket, plan, "workflow");
    }
}
