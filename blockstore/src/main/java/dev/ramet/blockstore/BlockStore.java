package dev.ramet.blockstore;

import static java.nio.file.StandardOpenOption.READ;

import dev.ramet.blockstore.chunk.BucketPacks;
import dev.ramet.blockstore.chunk.Packs;
import dev.ramet.blockstore.chunk.Sweep;
import dev.ramet.blockstore.file.DirectoryLock;
import dev.ramet.blockstore.file.FilePool;
import dev.ramet.blockstore.file.Folder;
import dev.ramet.blockstore.file.Format;
import dev.ramet.blockstore.file.OpenFile;
import dev.ramet.blockstore.file.Task;
import dev.ramet.blockstore.manifest.Manifests;
import dev.ramet.blockstore.overlay.Content;
import dev.ramet.blockstore.overlay.Overlays;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Immutable images and copy-on-write disks in one directory. Every method is thread-safe.
 *
 * <p>Ids and scopes match {@code [a-z0-9_-]{1,64}}; anything else is an {@link IllegalArgumentException}. Images and
 * disks have separate ids. One that is damaged is still listed and can be deleted; any other use reports the cause.
 */
public final class BlockStore implements Closeable {
    private static final Format LAYOUT = new Format("RAMETDIR", 1);
    private static final String LAYOUT_FILE = "layout";
    private static final Path BOOT_ID = Path.of("/proc/sys/kernel/random/boot_id");

    private final DirectoryLock directoryLock;
    private final FilePool files = new FilePool();
    private final Lifetime lifetime = new Lifetime();
    private final Namespace<StoredImage> images;
    private final Namespace<StoredDisk> disks;
    private final StoreParts parts;
    private final Chains chains;
    private final @Nullable BucketPacks remote;
    private final @Nullable BucketTier bucket;

    /** Files that no intact disk or image needed at start-up. A damaged one may need them, so they wait for it to go. */
    private final List<Path> orphans = new ArrayList<>();

    /** Collections take turns. */
    private final Object collectionMonitor = new Object();

    /**
     * What a collection freed, and what the store holds afterwards.
     *
     * @param garbageChunks the stored chunks that nothing needs
     * @param tenantChunks the chunks, outside the scope {@code system}, that a disk or an image needs
     */
    public record Collected(
            long freedBytes, long storedBytes, long storedChunks, long garbageChunks, long tenantChunks) {}

    private BlockStore(Path directory, String bootId, DirectoryLock directoryLock, BucketTier.@Nullable Settings tier)
            throws IOException {
        this.directoryLock = directoryLock;
        Folder root = Folder.open(directory);
        checkLayout(root);
        remote = tier == null
                ? null
                : new BucketPacks(tier.bucket(), Folder.open(root.path("bucket")), files, tier.cacheBytes());
        Packs packs = new Packs(Folder.open(root.path("packs")), files, remote);
        Manifests manifests = new Manifests(Folder.open(root.path("manifests")), packs);
        Overlays overlays = new Overlays(Folder.open(root.path("overlays")), files, bootId);
        images = new Namespace<>("image", new Records(Folder.open(root.path("images")), bootId), lifetime);
        disks = new Namespace<>("disk", new Records(Folder.open(root.path("disks")), bootId), lifetime);
        parts = new StoreParts(root, lifetime, manifests, overlays, disks, images);
        chains = new Chains(parts);
        bucket = tier == null || remote == null ? null : new BucketTier(parts, packs, remote, tier);
        root.sync();

        RecordFormat format = new RecordFormat(manifests, overlays);
        images.load(
                format,
                (id, content) ->
                        new StoredImage(parts, id, content, images.records().hasDurable(id), ""));
        disks.load(format, (id, content) -> new StoredDisk(parts, id, content));
        orphans.addAll(overlays.finishLoading());
        orphans.addAll(manifests.finishLoading());
        deleteOrphans();
    }

    /** Creates or opens the store, locks it, and recovers from any crash. */
    public static BlockStore open(Path directory) throws IOException {
        return open(directory, Files.readString(BOOT_ID).strip());
    }

    /** As {@link #open(Path)}, with a bucket behind it. It makes no request, and the bucket stays the caller's to close. */
    public static BlockStore open(Path directory, BucketTier.Settings tier) throws IOException {
        return open(directory, Files.readString(BOOT_ID).strip(), tier);
    }

    static BlockStore open(Path directory, String bootId) throws IOException {
        return open(directory, bootId, null);
    }

    static BlockStore open(Path directory, String bootId, BucketTier.@Nullable Settings tier) throws IOException {
        createDurably(directory.toAbsolutePath());
        DirectoryLock lock = DirectoryLock.acquire(directory);
        try {
            return new BlockStore(directory, bootId, lock, tier);
        } catch (IOException | RuntimeException e) {
            lock.close();
            throw e;
        }
    }

    /**
     * Stores {@code source} as chunks, unless the image exists intact. It is durable on return. An interrupt cancels it.
     *
     * @param scope a tenant, or {@code system}; chunks are shared within a scope and never between two
     */
    public void importImage(String imageId, String scope, BlockSource source) throws IOException {
        importImage(imageId, scope, source.sizeBytes(), source::read);
    }

    /** As {@link #importImage(String, String, BlockSource)}, from a regular file. */
    public void importImage(String imageId, String scope, Path file) throws IOException {
        try (OpenFile source = new OpenFile(file, READ)) {
            importImage(imageId, scope, source.sizeBytes(), source::read);
        }
    }

    /** Starts a batch of images in one scope. */
    public ImageBatch newBatch(String scope) {
        Namespace.checkId("scope", scope);
        return new ImageBatch(parts, scope);
    }

    /** Whether the image exists, and neither a read nor a collection has found it damaged. */
    public boolean isIntact(String imageId) {
        return images.loaded(imageId).filter(StoredImage::isIntact).isPresent();
    }

    /** Whether a read of the image may have to wait for the bucket. Asking does not. */
    public boolean needsBucket(String imageId) {
        return bucket != null
                && images.loaded(imageId)
                        .filter(image -> image.outline().base().needsBucket())
                        .isPresent();
    }

    /** The scope of the image's chunks. Empty if it is absent, or failed to load. */
    public Optional<String> scopeOf(String imageId) {
        return images.loaded(imageId).map(image -> image.outline().base().scope());
    }

    public boolean hasImage(String imageId) {
        return images.contains(imageId);
    }

    public Set<String> imageIds() {
        return images.ids();
    }

    /** Valid until the image is deleted. Fails if it is absent or damaged. */
    public BlockSource image(String imageId) throws IOException {
        return images.get(imageId);
    }

    /** Does nothing if the image is absent. Disks and images that were made from it keep working. */
    public void deleteImage(String imageId) throws IOException {
        String topName =
                images.loaded(imageId).map(image -> image.outline().topName()).orElse("");
        images.delete(imageId);
        if (!topName.isEmpty()) {
            lifetime.during(Step.of(() -> chains.pruneUsersOf(topName)));
        }
        deleteOrphans();
    }

    /**
     * Creates a disk without copying. It survives a restart of the host once it has been flushed.
     *
     * @param sizeBytes at least the image's size, and at most 4 TiB; past the image the disk reads as zeros
     * @throws IOException if the disk exists, or the image does not
     */
    public Disk createDisk(String diskId, String imageId, long sizeBytes) throws IOException {
        StoredImage image = images.get(imageId);
        checkSize(sizeBytes, image.sizeBytes());
        return disks.create(diskId, () -> {
            Content content = image.retain().grownTo(sizeBytes);
            try {
                disks.records().write(diskId, content);
            } catch (IOException e) {
                content.release();
                throw parts.explain("disk " + diskId, e);
            }
            return new StoredDisk(parts, diskId, content);
        });
    }

    /** Empty if the disk is absent. Fails if it is damaged. */
    public Optional<Disk> disk(String diskId) throws IOException {
        return disks.find(diskId).map(Disk.class::cast);
    }

    public Set<String> diskIds() {
        return disks.ids();
    }

    /** Does nothing if the disk is absent. Deletes the overlays and the manifest that nothing else needs. */
    public void deleteDisk(String diskId) throws IOException {
        disks.delete(diskId);
        deleteOrphans();
    }

    /**
     * Frees the chunks that nothing needs, merges small packs and shortens long chains of overlays. It holds up no other
     * call, and works on a full file system. An interrupt cancels it.
     *
     * @param thorough whether to rewrite every pack that holds any garbage, and not only those that are half garbage
     */
    public Collected collect(boolean thorough) throws IOException {
        return lifetime.during(() -> {
            synchronized (collectionMonitor) {
                Task checkpoint = lifetime.checkpoint();
                deleteOrphans();
                Sweep sweep = parts.manifests().mark(checkpoint);
                if (images.hasUnreadable() || disks.hasUnreadable()) {
                    sweep.spareOldPacks();
                }
                Collected collected = sweep.finish(thorough, checkpoint);
                chains.shortenAll(checkpoint);
                return collected;
            }
        });
    }

    /** Empty if the store was opened without one. */
    public Optional<BucketTier> bucket() {
        return Optional.ofNullable(bucket);
    }

    /** {@code K} names those who have a claim on disks and images. */
    public <K> Census<K> newCensus() {
        return new Census<>(parts);
    }

    /** Cancels the adds and the collection in progress, and waits for every call. It flushes nothing. */
    @Override
    public synchronized void close() throws IOException {
        if (lifetime.end()) {
            try (directoryLock;
                    files;
                    remote) {
                images.retireAll();
                disks.retireAll();
            }
        }
    }

    private void importImage(String imageId, String scope, long sizeBytes, SparseSource.Reader source)
            throws IOException {
        checkSize(sizeBytes, 0);
        try (ImageBatch batch = newBatch(scope)) {
            batch.add(imageId, sizeBytes, SparseSource.whole(source, sizeBytes));
            batch.commit();
        }
    }

    private boolean hasDamage() {
        return images.hasDamage() || disks.hasDamage();
    }

    private void deleteOrphans() throws IOException {
        synchronized (orphans) {
            while (!orphans.isEmpty() && !hasDamage()) {
                Files.deleteIfExists(orphans.removeLast());
            }
        }
    }

    private static void createDurably(Path directory) throws IOException {
        Path parent = directory.getParent();
        if (parent != null && !Files.isDirectory(directory)) {
            createDurably(parent);
            Files.createDirectories(directory);
            Folder.sync(parent);
        }
    }

    private static void checkLayout(Folder root) throws IOException {
        if (Files.notExists(root.path(LAYOUT_FILE))) {
            root.putDurably(LAYOUT_FILE, LAYOUT.encode(0, _ -> {}));
        }
        LAYOUT.read(root.path(LAYOUT_FILE), body -> body);
    }

    static void checkSize(long sizeBytes, long minBytes) {
        if (sizeBytes < minBytes || sizeBytes > Content.MAX_SIZE_BYTES) {
            throw new IllegalArgumentException("the size must be from %d to %d bytes, not %d"
                    .formatted(minBytes, Content.MAX_SIZE_BYTES, sizeBytes));
        }
    }
}
