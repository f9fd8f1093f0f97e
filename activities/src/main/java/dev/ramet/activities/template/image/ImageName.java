package dev.ramet.activities.template.image;

import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where an image is, with Docker's defaults filled in. {@code version} is a tag or a digest. */
public record ImageName(String registry, String repository, String version) {
    private static final String DOCKER_HUB = "docker.io";

    private static final Set<String> HUB_ALIASES = Set.of("index.docker.io", "registry-1.docker.io");
    private static final Pattern REGISTRY = Pattern.compile("[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:[1-9][0-9]{0,4})?");
    private static final Pattern REST = Pattern.compile(
            "([a-z0-9][a-z0-9._-]*+(?:/[a-z0-9][a-z0-9._-]*+)*+)(?::(\\w[\\w.-]{0,127}))?(?:@(sha256:[0-9a-f]{64}))?");
    private static final int MAX_CHARS = 512;

    /** A mistake is an {@code IllegalArgumentException} for the user. */
    public static ImageName parse(String text) {
        int slash = text.indexOf('/');
        String first = slash < 0 ? "" : text.substring(0, slash);
        boolean namesRegistry = first.contains(".") || first.contains(":") || first.equals("localhost");
        Matcher rest = REST.matcher(namesRegistry ? text.substring(slash + 1) : text);
        if (text.length() > MAX_CHARS || !rest.matches()) {
            throw new IllegalArgumentException(ProblemException.quote(text)
                    + " is not an image's name, such as python:3.13 or example.com/team/app:1, in lower case");
        }
        String registry = namesRegistry ? registry(first) : DOCKER_HUB;
        String repository = registry.equals(DOCKER_HUB) && !rest.group(1).contains("/")
                ? "library/" + rest.group(1)
                : rest.group(1);
        return new ImageName(
                registry, repository, requireNonNullElse(rest.group(3), requireNonNullElse(rest.group(2), "latest")));
    }

    /** The one spelling of a registry's host and port. */
    public static String registry(String text) {
        String lower = text.toLowerCase(Locale.ROOT);
        if (lower.length() > MAX_CHARS || !REGISTRY.matcher(lower).matches()) {
            throw new IllegalArgumentException(ProblemException.quote(text) + " is not a registry's HOST or HOST:PORT");
        }
        return HUB_ALIASES.contains(lower) ? DOCKER_HUB : lower;
    }

    public static String hostOf(String registry) {
        return registry.split(":", 2)[0];
    }

    String server() {
        return registry.equals(DOCKER_HUB) ? "registry-1.docker.io" : registry;
    }

    @Override
    public String toString() {
        return registry + "/" + repository + (version.contains(":") ? "@" : ":") + version;
    }
}
