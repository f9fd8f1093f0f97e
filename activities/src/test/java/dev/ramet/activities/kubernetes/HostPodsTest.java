package dev.ramet.activities.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.activities.hosts.Discovery.Endpoint;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What takes too long, or is too rare, for the tests against a real API server. */
class HostPodsTest {
    private Instant now = Instant.EPOCH;
    private final HostPods hosts = new HostPods(7264, () -> now);

    @Test
    void aNodeThatNoLongerRunsHostdIsForgotten() {
        endpoints(pod("a", "192.0.2.1", true));

        now = now.plus(HostPods.REMEMBERED_FOR);
        assertThat(endpoints()).containsExactly(new Endpoint("192.0.2.1:7264", "a", false, false));
        now = now.plusSeconds(1);
        assertThat(endpoints()).isEmpty();
    }

    @Test
    void theReadyOneOfANodesPodsCounts() {
        Pod ready = pod("a", "192.0.2.1", true);
        Pod evicted = pod("a", "192.0.2.2", false);

        assertThat(endpoints(ready, evicted))
                .isEqualTo(endpoints(evicted, ready))
                .containsExactly(new Endpoint("192.0.2.1:7264", "a", false, true));
    }

    @Test
    void anAddressBelongsToTheNodeThatHasItNow() {
        for (String node : List.of("b", "a", "c")) {
            now = now.plusSeconds(1);
            assertThat(endpoints(pod(node, "192.0.2.1", false)))
                    .containsExactly(new Endpoint("192.0.2.1:7264", node, false, false));
        }
    }

    private List<Endpoint> endpoints(Pod... pods) {
        return hosts.endpoints(List.of(pods), _ -> new Node());
    }

    private static Pod pod(String node, String ip, boolean ready) {
        return new PodBuilder()
                .withNewMetadata()
                .endMetadata()
                .withNewSpec()
                .withNodeName(node)
                .endSpec()
                .withNewStatus()
                .withPodIP(ip)
                .addNewCondition()
                .withType("Ready")
                .withStatus(ready ? "True" : "False")
                .endCondition()
                .endStatus()
                .build();
    }
}
