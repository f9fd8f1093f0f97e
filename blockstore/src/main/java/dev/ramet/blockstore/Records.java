package dev.ramet.blockstore;

import dev.ramet.blockstore.file.Folder;
import dev.ramet.blockstore.file.Format;
import dev.ramet.blockstore.overlay.Content;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;

/**
 * The small files that give content an id.
 *
 * <p>An id has up to two. {@code ID.BOOT} is written without a sync, and counts only during that boot of the host.
 * {@code ID} is written with a sync, once all that it names is durable. A power loss therefore leaves what was flushed.
 */
final class Records {
    private static final Format FORMAT = new Format("RAMETREC", 1);

    private final Folder folder;
    private final String bootSuffix;

    /** An empty {@code topName} means no overlay. */
    record Pointer(String manifestName, String topName, long sizeBytes) {
        static Pointer to(Content content) {
            return new Pointer(content.manifestName(), content.topName(), content.sizeBytes());
        }

        private ByteBuffer encode() {
            return FORMAT.encode(2 * Format.MAX_TEXT_BYTES + Long.BYTES, body -> {
                Format.putText(body, manifestName);
                Format.putText(body, topName);
                body.putLong(sizeBytes);
            });
        }
    }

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

    Pointer read(String id) throws IOException {
        Path current = folder.path(id + bootSuffix);
        return FORMAT.read(
                Files.notExists(current) ? folder.path(id) : current,
                body -> new Pointer(Format.getText(body), Format.getText(body), body.getLong()));
    }

    boolean hasDurable(String id) {
        return Files.exists(folder.path(id));
    }

    void write(String id, Content content) throws IOException {
        folder.put(id + bootSuffix, Pointer.to(content).encode());
    }

    void writeDurably(String id, Content content) throws IOException {
        folder.putDurably(id, Pointer.to(content).encode());
    }

    /** The durable record goes first and for good, or a crash could bring it back without its files. */
    void delete(String id) throws IOException {
        if (Files.deleteIfExists(folder.path(id))) {
            folder.sync();
        }
        Files.deleteIfExists(folder.path(id + bootSuffix));
    }
}
