package dev.ramet.hostd.snapshot;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.ramet.hostd.storage.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** The snapshots' records, each a file named by its id. Only {@link #writeDraft} needs free space. */
record SnapshotFolder(Path directory) {
    private static final String DRAFT_SUFFIX = ".new";

    /** Deletes the drafts, and returns the ids of the records, oldest first, which are then durable. */
    List<String> recover() throws IOException {
        if (!Files.isDirectory(directory)) {
            return List.of();
        }
        List<String> ids = new ArrayList<>();
        try (Stream<Path> files = Files.list(directory)) {
            for (Path file : files.toList()) {
                String name = file.getFileName().toString();
                if (name.endsWith(DRAFT_SUFFIX)) {
                    Files.delete(file);
                } else if (name.matches("[a-z0-9]{1,48}")) {
                    ids.add(name);
                }
            }
        }
        Folders.sync(directory, directory.resolve(".."));
        ids.sort(Comparator.comparingLong(id -> file(id).toFile().lastModified()));
        return ids;
    }

    Path file(String id) {
        return directory.resolve(id);
    }

    void writeDraft(String id, byte[] record) throws IOException {
        create();
        Folders.sync(Files.write(draft(id), record));
    }

    private synchronized void create() throws IOException {
        if (!Files.isDirectory(directory)) {
            Files.createDirectory(directory);
            Folders.sync(directory.resolve(".."));
        }
    }

    /** Durable after {@link #sync}, as is {@link #delete}. */
    void publishDraft(String id) throws IOException {
        Files.move(draft(id), file(id), ATOMIC_MOVE);
    }

    /** Says whether there was a record. */
    boolean delete(String id) throws IOException {
        return Files.deleteIfExists(file(id));
    }

    void deleteDraft(String id) throws IOException {
        Files.deleteIfExists(draft(id));
    }

    void sync() throws IOException {
        Folders.sync(directory);
    }

    private Path draft(String id) {
        return directory.resolve(id + DRAFT_SUFFIX);
    }
}
