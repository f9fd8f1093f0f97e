package dev.ramet.hostd.gateway.secrets;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.ramet.hostd.gateway.http.Refusal;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Puts values in place of placeholders in one request's headers. */
final class Injection {
    private static final int MAX_ADDED_BYTES = 256 * 1024;
    private static final int MAX_CREDENTIALS = 4;
    private static final Pattern BASIC = Pattern.compile("(?i)(basic +)([a-z0-9+/]+={0,2})");

    private final Map<String, String> valueByPlaceholder;
    private final Pattern placeholders;
    private final List<Swap> credentials = new ArrayList<>();
    private int addedBytes;

    /** Takes at least one secret. */
    Injection(List<Swap> secrets) {
        valueByPlaceholder = secrets.stream().collect(Collectors.toMap(Swap::shown, Swap::hidden, (first, _) -> first));
        placeholders = Pattern.compile(valueByPlaceholder.keySet().stream()
                .sorted(Comparator.comparingInt(String::length).reversed())
                .map(Pattern::quote)
                .collect(Collectors.joining("|")));
    }

    /** Returns the Basic credentials that it has made, each with the guest's own, so that an echo can be undone exactly. */
    List<Swap> apply(HttpHeaders headers) throws Refusal {
        List<Map.Entry<String, String>> given = headers.entries();
        headers.clear();
        for (Map.Entry<String, String> header : given) {
            // Under a wildcard, a value in Host could choose another site.
            boolean routes = HttpHeaderNames.HOST.contentEqualsIgnoreCase(header.getKey());
            headers.add(
                    header.getKey(),
                    routes ? header.getValue() : filled(header.getValue()).strip());
        }
        return credentials.subList(0, Math.min(credentials.size(), MAX_CREDENTIALS));
    }

    private String filled(String header) throws Refusal {
        Matcher basic = BASIC.matcher(header);
        if (!basic.matches()) {
            return replaced(header);
        }
        String plain = decoded(basic.group(2));
        if (!placeholders.matcher(plain).find()) {
            return replaced(header);
        }
        String encoded = Base64.getEncoder().encodeToString(replaced(plain).getBytes(ISO_8859_1));
        credentials.add(new Swap(encoded, basic.group(2)));
        return basic.group(1) + encoded;
    }

    private static String decoded(String base64) {
        try {
            return new String(Base64.getDecoder().decode(base64), ISO_8859_1);
        } catch (IllegalArgumentException _) {
            return "";
        }
    }

    /** In one pass, so that a value is never searched for placeholders. */
    private String replaced(String text) throws Refusal {
        StringBuilder out = new StringBuilder();
        Matcher found = placeholders.matcher(text);
        while (found.find()) {
            String value = valueByPlaceholder.getOrDefault(found.group(), "");
            addedBytes += value.length();
            if (addedBytes > MAX_ADDED_BYTES) {
                throw Refusal.invalid(431, "puts at most 256 KiB of secrets into one request.");
            }
            found.appendReplacement(out, Matcher.quoteReplacement(value));
        }
        return found.appendTail(out).toString();
    }
}
