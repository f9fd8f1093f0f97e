package dev.ramet.server;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/** Prints some fields of JSON objects in aligned columns. */
final class Table {
    /** A long listing is aligned in parts, so that it needs little memory. */
    private static final int MAX_HELD_ROWS = 1000;

    private final PrintWriter out;
    private final List<String> fields;
    private final int[] widths;
    private final List<List<String>> rows = new ArrayList<>();

    Table(PrintWriter out, List<String> fields) {
        this.out = out;
        this.fields = fields;
        widths = new int[fields.size()];
        hold(fields.stream().map(field -> field.toUpperCase(Locale.ROOT)).toList());
    }

    void add(JsonNode object) {
        hold(fields.stream().map(field -> cell(object.path(field))).toList());
        if (rows.size() >= MAX_HELD_ROWS) {
            flush();
        }
    }

    void flush() {
        for (List<String> row : rows) {
            out.println(IntStream.range(0, widths.length)
                    .mapToObj(column -> row.get(column)
                            + " ".repeat(widths[column] - row.get(column).length()))
                    .collect(Collectors.joining("  "))
                    .stripTrailing());
        }
        rows.clear();
        out.flush();
    }

    private void hold(List<String> row) {
        Arrays.setAll(widths, column -> Math.max(widths[column], row.get(column).length()));
        rows.add(row);
    }

    /** Tenants choose some of this text, and must not steer the operator's terminal. */
    private static String cell(JsonNode value) {
        return value.isNull() || value.isMissingNode() ? "-" : value.asString().replaceAll("[\\p{Cc}\\p{Cf}]", "?");
    }
}
