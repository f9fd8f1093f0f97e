package dev.ramet.hostd.network.slot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class TransitTest {
    private static final String INSTANCE = "0123abcd";

    @Test
    void defaultRoutesAndThoseOfAVpnAreNoClash() throws IOException {
        assertThat(Transit.choose(INSTANCE, List.of("default", "0.0.0.0/1", "128.0.0.0/1")))
                .isEqualTo(new Transit("198.19.77.17", "198.19.77.18"));
    }

    @Test
    void itAvoidsTheHostsRoutes() throws IOException {
        assertThat(Transit.choose(INSTANCE, List.of("198.19.77.18")).hostAddress())
                .isEqualTo("198.19.77.21");
        assertThat(Transit.choose(INSTANCE, List.of("198.18.0.0/15")).hostAddress())
                .startsWith("240.1.");
        assertThatThrownBy(() -> Transit.choose(INSTANCE, List.of("198.18.0.0/15", "240.0.0.0/4")))
                .hasMessageContaining("leave no addresses");
    }
}
