package dev.ramet.api.sandboxes;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.SandboxQuery;
import dev.ramet.activities.identity.Ids;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A place in a listing, as opaque text. */
final class Cursors {
    private static final Pattern VERSION_1 = Pattern.compile("1\\.(\\d{1,18})\\.(\\w+)");

    private Cursors() {}

    static String after(Sandbox sandbox) {
        String position = "1." + sandbox.createdAt().toEpochMilli() + "." + sandbox.sandboxId();
        return Base64.getUrlEncoder().withoutPadding().encodeToString(position.getBytes(UTF_8));
    }

    static SandboxQuery.Position parse(String cursor) {
        Matcher parts = VERSION_1.matcher(decode(cursor));
        if (!parts.matches() || !Ids.isSandbox(parts.group(2))) {
            throw malformed();
        }
        return new SandboxQuery.Position(Long.parseLong(parts.group(1)), parts.group(2));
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
