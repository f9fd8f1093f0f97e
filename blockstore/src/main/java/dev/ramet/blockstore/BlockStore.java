package dev.ramet.blockstore;

import static java.nio.file.StandardOpenOption.READ;

import dev.ramet.blockstore.chunk.ChunkStore;
import dev.ramet.blockstore.file.DirectoryLock;
import dev.ramet.blockstore.file.FilePool;
import dev.ramet.blockstore.file.Folder;
import dev.ramet.blockstore.file.Format;
import dev.ramet.blockstore.file.OpenFile;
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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Immutable images and copy-on-write disks in one directory. Every method is thread-safe.
 *
 * <p>Ids and scopes match {@code [a-z0-9_-]{1,64}}; anything else is an {@link IllegalArgumentException}. Images and
 * disks have separate ids. One that is damaged is still listed and can be deleted; any other use reports the cause.
 */
public final class BlockStore implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(BlockStore.class);
    private static final Format LAYOUT = new Format("RAMETDIR", 1);
    private static final String LAYOUT_FILE = "layout";
    private static final Path BOOT_ID = Path.of("/proc/sys/kernel/random/boot_id");

    private final DirectoryLock directoryLock;
    private final FilePool files = new FilePool();
    private final ChunkStore chunks;
    private final Namespace<StoredImage> images;
    private final Namespace<StoredDisk> disks;
    private final StoredDisk.Surroundings surroundings;

    /** Files that no intact disk or image needed at start-up. A damaged one may need them, so they wait for it to go. */
    private final List<Path> orphans = new ArrayList<>();

    private final Path directory;
    private boolean closed;

    /**
     * What a collection freed, and what the store holds afterwards.
     *
     * @param garbageChunks the stored chunks that nothing needs
     * @param tenantChunks the chunks, outside the scope {@code system}, that a disk or an image needs
     */
    public record Collected(
            long freedBytes, long storedBytes, long storedChunks, long garbageChunks, long tenantChunks) {}

    private BlockStore(Path directory, String bootId, DirectoryLock directoryLock) throws IOException {
        this.directoryLock = directoryLock;
        this.directory = directory;
        Folder root = Folder.open(directory);
        checkLayout(root);
        chunks = new ChunkStore(Folder.open(root.path("manifests")), Folder.open(root.path("packs")), files);
        Overlays overlays = new Overlays(Folder.open(root.path("overlays")), files, bootId);
        images = new Namespace<>("image", new Records(Folder.open(root.path("images")), bootId));
        disks = new Namespace<>("disk", new Records(Folder.open(root.path("disks")), bootId));
        surroundings = new StoredDisk.Surroundings(directory, overlays, disks, images);
        root.sync();

        Namespace.Loader loader =
                pointer -> overlays.load(chunks.load(pointer.manifestName()), pointer.topName(), pointer.sizeBytes());
        images.load(
                loader,
                (id, content) -> new StoredImage(id, content, images.records().hasDurable(id)));
        disks.load(loader, (id, content) -> new StoredDisk(surroundings, id, content));
        orphans.addAll(overlays.finishLoading());
        orphans.addAll(chunks.finishLoading());
        deleteOrphans();
    }

    /** Creates or opens the store, locks it, and recovers from any crash. */
    public static BlockStore open(Path directory) throws IOException {
        return open(directory, Files.readString(BOOT_ID).strip());
    }

    static BlockStore open(Path directory, String bootId) throws IOException {
        createDurably(directory.toAbsolutePath());
        DirectoryLock lock = DirectoryLock.acquire(directory);
        try {
            return new BlockStore(directory, bootId, lock);
        } catch (IOException | RuntimeException e) {
            lock.close();
            throw e;
        }
    }

    /**
     * Stores {@code source} as chunks, unless the image exists. It is durable on return. An interrupt cancels it.
     *
     * @param scope a tenant, or {@code system}; chunks are shared within a scope and never between two
     */
    public void importImage(String imageId, String scope, BlockSource source) throws IOException {
        Namespace.checkId("scope", scope);
        images.createIfAbsent(imageId, () -> importAs(imageId, scope, source.sizeBytes(), source::read));
    }

    /** As {@link #importImage(String, String, BlockSource)}, from a regular file. */
    public void importImage(String imageId, String scope, Path file) throws IOException {
        Namespace.checkId("scope", scope);
        images.createIfAbsent(imageId, () -> {
            try (OpenFile source = new OpenFile(file, READ)) {
                return importAs(imageId, scope, source.sizeBytes(), source::read);
            }
        });
    }

    /** Starts a batch of images in one scope. */
    public ImageBatch newBatch(String scope) {
        Namespace.checkId("scope", scope);
        return new ImageBatch(this, scope);
    }

    /** Whether the image exists, and no read has found it damaged. */
    public boolean isIntact(String imageId) {
        try {
            return images.find(imageId).isPresent();
        } catch (IOException e) {
            return false;
        }
    }

    /** Frees the chunks that nothing needs. */
    public Collected collect(boolean thorough) throws IOException {
        long before = packBytes();
        sweep();
        long after = packBytes();
        return new Collected(Math.max(0, before - after), after, 0, 0, 0);
    }

    long packBytes() throws IOException {
        try (var packs = Files.list(directory.resolve("packs"))) {
            return packs.mapToLong(pack -> pack.toFile().length()).sum();
        }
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
        images.delete(imageId);
        deleteOrphans();
    }

    /**
     * Creates a disk in constant time. It survives a restart of the host once it has been flushed.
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
                throw e;
            }
            return new StoredDisk(surroundings, diskId, content);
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

    /** Deletes the packs in which no chunk is needed. While a disk or image is damaged, it deletes none. */
    public synchronized void sweep() throws IOException {
        if (closed) {
            throw new IOException(Namespace.CLOSED);
        }
        if (hasDamage()) {
            LOG.warn("Not sweeping: the chunks that a damaged disk or image needs are unknown. Delete it first.");
            return;
        }
        chunks.sweep();
    }

    /** Waits for the calls in progress, imports included. It flushes nothing. */
    @Override
    public synchronized void close() throws IOException {
        if (closed) {
            return;
        }
        closed = true;
        try (directoryLock;
                files) {
            images.close();
            disks.close();
        }
    }

    private StoredImage importAs(String imageId, String scope, long sizeBytes, ChunkStore.Reader reader)
            throws IOException {
        checkSize(sizeBytes, 0);
        Content content = Content.of(chunks.importContent(scope, sizeBytes, reader), sizeBytes);
        try {
            images.records().writeDurably(imageId, content);
        } catch (IOException e) {
            // The record is in place if only the sync of its directory failed.
            images.records().delete(imageId);
            content.release();
            throw e;
        }
        return new StoredImage(imageId, content, true);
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

    private static void checkSize(long sizeBytes, long minBytes) {
        if (sizeBytes < minBytes || sizeBytes > Content.MAX_SIZE_BYTES) {
            throw new IllegalArgumentException("the size must be from %d to %d bytes, not %d"
                    .formatted(minBytes, Content.MAX_SIZE_BYTES, sizeBytes));
        }
    }
}
