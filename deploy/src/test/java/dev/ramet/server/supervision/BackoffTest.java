package dev.ramet.server.supervision;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BackoffTest {
    @Test
    void doublesToALimitAndStartsOverAfterASteadyRun() {
        Backoff backoff = new Backoff();

        assertThat(Stream.generate(() -> backoff.after(Duration.ofSeconds(1)).toMillis())
                        .limit(9))
                .containsExactly(100L, 200L, 400L, 800L, 1600L, 3200L, 6400L, 10_000L, 10_000L);
        assertThat(backoff.after(Duration.ofMinutes(1))).hasMillis(100);
        assertThat(backoff.after(Duration.ZERO)).hasMillis(200);
    }
}
