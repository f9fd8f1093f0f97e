package dev.ramet.blockstore;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.ramet.blockstore.file.Folder;
import dev.ramet.blockstore.file.Parallel;
import dev.ramet.blockstore.file.Task;
import dev.ramet.blockstore.overlay.Content;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The small files that give content an id.
 *
 * <p>An id has up to two. {@code ID.BOOT} is written without a sync, and counts only during that boot of the host.
 * {@code ID} is written with a sync, once all that it names is durable. A power loss therefore leaves what was flushed.
 */
final class Records {
    private final Folder folder;
    private final String bootSuffix;

    /**
     * Retains what a power loss could bring back under each id, which its disk or image may have moved on from. That is
     * one content, or more after a failed sync. An entry is changed only by one who has the id to itself.
     */
    private final Map<String, List<Content>> durable = new ConcurrentHashMap<>();

    Records(Folder folder, String bootId) {
        this.folder = folder;
        this.bootSuffix = "." + bootId;
    }

    /** Deletes what earlier boots did not flush, and returns the ids that remain. */
    Set<String> recover() throws IOException {
        Set<String> ids = new HashSet<>();
        for (String name : folder.names()) {
            if (name.endsWith(bootSuffix)) {
                ids.add(name.substring(0, name.length() - bootSuffix.length()));
            } else if (name.contains(".")) {
                Files.delete(folder.path(name));
            } else {
                ids.add(name);
            }
        }
        return ids;
    }

    /** For start-up only. The result is not retained for the caller. */
    Content load(String id, RecordFormat format) throws IOException {
        Path unsynced = folder.path(id + bootSuffix);
        boolean hasUnsynced = !Files.notExists(unsynced);
        Content content = format.read(hasUnsynced ? unsynced : folder.path(id));
        if (!hasUnsynced) {
            hold(id, content);
        } else if (!Files.notExists(folder.path(id))) {
            hold(id, format.read(folder.path(id)));
        }
        return content;
    }

    boolean hasDurable(String id) {
        return durable.containsKey(id);
    }

    void write(String id, Content content) throws IOException {
        folder.put(id + bootSuffix, RecordFormat.encode(content));
    }

    /**
     * Waits for two rounds of syncs, however many records there are.
     *
     * @param contentSyncs what remains to be done, in any order, for the contents to be durable
     */
    void writeDurably(Map<String, Content> contents, List<Task> contentSyncs) throws IOException {
        Map<String, Path> drafts = new HashMap<>();
        List<Task> syncs = new ArrayList<>(contentSyncs);
        contents.forEach((id, content) -> {
            Path draft = folder.newDraftPath();
            drafts.put(id, draft);
            syncs.add(() -> Folder.writeDraft(draft, RecordFormat.encode(content), true));
        });
        try {
            Parallel.sync(syncs);
            for (Map.Entry<String, Content> record : contents.entrySet()) {
                Files.move(
                        Objects.requireNonNull(drafts.get(record.getKey())), folder.path(record.getKey()), ATOMIC_MOVE);
                hold(record.getKey(), record.getValue());
            }
        } catch (IOException e) {
            for (Path draft : drafts.values()) {
                Files.deleteIfExists(draft);
            }
            throw e;
        }
        if (!contents.isEmpty()) {
            folder.sync();
        }
        for (String id : contents.keySet()) {
            releaseAllBut(1, durable.getOrDefault(id, List.of()));
        }
    }

    void deleteUnsynced(String id) throws IOException {
        Files.deleteIfExists(folder.path(id + bootSuffix));
    }

    /** The durable record goes first and for good, or a crash could bring it back without its files. */
    void delete(String id) throws IOException {
        if (Files.deleteIfExists(folder.path(id)) || hasDurable(id)) {
            folder.sync();
        }
        deleteUnsynced(id);
        releaseAllBut(0, Objects.requireNonNullElse(durable.remove(id), List.of()));
    }

    private void hold(String id, Content content) {
        content.retain();
        durable.computeIfAbsent(id, _ -> new ArrayList<>(1)).add(content);
    }

    private static void releaseAllBut(int newest, List<Content> held) throws IOException {
        while (held.size() > newest) {
            held.removeFirst().release();
        }
    }
}
