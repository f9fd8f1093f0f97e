package dev.ramet.activities.kubernetes;

import com.google.common.net.HostAndPort;
import dev.ramet.activities.hosts.Discovery.Endpoint;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads pods and nodes as hosts. A host is a node: its VMs outlast each of its pods. */
final class HostPods {
    /** Far longer than the replacement of a pod, and than the time in which a silent host is lost. */
    static final Duration REMEMBERED_FOR = Duration.ofHours(1);

    private record Sighting(String address, Instant at) {}

    private final int port;
    private final InstantSource clock;
    private final Map<String, Sighting> byNode = new TreeMap<>();

    HostPods(int port, InstantSource clock) {
        this.port = port;
        this.clock = clock;
    }

    /** Between two pods a node keeps its endpoint, unhealthy, so that a restart changes nothing else. */
    synchronized List<Endpoint> endpoints(List<Pod> pods, Function<String, @Nullable Node> nodes) {
        Instant now = clock.instant();
        Set<String> healthy = new HashSet<>();
        for (Pod pod : pods) {
            String nodeName = pod.getSpec().getNodeName();
            String ip = pod.getStatus() == null ? null : pod.getStatus().getPodIP();
            if (nodeName != null && ip != null && !healthy.contains(nodeName)) {
                byNode.put(
                        nodeName, new Sighting(HostAndPort.fromParts(ip, port).toString(), now));
                if (isReady(pod)) {
                    healthy.add(nodeName);
                }
            }
        }
        byNode.values().removeIf(seen -> seen.at().plus(REMEMBERED_FOR).isBefore(now));
        // A node that has been replaced may have left its address to another.
        Map<String, Endpoint> byAddress = new TreeMap<>();
        byNode.forEach((name, seen) -> {
            Node node = nodes.apply(name);
            Endpoint rival = byAddress.get(seen.address());
            if (node != null && (rival == null || (!rival.healthy() && seen.at().equals(now)))) {
                byAddress.put(
                        seen.address(), new Endpoint(seen.address(), name, isCordoned(node), healthy.contains(name)));
            }
        });
        return List.copyOf(byAddress.values());
    }

    private static boolean isReady(Pod pod) {
        return pod.getMetadata().getDeletionTimestamp() == null
                && pod.getStatus().getConditions().stream()
                        .anyMatch(condition ->
                                "Ready".equals(condition.getType()) && "True".equals(condition.getStatus()));
    }

    private static boolean isCordoned(Node node) {
        return node.getSpec() != null && Boolean.TRUE.equals(node.getSpec().getUnschedulable());
    }
}
