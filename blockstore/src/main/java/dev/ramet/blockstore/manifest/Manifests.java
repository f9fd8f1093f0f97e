package dev.ramet.blockstore.manifest;

import dev.ramet.blockstore.chunk.ChunkRef;
import dev.ramet.blockstore.chunk.ChunkWriter;
import dev.ramet.blockstore.chunk.Packs;
import dev.ramet.blockstore.chunk.Sweep;
import dev.ramet.blockstore.file.Folder;
import dev.ramet.blockstore.file.Task;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The chunked images that are in use, which are the roots of a collection. */
public final class Manifests {
    private final Folder folder;
    private final Packs packs;
    private final ChunkCache cache;

    /** Guarded by itself: a collection must see an image, or else the one that it was built on. */
    private final Set<ChunkedImage> inUse = new HashSet<>();

    /** Used during start-up only. */
    private final Map<String, ChunkedImage> loaded = new HashMap<>();

    /** The folder holds the flat manifests. */
    public Manifests(Folder folder, Packs packs) {
        this.folder = folder;
        this.packs = packs;
        this.cache = new ChunkCache(packs);
    }

    /** For start-up only. The result is not retained. */
    public ChunkedImage load(String name) throws IOException {
        ChunkedImage image = loaded.get(name);
        if (image == null) {
            image = register(
                    TreeManifest.isName(name) ? TreeManifest.named(cache, name) : FlatManifest.load(folder, name));
            loaded.put(name, image);
        }
        return image;
    }

    /** Ends start-up, and returns the manifest files that nothing has retained. */
    public List<Path> finishLoading() throws IOException {
        inUse.removeIf(image -> !image.isRetained());
        loaded.values().retainAll(inUse);
        List<Path> unused = folder.names().stream()
                .filter(name -> !loaded.containsKey(name))
                .map(folder::path)
                .toList();
        loaded.clear();
        return unused;
    }

    public ChunkWriter newWriter(String scope) {
        return new ChunkWriter(packs, scope);
    }

    /**
     * Puts the chunks of an image, and returns the name of its manifest.
     *
     * @param base what the changes apply to, or null for zeros; it must stay retained until {@link #open}
     * @param checkpoint runs between steps, on any thread, and ends the work by failing
     */
    public String write(@Nullable ChunkedImage base, Changes changes, ChunkWriter chunks, Task checkpoint)
            throws IOException {
        Manifest beneath = base == null ? new TreeManifest(cache, null) : base.manifest();
        return new TreeManifest(cache, new TreeWriter(beneath, changes, chunks, checkpoint).write()).name();
    }

    /** For a manifest whose writer is finished but not yet closed. The result is retained once. */
    public ChunkedImage open(String name) {
        ChunkedImage image = register(TreeManifest.named(cache, name));
        image.retain();
        return image;
    }

    /** Begins a sweep, and marks all that is in use. */
    public Sweep mark(Task checkpoint) throws IOException {
        // In this order, what a batch stores is either pinned since the sweep began or reached from a root.
        Sweep sweep = new Sweep(packs);
        List<ChunkedImage> roots;
        synchronized (inUse) {
            roots = List.copyOf(inUse);
        }
        Marker marker = new Marker(packs, sweep);
        for (ChunkedImage root : roots) {
            checkpoint.run();
            marker.mark(root);
        }
        return sweep;
    }

    public ChunkTally newTally() {
        return new ChunkTally(packs);
    }

    /** Makes no request. */
    boolean needsBucket(Manifest manifest) {
        return switch (manifest) {
            case TreeManifest(var _, ChunkRef root) -> root != null && needsBucket(root);
            case FlatManifest flat -> flat.chunks().stream().anyMatch(chunk -> packs.isOnlyInBucket(chunk.id()));
        };
    }

    private boolean needsBucket(ChunkRef chunk) {
        if (packs.isOnlyInBucket(chunk.id())) {
            return true;
        }
        try {
            Node node = Node.decode(chunk, packs.read(chunk));
            return node.links().stream()
                    .anyMatch(link -> node.level() == 0
                            ? packs.isOnlyInBucket(link.chunk().id())
                            : needsBucket(link.chunk()));
        } catch (IOException _) {
            // If anything still has it, that is the bucket.
            return true;
        }
    }

    void forget(ChunkedImage image) throws IOException {
        synchronized (inUse) {
            inUse.remove(image);
        }
        if (image.manifest() instanceof FlatManifest) {
            Files.deleteIfExists(folder.path(image.name()));
        }
    }

    private ChunkedImage register(Manifest manifest) {
        ChunkedImage image = new ChunkedImage(this, cache, manifest);
        synchronized (inUse) {
            inUse.add(image);
        }
        return image;
    }
}
