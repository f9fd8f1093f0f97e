package dev.ramet.blockstore.bucket;

import dev.ramet.blockstore.file.Folder;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The lists of condemned packs, which no new snapshot may use. A pack is never pardoned: a notice stays until all of
 * its packs have gone, and the newest one stays in any case. So if the keys are as they were, so is every other pack.
 */
public final class Notices {
    private final Bucket bucket;
    private volatile Map<String, Set<String>> lastRead = Map.of();

    public Notices(Bucket bucket) {
        this.bucket = bucket;
    }

    /** The packs of each notice, by its key. */
    public Map<String, Set<String>> read() throws IOException {
        Map<String, Set<String>> known = lastRead;
        Map<String, Set<String>> notices = new HashMap<>();
        for (Bucket.Listed listed : bucket.list(Keys.NOTICES)) {
            Set<String> packs = known.get(listed.key());
            notices.put(listed.key(), packs == null ? fetch(listed.key()) : packs);
        }
        lastRead = notices;
        return notices;
    }

    /** If it has gone since it was listed, so have its packs. */
    private Set<String> fetch(String key) throws IOException {
        Optional<byte[]> bytes = bucket.get(key);
        return bytes.isEmpty() ? Set.of() : PackList.decode(key, bytes.get());
    }

    void post(Set<String> packs) throws IOException {
        bucket.put(Keys.NOTICES + Folder.uniqueName(), PackList.encode(packs));
    }
}
