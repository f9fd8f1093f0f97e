package dev.ramet.activities.catalog;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.proto.host.Size;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the values that several tables have. */
final class Columns {
    private static final TypeReference<Map<String, String>> PAIRS = new TypeReference<>() {};

    private Columns() {}

    static <E extends Enum<E>> E word(ResultSet row, String column, Class<E> type) throws SQLException {
        return Enum.valueOf(type, row.getString(column).toUpperCase(Locale.ROOT));
    }

    static Size size(ResultSet row) throws SQLException {
        return Size.newBuilder()
                .setVcpus(row.getInt("vcpus"))
                .setMemoryMib(row.getInt("memory_mib"))
                .setDiskMib(row.getInt("disk_mib"))
                .build();
    }

    static Timers timers(ResultSet row) throws SQLException {
        return new Timers(
                unlessNull(row.getLong("idle_timeout_millis"), row),
                unlessNull(row.getLong("max_lifetime_millis"), row),
                unlessNull(row.getBoolean("auto_resume"), row));
    }

    static Map<String, String> pairs(String json, String rowId) {
        return json(json, PAIRS, rowId);
    }

    static <T> T json(String json, TypeReference<T> type, String rowId) {
        try {
            return StrictJson.MAPPER.readValue(json, type);
        } catch (JsonProcessingException e) {
            throw new IllegalStateException("The catalog's row of " + rowId + " is corrupt", e);
        }
    }

    private static <T> @Nullable T unlessNull(T justRead, ResultSet row) throws SQLException {
        return row.wasNull() ? null : justRead;
    }
}
