package dev.ramet.blockstore.manifest;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ramet.blockstore.chunk.ChunkId;
import dev.ramet.blockstore.chunk.ChunkRef;
import dev.ramet.blockstore.chunk.PackLease;
import dev.ramet.blockstore.chunk.Packs;
import dev.ramet.blockstore.chunk.Uploader;
import dev.ramet.blockstore.file.Task;
import java.io.IOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the packs of the bucket that hold images, and uploads the chunks that none does. */
public final class TreeExport {
    private static final int MOST_REMEMBERED_NAMES = 256 * 1024;
    /** A round leaves chunks lacking only if another save that was sending them has failed. */
    private static final int MOST_ROUNDS = 8;

    private final Packs packs;
    private final Uploader uploader;
    /** For a node, packs that hold it and all beneath it. So a save walks only its new nodes. */
    private final Cache<ChunkId, Set<String>> subtrees = Caffeine.newBuilder()
            .maximumWeight(MOST_REMEMBERED_NAMES)
            .<ChunkId, Set<String>>weigher((_, names) -> 4 + names.size())
            .executor(Runnable::run)
            .build();

    public TreeExport(Packs packs, Uploader uploader) {
        this.packs = packs;
        this.uploader = uploader;
    }

    /** Returns the names of packs that together hold the images, as far as this store knows. */
    public Set<String> export(List<ChunkedImage> images, PackLease lease, Task checkpoint) throws IOException {
        for (int round = 0; round < MOST_ROUNDS; round++) {
            Walk walk = new Walk(lease);
            Set<String> names = new HashSet<>();
            for (ChunkedImage image : images) {
                walk.addImage(image, names);
            }
            // The nodes lie together, since a restore fetches all of them and little else.
            Map<ChunkRef, ChunkedImage> lacking = new LinkedHashMap<>(walk.lackingData);
            lacking.putAll(walk.lackingNodes);
            if (lacking.isEmpty()) {
                return names;
            }
            uploader.send(
                    lacking.keySet(),
                    lease,
                    chunk -> requireNonNull(lacking.get(chunk)).markDamaged(),
                    checkpoint);
        }
        throw new IOException("other saves kept failing to upload the chunks that this one shares with them");
    }

    private final class Walk {
        private final PackLease lease;
        private final Map<ChunkRef, ChunkedImage> lackingData = new LinkedHashMap<>();
        private final Map<ChunkRef, ChunkedImage> lackingNodes = new LinkedHashMap<>();

        Walk(PackLease lease) {
            this.lease = lease;
        }

        void addImage(ChunkedImage image, Set<String> names) throws IOException {
            if (!(image.manifest() instanceof TreeManifest tree)) {
                throw new IOException("the manifest " + image.name() + " is of a format that no bucket takes");
            }
            ChunkRef root = tree.root();
            if (root != null) {
                var _ = addTree(root, image, names);
            }
        }

        /** Says whether the bucket has all of it. */
        private boolean addTree(ChunkRef chunk, ChunkedImage image, Set<String> names) throws IOException {
            Set<String> remembered = subtrees.getIfPresent(chunk.id());
            if (remembered != null && remembered.stream().allMatch(lease::trusts)) {
                names.addAll(remembered);
                return true;
            }
            if (lackingNodes.containsKey(chunk)) {
                return false;
            }
            Node node = Node.decode(chunk, packs.read(chunk));
            Set<String> own = new HashSet<>();
            boolean whole = addChunk(chunk, image, own, lackingNodes);
            for (Link link : node.links()) {
                whole &= node.level() == 0
                        ? addChunk(link.chunk(), image, own, lackingData)
                        : addTree(link.chunk(), image, own);
            }
            if (whole) {
                subtrees.put(chunk.id(), Set.copyOf(own));
            }
            names.addAll(own);
            return whole;
        }

        private boolean addChunk(
                ChunkRef chunk, ChunkedImage image, Set<String> names, Map<ChunkRef, ChunkedImage> lacking) {
            String holder = lease.holderOf(chunk);
            if (holder == null) {
                lacking.putIfAbsent(chunk, image);
                return false;
            }
            names.add(holder);
            return true;
        }
    }
}
