package dev.ramet.blockstore.chunk;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.bucket.Bucket;
import dev.ramet.blockstore.bucket.Keys;
import dev.ramet.blockstore.file.FilePool;
import dev.ramet.blockstore.file.Folder;
import dev.ramet.blockstore.file.Parallel;
import dev.ramet.blockstore.file.Task;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The packs in the bucket that this store knows: those with a chunk that one of its disks or images uses. Each is a
 * local file of only the pack's index, so start-up needs no bucket. They are this host's pins.
 */
public final class BucketPacks implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(BucketPacks.class);

    private final Bucket bucket;
    private final Folder folder;
    private final FilePool files;
    private final FetchCache cache;
    private final Fetcher fetcher;
    private final CopyTable copies = new CopyTable();
    private final Map<String, Pack> known = new ConcurrentHashMap<>();
    /** Condemned or gone. They may still be read, but no new snapshot may use them. */
    private final Set<Pack> barred = ConcurrentHashMap.newKeySet();
    /** For each pack, the keys of the notices when it was last seen to exist. */
    private final Map<Pack, Set<String>> seenAt = new ConcurrentHashMap<>();
    /** Packs on their way to the bucket, and those whose index could not be read at start-up. */
    private final Set<String> otherPins = ConcurrentHashMap.newKeySet();

    public BucketPacks(Bucket bucket, Folder home, FilePool files, long cacheBytes) throws IOException {
        this.bucket = bucket;
        this.folder = Folder.open(home.path("indexes"));
        this.files = files;
        home.sync();
        for (String file : folder.names()) {
            try {
                add(Pack.load(files, folder.path(file)));
            } catch (DamagedDataException e) {
                LOG.warn("Forgetting a pack of the bucket: {}", e.getMessage());
                Files.delete(folder.path(file));
            } catch (IOException e) {
                LOG.error("Cannot load the index {}, so its chunks are missing", file, e);
                otherPins.add(file.replace('.', '/'));
            }
        }
        this.cache = new FetchCache(home.path("cache"), cacheBytes);
        this.fetcher = new Fetcher(bucket, cache);
    }

    /** The packs that must stay in the bucket for this store's sake. */
    public Set<String> pins() {
        // In this order, since a pack becomes known before it leaves the first set.
        Set<String> pins = new HashSet<>(otherPins);
        pins.addAll(known.keySet());
        return pins;
    }

    static String nameOf(Pack pack) {
        return pack.path().getFileName().toString().replace('.', '/');
    }

    Bucket bucket() {
        return bucket;
    }

    List<Copy> copiesOf(ChunkId id) {
        return copies.find(id);
    }

    Copy.Verified read(ChunkRef chunk) throws IOException {
        IOException failure = null;
        for (Copy copy : likeliestFirst(chunk.id())) {
            try {
                return fetcher.read(copy, chunk.scope());
            } catch (DamagedDataException e) {
                failure = e;
            }
        }
        throw failure == null ? new DamagedDataException("chunk " + chunk.id() + " is in no known pack") : failure;
    }

    void prefetch(List<ChunkId> ids) throws IOException {
        fetcher.prefetch(
                ids.stream().flatMap(id -> likeliestFirst(id).stream().limit(1)).toList());
    }

    private List<Copy> likeliestFirst(ChunkId id) {
        List<Copy> found = copies.find(id);
        found.sort(Comparator.comparing(copy -> copy.isSuspect() || isBarred(copy.pack())));
        return found;
    }

    /** Null if it is not known. Otherwise it stays known until it is unpinned. */
    synchronized @Nullable Pack pin(String name) {
        Pack pack = known.get(name);
        return pack != null && pack.pin() ? pack : null;
    }

    /** Makes a pack known by the end of its object, and pins it. */
    synchronized Pack learn(String name, ByteBuffer tail) throws IOException {
        Pack pack = pin(name);
        if (pack == null) {
            String file = name.replace('/', '.');
            PackIndex index = PackIndex.decode(Path.of(Keys.pack(name)), tail);
            if (!index.mayHold(name.substring(0, name.indexOf('/')))) {
                throw new DamagedDataException(Keys.pack(name) + " is corrupt: it is of another scope");
            }
            folder.put(file, tail.duplicate());
            pack = Pack.written(files, folder.path(file), index, tail.remaining());
            add(pack);
        }
        return pack;
    }

    void sync(Collection<Pack> needed) throws IOException {
        List<Task> syncs = new ArrayList<>(List.of(folder::sync));
        needed.stream().filter(pack -> !pack.isSynced()).forEach(pack -> syncs.add(pack::sync));
        Parallel.sync(syncs);
    }

    void beginUpload(String name) {
        otherPins.add(name);
    }

    void endUpload(String name) {
        otherPins.remove(name);
    }

    boolean isBarred(Pack pack) {
        return barred.contains(pack);
    }

    /** Bars the pack if it is condemned or gone. The bucket is asked only if there has been a collection. */
    void check(Pack pack, Map<String, Set<String>> notices) throws IOException {
        String name = nameOf(pack);
        if (notices.values().stream().anyMatch(condemned -> condemned.contains(name))
                || !(notices.keySet().equals(seenAt.get(pack)) || bucket.has(Keys.pack(name)))) {
            barred.add(pack);
        } else {
            seenAt.put(pack, notices.keySet());
        }
    }

    /** Returns the packs that no transfer is using. The sweep takes out those that it finds a use for. */
    Set<Pack> beginSweep() {
        return known.values().stream().filter(Pack::beginSweep).collect(Collectors.toCollection(HashSet::new));
    }

    synchronized void forgetUnlessPinned(Pack pack) throws IOException {
        if (pack.condemnForSweep()) {
            known.remove(nameOf(pack));
            copies.remove(pack);
            barred.remove(pack);
            seenAt.remove(pack);
            files.delete(pack.path());
        }
    }

    private void add(Pack pack) {
        copies.add(pack);
        known.put(nameOf(pack), pack);
    }

    @Override
    public void close() throws IOException {
        cache.close();
    }
}
