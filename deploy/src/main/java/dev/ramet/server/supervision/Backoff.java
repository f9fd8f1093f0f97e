package dev.ramet.server.supervision;

import java.time.Duration;

/** The pause before a restart: it doubles while a service keeps failing, and starts over after a steady run. */
final class Backoff {
    private static final Duration SHORTEST = Duration.ofMillis(100);
    private static final Duration LONGEST = Duration.ofSeconds(10);
    private static final Duration STEADY_RUN = Duration.ofSeconds(30);

    private Duration next = SHORTEST;

    Duration after(Duration run) {
        Duration pause = run.compareTo(STEADY_RUN) >= 0 ? SHORTEST : next;
        next = Duration.ofMillis(Math.min(pause.toMillis() * 2, LONGEST.toMillis()));
        return pause;
    }
}
