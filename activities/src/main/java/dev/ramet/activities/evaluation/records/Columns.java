package dev.ramet.activities.evaluation.records;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.ramet.activities.json.StrictJson;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Reads the columns that JDBC has no plain getter for. */
final class Columns {
    /** Of the JSON that this release writes. */
    static final int FORMAT_VERSION = 1;

    private Columns() {}

    static <E extends Enum<E>> E word(ResultSet row, String column, Class<E> type) throws SQLException {
        return Enum.valueOf(type, row.getString(column).toUpperCase(Locale.ROOT));
    }

    static @Nullable Integer integerOrNull(ResultSet row, String column) throws SQLException {
        int value = row.getInt(column);
        return row.wasNull() ? null : value;
    }

    static @Nullable Double doubleOrNull(ResultSet row, String column) throws SQLException {
        double value = row.getDouble(column);
        return row.wasNull() ? null : value;
    }

    static @Nullable Instant instantOrNull(ResultSet row, String column) throws SQLException {
        long millis = row.getLong(column);
        return row.wasNull() ? null : Instant.ofEpochMilli(millis);
    }

    static <T> T json(String stored, Class<T> type) {
        try {
            return StrictJson.MAPPER.readValue(stored, type);
        } catch (JsonProcessingException e) {
            throw new IllegalStateException("The catalog has a corrupt " + type.getSimpleName(), e);
        }
    }
}
