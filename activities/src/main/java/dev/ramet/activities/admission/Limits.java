package dev.ramet.activities.admission;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Network;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.json.StrictJson;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Checks on single fields. Each returns the value that it accepted, or throws with the field's name and the cause. */
public final class Limits {
    public static final int MAX_LABELS = 64;

    private static final int MAX_LABEL_KEY_BYTES = 128;
    private static final int MAX_LABEL_VALUE_BYTES = 1024;
    private static final int MAX_VARIABLES = 256;
    private static final int MAX_ENV_BYTES = 64 * 1024;
    private static final int MAX_COPIED_BYTES = 16 * 1024 * 1024;
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,62}");
    private static final Pattern IDEMPOTENCY_KEY = Pattern.compile("[ -~]{1,255}");

    private Limits() {}

    public static int between(String field, int value, int min, int max) {
        if (value < min || value > max) {
            throw ProblemException.invalid(field, "must be from %d to %d, not %d".formatted(min, max, value));
        }
        return value;
    }

    /** Rounds up to whole milliseconds, so that a tiny time is never taken for none. */
    public static Duration seconds(String field, double seconds, Duration max) {
        if (Double.isNaN(seconds) || seconds < 0 || seconds > (double) max.toSeconds()) {
            throw ProblemException.invalid(
                    field, "must be from 0 to %d seconds, not %s".formatted(max.toSeconds(), seconds));
        }
        return Duration.ofMillis((long) Math.ceil(seconds * 1000));
    }

    /** The text in UTF-8, which has no form for half of a surrogate pair. */
    public static byte[] utf8(String field, String text) {
        if (text.codePoints().anyMatch(point -> Character.getType(point) == Character.SURROGATE)) {
            throw ProblemException.invalid(field, "must be valid Unicode, but has an unpaired surrogate");
        }
        return text.getBytes(UTF_8);
    }

    public static byte[] base64(String field, String encoded) {
        try {
            return Base64.getDecoder().decode(encoded);
        } catch (IllegalArgumentException _) {
            throw ProblemException.invalid(field, "must be standard base64, without line breaks");
        }
    }

    /** Text that can pass through a C string unchanged. */
    public static String text(String field, String text, int maxBytes) {
        if (text.indexOf('\0') >= 0) {
            throw ProblemException.invalid(field, "must not contain a NUL character");
        }
        int bytes = utf8(field, text).length;
        if (bytes > maxBytes) {
            throw ProblemException.invalid(field, "must be at most %d bytes, not %d".formatted(maxBytes, bytes));
        }
        return text;
    }

    public static String requiredText(String field, @Nullable String text, int maxBytes) {
        if (text == null || text.isEmpty()) {
            throw ProblemException.invalid(field, "must not be missing or empty");
        }
        return text(field, text, maxBytes);
    }

    public static String idempotencyKey(String field, String key) {
        if (!IDEMPOTENCY_KEY.matcher(key).matches()) {
            throw ProblemException.invalid(field, "must be 1 to 255 printable ASCII characters");
        }
        return key;
    }

    public static Map<String, String> env(@Nullable Map<String, String> given) {
        return variables("env", given);
    }

    public static Map<String, String> variables(String field, @Nullable Map<String, String> given) {
        Map<String, String> env = pairs(field, given, MAX_VARIABLES, MAX_ENV_BYTES, MAX_ENV_BYTES);
        int bytes = env.entrySet().stream()
                .mapToInt(pair -> (pair.getKey() + pair.getValue()).getBytes(UTF_8).length)
                .sum();
        if (bytes > MAX_ENV_BYTES) {
            throw ProblemException.invalid(
                    field, "must be at most %d bytes in all, not %d".formatted(MAX_ENV_BYTES, bytes));
        }
        return env;
    }

    public static Map<String, String> labels(@Nullable Map<String, String> given) {
        return pairs("labels", given, MAX_LABELS, MAX_LABEL_KEY_BYTES, MAX_LABEL_VALUE_BYTES);
    }

    /** The catalog stores these for each child, before the host is asked whether it has room for any. */
    static void copies(int count, Map<String, String> env, Map<String, String> labels, Network network) {
        String networkJson =
                network.egress().allow().isEmpty() && network.secrets().isEmpty() ? "" : StrictJson.write(network);
        int bytesEach = (StrictJson.write(env) + StrictJson.write(labels) + networkJson).getBytes(UTF_8).length;
        if ((long) count * bytesEach > MAX_COPIED_BYTES) {
            throw ProblemException.invalid(
                    "count",
                    "must be at most %d, not %d: each fork has %d bytes of env and labels, with its rules, and one call may copy %d"
                            .formatted(MAX_COPIED_BYTES / bytesEach, count, bytesEach, MAX_COPIED_BYTES));
        }
    }

    public static @Nullable String name(@Nullable String name) {
        if (name != null && !NAME.matcher(name).matches()) {
            throw ProblemException.invalid(
                    "name", "must be 1 to 63 ASCII letters, digits, '.', '_' or '-', and start with a letter or digit");
        }
        if (name != null && Ids.isSandbox(name)) {
            throw ProblemException.invalid("name", "must not look like a sandbox id");
        }
        return name;
    }

    private static Map<String, String> pairs(
            String field, @Nullable Map<String, String> given, int maxPairs, int maxKeyBytes, int maxValueBytes) {
        Map<String, String> pairs = given == null ? Map.of() : given;
        if (pairs.size() > maxPairs) {
            throw ProblemException.invalid(
                    field, "must have at most %d entries, not %d".formatted(maxPairs, pairs.size()));
        }
        pairs.forEach((key, value) -> {
            String quoted = ProblemException.quote(key);
            if (requiredText(field + " key " + quoted, key, maxKeyBytes).contains("=")) {
                throw ProblemException.invalid(field + " key " + quoted, "must not contain '='");
            }
            text(field + " value of " + quoted, value, maxValueBytes);
        });
        return pairs;
    }
}
