package dev.ramet.activities.run;

import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.run.CheckpointedRun;
import io.temporal.client.WorkflowNotFoundException;
import io.temporal.client.WorkflowStub;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts and wakes the runs' workflows after the catalog has changed, and makes up for what a crash cut short. */
public final class RunWorkflows {
    private static final Logger LOG = LoggerFactory.getLogger(RunWorkflows.class);

    /** How long a recorded run may be without a workflow: time for its request to be sent again. */
    private static final Duration START_PATIENCE = Duration.ofSeconds(15);

    /** One look is not enough: if it races with continue-as-new, it finds the history that has just closed. */
    private static final Duration SECOND_LOOK = Duration.ofSeconds(1);

    private final Runs runs;
    private final RunJournal journal;
    private final RunCloser closer;
    private final TemporalWorker temporal;

    // Each of these belongs to one background job.
    private Map<Standing, Boolean> wokenAtStanding = Map.of();
    private Map<String, Instant> missingSince = Map.of();

    private record Standing(String ownerId, Run.Counts steps, int epoch, Run.@Nullable Ending ending) {}

    public RunWorkflows(Runs runs, RunJournal journal, RunCloser closer, TemporalWorker temporal) {
        this.runs = runs;
        this.journal = journal;
        this.closer = closer;
        this.temporal = temporal;
    }

    /** Unless it has started, or is a Temporal client's own. */
    public void start(Run run) {
        if (run.state() == Run.State.STARTING && isOurs(run)) {
            temporal.startOrJoin(
                    CheckpointedRun.TYPE,
                    run.workflow().workflowId(),
                    new CheckpointedRun.Continuation(run.reference()));
        }
    }

    /** Returns at once: the work is recorded, and {@link #wakeStranded} follows if this fails. */
    public void wakeSoon(Run run) {
        Thread.ofVirtual().name("run-wake").start(() -> {
            try {
                wake(run);
            } catch (RuntimeException e) {
                LOG.debug("Run {} was not woken", run.runId(), e);
            }
        });
    }

    /** Wakes a run whose work has not moved for a round. Only once, or an outage would fill its history. */
    public void wakeStranded() {
        Map<Standing, Boolean> woken = new HashMap<>();
        for (Run run : runs.withWork()) {
            Standing standing = new Standing(run.owner().ownerId(), run.steps(), run.epoch(), run.ending());
            if (Boolean.FALSE.equals(wokenAtStanding.get(standing))) {
                wake(run);
            }
            woken.put(standing, wokenAtStanding.containsKey(standing));
        }
        wokenAtStanding = woken;
    }

    /** Ends the runs whose workflows were terminated or never started. When Temporal cannot say, nothing changes. */
    public void endOrphans() {
        Map<String, Instant> earlier = missingSince;
        missingSince = new HashMap<>();
        for (Run run : runs.live()) {
            if (run.workflow().isRunning(temporal)) {
                continue;
            }
            Instant since = earlier.getOrDefault(run.owner().ownerId(), Instant.now());
            missingSince.put(run.owner().ownerId(), since);
            boolean mayYetStart = run.state() == Run.State.STARTING && run.ending() != Run.Ending.CANCEL && isOurs(run);
            if (Instant.now().isAfter(since.plus(mayYetStart ? START_PATIENCE : SECOND_LOOK))) {
                String detail = "The run's workflow was terminated, or never started. Its checkpoints stay.";
                journal.requestFailure(run, new Problem(ProblemCode.INTERNAL, detail));
                closer.close(run);
            }
        }
    }

    static String idOf(String tenantId, String ownerId) {
        return tenantId + "/run/" + ownerId;
    }

    /** Only Temporal's own cancellation gets a workflow out of waiting for an activity. */
    private void wake(Run run) {
        WorkflowStub workflow = temporal.join(run.workflow().workflowId());
        try {
            if (run.workflow().isReplaced(temporal)) {
                return;
            }
            if (run.ending() == Run.Ending.CANCEL) {
                workflow.cancel();
            } else {
                workflow.signal(CheckpointedRun.WAKE);
            }
        } catch (WorkflowNotFoundException _) {
            // It has closed the run, or is yet to start, or endOrphans will stand in for it.
        }
    }

    private static boolean isOurs(Run run) {
        return run.workflow()
                .workflowId()
                .equals(idOf(run.owner().tenantId(), run.owner().ownerId()));
    }
}
