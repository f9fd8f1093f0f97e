package dev.ramet.activities.usage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.proto.host.TenantStorage;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class StorageTest extends Books {
    @Test
    void aMeasurementHoldsUntilTheNextAcrossARestart() {
        Sandbox sandbox = create(0);
        measure(Map.of(sandbox.vmId(), GIB), Map.of());
        pass(10);
        restart();
        pass(10);
        measure(Map.of(sandbox.vmId(), GIB), Map.of());
        measure(Map.of(sandbox.vmId(), 3 * GIB), Map.of());
        pass(10);
        assertThat(total()).isEqualTo(stored(3, 50));
        assertThat(total(START, START.plusSeconds(5))).isEqualTo(stored(3, 5));

        measure(Map.of(), Map.of());
        pass(10);

        assertThat(total()).isEqualTo(stored(0, 50));
    }

    @Test
    void bytesCountForTheSandboxOfTheirVmOrSnapshotUnderItsLabelsOfTheTime() {
        Sandbox gone = create(0, Map.of("team", "a"));
        String snapshotId = snapshot(gone, 0);
        destroy(gone);
        Sandbox resumed = create(0, Map.of("team", "a"));
        pause(resumed);
        resume(resumed);
        measure(
                Map.of(catalog.sandboxes().reread(resumed).vmId(), GIB),
                Map.of(snapshotId, 2 * GIB, "unknown", 4 * GIB));
        pass(1);
        relabel(resumed, Map.of("team", "b"));
        pass(1);

        assertThat(total()).isEqualTo(stored(7, 14));
        assertThat(groups(new UsageQuery.BySandbox()))
                .isEqualTo(Map.of(
                        resumed.sandboxId(), stored(1, 2), gone.sandboxId(), stored(2, 4), "none", stored(4, 8)));
        assertThat(groups(new UsageQuery.ByLabel("team")))
                .isEqualTo(Map.of("a", stored(2, 5), "b", stored(1, 1), "none", stored(4, 8)));
    }

    @Test
    void aFailedVmsDiskCountsThoughItsHostNamesNoTenant() {
        Sandbox sandbox = create(0);
        fail(sandbox);
        TenantStorage nameless = TenantStorage.newBuilder()
                .setStoredBytes(2 * GIB)
                .putVmBytes(sandbox.vmId(), GIB)
                .putVmBytes("stranger", GIB)
                .build();

        new StorageSampler(catalog, () -> List.of(nameless)).sample();

        assertThat(total()).isEqualTo(stored(1, 0));
    }

    @Test
    void aSmallChangeShowsAtOnceAndIsChargedAfterFiveMinutes() {
        Sandbox sandbox = create(0);
        measure(Map.of(sandbox.vmId(), 200 * GIB), Map.of());
        pass(100);
        measure(Map.of(sandbox.vmId(), 201 * GIB), Map.of());
        pass(200);
        assertThat(total()).isEqualTo(stored(201, 200 * 300));

        measure(Map.of(sandbox.vmId(), 201 * GIB), Map.of());
        pass(1);

        assertThat(total()).isEqualTo(stored(201, 200 * 300 + 201));
    }

    private static Figures stored(long gibNow, double gibSeconds) {
        return new Figures(0, 0, gibNow * GIB, gibSeconds);
    }
}
