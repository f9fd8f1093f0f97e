package dev.ramet.blockstore.chunk;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.file.FilePool;
import dev.ramet.blockstore.file.Folder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds, reads and verifies chunks. */
final class Packs {
    private static final Logger LOG = LoggerFactory.getLogger(Packs.class);
    private static final int CACHE_BYTES = 64 << 20;

    private final Folder folder;
    private final FilePool files;
    private final Map<Path, Pack> packs = new ConcurrentHashMap<>();

    /** A chunk has several copies if two imports raced, or if an import replaced a corrupt one. */
    private final Map<ChunkId, List<Pack.Entry>> copies = new ConcurrentHashMap<>();

    private final Cache<ChunkId, byte[]> cache = Caffeine.newBuilder()
            .maximumSize(CACHE_BYTES / ChunkCodec.CHUNK_BYTES)
            .executor(Runnable::run)
            .build();

    Packs(Folder folder, FilePool files) throws IOException {
        this.folder = folder;
        this.files = files;
        for (String name : folder.names()) {
            try {
                add(Pack.load(folder.path(name)));
            } catch (IOException e) {
                LOG.error("Cannot load pack {}, so its chunks are missing", name, e);
            }
        }
    }

    PackWriter newWriter() throws IOException {
        return new PackWriter(folder);
    }

    void add(Pack pack) {
        for (Pack.Entry entry : pack.entries()) {
            copies.merge(
                    entry.id(),
                    List.of(entry),
                    (older, newer) ->
                            Stream.concat(newer.stream(), older.stream()).toList());
        }
        packs.put(pack.path(), pack);
    }

    /** The result is shared: do not change it. */
    byte[] read(String scope, ChunkId id) throws IOException {
        byte[] content = cache.getIfPresent(id);
        if (content == null) {
            content = readVerified(scope, id);
            cache.put(id, content);
        }
        return content;
    }

    /** Checks the stored bytes, so that a new image never inherits a corrupt chunk. */
    boolean holdsIntact(ChunkId id, byte[] content) {
        for (Pack.Entry entry : copies.getOrDefault(id, List.of())) {
            try {
                if (Arrays.equals(decode(entry), content)) {
                    return true;
                }
            } catch (IOException e) {
                LOG.warn("Cannot reuse chunk {} in {}", id, entry.pack(), e);
            }
        }
        return false;
    }

    void deleteThoseWithout(Set<ChunkId> needed) throws IOException {
        for (Pack pack : List.copyOf(packs.values())) {
            if (pack.entries().stream().noneMatch(entry -> needed.contains(entry.id()))) {
                files.delete(pack.path());
                packs.remove(pack.path());
                pack.entries().forEach(this::forget);
            }
        }
    }

    private void forget(Pack.Entry entry) {
        copies.computeIfPresent(entry.id(), (_, known) -> {
            List<Pack.Entry> rest = new ArrayList<>(known);
            rest.remove(entry);
            return rest.isEmpty() ? null : rest;
        });
        cache.invalidate(entry.id());
    }

    private byte[] readVerified(String scope, ChunkId id) throws IOException {
        IOException failure = null;
        for (Pack.Entry entry : copies.getOrDefault(id, List.of())) {
            try {
                byte[] content = decode(entry);
                if (ChunkId.of(scope, content).equals(id)) {
                    return content;
                }
                failure = new DamagedDataException("chunk " + id + " in " + entry.pack() + " is corrupt: its hash differs");
            } catch (IOException e) {
                failure = new DamagedDataException("chunk " + id + " in " + entry.pack() + " is unreadable: " + e, e);
            }
        }
        throw failure != null ? failure : new DamagedDataException("chunk " + id + " is missing: no readable pack holds it");
    }

    private byte[] decode(Pack.Entry entry) throws IOException {
        byte[] stored = new byte[entry.storedBytes()];
        files.read(entry.pack(), entry.offset(), ByteBuffer.wrap(stored));
        return ChunkCodec.decode(stored);
    }
}
