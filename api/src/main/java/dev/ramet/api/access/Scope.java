package dev.ramet.api.access;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** What a sandbox token may do with its sandbox. */
public enum Scope {
    INFO,
    EXEC,
    FILES,
    FORK,
    PREVIEW;

    /** Those of a sandbox's own {@code token}. */
    public static final Set<Scope> STANDARD = Set.of(INFO, EXEC, FILES, FORK);

    public String wireName() {
        return name().toLowerCase(Locale.ROOT);
    }

    public static Optional<Scope> fromWireName(String wireName) {
        return Arrays.stream(values())
                .filter(scope -> scope.wireName().equals(wireName))
                .findFirst();
    }

    public static List<String> wireNames(Set<Scope> scopes) {
        return scopes.stream().sorted().map(Scope::wireName).toList();
    }
}
