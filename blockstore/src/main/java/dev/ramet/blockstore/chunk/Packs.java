package dev.ramet.blockstore.chunk;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.file.FilePool;
import dev.ramet.blockstore.file.Folder;
import dev.ramet.blockstore.file.Task;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The directory of packs: finds, reads and verifies chunks. */
public final class Packs {
    private static final Logger LOG = LoggerFactory.getLogger(Packs.class);

    private final Folder folder;
    private final FilePool files;
    private final @Nullable BucketPacks remote;
    private final Set<Pack> packs = ConcurrentHashMap.newKeySet();
    private final CopyTable copies = new CopyTable();
    private final Set<Pack> foundAtStart = ConcurrentHashMap.newKeySet();

    /** Packs without a valid index: damaged, or cut short by a power loss before any image needed them. */
    private final List<Path> corruptFiles = new ArrayList<>();

    private boolean hasUnreadableFile;

    /** A chunk that no local pack has intact is read from {@code remote}, if there is a bucket. */
    public Packs(Folder folder, FilePool files, @Nullable BucketPacks remote) throws IOException {
        this.remote = remote;
        this.folder = folder;
        this.files = files;
        for (String name : folder.names()) {
            try {
                add(Pack.load(files, folder.path(name)));
            } catch (IOException e) {
                LOG.error("Cannot load pack {}, so its chunks are missing", name, e);
                if (e instanceof DamagedDataException) {
                    corruptFiles.add(folder.path(name));
                } else {
                    hasUnreadableFile = true;
                }
            }
        }
        foundAtStart.addAll(packs);
    }

    public byte[] read(ChunkRef chunk) throws IOException {
        try (Copy.Verified verified = readAnyCopy(chunk)) {
            byte[] content = new byte[verified.content().remaining()];
            verified.content().get(content);
            return content;
        }
    }

    /** Puts a part of the content, and nothing unless all of it is verified. */
    public void read(ChunkRef chunk, int offset, int length, ByteBuffer target) throws IOException {
        try (Copy.Verified verified = readAnyCopy(chunk)) {
            target.put(verified.content().slice(offset, length));
        }
    }

    /** Fetches together those of these chunks that only the bucket has, for the reads that follow. */
    public void prefetch(List<ChunkRef> chunks) throws IOException {
        if (remote != null) {
            remote.prefetch(chunks.stream()
                    .map(ChunkRef::id)
                    .filter(id -> copies.find(id).isEmpty())
                    .toList());
        }
    }

    Copy.Verified readAnyCopy(ChunkRef chunk) throws IOException {
        while (true) {
            IOException failure = null;
            boolean moved = false;
            for (Copy copy : copies.find(chunk.id())) {
                try {
                    return copy.read(chunk.scope());
                } catch (IOException e) {
                    moved |= copy.pack().isCondemned();
                    // It is damage only if no copy may yet prove good.
                    failure = failure == null || failure instanceof DamagedDataException ? e : failure;
                }
            }
            if (!moved && remote != null && !remote.copiesOf(chunk.id()).isEmpty()) {
                return remote.read(chunk);
            }
            if (failure == null) {
                throw new DamagedDataException("chunk " + chunk.id() + " is missing: no readable pack holds it");
            }
            if (!moved) {
                throw failure;
            }
        }
    }

    /** What one copy takes in its pack, here or else in the bucket. Zero if the chunk is missing. */
    public int storedBytesOf(ChunkId id) {
        List<Copy> found = copies.find(id);
        if (found.isEmpty() && remote != null) {
            found = remote.copiesOf(id);
        }
        return found.isEmpty() ? 0 : found.getFirst().entry().storedBytes();
    }

    /** Whether the bucket has the chunk, and no local pack does. The cache does not count, since it forgets. */
    public boolean isOnlyInBucket(ChunkId id) {
        return remote != null
                && copies.find(id).isEmpty()
                && !remote.copiesOf(id).isEmpty();
    }

    List<Copy> copiesOf(ChunkId id) {
        return copies.find(id);
    }

    @Nullable
    BucketPacks remote() {
        return remote;
    }

    List<Pack> all() {
        return List.copyOf(packs);
    }

    boolean wasFoundAtStart(Pack pack) {
        return foundAtStart.contains(pack);
    }

    /** Whether a pack failed to load for a reason that may pass. */
    boolean hasUnreadableFile() {
        return hasUnreadableFile;
    }

    long usableBytes() {
        return folder.usableBytes();
    }

    PackWriter newWriter(String scope) throws IOException {
        return new PackWriter(folder, files, scope);
    }

    void add(Pack pack) {
        copies.add(pack);
        packs.add(pack);
    }

    /** What remains to be done, in any order, for these packs to be durable. */
    List<Task> syncs(Collection<Pack> needed) {
        List<Task> syncs = new ArrayList<>();
        needed.stream().filter(pack -> !pack.isSynced()).forEach(pack -> syncs.add(pack::sync));
        List<Pack> unanchored =
                needed.stream().filter(pack -> !pack.isAnchored()).toList();
        if (!unanchored.isEmpty()) {
            syncs.add(() -> {
                folder.sync();
                unanchored.forEach(Pack::markAnchored);
            });
        }
        return syncs;
    }

    /** The pack must be condemned. */
    void delete(Pack pack) throws IOException {
        packs.remove(pack);
        foundAtStart.remove(pack);
        copies.remove(pack);
        files.delete(pack.path());
    }

    /** Returns the bytes freed. */
    long deleteCorruptFiles() throws IOException {
        long freedBytes = 0;
        while (!corruptFiles.isEmpty()) {
            freedBytes += corruptFiles.getLast().toFile().length();
            Files.deleteIfExists(corruptFiles.removeLast());
        }
        return freedBytes;
    }
}
