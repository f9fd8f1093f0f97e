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
public final class Cursors {
    private static final Pattern VERSION_1 = Pattern.compile("1\\.(\\d{1,18})\\.(\\w+)");
    private static final int MAX_PAGE_SIZE = 1000;

    private Cursors() {}

    public static int pageSize(int limit) {
        return Limits.between("limit", limit, 1, MAX_PAGE_SIZE);
    }

    /** One more than the page holds, to learn whether another follows. */
    public static int rowsToRead(int limit) {
        return pageSize(limit) + 1;
    }

    public static String after(Position last) {
        return encode("1." + last.createdAtMillis() + "." + last.id());
    }

    public static @Nullable Position parse(@Nullable String cursor, Predicate<String> isId) {
        if (cursor == null) {
            return null;
        }
        Matcher parts = decode(cursor, VERSION_1);
        if (!isId.test(parts.group(2))) {
            throw malformed();
        }
        return new Position(Long.parseLong(parts.group(1)), parts.group(2));
    }

    /** For a listing whose places are not positions. The text should begin with its version. */
    public static String encode(String place) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(place.getBytes(UTF_8));
    }

    public static Matcher decode(String cursor, Pattern form) {
        try {
            Matcher place = form.matcher(new String(Base64.getUrlDecoder().decode(cursor), UTF_8));
            if (place.matches()) {
                return place;
            }
        } catch (IllegalArgumentException _) {
            // Refused below, like any other text that is no cursor.
        }
        throw malformed();
    }

    public static ProblemException malformed() {
        return ProblemException.invalid("cursor", "must be the next_cursor of an earlier page");
    }
}
