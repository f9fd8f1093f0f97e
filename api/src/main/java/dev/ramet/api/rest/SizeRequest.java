package dev.ramet.api.rest;

import dev.ramet.activities.admission.Limits;
import dev.ramet.proto.guest.TerminalSize;
import org.jspecify.annotations.Nullable;

/** A terminal's size in characters, by default 80 by 24. */
public record SizeRequest(
        @Nullable Integer columns, @Nullable Integer rows) {
    private static final int MAX_CELLS = 65_535;

    public TerminalSize toSize() {
        return TerminalSize.newBuilder()
                .setColumns(Limits.between("columns", columns == null ? 80 : columns, 1, MAX_CELLS))
                .setRows(Limits.between("rows", rows == null ? 24 : rows, 1, MAX_CELLS))
                .build();
    }
}
