package dev.ramet.blockstore.chunk;

import static java.util.Objects.requireNonNull;

import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.blockstore.bucket.Keys;
import dev.ramet.blockstore.file.Parallel;
import dev.ramet.blockstore.file.Task;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The packs of the bucket that one transfer relies on. This store does not forget them until it is closed. */
public final class PackLease implements Closeable {
    private final BucketPacks remote;
    private final Map<String, Pack> pinned = new ConcurrentHashMap<>();

    public PackLease(BucketPacks remote) {
        this.remote = remote;
    }

    /** The name of a pack that a new snapshot may take this chunk from, or null. */
    public @Nullable String holderOf(ChunkRef chunk) {
        for (Copy copy : remote.copiesOf(chunk.id())) {
            String name = BucketPacks.nameOf(copy.pack());
            if (!copy.isSuspect() && usable(name) != null) {
                return name;
            }
        }
        return null;
    }

    /** Whether a new snapshot may take any chunk from this pack. */
    public boolean trusts(String name) {
        Pack pack = usable(name);
        return pack != null && !pack.hasSuspects();
    }

    /** The length of each one's index. */
    public Map<String, Integer> describe(Set<String> names) {
        return names.stream()
                .collect(Collectors.toMap(name -> name, name -> (int) held(name).sizeBytes()));
    }

    /** Whether all of these exist and none is condemned. One that fails is never offered again. */
    public boolean confirm(Set<String> names, Map<String, Set<String>> notices) throws IOException {
        Parallel.run(
                Keys.REQUEST_THREADS,
                names.stream()
                        .<Task>map(name -> () -> remote.check(held(name), notices))
                        .toList());
        return names.stream().noneMatch(name -> remote.isBarred(held(name)));
    }

    /** Fetches the indexes that this store lacks. All are durable on return. */
    public void learn(Map<String, Integer> indexBytes) throws IOException {
        List<Task> fetches = new ArrayList<>();
        indexBytes.forEach((name, length) -> {
            if (pin(name) == null) {
                fetches.add(() -> add(name, fetchIndex(name, length)));
            }
        });
        Parallel.run(Keys.REQUEST_THREADS, fetches);
        remote.sync(pinned.values());
    }

    private ByteBuffer fetchIndex(String name, int length) throws IOException {
        return ByteBuffer.wrap(remote.bucket()
                .getTail(Keys.pack(name), length)
                .orElseThrow(() -> new DamagedDataException(Keys.pack(name) + " is missing from the bucket")));
    }

    void add(String name, ByteBuffer tail) throws IOException {
        keep(name, remote.learn(name, tail));
    }

    private void keep(String name, Pack pack) {
        if (pinned.putIfAbsent(name, pack) != null) {
            pack.unpin();
        }
    }

    private @Nullable Pack usable(String name) {
        Pack pack = pin(name);
        return pack == null || remote.isBarred(pack) ? null : pack;
    }

    private @Nullable Pack pin(String name) {
        Pack pack = pinned.get(name);
        if (pack == null) {
            pack = remote.pin(name);
            if (pack != null) {
                keep(name, pack);
            }
        }
        return pack;
    }

    private Pack held(String name) {
        return requireNonNull(pinned.get(name));
    }

    @Override
    public void close() {
        pinned.values().forEach(Pack::unpin);
        pinned.clear();
    }
}
