package dev.ramet.blockstore;

import dev.ramet.blockstore.bucket.Bucket;
import dev.ramet.blockstore.bucket.BucketCollector;
import dev.ramet.blockstore.bucket.Entry;
import dev.ramet.blockstore.bucket.Keys;
import dev.ramet.blockstore.bucket.Notices;
import dev.ramet.blockstore.bucket.PackList;
import dev.ramet.blockstore.chunk.BucketPacks;
import dev.ramet.blockstore.chunk.PackLease;
import dev.ramet.blockstore.chunk.Packs;
import dev.ramet.blockstore.chunk.Uploader;
import dev.ramet.blockstore.file.Format;
import dev.ramet.blockstore.manifest.ChunkedImage;
import dev.ramet.blockstore.manifest.TreeExport;
import dev.ramet.blockstore.manifest.TreeImport;
import dev.ramet.blockstore.overlay.Content;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts sets of a store's images in the bucket as snapshots, and takes them from it lazily. It is thread-safe. */
public final class BucketTier {
    private static final Logger LOG = LoggerFactory.getLogger(BucketTier.class);
    private static final Format HINT = new Format("RAMETHNT", 1);
    /** Another is needed only if a collection has condemned one of the packs. */
    private static final int MOST_CLAIMS = 4;

    /** {@code origin} names this host. {@code cacheBytes} bounds the file of fetched chunks. */
    public record Settings(Bucket bucket, String origin, long cacheBytes) {}

    private final StoreParts store;
    private final Packs packs;
    private final BucketPacks remote;
    private final Bucket bucket;
    private final String origin;
    private final Notices notices;
    private final TreeExport trees;

    BucketTier(StoreParts store, Packs packs, BucketPacks remote, Settings settings) {
        this.store = store;
        this.packs = packs;
        this.remote = remote;
        this.bucket = settings.bucket();
        this.origin = settings.origin();
        this.notices = new Notices(bucket);
        this.trees = new TreeExport(packs, new Uploader(packs, remote));
    }

    /**
     * Returns once the bucket has the record and every chunk of these images, which batches have stored. It replaces
     * what this host has put under the id before, and fails if another host has used the id.
     */
    public void publish(String snapshotId, String scope, List<String> imageIds, byte[] record) throws IOException {
        Namespace.checkId("snapshot id", snapshotId);
        store.lifetime().during(Step.of(() -> {
            List<Content> held = new ArrayList<>();
            try (PackLease lease = new PackLease(remote)) {
                List<Entry.Image> images = new ArrayList<>();
                for (String id : imageIds) {
                    held.add(store.images().get(id).retain());
                    images.add(describe(id, held.getLast(), scope));
                }
                List<String> claims = new ArrayList<>();
                Set<String> names =
                        secure(snapshotId, held.stream().map(Content::base).toList(), lease, claims);
                write(new Entry(snapshotId, scope, origin, images, lease.describe(names), ByteBuffer.wrap(record)));
                withdraw(claims);
            } finally {
                for (Content content : held) {
                    content.release();
                }
            }
        }));
    }

    private static Entry.Image describe(String id, Content content, String scope) throws IOException {
        if (!content.topName().isEmpty() || !content.base().isSharedWith(scope)) {
            throw new IOException("image " + id + " is not stored as chunks of " + scope);
        }
        return new Entry.Image(id, content.base().name(), content.sizeBytes());
    }

    /** Returns packs that hold the images, and that no collection will delete. See {@link BucketCollector}. */
    private Set<String> secure(String snapshotId, List<ChunkedImage> images, PackLease lease, List<String> claims)
            throws IOException {
        while (claims.size() < MOST_CLAIMS) {
            Set<String> names = trees.export(images, lease, store.lifetime().checkpoint());
            claims.add(Keys.newClaim(snapshotId));
            bucket.put(claims.getLast(), PackList.encode(names));
            if (lease.confirm(names, notices.read())) {
                return names;
            }
        }
        throw new IOException("the packs of snapshot " + snapshotId + " keep vanishing from the bucket");
    }

    private void write(Entry entry) throws IOException {
        String key = Keys.entry(entry.snapshotId());
        if (!bucket.putIfAbsent(key, entry.encode())) {
            String writer =
                    Entry.read(bucket, entry.snapshotId()).map(Entry::origin).orElse(origin);
            if (!writer.equals(origin)) {
                throw new IOException(
                        "host " + writer + " has already put snapshot " + entry.snapshotId() + " in the bucket");
            }
            bucket.put(key, entry.encode());
        }
    }

    private void withdraw(List<String> claims) {
        try {
            for (String claim : claims) {
                bucket.delete(claim);
            }
        } catch (IOException e) {
            LOG.info("A claim stays until its snapshot is deleted: {}", e.getMessage());
        }
    }

    /** Fails if any call has found the bucket unavailable since this {@link System#nanoTime}. */
    public void requireNoOutageSince(long nanos) throws BucketUnavailableException {
        bucket.requireNoOutageSince(nanos);
    }

    public boolean has(String snapshotId) throws IOException {
        Namespace.checkId("snapshot id", snapshotId);
        return bucket.has(Keys.entry(snapshotId));
    }

    public Optional<Entry> find(String snapshotId) throws IOException {
        Namespace.checkId("snapshot id", snapshotId);
        return Entry.read(bucket, snapshotId);
    }

    /**
     * Makes the entry's images exist here, durably. Their data is fetched when it is read, and stays in the bucket for
     * as long as anything here uses it. False if the snapshot has been deleted meanwhile.
     */
    public boolean adopt(Entry entry) throws IOException {
        Namespace.checkId("scope", entry.scope());
        return store.lifetime().during(() -> {
            try (PackLease lease = new PackLease(remote);
                    TreeImport nodes = new TreeImport(packs, entry.scope());
                    ImageBatch batch = new ImageBatch(store, entry.scope())) {
                lease.learn(entry.packs());
                // The pins count only if they were in place while the entry still kept the packs.
                if (!has(entry.snapshotId())) {
                    return false;
                }
                nodes.copy(
                        entry.images().stream().map(Entry.Image::manifest).toList(),
                        store.lifetime().checkpoint());
                for (Entry.Image image : entry.images()) {
                    batch.addManifest(image.id(), image.manifest(), image.sizeBytes());
                }
                batch.commit();
                return true;
            } catch (DamagedDataException e) {
                if (has(entry.snapshotId())) {
                    throw e;
                }
                return false;
            }
        });
    }

    /** Its packs are left to a collection. Does nothing if it is absent. */
    public void delete(String snapshotId) throws IOException {
        Namespace.checkId("snapshot id", snapshotId);
        bucket.delete(Keys.entry(snapshotId));
        bucket.delete(Keys.hint(snapshotId));
    }

    /** Keeps a few bytes beside a snapshot, which any host may replace. */
    public void putHint(String snapshotId, byte[] hint) throws IOException {
        Namespace.checkId("snapshot id", snapshotId);
        bucket.put(Keys.hint(snapshotId), HINT.encode(hint.length, body -> body.put(hint)));
    }

    public Optional<byte[]> hint(String snapshotId) throws IOException {
        Namespace.checkId("snapshot id", snapshotId);
        Optional<byte[]> frame = bucket.get(Keys.hint(snapshotId));
        if (frame.isEmpty()) {
            return frame;
        }
        return HINT.decode(Path.of(Keys.hint(snapshotId)), ByteBuffer.wrap(frame.get()), body -> {
            byte[] hint = new byte[body.remaining()];
            body.get(hint);
            return Optional.of(hint);
        });
    }

    /** The packs that this store uses or is uploading. One that it has ceased to use goes with its next collection. */
    public Set<String> pins() {
        return remote.pins();
    }

    public BucketCollector collector() {
        return new BucketCollector(bucket);
    }

    public Bucket.Traffic traffic() {
        return bucket.traffic();
    }
}
