package dev.ramet.server;

import dev.ramet.server.supervision.Daemon;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Waits until api says that the whole server is ready, or names the daemon that is in the way. */
record Readiness(Home home, Ports ports, Consumer<String> progress) {
    private static final Duration POLL_INTERVAL = Duration.ofMillis(100);
    private static final Duration PROGRESS_INTERVAL = Duration.ofSeconds(15);
    private static final int PROBE_TIMEOUT_MILLIS = 5000;
    private static final int LOG_LINES_SHOWN = 40;

    void await(Duration patience) throws IOException, InterruptedException {
        long startedNanos = System.nanoTime();
        Duration nextReport = PROGRESS_INTERVAL;
        while (!isReady()) {
            checkForFailure();
            Duration waited = Duration.ofNanos(System.nanoTime() - startedNanos);
            if (waited.compareTo(patience) >= 0) {
                throw blame(laggard(), "was not ready after " + patience.toSeconds() + " s");
            }
            if (waited.compareTo(nextReport) >= 0) {
                progress.accept("Waiting for %s (%d s)".formatted(laggard().name(), waited.toSeconds()));
                nextReport = waited.plus(PROGRESS_INTERVAL);
            }
            Thread.sleep(POLL_INTERVAL);
        }
    }

    private void checkForFailure() throws IOException {
        for (Daemon daemon : home.daemons()) {
            Optional<String> failure = daemon.failure();
            if (failure.isPresent()) {
                throw blame(daemon, failure.get());
            }
        }
        for (Daemon supervisor : List.of(home.supervisor(), home.hostSupervisor())) {
            if (!supervisor.isRunning()) {
                throw blame(supervisor, "has ended");
            }
        }
    }

    private Daemon laggard() {
        if (!Ports.isListening(ports.temporal())) {
            return home.temporal();
        }
        return Ports.isListening(ports.hostd()) ? home.api() : home.hostd();
    }

    private boolean isReady() throws IOException {
        HttpURLConnection probe =
                (HttpURLConnection) URI.create(ports.url() + "/readyz").toURL().openConnection(Proxy.NO_PROXY);
        probe.setConnectTimeout(PROBE_TIMEOUT_MILLIS);
        probe.setReadTimeout(PROBE_TIMEOUT_MILLIS);
        probe.setInstanceFollowRedirects(false);
        try {
            return probe.getResponseCode() == HttpURLConnection.HTTP_OK;
        } catch (IOException notYet) {
            return false;
        } finally {
            probe.disconnect();
        }
    }

    private static LaunchException blame(Daemon daemon, String phrase) throws IOException {
        String tail = daemon.log().tail(LOG_LINES_SHOWN).indent(4).stripTrailing();
        return new LaunchException("%s %s. The end of %s:%n%s"
                .formatted(daemon.name(), phrase, daemon.log().path(), tail));
    }
}
