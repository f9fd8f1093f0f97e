package dev.ramet.blockstore.chunk;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.bucket.Keys;
import dev.ramet.blockstore.file.Parallel;
import dev.ramet.blockstore.file.Task;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Gathers chunks into new packs in the bucket. It verifies each, and keeps their order, which reading ahead relies on. */
public final class Uploader {
    private static final int PACK_BYTES = 8 << 20;
    /** For the whole store, since each is built in the heap. */
    private static final int PACKS_AT_ONCE = 4;

    private final Packs packs;
    private final BucketPacks remote;
    private final Semaphore buffers = new Semaphore(PACKS_AT_ONCE, true);
    /** The chunks that some save is sending. Relatives that are saved at once mostly lack the same ones. */
    private final Map<ChunkRef, CompletableFuture<Boolean>> underWay = new ConcurrentHashMap<>();

    public Uploader(Packs packs, BucketPacks remote) {
        this.packs = packs;
        this.remote = remote;
    }

    /** Sends those that nobody else is sending, and waits for the rest, which may therefore still be lacking. */
    public void send(Collection<ChunkRef> chunks, PackLease lease, Consumer<ChunkRef> onDamage, Task checkpoint)
            throws IOException {
        long startNanos = System.nanoTime();
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        List<CompletableFuture<Boolean>> others = new ArrayList<>();
        try {
            List<ChunkRef> own = new ArrayList<>();
            for (ChunkRef chunk : chunks) {
                CompletableFuture<Boolean> other = underWay.putIfAbsent(chunk, done);
                if (other != null) {
                    others.add(other);
                } else if (lease.holderOf(chunk) == null) {
                    own.add(chunk);
                }
            }
            List<Task> uploads = new ArrayList<>();
            for (List<ChunkRef> group : intoPacks(own)) {
                uploads.add(() -> {
                    checkpoint.run();
                    sendInTurn(group, lease, onDamage);
                });
            }
            Parallel.run(PACKS_AT_ONCE, uploads);
            done.complete(true);
        } finally {
            chunks.forEach(chunk -> underWay.remove(chunk, done));
            done.complete(false);
        }
        for (CompletableFuture<Boolean> other : others) {
            if (!other.join()) {
                remote.bucket().requireNoOutageSince(startNanos);
            }
        }
    }

    private List<List<ChunkRef>> intoPacks(List<ChunkRef> chunks) {
        List<List<ChunkRef>> groups = new ArrayList<>();
        for (List<ChunkRef> ofOneScope :
                chunks.stream().collect(Collectors.groupingBy(ChunkRef::scope)).values()) {
            int bytes = PACK_BYTES;
            for (ChunkRef chunk : ofOneScope) {
                if (bytes >= PACK_BYTES || groups.getLast().size() == PackIndex.MAX_CHUNKS) {
                    groups.add(new ArrayList<>());
                    bytes = 0;
                }
                groups.getLast().add(chunk);
                bytes += storedBytesOf(chunk);
            }
        }
        return groups;
    }

    private int storedBytesOf(ChunkRef chunk) {
        int knownBytes = packs.storedBytesOf(chunk.id());
        return knownBytes == 0 ? ChunkCodec.CHUNK_BYTES : knownBytes;
    }

    private void sendInTurn(List<ChunkRef> group, PackLease lease, Consumer<ChunkRef> onDamage) throws IOException {
        long startNanos = System.nanoTime();
        String name = Keys.newPackName(group.getFirst().scope());
        buffers.acquireUninterruptibly();
        remote.beginUpload(name);
        try {
            remote.bucket().requireNoOutageSince(startNanos);
            sendPack(name, group, lease, onDamage);
        } finally {
            remote.endUpload(name);
            buffers.release();
        }
    }

    private void sendPack(String name, List<ChunkRef> group, PackLease lease, Consumer<ChunkRef> onDamage)
            throws IOException {
        ByteBuffer pack = ByteBuffer.allocate(
                group.stream().mapToInt(this::storedBytesOf).sum() + PackIndex.mostTailBytes(group.size()));
        List<PackIndex.Entry> entries = new ArrayList<>();
        for (ChunkRef chunk : group) {
            try (Copy.Verified verified = packs.readAnyCopy(chunk)) {
                entries.add(new PackIndex.Entry(
                        chunk.id(),
                        pack.position(),
                        verified.stored().remaining(),
                        verified.content().remaining()));
                pack = append(pack, verified.stored());
            } catch (DamagedDataException e) {
                onDamage.accept(chunk);
                throw e;
            }
        }
        ByteBuffer tail = PackIndex.encodeTail(group.getFirst().scope(), entries);
        remote.bucket().put(Keys.pack(name), append(pack, tail).flip());
        lease.add(name, tail);
    }

    /** The copy that is read may be longer than the one that was measured. */
    private static ByteBuffer append(ByteBuffer pack, ByteBuffer bytes) {
        ByteBuffer roomy = pack.remaining() >= bytes.remaining()
                ? pack
                : ByteBuffer.allocate(2 * pack.capacity() + bytes.remaining()).put(pack.flip());
        return roomy.put(bytes.duplicate());
    }
}
