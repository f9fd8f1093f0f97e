package dev.ramet.hostd.gateway.policy;

import static dev.ramet.hostd.gateway.policy.Denials.Reason.NOT_ALLOWED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.proto.host.Denial;
import org.junit.jupiter.api.Test;

class DenialsTest {
    private final Denials denials = new Denials();

    @Test
    void keepsTheLatestDestinationsWithTheirCounts() {
        for (int port = 1; port <= 300; port++) {
            denials.add("tcp", "203.0.113.7", port, NOT_ALLOWED, 1);
        }
        denials.add("tcp", "203.0.113.7", 100, NOT_ALLOWED, 4);

        assertThat(denials.list())
                .hasSize(256)
                .extracting(Denial::getPort)
                .startsWith(100, 300)
                .endsWith(45);
        assertThat(denials.list().getFirst().getCount()).isEqualTo(5);
    }

    @Test
    void boundsTheGuestsText() {
        denials.add("dns", "a\u001b\n" + "b".repeat(400), 0, NOT_ALLOWED, 1);
        assertThat(denials.list().getFirst().getHost()).startsWith("a??b").hasSize(253);
    }
}
