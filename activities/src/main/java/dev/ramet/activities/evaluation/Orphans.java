package dev.ramet.activities.evaluation;

import dev.ramet.activities.evaluation.records.Evaluation;
import dev.ramet.activities.evaluation.records.Evaluations;
import dev.ramet.activities.worker.WorkflowChain;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.evaluation.EvaluationActivities.Ending;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Ends the evaluations that no workflow will: it was terminated, timed out, or never started. */
public final class Orphans {
    /** A workflow that is continuing as new can read as closed, for an instant. */
    private static final Duration CLOSED_GRACE = Duration.ofSeconds(2);

    /** Long enough for a client to repeat the request that api died in, which starts the workflow. */
    private static final Duration UNSTARTED_GRACE = Duration.ofMinutes(2);

    private static final Problem ABANDONED = new Problem(
            ProblemCode.INTERNAL,
            "The evaluation's workflow was ended, or never started. Nothing was kept; use a new idempotency key.");

    private final Evaluations evaluations;
    private final Endings endings;
    private final Predicate<WorkflowChain> workflowIsRunning;
    private final InstantSource clock;
    private final Map<String, Instant> missingSince = new HashMap<>();

    /** {@code workflowIsRunning} throws if Temporal cannot say: silence ends nothing. */
    public Orphans(
            Evaluations evaluations, Endings endings, Predicate<WorkflowChain> workflowIsRunning, InstantSource clock) {
        this.evaluations = evaluations;
        this.endings = endings;
        this.workflowIsRunning = workflowIsRunning;
        this.clock = clock;
    }

    /** Takes up the clean-ups that an outage has broken off. It asks Temporal nothing. */
    public void resumeEndings() {
        for (Evaluation evaluation : evaluations.unfinished()) {
            if (evaluation.ending() != null) {
                var _ = endings.resume(evaluation);
            }
        }
    }

    public synchronized void endAbandoned() {
        List<Evaluation> missing = evaluations.unfinished().stream()
                .filter(evaluation -> evaluation.ending() == null && !workflowIsRunning.test(evaluation.workflow()))
                .toList();
        missingSince
                .keySet()
                .retainAll(missing.stream().map(Evaluation::evaluationId).collect(Collectors.toSet()));
        Instant now = clock.instant();
        for (Evaluation evaluation : missing) {
            Instant since = missingSince.computeIfAbsent(evaluation.evaluationId(), _ -> now);
            if (now.isAfter(since.plus(evaluation.claimed() ? CLOSED_GRACE : UNSTARTED_GRACE))) {
                var _ = endings.begin(evaluation.reference(), Ending.FAILED, ABANDONED);
            }
        }
    }
}
