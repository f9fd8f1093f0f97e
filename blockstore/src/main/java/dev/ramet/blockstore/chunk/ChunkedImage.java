package dev.ramet.blockstore.chunk;

import static dev.ramet.blockstore.chunk.ChunkCodec.CHUNK_BYTES;

import dev.ramet.blockstore.file.Zeros;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicInteger;

/** Imported content, shared by reference count. Past its last chunk it reads as zeros. */
public final class ChunkedImage {
    private final ChunkStore store;
    private final Packs packs;
    private final String name;
    private final Manifest manifest;
    private final AtomicInteger references = new AtomicInteger();

    ChunkedImage(ChunkStore store, Packs packs, String name, Manifest manifest) {
        this.store = store;
        this.packs = packs;
        this.name = name;
        this.manifest = manifest;
    }

    /** The name of the manifest's file. */
    public String name() {
        return name;
    }

    public void read(long offset, ByteBuffer target) throws IOException {
        long position = offset;
        while (target.hasRemaining()) {
            int within = (int) (position % CHUNK_BYTES);
            int length = Math.min(CHUNK_BYTES - within, target.remaining());
            ChunkId id = manifest.chunkAt((int) (position / CHUNK_BYTES));
            if (id == null) {
                Zeros.fill(target.slice(target.position(), length));
            } else {
                target.put(target.position(), packs.read(manifest.scope(), id), within, length);
            }
            target.position(target.position() + length);
            position += length;
        }
    }

    public void retain() {
        references.incrementAndGet();
    }

    /** The last release deletes the manifest, and leaves its chunks to the next sweep. */
    public void release() throws IOException {
        if (references.decrementAndGet() == 0) {
            store.delete(name);
        }
    }

    boolean isRetained() {
        return references.get() > 0;
    }

    Manifest manifest() {
        return manifest;
    }
}
