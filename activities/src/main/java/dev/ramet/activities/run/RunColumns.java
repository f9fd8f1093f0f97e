package dev.ramet.activities.run;

import dev.ramet.activities.json.StrictJson;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** How the values of the runs' tables are stored. */
public final class RunColumns {
    /** Of the JSON in a row. */
    static final int FORMAT_VERSION = 1;

    private RunColumns() {}

    /** A state's word, in the catalog and in REST. */
    public static String wordOf(Enum<?> state) {
        return state.name().toLowerCase(Locale.ROOT);
    }

    public static <T> T parse(String json, Class<T> type) {
        try {
            return StrictJson.MAPPER.readValue(json, type);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static <E extends Enum<E>> E stateOf(Class<E> type, String word) {
        return Enum.valueOf(type, word.toUpperCase(Locale.ROOT));
    }

    static @Nullable Problem problemOf(ResultSet row, String prefix) throws SQLException {
        String code = row.getString(prefix + "_code");
        return code == null ? null : new Problem(ProblemCode.fromWireName(code), row.getString(prefix + "_detail"));
    }
}
