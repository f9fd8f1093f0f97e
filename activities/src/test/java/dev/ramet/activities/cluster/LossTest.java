package dev.ramet.activities.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.fixtures.OnEachEngine;
import dev.ramet.activities.hosts.Profile;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LossTest extends OnEachEngine {
    private static final Duration LEASE = Duration.ofSeconds(20);
    private static final Profile PROFILE = new Profile("qemu", "7.2", "emulated-1", "", List.of());

    private Catalog catalog;
    private HostTable table;
    private long nowNanos;
    private final LossWatch watch =
            new LossWatch(new ClusterSettings(LEASE, Duration.ofSeconds(5), "s3://b", ""), () -> nowNanos);

    @BeforeEach
    void enrol(@TempDir Path folder) {
        catalog = new Catalog(newCatalog(folder.resolve("catalog.db")), InstantSource.system());
        table = new HostTable(catalog.database(), InstantSource.system());
        table.enrol(identity("hosta"));
        table.renew(List.of("hosta"), LEASE);
    }

    @AfterEach
    void close() {
        catalog.close();
    }

    @Test
    void aHostIsOverdueOnlyAfterItsLeaseAndTheGrace() {
        assertThat(secondsUntilOverdue()).isEqualTo(26);
    }

    @Test
    void aLongerLeaseFromAnotherReplicaIsWaitedOut() {
        table.renew(List.of("hosta"), Duration.ofSeconds(60));
        table.renew(List.of("hosta"), LEASE);
        assertThat(secondsUntilOverdue()).isEqualTo(66);
    }

    @Test
    void timeInWhichNobodyCouldRenewDoesNotCount() {
        assertThat(watch.overdue(table.live())).isEmpty();
        nowNanos += Duration.ofHours(1).toNanos();
        assertThat(secondsUntilOverdue()).isEqualTo(26);
        watch.forget();
        assertThat(secondsUntilOverdue()).isEqualTo(26);
    }

    @Test
    void aRenewalAndALossExcludeEachOther() {
        HostTable.Row seen = table.live().getFirst();
        assertThat(table.renew(List.of("hosta"), LEASE)).containsExactly("hosta");
        assertThat(table.markLost(seen)).isFalse();

        assertThat(table.markLost(table.live().getFirst())).isTrue();
        assertThat(table.renew(List.of("hosta"), LEASE)).isEmpty();
        assertThat(table.enrol(identity("hosta")).lost()).isTrue();
        assertThat(table.live()).isEmpty();
    }

    @Test
    void aDrainedMachineComesBackDrained() {
        table.setDraining("hosta", true);
        table.markLost(table.live().getFirst());

        HostTable.Row returned = table.enrol(identity("hostae1"));

        assertThat(returned).isEqualTo(new HostTable.Row(identity("hostae1"), true, 0, Duration.ZERO, false));
    }

    private int secondsUntilOverdue() {
        int seconds = 0;
        for (; watch.overdue(table.live()).isEmpty(); seconds++) {
            nowNanos += Duration.ofSeconds(1).toNanos();
        }
        return seconds;
    }

    private static HostTable.Identity identity(String hostId) {
        return new HostTable.Identity(hostId, "hosta", "127.0.0.1:1", "node", PROFILE);
    }
}
