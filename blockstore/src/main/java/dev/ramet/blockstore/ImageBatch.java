package dev.ramet.blockstore;

import dev.ramet.blockstore.chunk.ChunkWriter;
import dev.ramet.blockstore.file.Task;
import dev.ramet.blockstore.manifest.Changes;
import dev.ramet.blockstore.manifest.ChunkedImage;
import dev.ramet.blockstore.overlay.Content;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Images of one scope that become durable together. One thread uses a batch at a time, and an interrupt cancels an add.
 *
 * <p>An id that exists intact is left alone, and one that is damaged is replaced. After a call has failed with an {@link
 * IOException}, the batch can only be closed. A full file system is a {@link StorageFullException}.
 */
public final class ImageBatch implements Closeable {
    private final StoreParts store;
    private final String scope;
    private final ChunkWriter chunks;
    private final SortedMap<String, Addition> additions = new TreeMap<>();

    /** Released on closing. Until then no collection takes the chunks that the new images inherit. */
    private final List<Content> retained = new ArrayList<>();

    private boolean usable = true;
    private boolean referenced;
    private boolean closed;

    /**
     * An image to record.
     *
     * @param content may run once the chunks are readable
     * @param replacedOverlay the overlay whose users can move onto the image, or empty
     * @param inPlace whether it is the stored form of the sealed image that has its id
     */
    private record Addition(Step<Content> content, String replacedOverlay, boolean inPlace) {}

    ImageBatch(StoreParts store, String scope) {
        this.store = store;
        this.scope = scope;
        this.chunks = store.manifests().newWriter(scope);
    }

    /**
     * Reads the ranges, on several threads, before it returns. The image has the source's size, and every other byte of
     * it is zero. The ranges may be in any order, and may overlap.
     */
    public void add(String imageId, BlockSource source, List<ByteRange> ranges) throws IOException {
        add(imageId, source.sizeBytes(), new SparseSource(source::read, source.sizeBytes(), ranges));
    }

    /**
     * Stores an image that {@link Disk#seal} made, at a cost that follows what was written since an ancestor of it was
     * stored. The two ids may be the same. The commit moves the sealed image, its disk and all that was made from it onto
     * the new chunks, so the batch's scope must be that of the disk's owner.
     */
    public void addSealed(String imageId, String sealedImageId) throws IOException {
        Namespace.checkId("image id", imageId);
        Namespace.checkId("image id", sealedImageId);
        boolean inPlace = imageId.equals(sealedImageId);
        attempt(() -> {
            if (!inPlace && keepExisting(imageId)) {
                return;
            }
            StoredImage sealed = store.images().get(sealedImageId);
            Content content = hold(sealed.retain());
            boolean mending = inPlace ? !sealed.isIntact() : store.images().contains(imageId);
            // To mend is to read every byte: the damage may be in what would be inherited.
            Step<Content> stored = content.base().isSharedWith(scope) && !mending
                    ? write(content.base(), content, content.sizeBytes())
                    : write(null, SparseSource.whole(content::read, content.sizeBytes()), content.sizeBytes());
            // An overlay that the disk only inherited may be a template's, which other tenants use too.
            boolean owned = inPlace || content.topName().equals(sealed.ownTopName());
            additions.put(imageId, new Addition(stored, owned ? content.topName() : "", inPlace));
        });
    }

    /** Every image is durable on return; after a crash before that, each is whole or absent. Returns the bytes added. */
    public long commit() throws IOException {
        attempt(() -> {
            List<Task> syncs = chunks.finish();
            Map<String, Content> contents = new HashMap<>();
            for (Map.Entry<String, Addition> addition : additions.entrySet()) {
                contents.put(addition.getKey(), addition.getValue().content().run());
            }
            store.images().exclusively(additions.keySet(), () -> install(contents, syncs));
            additions.forEach((id, addition) -> {
                if (!addition.replacedOverlay().isEmpty()) {
                    new Chains(store)
                            .moveOnto(Objects.requireNonNull(contents.get(id)).base(), addition.replacedOverlay());
                }
            });
        });
        usable = false;
        return chunks.addedBytes();
    }

    /** Without a commit, this deletes what the batch wrote, unless another batch has come to rely on it. */
    @Override
    public void close() throws IOException {
        if (closed) {
            return;
        }
        closed = true;
        usable = false;
        try (chunks) {
            if (store.lifetime().enter()) {
                try {
                    for (Content content : retained) {
                        content.release();
                    }
                    if (!referenced) {
                        chunks.discard();
                    }
                } finally {
                    store.lifetime().leave();
                }
            }
        }
    }

    void add(String imageId, long sizeBytes, SparseSource source) throws IOException {
        Namespace.checkId("image id", imageId);
        BlockStore.checkSize(sizeBytes, 0);
        attempt(() -> {
            if (!keepExisting(imageId)) {
                additions.put(imageId, new Addition(write(null, source, sizeBytes), "", false));
            }
        });
    }

    /** For a manifest whose chunks are durable, and which the caller keeps from sweeps until the commit. */
    void addManifest(String imageId, String manifest, long sizeBytes) throws IOException {
        Namespace.checkId("image id", imageId);
        BlockStore.checkSize(sizeBytes, 0);
        attempt(() -> {
            if (!keepExisting(imageId)) {
                additions.put(imageId, new Addition(opening(manifest, sizeBytes), "", false));
            }
        });
    }

    /** What exists is held, so that the commit can record it if it is not durable, or has been deleted meanwhile. */
    private boolean keepExisting(String imageId) throws IOException {
        if (!additions.containsKey(imageId)) {
            store.images().exclusively(Set.of(imageId), () -> {
                StoredImage existing = store.images()
                        .loaded(imageId)
                        .filter(StoredImage::isIntact)
                        .orElse(null);
                if (existing != null) {
                    Content content = hold(existing.retain());
                    additions.put(imageId, new Addition(() -> content, "", false));
                }
            });
        }
        return additions.containsKey(imageId);
    }

    private Step<Content> write(@Nullable ChunkedImage base, Changes changes, long sizeBytes) throws IOException {
        String manifest =
                store.manifests().write(base, changes, chunks, store.lifetime().checkpoint());
        return opening(manifest, sizeBytes);
    }

    private Step<Content> opening(String manifest, long sizeBytes) {
        return () -> hold(Content.of(store.manifests().open(manifest), sizeBytes));
    }

    private void install(Map<String, Content> contents, List<Task> chunkSyncs) throws IOException {
        Namespace<StoredImage> images = store.images();
        Map<String, Content> changed = new HashMap<>(contents);
        additions.forEach((id, addition) -> {
            if (!addition.inPlace()
                    && images.loaded(id)
                            .filter(StoredImage::isIntact)
                            .filter(StoredImage::isDurable)
                            .isPresent()) {
                changed.remove(id);
            }
        });
        for (Content content : changed.values()) {
            store.overlays().sync(content);
        }
        writeRecords(changed, chunkSyncs);
        for (Map.Entry<String, Content> record : changed.entrySet()) {
            String id = record.getKey();
            StoredImage existing = images.loaded(id).orElse(null);
            if (existing != null) {
                existing.adoptDurable(record.getValue());
            } else {
                images.records().deleteUnsynced(id);
                record.getValue().retain();
                images.put(id, new StoredImage(store, id, record.getValue(), true, ""));
            }
        }
    }

    private void writeRecords(Map<String, Content> contents, List<Task> chunkSyncs) throws IOException {
        Records records = store.images().records();
        referenced = true;
        try {
            records.writeDurably(contents, chunkSyncs);
        } catch (IOException e) {
            // Some records may be in place. One that replaced another has to stay, and so do its chunks.
            for (String id : contents.keySet()) {
                if (!store.images().contains(id)) {
                    records.delete(id);
                }
            }
            referenced = contents.keySet().stream().anyMatch(records::hasDurable);
            throw e;
        }
    }

    private Content hold(Content content) {
        retained.add(content);
        return content;
    }

    private void attempt(Task task) throws IOException {
        if (!usable) {
            throw new IllegalStateException("the batch has been committed or closed, or has failed");
        }
        usable = false;
        try {
            store.lifetime().during(Step.of(task));
        } catch (IOException e) {
            throw store.explain("new images", e);
        }
        usable = true;
    }
}
