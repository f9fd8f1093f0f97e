package dev.ramet.activities.hosts;

import dev.ramet.activities.ProblemException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a host's file names, which show its layout and other tenants' ids, out of what users are told. */
public final class HostPaths {
    private static final Logger LOG = LoggerFactory.getLogger(HostPaths.class);
    private static final int MAX_CHARS = 2000;
    /** An absolute path. It goes on past a space if the next word has a slash, as in a folder named "My Data". */
    private static final Pattern PATH =
            Pattern.compile("(?<![\\w/])(?:/(?!/)[^\\s:,;'\"()]++)(?: [^\\s:,;'\"()/]++/[^\\s:,;'\"()]++)*+");
    /** A step that waits for room meets the same refusal many times. */
    private static final AtomicReference<String> LAST_LOGGED = new AtomicReference<>("");

    private HostPaths() {}

    /** A host's message, cut to a length that suits a problem. If it names paths, it is logged with them. */
    public static String hide(String message) {
        String hidden = PATH.matcher(message).replaceAll("[path]");
        if (!hidden.equals(message) && !message.equals(LAST_LOGGED.getAndSet(message))) {
            LOG.warn("The host reported: {}", message);
        }
        return ProblemException.abridge(hidden, MAX_CHARS);
    }
}
