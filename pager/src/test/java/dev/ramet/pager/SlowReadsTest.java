package dev.ramet.pager;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ramet.pager.layer.SlowReads;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class SlowReadsTest {
    @Test
    void aReadCountsWhileItHangsAndIsRememberedAfterwards() {
        SlowReads reads = new SlowReads();
        assertThat(reads.age()).isEmpty();

        try (var _ = reads.begin()) {
            await().until(reads::isUnderWay);
            reads.begin().close();
            assertThat(reads.age()).contains(Duration.ZERO);
        }

        assertThat(reads.isUnderWay()).isFalse();
        assertThat(reads.age().orElseThrow()).isPositive();
    }
}
