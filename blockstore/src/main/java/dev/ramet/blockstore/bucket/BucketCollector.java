package dev.ramet.blockstore.bucket;

import dev.ramet.blockstore.file.Parallel;
import dev.ramet.blockstore.file.Task;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Frees the packs that nothing needs. It relies on no clock and no lock: any number may run, stall or die.
 *
 * <p>A save writes its claim and then reads the notices. This writes its notice and then reads the claims and entries.
 * So either the save does without the pack, or this sees that it is needed. A reader pins packs and then sees that
 * their entry still exists. So the caller must gather the pins again between {@link #condemn} and {@link #delete}.
 */
public final class BucketCollector {
    /** Keeps a notice and a message small. The rest waits for the next collection. */
    private static final int MOST_PACKS = 20_000;

    /** {@code unneeded} are condemned, and in no snapshot; each has its size. The totals include them. */
    public record Verdict(Map<String, Long> unneeded, long storedPacks, long storedBytes) {}

    private final Bucket bucket;
    private final Notices notices;

    public BucketCollector(Bucket bucket) {
        this.bucket = bucket;
        this.notices = new Notices(bucket);
    }

    /** The snapshots of which the bucket has anything, whole or not. */
    public Set<String> snapshotIds() throws IOException {
        Set<String> ids = new HashSet<>();
        for (String key : keysOfSnapshots()) {
            ids.add(Keys.snapshotOf(key));
        }
        return ids;
    }

    /** Deletes the unwanted snapshots, and condemns the packs that neither the others nor the pins need. */
    public Verdict condemn(Set<String> unwantedIds, Set<String> pins) throws IOException {
        if (!unwantedIds.isEmpty()) {
            deleteAll(keysOfSnapshots().stream().filter(key -> unwantedIds.contains(Keys.snapshotOf(key))));
        }
        Map<String, Set<String>> earlier = notices.read();
        Map<String, Long> stored = storedPacks();
        Set<String> condemned = new HashSet<>();
        earlier.values().forEach(condemned::addAll);

        References references = new References(bucket);
        Set<String> needed = references.read();
        Set<String> added = stored.keySet().stream()
                .filter(name -> !needed.contains(name) && !pins.contains(name) && !condemned.contains(name))
                .limit(MOST_PACKS)
                .collect(Collectors.toSet());
        if (!added.isEmpty()) {
            notices.post(added);
            condemned.addAll(added);
            needed.addAll(references.read());
            deleteAll(earlier.entrySet().stream()
                    .filter(notice -> notice.getValue().stream().noneMatch(stored::containsKey))
                    .map(Map.Entry::getKey));
        }
        Map<String, Long> unneeded = stored.entrySet().stream()
                .filter(pack -> condemned.contains(pack.getKey()) && !needed.contains(pack.getKey()))
                .limit(MOST_PACKS)
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
        return new Verdict(
                unneeded,
                stored.size(),
                stored.values().stream().mapToLong(Long::longValue).sum());
    }

    /** For packs that a verdict found unneeded, and that no host had pinned after it. */
    public void delete(Set<String> packs) throws IOException {
        Set<String> condemned = new HashSet<>();
        notices.read().values().forEach(condemned::addAll);
        deleteAll(packs.stream().filter(condemned::contains).map(Keys::pack));
    }

    private Map<String, Long> storedPacks() throws IOException {
        Map<String, Long> stored = new HashMap<>();
        for (Bucket.Listed listed : bucket.list(Keys.PACKS)) {
            String name = listed.key().substring(Keys.PACKS.length());
            if (Keys.isPackName(name)) {
                stored.put(name, listed.sizeBytes());
            }
        }
        return stored;
    }

    private List<String> keysOfSnapshots() throws IOException {
        List<String> keys = new ArrayList<>();
        for (String prefix : List.of(Keys.CLAIMS, Keys.ENTRIES, Keys.HINTS)) {
            bucket.list(prefix).forEach(listed -> keys.add(listed.key()));
        }
        return keys;
    }

    private void deleteAll(Stream<String> keys) throws IOException {
        Parallel.run(
                Keys.REQUEST_THREADS,
                keys.<Task>map(key -> () -> bucket.delete(key)).toList());
    }
}
