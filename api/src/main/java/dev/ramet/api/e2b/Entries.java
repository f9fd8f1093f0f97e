package dev.ramet.api.e2b;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Splitter;
import com.google.common.collect.Comparators;
import dev.ramet.activities.ProblemException;
import dev.ramet.activities.guest.GuestFiles;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.proto.guest.FileEntry;
import dev.ramet.workflows.ProblemCode;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import org.apache.commons.io.output.ThresholdingOutputStream;

/** Describes files as E2B's clients read them, which is with the names of their owners. */
final class Entries {
    private static final int MAX_TABLE_BYTES = 1024 * 1024;
    private static final int MAX_NAME_CHARS = 255;
    private static final Instant EARLIEST = Instant.parse("0001-01-01T00:00:00Z");
    private static final Instant LATEST = Instant.parse("9999-12-31T00:00:00Z");

    private final Map<String, String> users;
    private final Map<String, String> groups;

    Entries(GuestFiles files) {
        users = namesById(files, "/etc/passwd");
        groups = namesById(files, "/etc/group");
    }

    ObjectNode describe(String path, FileEntry file) {
        String uid = Integer.toUnsignedString(file.getUid());
        String gid = Integer.toUnsignedString(file.getGid());
        Instant modified = Instant.EPOCH.plus(file.getModifiedUnixMicros(), ChronoUnit.MICROS);
        ObjectNode entry = StrictJson.MAPPER
                .createObjectNode()
                .put("name", path.equals("/") ? path : Workplace.nameOf(path))
                .put("path", path)
                .put(
                        "type",
                        switch (file.getType()) {
                            case DIRECTORY -> "FILE_TYPE_DIRECTORY";
                            case SYMLINK -> "FILE_TYPE_SYMLINK";
                            // The clients leave out of a list what has no type.
                            case FILE, OTHER, UNRECOGNIZED -> "FILE_TYPE_FILE";
                        })
                .put("size", Long.toString(file.getSize()))
                .put("mode", file.getMode() & 0777)
                .put("permissions", permissionsOf(file))
                .put("owner", users.getOrDefault(uid, uid))
                .put("group", groups.getOrDefault(gid, gid))
                // A Timestamp has a range.
                .put(
                        "modifiedTime",
                        Comparators.min(Comparators.max(modified, EARLIEST), LATEST)
                                .toString());
        if (file.getType() == FileEntry.Type.SYMLINK) {
            entry.put("isSymlink", true)
                    .put("symlinkTarget", file.getLinkTarget().toStringUtf8());
        }
        return entry;
    }

    private static String permissionsOf(FileEntry file) {
        StringBuilder letters = new StringBuilder(
                switch (file.getType()) {
                    case DIRECTORY -> "d";
                    case SYMLINK -> "L";
                    case FILE, OTHER, UNRECOGNIZED -> "-";
                });
        for (int bit = 0; bit < 9; bit++) {
            letters.append((file.getMode() & (0400 >> bit)) == 0 ? '-' : "rwx".charAt(bit % 3));
        }
        return letters.toString();
    }

    /** Whoever is not in what could be read of the table goes by a number. */
    private static Map<String, String> namesById(GuestFiles files, String path) {
        ByteArrayOutputStream table = new ByteArrayOutputStream();
        try {
            files.read(path)
                    .writeTo(new ThresholdingOutputStream(
                            MAX_TABLE_BYTES,
                            _ -> {
                                throw new IOException("too long a table");
                            },
                            _ -> table));
        } catch (IOException _) {
            // Its start will do.
        } catch (ProblemException refusal) {
            if (refusal.code() != ProblemCode.FILE_NOT_FOUND && refusal.code() != ProblemCode.INVALID_REQUEST) {
                throw refusal;
            }
        }
        Map<String, String> names = new HashMap<>();
        table.toString(UTF_8)
                .lines()
                .map(line -> Splitter.on(':').limit(4).splitToList(line))
                .filter(fields -> fields.size() > 2 && fields.getFirst().length() <= MAX_NAME_CHARS)
                .forEach(fields -> names.putIfAbsent(fields.get(2), fields.getFirst()));
        return names;
    }
}
