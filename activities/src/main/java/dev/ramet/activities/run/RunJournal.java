package dev.ramet.activities.run;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.artifact.CommandResult;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Database;
import dev.ramet.activities.identity.Ids;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.run.RunActivities.Next;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Every change that a run's work makes, each in one transaction. A change names the reading of the run on which the
 * work began, and is dropped if the run has moved on since. So a late repeat of an activity changes nothing.
 */
public final class RunJournal {
    /** A step is given up once this many VMs in a row have died under it. */
    private static final int MAX_LOSSES = 10;

    private static final String NO_CLAIM =
            "claim_key = NULL, claim_reset_count = NULL, claim_refusal_code = NULL, claim_refusal_detail = NULL";

    private final Database database;
    private final Runs runs;
    private final RunSteps steps;
    private final Checkpoints checkpoints;
    private final RunChanges changes;
    private final Recoveries recoveries;

    public RunJournal(Catalog catalog, Runs runs, RunSteps steps, Checkpoints checkpoints, RunChanges changes) {
        this.database = catalog.database();
        this.runs = runs;
        this.steps = steps;
        this.checkpoints = checkpoints;
        this.changes = changes;
        this.recoveries = new Recoveries(catalog);
    }

    public void requestFinish(Run run) {
        change(run, now -> {
            if (now.ending() == null) {
                setEnding(now, Run.Ending.FINISH);
            }
        });
    }

    public void requestCancel(Run run) {
        change(run, now -> {
            if (!now.ended()) {
                stop(now, Run.Ending.CANCEL, null);
            }
        });
    }

    /** Whatever the run is doing, unless it is being closed already. */
    void requestFailure(Run run, Problem problem) {
        change(run, now -> {
            if (now.next() != Next.CLOSE) {
                stop(now, Run.Ending.FAIL, problem);
            }
        });
    }

    void fail(Run run, Problem problem) {
        ifStanding(run, now -> stop(now, Run.Ending.FAIL, problem));
    }

    void started(Run run, String sandboxId, Checkpoints.Saved first, String sourceKey) {
        ifStanding(run, now -> {
            runs.set(now, "state = 'running', sandbox_id = ?, setup = NULL", sandboxId);
            checkpoints.add(now, first, 0);
            checkpoints.discard(now, sourceKey);
        });
    }

    /** Has the start tried again under new keys. */
    void startOver(Run run, String checkpointKey) {
        ifStanding(run, now -> {
            runs.set(now, "epoch = epoch + 1");
            checkpoints.discard(now, checkpointKey);
        });
    }

    /**
     * Takes up the next step, or the last checkpoint. Returns the key for its snapshot: the same for every repeat, and
     * a new one if the user has rolled the sandbox back since. Empty if it is too late.
     */
    Optional<String> claim(Run run, int resetCount) {
        return database.write(() -> {
            Run now = runs.reread(run);
            if (!now.standsAs(run)) {
                return Optional.empty();
            }
            if (now.claim() != null && now.claim().resetCount() == resetCount) {
                return Optional.of(now.claim().key());
            }
            if (now.claim() == null && now.next() == Next.STEP) {
                steps.begin(now);
            }
            abandonClaim(now);
            String key = Ids.derive("checkpoint/", Ids.newSecret());
            runs.set(
                    now,
                    "claim_key = ?, claim_reset_count = ?, claimed_at_millis = ?",
                    key,
                    resetCount,
                    System.currentTimeMillis());
            return Optional.of(key);
        });
    }

    /** Comes before the snapshot, which a repeat gets back as it is, even if the guest would now start the step. */
    void refused(Run run, String key, Problem refusal) {
        ifClaimed(
                run,
                key,
                null,
                now -> runs.set(
                        now,
                        "claim_refusal_code = ?, claim_refusal_detail = ?",
                        refusal.code().wireName(),
                        refusal.detail()));
    }

    /** For a snapshot that is of no use. While its claim stands, the next claim discards it. */
    void spoiled(Run run, Checkpoints.Saved saved) {
        ifClaimed(run, saved.key(), saved, _ -> {});
    }

    /** Records a step's outcome and its checkpoint together. A step that has an outcome already keeps it. */
    void applied(Run run, String key, StepEnd end, Checkpoints.@Nullable Saved saved) {
        ifClaimed(run, key, saved, now -> {
            int appliedCount = now.steps().applied() + 1;
            if (appliedCount > now.steps().done()) {
                switch (end) {
                    case StepEnd.Exited(CommandResult result) -> steps.recordResult(now, result);
                    case StepEnd.Refused(Problem problem) -> steps.recordError(now, problem);
                }
            }
            steps.recordApplied(now, saved == null ? null : saved.snapshotId());
            if (saved != null) {
                checkpoints.add(now, saved, appliedCount);
            }
            runs.set(
                    now,
                    "applied_count = ?, done_count = ?, " + NO_CLAIM,
                    appliedCount,
                    Math.max(appliedCount, now.steps().done()));
        });
    }

    /** Passes over a step that was undone. */
    void skipped(Run run) {
        ifStanding(run, now -> runs.set(now, "applied_count = applied_count + 1"));
    }

    void sealed(Run run, Checkpoints.Saved last) {
        ifClaimed(run, last.key(), last, now -> {
            checkpoints.add(now, last, now.steps().applied());
            runs.set(now, NO_CLAIM);
            setEnding(now, Run.Ending.SEALED);
        });
    }

    /** The VM is gone. This comes before the rollback, so that nobody can claim work in the new VM for the old. */
    void lost(Run run, String reason) {
        ifStanding(run, now -> {
            abandonClaim(now);
            recoveries.begin(now, reason);
            runs.set(now, "recovering = TRUE, epoch = epoch + 1, recoveries = recoveries + 1");
            if (now.claim() != null && now.next() == Next.STEP && steps.countLoss(now) >= MAX_LOSSES) {
                giveUpStep(now, reason);
            }
        });
    }

    void recovered(Run run, Run.Checkpoint checkpoint) {
        ifStanding(run, now -> {
            recoveries.end(now, checkpoint);
            runs.set(now, "recovering = FALSE, applied_count = ?", checkpoint.appliedCount());
        });
    }

    /** Recovery moves on to the checkpoint before this one. Without one, the run fails. */
    void checkpointFailed(Run run, Run.Checkpoint checkpoint, Problem problem) {
        ifStanding(run, now -> {
            if (problem.code() == ProblemCode.SNAPSHOT_NOT_FOUND) {
                checkpoints.drop(now, checkpoint.sequence());
            } else {
                checkpoints.markUnusable(now, checkpoint.sequence());
            }
            runs.set(now, "epoch = epoch + 1");
            if (runs.reread(now).checkpoint() == null) {
                String detail = "The run lost its VM, and has no checkpoint that can be restored. " + problem.detail();
                stop(now, Run.Ending.FAIL, new Problem(problem.code(), detail));
            }
        });
    }

    /** Runs the work on the run as it is now, in one transaction, and then wakes whoever waits for the run. */
    void change(Run run, Consumer<Run> work) {
        database.write(() -> {
            work.accept(runs.reread(run));
            return true;
        });
        changes.announce(run);
    }

    private void giveUpStep(Run run, String reason) {
        RunStep step = steps.at(run, run.steps().applied());
        String cause = "The sandbox's VM died each of the %d times that step %s ran"
                .formatted(MAX_LOSSES, ProblemException.quote(step.key()));
        if (step.ended()) {
            String detail = "%s again, so its recorded effect cannot be restored. %s".formatted(cause, reason);
            stop(run, Run.Ending.FAIL, new Problem(ProblemCode.SANDBOX_FAILED, detail));
        } else {
            String detail = "%s. The run goes on from the state before it. The last time: %s".formatted(cause, reason);
            steps.recordError(run, new Problem(ProblemCode.SANDBOX_FAILED, detail));
            runs.set(run, "done_count = done_count + 1");
        }
    }

    private void stop(Run run, Run.Ending ending, @Nullable Problem problem) {
        abandonClaim(run);
        setEnding(run, ending);
        runs.set(
                run,
                "problem_code = ?, problem_detail = ?",
                problem == null ? null : problem.code().wireName(),
                problem == null ? null : problem.detail());
    }

    private void setEnding(Run run, Run.Ending ending) {
        runs.set(run, "ending = ?", RunColumns.wordOf(ending));
    }

    private void abandonClaim(Run run) {
        if (run.claim() != null) {
            checkpoints.discard(run, run.claim().key());
            runs.set(run, NO_CLAIM);
        }
    }

    private void ifStanding(Run run, Consumer<Run> work) {
        change(run, now -> {
            if (now.standsAs(run)) {
                work.accept(now);
            }
        });
    }

    /** A snapshot that comes too late is discarded again: it may have been made after the first deletion. */
    private void ifClaimed(Run run, String key, Checkpoints.@Nullable Saved saved, Consumer<Run> work) {
        change(run, now -> {
            if (now.claim() != null && now.claim().key().equals(key)) {
                work.accept(now);
            } else if (saved != null) {
                checkpoints.discard(now, key);
            }
        });
    }
}
