package dev.ramet.activities.template.dockerfile;

import dev.ramet.activities.ProblemException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One instruction, with its lines joined and its variables not yet expanded.
 *
 * @param flags those before the arguments, without their dashes
 * @param list the arguments, if they were written as a JSON list
 */
public record Instruction(
        int line,
        Keyword keyword,
        List<Flag> flags,
        String arguments,
        @Nullable List<String> list,
        List<Heredoc> heredocs) {
    private static final int MAX_SHOWN_CHARS = 200;

    public enum Keyword {
        FROM("platform"),
        RUN("mount"),
        COPY("from", "chown", "chmod", "link"),
        ADD("chown", "chmod", "link"),
        ARG,
        ENV,
        WORKDIR,
        USER,
        SHELL,
        CMD,
        ENTRYPOINT,
        HEALTHCHECK("interval", "timeout", "start-period", "start-interval", "retries"),
        EXPOSE,
        LABEL,
        MAINTAINER,
        STOPSIGNAL,
        VOLUME;

        @SuppressWarnings("ImmutableEnumChecker")
        final List<String> flags;

        Keyword(String... flags) {
            this.flags = List.of(flags);
        }
    }

    public record Flag(String name, String value) {}

    /** {@code marker} is the word that announced it, such as {@code <<-"END"}. */
    public record Heredoc(String marker, String name, String content) {
        public boolean expands() {
            return marker.endsWith(name);
        }
    }

    public Optional<String> flag(String name) {
        return flags.stream()
                .filter(flag -> flag.name().equals(name))
                .map(Flag::value)
                .findFirst();
    }

    @Override
    public String toString() {
        String given = flags.stream()
                .map(flag -> "--" + flag.name() + (flag.value().isEmpty() ? " " : "=" + flag.value() + " "))
                .collect(Collectors.joining());
        return ProblemException.abridge((keyword + " " + given + arguments).replaceAll("[ \t]+", " "), MAX_SHOWN_CHARS);
    }
}
