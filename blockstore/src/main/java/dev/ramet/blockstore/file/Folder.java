package dev.ramet.blockstore.file;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/** A private directory whose files appear whole or not at all. */
public final class Folder {
    private static final String DRAFT_SUFFIX = ".draft";

    private final Path directory;

    private Folder(Path directory) {
        this.directory = directory;
    }

    /** Creates the directory if need be, and deletes the drafts that a killed process left in it. */
    public static Folder open(Path directory) throws IOException {
        Files.createDirectories(
                directory, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        Folder folder = new Folder(directory);
        for (String name : folder.names()) {
            if (name.endsWith(DRAFT_SUFFIX)) {
                Files.delete(folder.path(name));
            }
        }
        // A killed process may have renamed a file here and not synced yet; its successor will rely on that file.
        folder.sync();
        return folder;
    }

    /** A name that no other host will choose. */
    public static String uniqueName() {
        return UUID.randomUUID().toString();
    }

    public Path path(String name) {
        return directory.resolve(name);
    }

    public Path newDraftPath() {
        return path(uniqueName() + DRAFT_SUFFIX);
    }

    public List<String> names() throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.map(file -> file.getFileName().toString()).toList();
        }
    }

    /** Atomic if the process dies. After a power loss the file may hold anything. */
    public void put(String name, ByteBuffer content) throws IOException {
        replace(name, content, false);
    }

    /** Atomic under a power loss too, and on stable storage on return. */
    public void putDurably(String name, ByteBuffer content) throws IOException {
        replace(name, content, true);
        sync();
    }

    /** Puts the directory's entries on stable storage. */
    public void sync() throws IOException {
        sync(directory);
    }

    public static void sync(Path directory) throws IOException {
        try (OpenFile file = new OpenFile(directory, READ)) {
            file.syncAll();
        }
    }

    /** The room that is left in its file system. */
    public long usableBytes() {
        return directory.toFile().getUsableSpace();
    }

    public static void writeDraft(Path draft, ByteBuffer content, boolean durably) throws IOException {
        try (OpenFile file = new OpenFile(draft, CREATE_NEW, WRITE)) {
            file.write(0, content);
            if (durably) {
                file.syncData();
            }
        }
    }

    private void replace(String name, ByteBuffer content, boolean durably) throws IOException {
        Path draft = newDraftPath();
        try {
            writeDraft(draft, content, durably);
            Files.move(draft, path(name), ATOMIC_MOVE);
        } catch (IOException e) {
            Files.deleteIfExists(draft);
            throw e;
        }
    }
}
