package dev.ramet.api;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Temporal's API key, from a file that may be replaced while api runs. */
final class TemporalApiKey {
    private static final Logger LOG = LoggerFactory.getLogger(TemporalApiKey.class);
    private static final Pattern KEY = Pattern.compile("[!-~]+");
    private static final Duration REREAD_INTERVAL = Duration.ofSeconds(1);

    private final Path file;
    private String key;
    private long readAtNanos = System.nanoTime();
    private boolean failing;

    TemporalApiKey(Path file) {
        this.file = file;
        try {
            key = read(file);
        } catch (IOException e) {
            throw new IllegalArgumentException("--ramet.temporal-api-key-file cannot be used: " + e, e);
        }
    }

    /** While the file is missing or empty, as it may be in the middle of a rotation, the last key stays. */
    synchronized String current() {
        if (System.nanoTime() - readAtNanos >= REREAD_INTERVAL.toNanos()) {
            readAtNanos = System.nanoTime();
            try {
                key = read(file);
                failing = false;
            } catch (IOException e) {
                if (!failing) {
                    LOG.warn("Keeping the last API key for Temporal: {}", e.toString());
                }
                failing = true;
            }
        }
        return key;
    }

    private static String read(Path file) throws IOException {
        String key = Files.readString(file).strip();
        if (!KEY.matcher(key).matches()) {
            throw new IOException(file + " must hold one key of ASCII characters, without spaces");
        }
        return key;
    }
}
