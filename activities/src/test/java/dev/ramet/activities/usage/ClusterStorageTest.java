package dev.ramet.activities.usage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.proto.host.TenantStorage;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ClusterStorageTest extends Books {
    @Test
    void hostsAddUpAndASnapshotOnTwoCountsOnce() {
        List<List<TenantStorage>> hosts = List.of(
                measurement(Map.of("vm1", 1L), Map.of("both", 100L, "one", 20L)),
                measurement(Map.of("vm2", 4L), Map.of("both", 300L)));

        assertThat(new ClusterStorage(catalog.database(), true).sum(() -> hosts))
                .isEqualTo(measurement(Map.of("vm1", 1L, "vm2", 4L), Map.of("both", 300L, "one", 20L)));
    }

    @Test
    void aSnapshotThatOutlivesItsHostCountsWithWhatItAddedOnlyIfThereIsABucket() {
        String kept = snapshot(create(1), 50);
        String orphan = snapshot(create(1), 700);
        List<List<TenantStorage>> hosts = List.of(measurement(Map.of(), Map.of(kept, 60L)));

        assertThat(new ClusterStorage(catalog.database(), true).sum(() -> hosts))
                .isEqualTo(measurement(Map.of(), Map.of(kept, 60L, orphan, 700L)));
        assertThat(new ClusterStorage(catalog.database(), false).sum(() -> hosts))
                .isEqualTo(hosts.getFirst());
    }
}
