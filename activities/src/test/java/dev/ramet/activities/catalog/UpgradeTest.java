package dev.ramet.activities.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.activities.admission.Admission;
import dev.ramet.activities.hosts.OneHost;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.workflows.sandbox.CreateSandbox;
import dev.ramet.workflows.sandbox.DestroySandbox;
import dev.ramet.workflows.sandbox.ForkSandbox;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A catalog that the first release wrote, opened by this one. */
class UpgradeTest {
    private static final String TENANT = "default";

    private Catalog catalog;
    private Admission admission;

    @BeforeEach
    void upgrade(@TempDir Path folder) throws Exception {
        catalog = ReleasedCatalogs.upgrade("v1", folder);
        admission = new Admission(catalog, new OneHost(null));
    }

    @AfterEach
    void close() {
        catalog.close();
    }

    @Test
    void itsSandboxesKeepTheirVmsAndNeverTimeOut() {
        Sandbox work = catalog.sandboxes().resolve(TENANT, "work");
        catalog.sandboxes().destroyExpired();

        assertThat(catalog.tenants().ownerOfApiKey("released-key")).contains(TENANT);
        assertThat(catalog.sandboxes().envOf(work)).isEqualTo(Map.of("A", "1"));
        assertThat(catalog.sandboxes()
                        .list(new SandboxQuery(TENANT, List.of(Map.entry("team", "x")), null, null, null, 10)))
                .allSatisfy(sandbox -> assertThat(sandbox.vmId()).isEqualTo(sandbox.sandboxId()))
                .extracting(sandbox -> sandbox.state().wireName())
                .containsExactlyInAnyOrder("running", "running", "failed", "creating");
        assertThat(catalog.vms().running())
                .extracting(Vms.Running::idleTimeoutMillis)
                .containsExactly(0L, 0L);
        assertThat(catalog.vms().formerUserOf("sbro7sf542l476xmg5a5o4")).isPresent();
        assertThat(catalog.vms().formerUserOf(work.sandboxId())).isEmpty();
    }

    @Test
    void itsKeysStillReplayAndItsUnfinishedForkCommits() {
        var create = request(CreateSandbox.Request.class, """
                {"vcpus": 2, "memory_mib": 256, "name": "work", "env": {"A": "1"}, "labels": {"team": "x"}, "capacity_timeout": 1.5}""");
        var fork = request(ForkSandbox.Request.class, "{\"sandbox\": \"work\", \"count\": 3, \"env\": {\"B\": \"2\"}}");
        var destroy = request(DestroySandbox.Request.class, "{\"sandbox\": \"sbro7sf542l476xmg5a5o4\"}");
        var unfinished = request(ForkSandbox.Request.class, "{\"sandbox\": \"work\", \"name\": \"late\"}");
        var timed =
                request(ForkSandbox.Request.class, "{\"sandbox\": \"work\", \"name\": \"late\", \"idle_timeout\": 1}");

        assertThat(List.of(
                        admission.propose(create, "create"),
                        admission.propose(fork, "fork"),
                        admission.propose(destroy, "destroy"),
                        admission.propose(unfinished, "unfinished")))
                .map(proposal -> admission.check(proposal).orElseThrow().workflowId())
                .containsExactly("w1", "w2", "w3", "w4");
        assertThatThrownBy(() -> admission.check(admission.propose(timed, "unfinished")))
                .hasMessageContaining("different request");
        catalog.operations()
                .commit(
                        TENANT,
                        catalog.operations()
                                .unfinished(Duration.ZERO, "", 10)
                                .getFirst()
                                .operationId());
        assertThat(catalog.sandboxes().resolve(TENANT, "late").state()).isEqualTo(Sandbox.State.RUNNING);
    }

    private static <T> T request(Class<T> type, String json) {
        return StrictJson.readObject(json.getBytes(UTF_8), type);
    }
}
