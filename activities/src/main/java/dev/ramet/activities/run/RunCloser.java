package dev.ramet.activities.run;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Ends runs and deletes them. Both may be repeated, and the catalog changes only once the host has confirmed. */
public final class RunCloser {
    private final Runs runs;
    private final RunSteps steps;
    private final Checkpoints checkpoints;
    private final RunJournal journal;
    private final OwnedSandboxes owned;

    public RunCloser(Runs runs, RunSteps steps, Checkpoints checkpoints, RunJournal journal, OwnedSandboxes owned) {
        this.runs = runs;
        this.steps = steps;
        this.checkpoints = checkpoints;
        this.journal = journal;
        this.owned = owned;
    }

    /** Twice is fine. */
    public void delete(String tenantId, String runId) {
        Optional<Run> found = runs.find(tenantId, runId);
        if (found.isEmpty() && runs.wasDeleted(tenantId, runId)) {
            return;
        }
        Run run = found.orElseThrow(() -> Runs.unknown(runId));
        if (!run.ended()) {
            throw new ProblemException(
                    ProblemCode.CONFLICT, "Run '%s' has not ended. Finish or cancel it first.".formatted(runId));
        }
        owned.close(run.owner(), false);
        journal.change(run, now -> {
            checkpoints.forgetAll(now);
            steps.deleteAll(now);
            runs.set(now, "deleted_at_millis = ?", System.currentTimeMillis());
        });
    }

    /** For a run whose end has been asked for. It goes round again if a cancel overtakes another end. */
    Run close(Run asked) {
        Run run = runs.reread(asked);
        while (!run.ended()) {
            Run.Ending ending = requireNonNull(run.ending());
            checkpoints.deleteDiscarded(run.owner().ownerId());
            owned.close(run.owner(), ending != Run.Ending.CANCEL);
            journal.change(run, now -> {
                if (!now.ended() && now.ending() == ending) {
                    recordEnd(now, ending);
                }
            });
            run = runs.reread(run);
        }
        return run;
    }

    /** Null for a run that finishes. */
    static @Nullable Problem whyUnfinished(Run run) {
        return run.ending() == Run.Ending.CANCEL
                ? new Problem(ProblemCode.CONFLICT, "Run '%s' was cancelled.".formatted(run.runId()))
                : run.problem();
    }

    private void recordEnd(Run run, Run.Ending ending) {
        Run.State state = switch (ending) {
            case SEALED -> Run.State.FINISHED;
            case CANCEL -> Run.State.CANCELLED;
            case FAIL -> Run.State.FAILED;
            case FINISH -> throw new IllegalStateException("Run " + run.runId() + " has no last checkpoint yet");
        };
        if (state == Run.State.CANCELLED) {
            checkpoints.forgetAll(run);
        }
        steps.close(run, whyUnfinished(run));
        runs.set(
                run,
                "state = ?, finished_at_millis = ?, setup = NULL",
                RunColumns.wordOf(state),
                System.currentTimeMillis());
    }
}
