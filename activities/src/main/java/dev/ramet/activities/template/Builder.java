package dev.ramet.activities.template;

import com.google.protobuf.ByteString;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Snapshot;
import dev.ramet.activities.guest.Command;
import dev.ramet.activities.guest.GuestBuild;
import dev.ramet.activities.guest.GuestProcesses;
import dev.ramet.proto.guest.Exit;
import dev.ramet.proto.guest.Output;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One attempt at a build: make the files, start the start command, wait until it is ready, capture. */
final class Builder {
    private final Build build;
    private final Definition definition;
    private final BuildTools tools;
    private final Transcript transcript;
    private final Workshop workshop;

    Builder(Build build, BuildTools tools, Transcript transcript) {
        this.build = build;
        this.definition = build.definition();
        this.tools = tools;
        this.transcript = transcript;
        this.workshop = new Workshop(build, tools, transcript);
    }

    Snapshot build() {
        return Blame.input(
                () -> finish(makeFiles()), cause -> Character.toUpperCase(cause.charAt(0)) + cause.substring(1));
    }

    private StageState makeFiles() throws IOException {
        Bases bases = new Bases(build, tools, workshop, transcript);
        if (definition.image() != null) {
            return bases.named(definition.image());
        }
        if (definition.imageArtifactId() != null) {
            return bases.archived(definition.imageArtifactId());
        }
        return new Stages(build, tools, workshop, bases, transcript).buildTarget();
    }

    private Snapshot finish(StageState state) {
        Sandbox sandbox = workshop.at(state.snapshot);
        GuestBuild guest = tools.guests().buildOf(sandbox);
        guest.furnish(state.profile());
        Service service = null;
        if (definition.start() != null) {
            transcript.say("Starting the start command");
            service = new Service(
                    tools.guests().processesOf(sandbox), guest.startService(command(definition.start(), null)));
        }
        if (definition.ready() != null) {
            transcript.say("Waiting until it is ready");
            awaitReady(guest, definition.ready(), service);
        }
        guest.settle(false);
        if (service != null) {
            service.requireWell();
        }
        transcript.say("Saving the template");
        return workshop.capture(sandbox);
    }

    private void awaitReady(GuestBuild guest, List<String> ready, @Nullable Service service) {
        long deadlineNanos = System.nanoTime()
                + Duration.ofMillis(definition.readyTimeoutMillis()).toNanos();
        Transcript lastCheck = new Transcript(_ -> {});
        for (long left = deadlineNanos - System.nanoTime(); left > 0; left = deadlineNanos - System.nanoTime()) {
            Transcript check = new Transcript(_ -> {});
            Exit exit = guest.run(command(ready, left / 1e9), check::hear);
            if (exit.getExitCode() == 0) {
                return;
            }
            lastCheck = exit.getTimedOut() ? lastCheck : check;
            if (service != null) {
                service.requireWell();
            }
            GuestProcesses.pause();
        }
        throw lastCheck.failure(
                "The ready command did not succeed in %s s".formatted(definition.readyTimeoutMillis() / 1000.0));
    }

    private static Command command(List<String> argv, @Nullable Double timeoutSeconds) {
        return new Command(argv, null, null, null, ByteString.EMPTY, timeoutSeconds);
    }

    /** The start command. It may exit with 0, as one does that leaves a daemon behind. */
    private final class Service {
        private final GuestProcesses processes;
        private final String processId;
        private long offset;

        Service(GuestProcesses processes, String processId) {
            this.processes = processes;
            this.processId = processId;
        }

        void requireWell() {
            Output output = processes.output(processId, offset, 0);
            transcript.hear(output);
            offset = output.getNextOffset();
            if (output.getExit().getExitCode() != 0) {
                throw transcript.failure("The start command", output.getExit());
            }
        }
    }
}
