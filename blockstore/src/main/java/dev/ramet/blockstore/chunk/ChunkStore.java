package dev.ramet.blockstore.chunk;

import static dev.ramet.blockstore.chunk.ChunkCodec.CHUNK_BYTES;

import dev.ramet.blockstore.file.FilePool;
import dev.ramet.blockstore.file.Folder;
import dev.ramet.blockstore.file.Zeros;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Turns content into chunks and manifests, and deletes the packs that neither a manifest nor an import needs. */
public final class ChunkStore {
    private final Folder manifests;
    private final Packs packs;
    private final Map<String, ChunkedImage> images = new ConcurrentHashMap<>();

    /** Guarded by this store's monitor, as are their pins: a sweep sees a pin, or ends before it is set. */
    private final Set<Import> imports = new HashSet<>();

    /** The content to import. */
    public interface Reader {
        void read(long offset, ByteBuffer target) throws IOException;
    }

    public ChunkStore(Folder manifests, Folder packs, FilePool files) throws IOException {
        this.manifests = manifests;
        this.packs = new Packs(packs, files);
    }

    /** For start-up only. The result is not retained. */
    public ChunkedImage load(String name) throws IOException {
        ChunkedImage known = images.get(name);
        return known != null ? known : register(name, Manifest.load(manifests.path(name)));
    }

    /** Ends start-up, and returns the manifest files that nothing has retained. */
    public List<Path> finishLoading() throws IOException {
        images.values().removeIf(image -> !image.isRetained());
        return manifests.names().stream()
                .filter(name -> !images.containsKey(name))
                .map(manifests::path)
                .toList();
    }

    /** The result is durable, and retained once. */
    public ChunkedImage importContent(String scope, long sizeBytes, Reader reader) throws IOException {
        try (Import work = new Import(scope)) {
            synchronized (this) {
                imports.add(work);
            }
            byte[] content = new byte[CHUNK_BYTES];
            for (long offset = 0; offset < sizeBytes; offset += CHUNK_BYTES) {
                if (Thread.currentThread().isInterrupted()) {
                    throw new InterruptedIOException("the import was interrupted");
                }
                int length = (int) Math.min(CHUNK_BYTES, sizeBytes - offset);
                reader.read(offset, ByteBuffer.wrap(content, 0, length));
                Arrays.fill(content, length, CHUNK_BYTES, (byte) 0);
                if (!Zeros.isAll(content)) {
                    work.add((int) (offset / CHUNK_BYTES), content);
                }
            }
            return work.finish();
        }
    }

    public synchronized void sweep() throws IOException {
        Set<ChunkId> needed = new HashSet<>();
        imports.forEach(work -> needed.addAll(work.pinned));
        images.values().forEach(image -> image.manifest().addChunksTo(needed));
        packs.deleteThoseWithout(needed);
    }

    void delete(String name) throws IOException {
        images.remove(name);
        Files.deleteIfExists(manifests.path(name));
    }

    private ChunkedImage register(String name, Manifest manifest) {
        ChunkedImage image = new ChunkedImage(this, packs, name, manifest);
        images.put(name, image);
        return image;
    }

    private final class Import implements Closeable {
        private final String scope;
        private final Set<ChunkId> pinned = new HashSet<>();
        private final List<Manifest.Entry> entries = new ArrayList<>();
        private @Nullable PackWriter writer;

        Import(String scope) {
            this.scope = scope;
        }

        void add(int position, byte[] content) throws IOException {
            ChunkId id = ChunkId.of(scope, content);
            entries.add(new Manifest.Entry(position, id));
            if (!pin(id) || packs.holdsIntact(id, content)) {
                return;
            }
            if (writer == null) {
                writer = packs.newWriter();
            }
            writer.add(id, content);
            if (writer.isFull()) {
                finishPack();
            }
        }

        ChunkedImage finish() throws IOException {
            finishPack();
            Manifest manifest = new Manifest(scope, entries);
            String name = Folder.uniqueName();
            manifests.putDurably(name, manifest.encode());
            ChunkedImage image = register(name, manifest);
            image.retain();
            return image;
        }

        private boolean pin(ChunkId id) {
            synchronized (ChunkStore.this) {
                return pinned.add(id);
            }
        }

        private void finishPack() throws IOException {
            if (writer != null) {
                packs.add(writer.finish());
                writer.close();
                writer = null;
            }
        }

        @Override
        public void close() throws IOException {
            synchronized (ChunkStore.this) {
                imports.remove(this);
            }
            if (writer != null) {
                writer.close();
            }
        }
    }
}
