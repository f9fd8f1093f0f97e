package dev.ramet.api.sandboxes;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.catalog.Position;
import java.util.Base64;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A place in a listing, as opaque text. */
final class Cursors {
    private static final Pattern VERSION_1 = Pattern.compile("1\\.(\\d{1,18})\\.(\\w+)");
    private static final int MAX_PAGE_SIZE = 1000;

    private Cursors() {}

    /** One more than the page holds, to learn whether another follows. */
    static int rowsToRead(int limit) {
        return Limits.between("limit", limit, 1, MAX_PAGE_SIZE) + 1;
    }

    static String after(Position last) {
        String position = "1." + last.createdAtMillis() + "." + last.id();
        return Base64.getUrlEncoder().withoutPadding().encodeToString(position.getBytes(UTF_8));
    }

    static @Nullable Position parse(@Nullable String cursor, Predicate<String> isId) {
        if (cursor == null) {
            return null;
        }
        Matcher parts = VERSION_1.matcher(decode(cursor));
        if (!parts.matches() || !isId.test(parts.group(2))) {
            throw malformed();
        }
        return new Position(Long.parseLong(parts.group(1)), parts.group(2));
    }

    private static String decode(String cursor) {
        try {
            return new String(Base64.getUrlDecoder().decode(cursor), UTF_8);
        } catch (IllegalArgumentException _) {
            throw malformed();
        }
    }

    private static ProblemException malformed() {
        return ProblemException.invalid("cursor", "must be the next_cursor of an earlier page");
    }
}
