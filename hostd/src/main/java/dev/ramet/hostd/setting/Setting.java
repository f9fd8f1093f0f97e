package dev.ramet.hostd.setting;

import com.google.common.primitives.Ints;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** An operator's setting, given by a flag or else by a variable. An empty one counts as unset. */
public record Setting(@Nullable String flag, String variable) {
    public String text() {
        return flag == null ? System.getenv().getOrDefault(variable, "") : flag;
    }

    /** It is on unless it is set. */
    public boolean isOn() throws IOException {
        return switch (text()) {
            case "", "on" -> true;
            case "off" -> false;
            default -> throw new IOException(variable + " must be on or off, not " + text());
        };
    }

    public int number(int fallback, int most) throws IOException {
        if (text().isEmpty()) {
            return fallback;
        }
        Integer number = Ints.tryParse(text());
        if (number == null || number < 0 || number > most) {
            throw new IOException(variable + " must be a number from 0 to " + most + ", not " + text());
        }
        return number;
    }
}
