package dev.ramet.blockstore.bucket;

import dev.ramet.blockstore.file.Parallel;
import dev.ramet.blockstore.file.Task;
import java.io.IOException;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Gathers the packs that claims and entries name. One that cannot be read fails it, since it may name any. */
final class References {
    private final Bucket bucket;
    private final Set<Bucket.Listed> seen = ConcurrentHashMap.newKeySet();
    private final Set<String> packs = ConcurrentHashMap.newKeySet();

    References(Bucket bucket) {
        this.bucket = bucket;
    }

    /** A second call fetches only what is new. */
    Set<String> read() throws IOException {
        // A save deletes its claim after it has written its entry, so in this order one of them is seen.
        readAll(Keys.CLAIMS, this::readClaim);
        readAll(Keys.ENTRIES, this::readEntry);
        return new HashSet<>(packs);
    }

    private interface Reader {
        Optional<Set<String>> packsOf(String key) throws IOException;
    }

    private void readAll(String prefix, Reader reader) throws IOException {
        Parallel.run(
                Keys.REQUEST_THREADS,
                bucket.list(prefix).stream()
                        .filter(listed -> !seen.contains(listed))
                        .<Task>map(listed -> () -> reader.packsOf(listed.key()).ifPresent(named -> {
                            packs.addAll(named);
                            seen.add(listed);
                        }))
                        .toList());
    }

    private Optional<Set<String>> readClaim(String key) throws IOException {
        Optional<byte[]> bytes = bucket.get(key);
        return bytes.isEmpty() ? Optional.empty() : Optional.of(PackList.decode(key, bytes.get()));
    }

    private Optional<Set<String>> readEntry(String key) throws IOException {
        return Entry.read(bucket, Keys.snapshotOf(key))
                .map(entry -> entry.packs().keySet());
    }
}
