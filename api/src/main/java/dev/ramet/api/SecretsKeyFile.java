package dev.ramet.api;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.identity.Sealer;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;

/** The file of the key under which api seals what it stores. */
final class SecretsKeyFile {
    private SecretsKeyFile() {}

    /** Any bytes will do. Trailing white space, which an editor may add, is no part of the key. */
    static byte[] read(Path file) throws IOException {
        byte[] content = Files.readAllBytes(file);
        if (content.length < Sealer.MIN_KEY_BYTES) {
            throw new IOException(file + " must hold at least " + Sealer.MIN_KEY_BYTES + " random bytes");
        }
        int length = new String(content, ISO_8859_1).stripTrailing().length();
        return Arrays.copyOf(content, Math.max(length, Sealer.MIN_KEY_BYTES));
    }

    /** The file is private, whole, and on disk before anything is sealed under it. */
    static Path createIfAbsent(Path file) throws IOException {
        if (Files.exists(file)) {
            return file;
        }
        Path folder = requireNonNull(file.toAbsolutePath().getParent());
        Path draft = Files.createTempFile(folder, ".", ".new");
        try (FileChannel entries = FileChannel.open(folder)) {
            Files.writeString(draft, Ids.newSecret() + "\n", StandardOpenOption.WRITE, StandardOpenOption.SYNC);
            Files.move(draft, file);
            entries.force(true);
        } finally {
            Files.deleteIfExists(draft);
        }
        return file;
    }
}
