package dev.ramet.blockstore;

import dev.ramet.blockstore.chunk.ChunkRef;
import dev.ramet.blockstore.file.Task;
import dev.ramet.blockstore.manifest.ChunkTally;
import dev.ramet.blockstore.manifest.ChunkedImage;
import dev.ramet.blockstore.overlay.Content;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Shares out the stored bytes: each chunk and each overlay counts once, for the first claimant that needs it. Chunks of
 * {@code system} count for nobody. It holds up no other call.
 *
 * <p>New claims cost only what they add. After any other change the shares are exact only once every tree has been read
 * again, and the caller says when there is time for that.
 */
public final class Census<K> {
    private final StoreParts store;
    private final Map<K, Long> chunkBytes = new HashMap<>();
    private final List<Root<K>> counted = new ArrayList<>();
    private ChunkTally tally;

    /** Ids that are absent or damaged count for nothing. */
    public record Claim(List<String> imageIds, List<String> diskIds) {}

    /** {@code recounted} says whether every tree was read again. */
    public record Shares<K>(Map<K, Long> bytes, boolean recounted) {}

    private record Root<K>(K claimant, ChunkedImage image) {}

    Census(StoreParts store) {
        this.store = store;
        this.tally = store.manifests().newTally();
    }

    /** Without a recount the chunks stay with whoever had them, even one that has gone, and new ones are added. */
    public synchronized Shares<K> take(SequencedMap<K, Claim> claims, boolean mayRecount) throws IOException {
        return store.lifetime().during(() -> {
            Map<K, Long> bytes = new HashMap<>();
            List<Root<K>> roots = new ArrayList<>();
            Set<String> overlays = new HashSet<>();
            claims.forEach((claimant, claim) -> contentsOf(claim).forEach(content -> {
                bytes.merge(claimant, content.countOverlays(overlays), Long::sum);
                if (!content.base().isSharedWith(ChunkRef.SYSTEM_SCOPE)) {
                    roots.add(new Root<>(claimant, content.base()));
                }
            }));
            boolean recount = mayRecount && !continuesCounted(roots);
            if (recount) {
                forget();
            }
            countNew(roots);
            chunkBytes.forEach((claimant, chunks) -> bytes.merge(claimant, chunks, Long::sum));
            return new Shares<>(bytes, recount);
        });
    }

    private Stream<Content> contentsOf(Claim claim) {
        return Stream.<Volume>concat(
                        claim.imageIds().stream().flatMap(id -> store.images().loaded(id).stream()),
                        claim.diskIds().stream().flatMap(id -> store.disks().loaded(id).stream()))
                .map(Volume::outline);
    }

    private boolean continuesCounted(List<Root<K>> roots) {
        return roots.size() >= counted.size()
                && roots.subList(0, counted.size()).equals(counted);
    }

    private void forget() {
        counted.clear();
        chunkBytes.clear();
        tally = store.manifests().newTally();
    }

    private void countNew(List<Root<K>> roots) throws IOException {
        Task checkpoint = store.lifetime().checkpoint();
        Set<Root<K>> known = new HashSet<>(counted);
        for (Root<K> root : roots) {
            if (!known.contains(root)) {
                checkpoint.run();
                chunkBytes.merge(root.claimant(), tally.add(root.image()), Long::sum);
                counted.add(root);
            }
        }
    }
}
