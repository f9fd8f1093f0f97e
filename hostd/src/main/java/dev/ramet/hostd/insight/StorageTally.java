package dev.ramet.hostd.insight;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.Census;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;

/** Measures the snapshots each alone and all together. A snapshot never changes, so it is measured alone only once. */
final class StorageTally {
    private final BlockStore blocks;
    private final Census<String> together;
    private final Map<String, Long> aloneBytes = new HashMap<>();

    record Totals(long unsharedBytes, long actualBytes) {}

    StorageTally(BlockStore blocks) {
        this.blocks = blocks;
        this.together = blocks.newCensus();
    }

    /** Takes each snapshot's images by its id, oldest first. */
    synchronized Totals measure(SequencedMap<String, List<String>> snapshots) throws IOException {
        aloneBytes.keySet().retainAll(snapshots.keySet());
        SequencedMap<String, Census.Claim> claims = new LinkedHashMap<>();
        for (Map.Entry<String, List<String>> snapshot : snapshots.entrySet()) {
            String id = snapshot.getKey();
            var claim = new Census.Claim(snapshot.getValue(), List.of());
            claims.put(id, claim);
            if (!aloneBytes.containsKey(id)) {
                Census<String> alone = blocks.newCensus();
                aloneBytes.put(
                        id,
                        sum(alone.take(new LinkedHashMap<>(Map.of(id, claim)), true)
                                .bytes()));
            }
        }
        return new Totals(sum(aloneBytes), sum(together.take(claims, true).bytes()));
    }

    private static long sum(Map<String, Long> bytes) {
        return bytes.values().stream().mapToLong(Long::longValue).sum();
    }
}
