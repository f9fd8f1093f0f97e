package dev.ramet.activities.run;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Sandboxes;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import java.util.Optional;
import java.util.function.BiConsumer;

/** A run's sandbox once it has started: working in it, noticing that it is gone, and bringing it back. */
public final class RunSandboxes {
    private final Sandboxes sandboxes;
    private final OwnedSandboxes owned;
    private final RunJournal journal;

    public RunSandboxes(Catalog catalog, OwnedSandboxes owned, RunJournal journal) {
        this.sandboxes = catalog.sandboxes();
        this.owned = owned;
        this.journal = journal;
    }

    /**
     * Wakes the sandbox, and does the work with it and the claim's key. The sandbox is read before the claim is made, so
     * the work cannot reach a VM that a later recovery has started.
     */
    void claim(Run run, BiConsumer<Sandbox, String> work) {
        awake(run)
                .ifPresent(sandbox -> journal.claim(run, sandbox.machine().resetCount())
                        .ifPresent(key -> {
                            try {
                                work.accept(sandbox, key);
                            } catch (ProblemException failure) {
                                workFailed(run, sandbox, failure);
                            }
                        }));
    }

    /** A snapshot that holds the work: one of a sandbox that was rolled back meanwhile would not. */
    Checkpoints.Saved save(Run run, Sandbox sandbox, String key, boolean ofFailure) {
        Checkpoints.Saved saved =
                new Checkpoints.Saved(key, owned.capture(run.owner(), key, sandbox.sandboxId(), true), ofFailure);
        if (wasReset(sandbox, read(run))) {
            journal.spoiled(run, saved);
            throw new ProblemException(ProblemCode.UNAVAILABLE, "The sandbox was rolled back during its checkpoint.");
        }
        return saved;
    }

    /** For a run that has nothing to do. A paused sandbox stays paused. */
    void check(Run run) {
        recordIfGone(run, read(run));
    }

    void recover(Run run) {
        Run.Checkpoint checkpoint = requireNonNull(run.checkpoint());
        try {
            owned.rollback(
                    run.owner(), "rollback/" + run.epoch(), requireNonNull(run.sandboxId()), checkpoint.snapshotId());
            journal.recovered(run, checkpoint);
        } catch (ProblemException failure) {
            if (read(run).state() == Sandbox.State.DESTROYED) {
                journal.fail(run, destroyed(run));
            } else if (isAboutSnapshot(failure)) {
                journal.checkpointFailed(run, checkpoint, failure.problem());
            } else {
                throw failure;
            }
        }
    }

    private Optional<Sandbox> awake(Run run) {
        try {
            Sandbox sandbox = read(run);
            // Not asking the host saves every step a call. The work finds a dead VM soon enough.
            if (sandbox.state() != Sandbox.State.RUNNING) {
                sandbox = owned.awake(run.owner(), sandbox.sandboxId());
            }
            return recordIfGone(run, sandbox) ? Optional.empty() : Optional.of(sandbox);
        } catch (ProblemException failure) {
            if (!isAboutSnapshot(failure)) {
                throw failure;
            }
            journal.lost(run, failure.problem().detail());
            return Optional.empty();
        }
    }

    private void workFailed(Run run, Sandbox sandbox, ProblemException failure) {
        if (RunWorker.passes(failure)) {
            throw failure;
        }
        Sandbox now = read(run);
        if (recordIfGone(run, now)) {
            return;
        }
        if (wasReset(sandbox, now)) {
            throw RunWorker.outage(failure);
        }
        if (failure.code() != ProblemCode.SANDBOX_FAILED) {
            throw failure;
        }
        journal.lost(run, failure.problem().detail());
    }

    private static boolean wasReset(Sandbox earlier, Sandbox now) {
        return earlier.machine().resetCount() != now.machine().resetCount();
    }

    private boolean recordIfGone(Run run, Sandbox sandbox) {
        if (sandbox.state() == Sandbox.State.DESTROYED) {
            journal.fail(run, destroyed(run));
            return true;
        }
        if (sandbox.state() == Sandbox.State.FAILED) {
            journal.lost(run, requireNonNull(sandbox.reason()));
            return true;
        }
        return false;
    }

    private Sandbox read(Run run) {
        return sandboxes.resolve(run.owner().tenantId(), requireNonNull(run.sandboxId()));
    }

    private static boolean isAboutSnapshot(ProblemException failure) {
        return failure.code() == ProblemCode.SNAPSHOT_NOT_FOUND || failure.code() == ProblemCode.SNAPSHOT_UNUSABLE;
    }

    private static Problem destroyed(Run run) {
        return new Problem(
                ProblemCode.SANDBOX_NOT_FOUND,
                "The run's sandbox %s was destroyed. Its checkpoints stay: start another run from one."
                        .formatted(run.sandboxId()));
    }
}
