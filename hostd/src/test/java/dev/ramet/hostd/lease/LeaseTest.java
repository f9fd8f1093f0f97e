package dev.ramet.hostd.lease;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.proto.host.Grant;
import dev.ramet.proto.host.HostGrpc;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LeaseTest {
    private static final long SECOND = 1_000_000_000L;
    private static final String CALL = HostGrpc.getCallGuestMethod().getFullMethodName();

    @TempDir
    private Path folder;

    private long nowNanos = -5 * SECOND;

    @Test
    void aLeaseCountsFromTheReadingAndNotFromItsArrival() throws IOException {
        Lease lease = start();
        assertThat(lease.allowsWork()).isFalse();
        Grant grant = grant(lease, 10);
        nowNanos += 9 * SECOND;
        lease.accept(grant);
        assertThat(lease.allowsWork()).isTrue();
        nowNanos += 2 * SECOND;
        lease.accept(grant);
        assertThat(lease.allowsWork()).isFalse();
    }

    @Test
    void anOlderGrantShortensNothing() throws IOException {
        Lease lease = start();
        Grant older = grant(lease, 10);
        nowNanos += 5 * SECOND;
        lease.accept(grant(lease, 10));
        lease.accept(older);
        nowNanos += 9 * SECOND;
        assertThat(lease.allowsWork()).isTrue();
    }

    @Test
    void aLeaseOutlastsHostdButAGrantForTheLastOneIsIgnored() throws IOException {
        Lease first = start();
        first.accept(grant(first, 10));
        Grant late = grant(first, 1000);

        Lease second = start();
        second.accept(late);

        assertThat(second.allowsWork()).isTrue();
        nowNanos += 11 * SECOND;
        assertThat(second.allowsWork()).isFalse();
    }

    @Test
    void aFencedHostAnswersOnlyToItsNextId() throws IOException {
        Lease lease = start();
        Grant forOldId = grant(lease, 10);
        lease.accept(forOldId);
        assertThat(new LeaseCheck(lease).refusalOf(CALL, "hosta")).isNull();

        lease.takeNextId();
        lease.accept(forOldId);

        assertThat(new LeaseCheck(lease).refusalOf(CALL, "hostae1")).isEqualTo("its lease has lapsed");
        Lease restarted = start();
        restarted.accept(grant(restarted, 10));
        LeaseCheck check = new LeaseCheck(restarted);
        assertThat(check.refusalOf(CALL, "hostae1")).isNull();
        assertThat(check.refusalOf(CALL, "hosta")).isEqualTo("another host has taken its address");
        assertThat(check.refusalOf(CALL, null)).contains("--ramet.hosts");
    }

    @Test
    void aHostThatHasHadALeaseNeedsOneWhateverItsOptions() throws IOException {
        assertThat(new Lease("hosta", false, folder, folder, () -> nowNanos).allowsWork())
                .isTrue();
        Lease leased = start();
        leased.accept(grant(leased, 10));
        nowNanos += 11 * SECOND;

        assertThat(new Lease("hosta", false, folder, folder, () -> nowNanos).allowsWork())
                .isFalse();
    }

    private Lease start() throws IOException {
        return new Lease("hosta", true, folder, folder, () -> nowNanos);
    }

    private static Grant grant(Lease lease, int seconds) {
        return Grant.newBuilder()
                .setHostId(lease.hostId())
                .setFrom(lease.now())
                .setMillis(seconds * 1000L)
                .build();
    }
}
