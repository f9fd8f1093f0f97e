package dev.ramet.server;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;

/** The steps of {@code up} and {@code down} that need root. Another user gets them done through sudo. */
record HostSide(Home home, Commands commands) {
    static final String START = "start-host";
    static final String STOP = "stop-host";
    static final String SUPERVISE = "supervise-host";

    void start() throws IOException, InterruptedException {
        if (!Privilege.isRoot()) {
            sudo(START, "hostd needs root to run virtual machines; api and Temporal run as you");
            return;
        }
        // A hostd that outlived its supervisor would pass for ready just before it is replaced.
        home.hostd().stop();
        home.hostSupervisor().startDetached(commands.withSettings(SUPERVISE));
    }

    /** Stops hostd, then ends every VM. */
    void stop() throws IOException, InterruptedException {
        if (!Privilege.isRoot()) {
            sudo(STOP, "Stopping hostd and its virtual machines needs root");
            return;
        }
        home.hostSupervisor().stop();
        home.hostd().stop();
        if (Files.isDirectory(home.hostState()) && !Commands.succeeds(commands.hostdTeardown())) {
            throw new LaunchException("hostd could not clean up: mend what it reports above, then run 'down' again");
        }
    }

    private void sudo(String subcommand, String reason) throws IOException, InterruptedException {
        System.out.println(reason + ": using sudo.");
        List<String> command = commands.withSettings(subcommand);
        command.addFirst("sudo");
        if (!Commands.succeeds(command)) {
            throw new LaunchException("the step that runs through sudo failed, for the reason above");
        }
    }
}
