package dev.ramet.blockstore.manifest;

import static dev.ramet.blockstore.chunk.ChunkCodec.CHUNK_BYTES;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.chunk.ChunkRef;
import dev.ramet.blockstore.file.Parallel;
import dev.ramet.blockstore.file.Task;
import dev.ramet.blockstore.file.Zeros;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Content that is stored as chunks, shared by reference count. Past its last chunk it reads as zeros. */
public final class ChunkedImage {
    /** Less is decoded sooner than a helper wakes. */
    private static final int BYTES_PER_THREAD = 4 * CHUNK_BYTES;

    private static final int CORES = Runtime.getRuntime().availableProcessors();

    private final Manifests owner;
    private final ChunkCache cache;
    private final Manifest manifest;
    private final AtomicInteger references = new AtomicInteger();
    private volatile boolean damaged;
    private volatile @Nullable Boolean needsBucket;

    ChunkedImage(Manifests owner, ChunkCache cache, Manifest manifest) {
        this.owner = owner;
        this.cache = cache;
        this.manifest = manifest;
    }

    /** What a record calls its manifest. */
    public String name() {
        return manifest.name();
    }

    /** Whether a read or a collection has found a chunk of it missing or corrupt. */
    public boolean isDamaged() {
        return damaged;
    }

    /** Whether only the bucket had one of its chunks when this was first asked. Local ones stay while it is retained. */
    public boolean needsBucket() {
        Boolean known = needsBucket;
        if (known == null) {
            known = owner.needsBucket(manifest);
            needsBucket = known;
        }
        return known;
    }

    /** Its chunks are in this scope, or in {@code system}. */
    public String scope() {
        return manifest.scope();
    }

    /** Whether an image in this scope may refer to its chunks. */
    public boolean isSharedWith(String scope) {
        return manifest.scope().equals(scope) || manifest.scope().equals(ChunkRef.SYSTEM_SCOPE);
    }

    /** Several threads fill a large target, so that must not be of a confined arena. */
    public void read(long offset, ByteBuffer target) throws IOException {
        int threads = Math.min(target.remaining() / BYTES_PER_THREAD, CORES);
        List<Task> slots = new ArrayList<>();
        for (int done = 0; done < target.remaining(); ) {
            long position = offset + done;
            int within = (int) (position % CHUNK_BYTES);
            ByteBuffer part =
                    target.slice(target.position() + done, Math.min(CHUNK_BYTES - within, target.remaining() - done));
            slots.add(() -> readSlot(manifest.linksAt(position), within, part));
            done += part.remaining();
        }
        try {
            Parallel.run(threads, slots);
            target.position(target.limit());
        } catch (DamagedDataException e) {
            markDamaged();
            throw e;
        }
    }

    public void retain() {
        references.incrementAndGet();
    }

    /** The last release leaves its chunks to the next collection. */
    public void release() throws IOException {
        if (references.decrementAndGet() == 0) {
            owner.forget(this);
        }
    }

    boolean isRetained() {
        return references.get() > 0;
    }

    void markDamaged() {
        damaged = true;
    }

    Manifest manifest() {
        return manifest;
    }

    private void readSlot(List<Link> links, int start, ByteBuffer target) throws IOException {
        while (target.hasRemaining()) {
            int position = start + target.position();
            int block = position / Link.BLOCK_BYTES;
            Link holder = holderOf(links, block);
            int endBlock = block + 1;
            while (endBlock < Link.SLOT_BLOCKS && Objects.equals(holderOf(links, endBlock), holder)) {
                endBlock++;
            }
            int length = Math.min(endBlock * Link.BLOCK_BYTES - position, target.remaining());
            if (holder == null) {
                Zeros.fill(target.slice(target.position(), length));
                target.position(target.position() + length);
            } else {
                cache.read(holder.chunk(), holder.offsetOf(block) + position % Link.BLOCK_BYTES, length, target);
            }
        }
    }

    private static @Nullable Link holderOf(List<Link> links, int block) {
        for (int i = links.size() - 1; i >= 0; i--) {
            if (links.get(i).holds(block)) {
                return links.get(i);
            }
        }
        return null;
    }
}
