package dev.ramet.hostd.storage;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** hostd's records as JSON files with a format version. The names of the records' components are the format. */
public final class RecordFiles {
    private static final String VERSION_FIELD = "format_version";
    private static final int VERSION = 1;
    private static final JsonMapper JSON = JsonMapper.builder()
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .build();

    private RecordFiles() {}

    /** The file appears whole or not at all. */
    public static void write(Path file, Record content) throws IOException {
        Path draft = file.resolveSibling(file.getFileName() + ".new");
        Files.write(draft, encode(content));
        Files.move(draft, file, ATOMIC_MOVE);
    }

    public static byte[] encode(Record content) {
        ObjectNode fields = JSON.valueToTree(content);
        return JSON.writeValueAsBytes(fields.put(VERSION_FIELD, VERSION));
    }

    public static <T extends Record> T read(Path file, Class<T> type) throws IOException {
        return decode(file, Files.readAllBytes(file), type);
    }

    /** {@code file} is where the bytes came from. */
    public static <T extends Record> T decode(Path file, byte[] json, Class<T> type) throws IOException {
        try {
            JsonNode fields = JSON.readTree(json);
            int version = fields.path(VERSION_FIELD).asInt(0);
            if (version != VERSION) {
                throw new IOException(file + " has format version " + version + ", which this release cannot read");
            }
            return JSON.treeToValue(fields, type);
        } catch (JacksonException e) {
            throw new IOException(file + " is corrupt: " + e.getOriginalMessage(), e);
        }
    }
}
