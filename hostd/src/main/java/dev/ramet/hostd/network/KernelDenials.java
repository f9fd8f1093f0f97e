package dev.ramet.hostd.network;

import dev.ramet.hostd.gateway.policy.Denials;
import dev.ramet.hostd.network.rules.Verdict;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Carries the refusals that a slot's sets have counted over into the sandbox's log. */
final class KernelDenials {
    private final Denials denials;
    private Map<JsonNode, Long> lastCounts = Map.of();

    KernelDenials(Denials denials) {
        this.denials = denials;
    }

    /** @param guardTable as nft lists it; each element's key is a verdict, an address, a protocol and perhaps a port */
    void collect(JsonNode guardTable) {
        List<JsonNode> latestLast = guardTable
                .valueStream()
                .flatMap(object -> object.path("set").path("elem").valueStream())
                .map(element -> element.path("elem"))
                .sorted(Comparator.comparingLong(
                        element -> element.path("expires").asLong(0)))
                .toList();
        Map<JsonNode, Long> counts = new HashMap<>();
        for (JsonNode element : latestLast) {
            JsonNode key = element.path("val").path("concat");
            long count = element.path("counter").path("packets").asLong(0);
            long last = lastCounts.getOrDefault(key, 0L);
            // A count that fell belongs to an element that has expired and come back.
            long added = count < last ? count : count - last;
            if (added > 0) {
                add(key, added);
            }
            counts.put(key, count);
        }
        lastCounts = counts;
    }

    private void add(JsonNode key, long count) {
        Denials.Reason reason = key.path(0).asInt(0) == Verdict.CLOSED_RANGE.mark()
                ? Denials.Reason.CLOSED_RANGE
                : Denials.Reason.NOT_ALLOWED;
        String protocol = switch (key.path(2).asInt(0)) {
            case 6 -> "tcp";
            case 17 -> "udp";
            case 1, 58 -> "icmp";
            default -> "other";
        };
        denials.add(protocol, key.path(1).asString(), key.path(3).asInt(0), reason, count);
    }
}
