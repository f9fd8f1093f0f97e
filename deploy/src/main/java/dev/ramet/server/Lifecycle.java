package dev.ramet.server;

import dev.ramet.server.supervision.Daemon;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.Optional;

/** {@code up} and {@code down}. Each starts from whatever it finds, so either can be repeated after any failure. */
record Lifecycle(Settings settings, Home home, Commands commands) {
    static final String SUPERVISE = "supervise";

    void up() throws IOException, InterruptedException {
        int requestedPort = settings.port();
        Optional<Integer> previewPort = settings.previewPort();
        settings.checkOidc();
        settings.checkBucket(Privilege.isRoot());
        Duration patience = settings.readyTimeout();
        settings.memoryBudgetMib().ifPresent(mib -> System.out.println("Memory budget: " + mib + " MiB"));
        home.create();
        try (FileChannel _ = lock()) {
            Optional<Ports> earlier = home.publishedPorts();
            Optional<Ports> running = home.hasRunningDaemon() ? earlier : Optional.empty();
            Ports ports = running.orElseGet(() -> Ports.choose(requestedPort, previewPort));
            for (Daemon daemon : home.daemons()) {
                daemon.forgetFailure();
            }
            if (home.supervisor().isRunning() && home.hostSupervisor().isRunning()) {
                awaitReady(ports, patience);
                System.out.println("Ramet is already up at " + ports.url());
                return;
            }
            prepare(ports, running.isEmpty());
            start(ports, earlier.isEmpty(), patience);
            System.out.println("Ramet is up at " + ports.url());
            System.out.println("The SDK finds it through " + home.clientFile());
        }
    }

    void down() throws IOException, InterruptedException {
        if (!home.exists()) {
            System.out.println("Ramet is not running in " + home.directory());
            return;
        }
        try (FileChannel _ = lock()) {
            if (home.publishedPorts().isEmpty() && !home.hasRunningDaemon()) {
                System.out.println("Ramet is not running in " + home.directory());
                return;
            }
            stop();
            System.out.println("Ramet is down. Its data stays in " + home.directory());
        }
    }

    private void prepare(Ports ports, boolean needsFreePorts) throws IOException, InterruptedException {
        new Doctor(settings, home, commands).requireForStart(ports, needsFreePorts);
        if (needsFreePorts) {
            TemporalUi.choose(settings, ports).requireFree();
        }
        // A running hostd may be reading the images.
        if (!home.hostSupervisor().isRunning() && !Commands.succeeds(commands.buildImages())) {
            throw new LaunchException("the guest images could not be built, for the reason above");
        }
    }

    private void start(Ports ports, boolean fromNothing, Duration patience) throws IOException, InterruptedException {
        home.publish(ports);
        if (!home.hostSupervisor().isRunning()) {
            home.keepUpstreamProxy(settings.text(Commands.UPSTREAM_PROXY));
            new HostSide(home, commands).start();
        }
        if (!home.supervisor().isRunning()) {
            // Services that outlived their supervisor would answer for the ones about to replace them.
            stopUserServices();
            home.supervisor().startDetached(commands.withSettings(SUPERVISE));
        }
        System.out.println("Starting Temporal, hostd and api; logs are in "
                + home.directory().resolve("logs"));
        try {
            awaitReady(ports, patience);
        } catch (LaunchException failure) {
            throw new LaunchException(failure.getMessage() + "\n" + giveUp(fromNothing));
        }
    }

    /** Cleaning up ends every VM, so it is left to the operator if an earlier server may have left some. */
    private String giveUp(boolean fromNothing) throws InterruptedException {
        if (!fromNothing) {
            return "The supervisors keep trying. 'ramet-server down' stops them, and ends any sandboxes.";
        }
        try {
            stop();
            return "Everything that was started has been stopped.";
        } catch (IOException | LaunchException failure) {
            return "Cleaning up failed too (" + failure.getMessage() + "): run 'ramet-server down'.";
        }
    }

    private void stop() throws IOException, InterruptedException {
        home.supervisor().stop();
        // In case their supervisor was killed.
        stopUserServices();
        new HostSide(home, commands).stop();
        home.keepUpstreamProxy(Optional.empty());
        home.withdrawPorts();
    }

    private void stopUserServices() throws IOException, InterruptedException {
        home.api().stop();
        home.temporal().stop();
    }

    private void awaitReady(Ports ports, Duration patience) throws IOException, InterruptedException {
        new Readiness(home, ports, System.out::println).await(patience);
    }

    private FileChannel lock() throws IOException {
        return home.lock(() -> System.out.println("Waiting for another 'up' or 'down' in " + home.directory()));
    }
}
