package dev.ramet.activities.run;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;

/** Makes a run's sandbox, and the checkpoint of its start. */
public final class RunStarter {
    private static final String SOURCE_KEY = "source";

    private final Runs runs;
    private final RunJournal journal;
    private final OwnedSandboxes owned;

    public RunStarter(Runs runs, RunJournal journal, OwnedSandboxes owned) {
        this.runs = runs;
        this.journal = journal;
        this.owned = owned;
    }

    void start(Run run) {
        runs.setupOf(run).ifPresent(setup -> {
            try {
                start(run, setup);
            } catch (ProblemException failure) {
                if (failure.code() == ProblemCode.QUOTA_EXCEEDED) {
                    journal.fail(run, failure.problem());
                    return;
                }
                if (failure.code() != ProblemCode.CAPACITY_EXCEEDED
                        || runs.waitedForRoom(run).toMillis() < setup.capacityTimeoutMillis()) {
                    throw failure;
                }
                String detail =
                        "The host has no room (%s). Destroy some sandboxes, ask for less, or raise capacity_timeout."
                                .formatted(failure.getMessage());
                journal.fail(run, new Problem(ProblemCode.CAPACITY_EXCEEDED, detail));
            }
        });
    }

    private void start(Run run, Setup setup) {
        Sandbox sandbox;
        try {
            sandbox = makeSandbox(run, setup);
        } catch (ProblemException failure) {
            if (RunWorker.passes(failure)) {
                throw failure;
            }
            journal.fail(run, failure.problem());
            return;
        }
        String key = "start/" + run.epoch();
        try {
            String snapshotId = owned.capture(run.owner(), key, sandbox.sandboxId(), true);
            journal.started(run, sandbox.sandboxId(), new Checkpoints.Saved(key, snapshotId, false), SOURCE_KEY);
        } catch (ProblemException failure) {
            if (!RunWorker.passes(failure)) {
                startOver(run, sandbox, key);
            }
            throw failure;
        }
    }

    private Sandbox makeSandbox(Run run, Setup setup) {
        String key = "sandbox/" + run.epoch();
        if (setup.source() == null) {
            return owned.create(run.owner(), key, setup.template(), setup.options());
        }
        String snapshotId = owned.capture(run.owner(), SOURCE_KEY, setup.source(), false);
        return owned.restore(run.owner(), key, snapshotId, setup.options());
    }

    /**
     * With no checkpoint to go back to, the sandbox is replaced. The epoch moves first, so that a late repeat cannot
     * destroy the sandbox of a run that has started. What a crash then leaves goes when the run ends.
     */
    private void startOver(Run run, Sandbox sandbox, String key) {
        journal.startOver(run, key);
        if (!sandbox.sandboxId().equals(runs.reread(run).sandboxId())) {
            owned.destroy(run.owner(), sandbox.sandboxId());
        }
    }
}
