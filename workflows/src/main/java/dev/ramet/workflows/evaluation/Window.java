package dev.ramet.workflows.evaluation;

import dev.ramet.workflows.evaluation.BestOfN.Progress;
import dev.ramet.workflows.evaluation.EvaluationActivities.Admitted;
import dev.ramet.workflows.evaluation.EvaluationActivities.Tried;
import io.temporal.workflow.Async;
import io.temporal.workflow.Promise;
import io.temporal.workflow.Workflow;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Keeps as many candidates under way as the concurrency allows, in list order. */
final class Window {
    /** A candidate adds about six events to the history. */
    static final int STARTS_PER_RUN = 100;

    enum Stop {
        DECIDED,
        TIMED_OUT,
        HISTORY_FULL
    }

    private final EvaluationActivities activities;
    private final Admitted admitted;
    private final @Nullable Long deadlineMillis;
    private final Map<Integer, Promise<Tried>> underway = new TreeMap<>();
    private int next;

    /** Those that the last run left under way are taken up again, so a slow one never holds back a new run. */
    Window(EvaluationActivities activities, Admitted admitted, Progress progress) {
        this.activities = activities;
        this.admitted = admitted;
        this.deadlineMillis = progress.deadlineMillis();
        this.next = progress.next();
        progress.underway().forEach(this::start);
    }

    Stop slide() {
        Promise<Void> timer = timer();
        int handOverAt = next + admitted.concurrency() + STARTS_PER_RUN;
        while (!timer.isCompleted()) {
            while (underway.size() < admitted.concurrency() && next < admitted.candidateCount()) {
                if (next == handOverAt) {
                    return Stop.HISTORY_FULL;
                }
                start(next++);
            }
            Workflow.await(() -> underway.isEmpty()
                    || timer.isCompleted()
                    || underway.values().stream().anyMatch(Promise::isCompleted));
            if (dropFinished() || (underway.isEmpty() && next >= admitted.candidateCount())) {
                return Stop.DECIDED;
            }
        }
        // Throws if it was cancellation that ended the timer.
        timer.get();
        return Stop.TIMED_OUT;
    }

    Progress progress() {
        return new Progress(next, List.copyOf(underway.keySet()), deadlineMillis);
    }

    /** Cancellation need not reach the activity, which would hear of it late. It ends when its sandbox is destroyed. */
    private void start(int index) {
        Workflow.newDetachedCancellationScope(() ->
                        underway.put(index, Async.function(activities::tryCandidate, admitted.evaluation(), index)))
                .run();
    }

    /** Returns whether one of them has decided the evaluation. */
    private boolean dropFinished() {
        boolean decided = false;
        for (var each = underway.values().iterator(); each.hasNext(); ) {
            Promise<Tried> tried = each.next();
            if (tried.isCompleted()) {
                each.remove();
                decided |= tried.get().decided();
            }
        }
        return decided;
    }

    private Promise<Void> timer() {
        return deadlineMillis == null
                ? Workflow.newPromise()
                : Workflow.newTimer(Duration.ofMillis(Math.max(0, deadlineMillis - Workflow.currentTimeMillis())));
    }
}
