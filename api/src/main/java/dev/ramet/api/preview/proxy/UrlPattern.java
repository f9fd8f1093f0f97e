package dev.ramet.api.preview.proxy;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where previews are, as in {@code https://*.example.com}.
 *
 * @param portSuffix a colon and a port, or nothing
 */
public record UrlPattern(String scheme, String domain, String portSuffix) {
    private static final Pattern SETTING =
            Pattern.compile("(https?)://\\*\\.([a-z0-9-]+(?:\\.[a-z0-9-]+)*)(:[1-9][0-9]{0,4})?/?");
    private static final Pattern HOST = Pattern.compile("([a-z0-9-]{1,63})\\.([a-z0-9.-]{1,253})(?::[0-9]{1,5})?");

    /** One preview's origin, as the client named it. */
    record Origin(String scheme, String label, String host) {
        boolean isSecure() {
            return scheme.equals("https");
        }

        String url() {
            return scheme + "://" + host;
        }
    }

    public static UrlPattern parse(String setting) {
        Matcher parts = SETTING.matcher(setting.toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            throw new IllegalArgumentException(
                    "The preview URL must have the form https://*.example.com, with an optional port and no path, not '%s'"
                            .formatted(setting));
        }
        return new UrlPattern(parts.group(1), parts.group(2), parts.group(3) == null ? "" : parts.group(3));
    }

    static UrlPattern localhost(int port) {
        return new UrlPattern("http", "localhost", ":" + port);
    }

    String urlOf(String label) {
        return scheme + "://" + label + "." + domain + portSuffix + "/";
    }

    /** Any port will do: a tunnel or a proxy in front may have another. */
    Optional<Origin> originOf(String hostHeader) {
        Matcher host = HOST.matcher(hostHeader.toLowerCase(Locale.ROOT));
        return host.matches() && host.group(2).equals(domain)
                ? Optional.of(new Origin(scheme, host.group(1), host.group()))
                : Optional.empty();
    }
}
