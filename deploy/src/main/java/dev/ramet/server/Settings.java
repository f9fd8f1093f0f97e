package dev.ramet.server;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/** The environment variables that configure the launcher. An empty one counts as unset. */
record Settings(Map<String, String> environment) {
    private static final int DEFAULT_PORT = 7263;

    // hostd may have many VMs to adopt, on a host that they keep busy.
    private static final int DEFAULT_READY_TIMEOUT_SECONDS = 600;

    Path home() {
        return path("RAMET_HOME").orElseGet(() -> userHome().resolve(".ramet"));
    }

    Path cache() {
        return path("RAMET_CACHE")
                .orElseGet(() -> path("XDG_CACHE_HOME")
                        .orElseGet(() -> userHome().resolve(".cache"))
                        .resolve("ramet"));
    }

    /** Zero asks for free ports. */
    int port() {
        return number("RAMET_PORT", 0, Ports.HIGHEST_API_PORT).orElse(DEFAULT_PORT);
    }

    Optional<Integer> previewPort() {
        return number("RAMET_PREVIEW_PORT", 1, Ports.HIGHEST_PORT);
    }

    /** Zero asks for a free port, and by default there is no UI: it has no sign-in, and answers to any host name. */
    Optional<Integer> temporalUiPort() {
        String name = "RAMET_TEMPORAL_UI_PORT";
        return text(name).filter("off"::equals).isPresent() ? Optional.empty() : number(name, 0, Ports.HIGHEST_PORT);
    }

    /** api would refuse half a configuration too, but only after the slow steps of {@code up}. */
    void checkOidc() {
        if (text("RAMET_OIDC_ISSUER").isPresent() != text("RAMET_OIDC_AUDIENCE").isPresent()) {
            throw new LaunchException(
                    "RAMET_OIDC_ISSUER and RAMET_OIDC_AUDIENCE need each other: set both, or neither");
        }
        if (text("RAMET_OIDC_CLIENT_ID").isPresent()
                && text("RAMET_OIDC_ISSUER").isEmpty()) {
            throw new LaunchException("RAMET_OIDC_CLIENT_ID needs RAMET_OIDC_ISSUER and RAMET_OIDC_AUDIENCE");
        }
    }

    /** sudo would drop the bucket's variables, and leave api with a bucket that hostd does not save to. */
    void checkBucket(boolean asRoot) {
        if (text("RAMET_BUCKET").isPresent() && !asRoot) {
            throw new LaunchException("RAMET_BUCKET cannot pass through sudo to hostd: run 'up' as root, or unset it");
        }
    }

    Optional<Integer> memoryBudgetMib() {
        return number("RAMET_MEMORY_BUDGET_MIB", 1, 999_999_999);
    }

    Duration readyTimeout() {
        return Duration.ofSeconds(
                number("RAMET_READY_TIMEOUT_SECONDS", 1, 86_400).orElse(DEFAULT_READY_TIMEOUT_SECONDS));
    }

    Optional<String> text(String name) {
        return Optional.ofNullable(environment.get(name)).filter(value -> !value.isEmpty());
    }

    private Path userHome() {
        return path("HOME").orElseGet(() -> Path.of(System.getProperty("user.home")));
    }

    Optional<Path> path(String name) {
        return text(name).map(value -> Path.of(value).toAbsolutePath().normalize());
    }

    private Optional<Integer> number(String name, int lowest, int highest) {
        return text(name).map(value -> {
            int number = value.matches("[0-9]{1,9}") ? Integer.parseInt(value) : -1;
            if (number < lowest || number > highest) {
                throw new LaunchException(
                        "%s must be a whole number from %d to %d, not '%s'".formatted(name, lowest, highest, value));
            }
            return number;
        });
    }
}
