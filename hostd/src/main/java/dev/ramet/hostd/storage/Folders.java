package dev.ramet.hostd.storage;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;

/** What hostd does to whole directories. */
public final class Folders {
    private Folders() {}

    /** Makes a directory with exactly these permissions, whatever the umask. */
    public static Path create(Path directory, String permissions) throws IOException {
        Files.createDirectories(directory);
        return Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString(permissions));
    }

    /** The sorted names of the subdirectories; none if the directory is absent. */
    public static List<String> namesIn(Path directory) throws IOException {
        if (!Files.isDirectory(directory)) {
            return List.of();
        }
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.filter(Files::isDirectory)
                    .map(entry -> entry.getFileName().toString())
                    .sorted()
                    .toList();
        }
    }

    /** Follows no link, since a VMM may have left one. */
    public static void delete(Path directory) throws IOException {
        if (Files.exists(directory, NOFOLLOW_LINKS)) {
            MoreFiles.deleteRecursively(directory);
        }
    }

    /** Makes these files and directories survive a power loss. */
    public static void sync(Path... paths) throws IOException {
        for (Path path : paths) {
            try (FileChannel channel = FileChannel.open(path)) {
                channel.force(true);
            }
        }
    }
}
