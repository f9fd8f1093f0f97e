package dev.ramet.server.supervision;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;

/** A log that a daemon holds open for appending. */
public record LogFile(Path path) {
    private static final int TAIL_BYTES = 16 * 1024;

    /** The last lines, for an error message. */
    public String tail(int lineCount) throws IOException {
        if (!Files.exists(path)) {
            return "";
        }
        try (InputStream input = openLast(TAIL_BYTES)) {
            List<String> lines =
                    new String(input.readNBytes(TAIL_BYTES), UTF_8).lines().toList();
            return String.join("\n", lines.subList(Math.max(0, lines.size() - lineCount), lines.size()));
        }
    }

    void append(String message) throws IOException {
        boolean created = !Files.exists(path);
        Files.writeString(path, Instant.now() + " ramet-server: " + message + "\n", CREATE, APPEND);
        if (created) {
            // Root's umask must not hide hostd's log from the user. The home directory keeps others out.
            Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rw-r--r--"));
        }
    }

    /**
     * Past the limit, moves the newest {@code limitBytes} to NAME.1. It copies and truncates, as a rename would
     * take the daemon's descriptor along; a line written between the two steps is lost.
     */
    void rotate(long limitBytes) throws IOException {
        if (!Files.exists(path) || Files.size(path) <= limitBytes) {
            return;
        }
        try (FileChannel log = FileChannel.open(path, WRITE);
                InputStream newest = openLast(limitBytes)) {
            try {
                Files.copy(newest, Path.of(path + ".1"), StandardCopyOption.REPLACE_EXISTING);
            } finally {
                // Above all when the disk is too full for the copy.
                log.truncate(0);
            }
        }
    }

    private InputStream openLast(long byteCount) throws IOException {
        FileChannel channel = FileChannel.open(path);
        return Channels.newInputStream(channel.position(Math.max(0, channel.size() - byteCount)));
    }
}
