package dev.ramet.api.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.activities.catalog.Tenants;
import java.time.Duration;
import java.util.List;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RateLimitsTest extends WithCatalog {
    private static final Caller KEY = new Caller(Tenants.DEFAULT, null);
    private static final Caller GUEST = new Caller(Tenants.DEFAULT, new Grant("sb1", Scope.STANDARD, null, null));

    private RateLimits limits;

    @BeforeEach
    void limit() {
        limits = new RateLimits(catalog, clock);
        catalog.tenants().setRateLimit(Tenants.DEFAULT, new Tenants.RateLimit(0.5, 20));
    }

    @Test
    void aCrowdGetsExactlyTheBurstAndThenTheRate() {
        assertThat(admitted(KEY)).isEqualTo(20);
        assertThatThrownBy(() -> limits.spend(KEY))
                .isInstanceOfSatisfying(
                        RateLimitedException.class,
                        limited -> assertThat(limited.retryAfterSeconds()).isEqualTo(2));

        pass(Duration.ofSeconds(7));
        assertThat(admitted(KEY)).isEqualTo(3);

        catalog.tenants().setRateLimit(Tenants.DEFAULT, null);
        assertThat(admitted(KEY)).isEqualTo(100);
    }

    @Test
    void neitherAGuestNorANeighbourUsesUpATenantsKeys() {
        catalog.tenants().add("other");
        catalog.tenants().setRateLimit("other", new Tenants.RateLimit(0.5, 20));

        assertThat(List.of(admitted(GUEST), admitted(new Caller("other", null)), admitted(KEY)))
                .containsOnly(20L);
    }

    /** Of a hundred calls at once. */
    private long admitted(Caller caller) {
        return IntStream.range(0, 100)
                .boxed()
                .gather(Gatherers.mapConcurrent(100, _ -> {
                    try {
                        limits.spend(caller);
                        return true;
                    } catch (RateLimitedException _) {
                        return false;
                    }
                }))
                .filter(Boolean::booleanValue)
                .count();
    }
}
