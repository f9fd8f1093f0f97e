package dev.ramet.activities.evaluation.trial;

import com.google.protobuf.ByteString;
import dev.ramet.activities.artifact.Blob;
import dev.ramet.activities.artifact.InputFiles;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.guest.Command;
import dev.ramet.activities.guest.GuestFiles;
import dev.ramet.activities.guest.GuestProcesses;
import dev.ramet.activities.guest.Guests;
import dev.ramet.activities.guest.OutputBudget;
import dev.ramet.proto.guest.Exit;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Opens sandboxes' workspaces over the guest link. */
public final class Workspaces {
    private final Guests guests;
    private final OutputBudget budget;
    private final InputFiles inputFiles;

    public Workspaces(Guests guests, OutputBudget budget, InputFiles inputFiles) {
        this.guests = guests;
        this.budget = budget;
        this.inputFiles = inputFiles;
    }

    /** Throws unless the sandbox is running. */
    public Workspace of(Sandbox sandbox) {
        GuestProcesses processes = guests.processesOf(sandbox);
        GuestFiles files = guests.filesOf(sandbox);
        return new Workspace() {
            @Override
            public GuestProcesses.Finished run(String key, List<String> argv, @Nullable Duration timeout) {
                Double seconds = timeout == null ? null : (double) timeout.toMillis() / 1000;
                try (OutputBudget.Share share = budget.newShare()) {
                    GuestProcesses.Finished finished = processes.execThenGather(
                            own(key), new Command(argv, null, null, null, ByteString.EMPTY, seconds), share);
                    if (usedUp(timeout, finished.exit())) {
                        // The stages share one allowance, so a stall in any of them counts. The VM has run nothing
                        // else.
                        processes.requireNoDiskStallSince(Instant.EPOCH);
                    }
                    return finished;
                }
            }

            @Override
            public void write(Map<String, Blob> content) {
                inputFiles.writeInto(files, sandbox.tenantId(), own("files"), content);
            }

            @Override
            public GuestFiles.Download read(String path) {
                return files.read(path);
            }
        };
    }

    private static boolean usedUp(@Nullable Duration timeout, Exit exit) {
        return exit.getTimedOut() || (timeout != null && exit.getDurationMicros() / 1000 >= timeout.toMillis());
    }

    /** No user's idempotency key has a NUL, so none names one of these. */
    private static String own(String key) {
        return "evaluation\0" + key;
    }
}
