package dev.ramet.activities.run;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.admission.NetworkLimits;
import dev.ramet.activities.admission.Requests;
import dev.ramet.activities.artifact.InputFiles;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Network;
import dev.ramet.activities.catalog.NetworkChange;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.json.StrictJson;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.activities.owned.OwnedSandboxes.Template;
import dev.ramet.activities.worker.WorkflowChain;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.run.CheckpointedRun.Request;
import dev.ramet.workflows.run.CheckpointedRun.StepInput;
import dev.ramet.workflows.run.RunActivities.Next;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Every default and check of runs and steps, whether they come by REST or through Temporal. */
public final class RunAdmission {
    private static final String RUN_LABEL = "ramet.run";
    private static final int MAX_REFERENCE_BYTES = 255;
    private static final int MAX_CHECKPOINT_EVERY = 10_000;
    private static final int MAX_KEEP_CHECKPOINTS = 10_000;
    private static final Duration MAX_CAPACITY_TIMEOUT = Duration.ofHours(1);
    private static final Template NO_TEMPLATE = new Template(null, null, null, null);

    private final Catalog catalog;
    private final Runs runs;
    private final RunSteps steps;
    private final RunJournal journal;
    private final OwnedSandboxes owned;
    private final InputFiles inputFiles;

    /** {@code reattached} if an earlier request, under another key, started the run. */
    public record Admitted(Run run, boolean reattached) {}

    private record Proposal(
            Runs.Ticket ticket,
            @Nullable String runId,
            Run.Policy policy,
            Setup setup,
            List<Submission> steps,
            boolean finish) {}

    public RunAdmission(
            Catalog catalog,
            Runs runs,
            RunSteps steps,
            RunJournal journal,
            OwnedSandboxes owned,
            InputFiles inputFiles) {
        this.catalog = catalog;
        this.runs = runs;
        this.steps = steps;
        this.journal = journal;
        this.owned = owned;
        this.inputFiles = inputFiles;
    }

    /** Records the run with its steps, unless it exists. {@code caller} is null if its workflow is yet to start. */
    public Admitted admit(Request request, @Nullable WorkflowChain caller) {
        String workflowId = caller == null ? null : caller.workflowId();
        Proposal proposal = propose(request, workflowId);
        Setup setup = resolved(proposal);
        return catalog.database().write(() -> {
            Admitted admitted = existing(proposal).orElseGet(() -> add(proposal, setup, workflowId));
            Run run = admitted.run();
            if (caller != null && !run.ended()) {
                bind(run, caller);
            }
            queue(run, proposal.steps());
            if (proposal.finish()) {
                journal.requestFinish(run);
            }
            return new Admitted(runs.reread(run), admitted.reattached());
        });
    }

    /** Returns whether the run's workflow may be waiting, and now has work. */
    public boolean submit(Run run, StepInput input) {
        return queue(run, List.of(Submission.of(run.owner().tenantId(), input, inputFiles)));
    }

    /** As {@link #submit}, all or none. */
    public boolean submitAll(Run run, List<StepInput> inputs) {
        if (inputs.isEmpty()) {
            throw ProblemException.invalid("steps", "must not be missing or empty");
        }
        return queue(run, Submission.ofAll(run.owner().tenantId(), inputs, inputFiles));
    }

    /** A workflow that is started again, under its id and for its run, takes over from the one before. */
    private void bind(Run run, WorkflowChain caller) {
        String workflowId = run.workflow().workflowId();
        if (!workflowId.equals(caller.workflowId())) {
            throw new ProblemException(
                    ProblemCode.CONFLICT,
                    "Run '%s' belongs to workflow %s. Send its steps there.".formatted(run.runId(), workflowId));
        }
        runs.set(run, "first_execution_id = ?", caller.firstExecutionId());
    }

    /** A workflow that has other work looks at the catalog again after it, and needs no waking. */
    private boolean queue(Run earlier, List<Submission> submissions) {
        return catalog.database().write(() -> {
            Run run = runs.reread(earlier);
            int count = run.steps().submitted();
            for (Submission step : submissions) {
                if (!steps.has(run, step)) {
                    requireOpen(run);
                    steps.add(run, count++, step);
                }
            }
            if (count == run.steps().submitted()) {
                return false;
            }
            runs.set(run, "step_count = ?", count);
            return run.next() == Next.WAIT;
        });
    }

    private static void requireOpen(Run run) {
        if (run.ending() != null) {
            String fate = switch (run.ending()) {
                case FINISH, SEALED -> "was asked to finish";
                case CANCEL -> "was cancelled";
                case FAIL -> "has failed";
            };
            throw new ProblemException(
                    ProblemCode.CONFLICT,
                    "Run '%s' %s, and takes no new steps.%s"
                            .formatted(
                                    run.runId(),
                                    fate,
                                    run.problem() == null
                                            ? ""
                                            : " " + run.problem().detail()));
        }
    }

    private Optional<Admitted> existing(Proposal proposal) {
        return runs.findByKey(proposal.ticket())
                .map(run -> new Admitted(run, false))
                .or(() -> Optional.ofNullable(proposal.runId())
                        .flatMap(runId -> runs.find(proposal.ticket().tenantId(), runId))
                        .map(run -> new Admitted(run, true)));
    }

    private Admitted add(Proposal proposal, Setup setup, @Nullable String workflowId) {
        String ownerId = Ids.derive("ro", Ids.newSecret());
        String runId = requireNonNullElse(proposal.runId(), Ids.derive("rn", ownerId));
        Map<String, String> labels = new TreeMap<>(setup.options().labels());
        labels.put(RUN_LABEL, runId);
        Run run = runs.add(
                proposal.ticket(),
                ownerId,
                runId,
                requireNonNullElse(
                        workflowId, RunWorkflows.idOf(proposal.ticket().tenantId(), ownerId)),
                proposal.policy(),
                setup.withLabels(Limits.labels(labels)));
        NetworkChange network = setup.options().network();
        if (network != null) {
            Network given = catalog.secrets().hold(proposal.ticket().tenantId(), ownerId, network);
            NetworkLimits.refuseClashes(given, setup.options().env());
        }
        return new Admitted(run, false);
    }

    /** The source of a run that exists is not looked up again, whatever has become of it. */
    private Setup resolved(Proposal proposal) {
        Setup setup = proposal.setup();
        if (existing(proposal).isPresent()) {
            return setup;
        }
        if (setup.source() != null) {
            return setup.withSource(owned.resolveSource(proposal.ticket().tenantId(), setup.source()));
        }
        owned.checkTemplate(proposal.ticket().tenantId(), setup.template());
        return setup;
    }

    private Proposal propose(Request request, @Nullable String workflowId) {
        String tenantId = new Requests(catalog.tenants()).tenantOf(request.tenantId(), request.unknownFields());
        String runId = checkedRunId(request.runId());
        Run.Policy policy = new Run.Policy(
                Limits.between(
                        "checkpoint_every", requireNonNullElse(request.checkpointEvery(), 1), 1, MAX_CHECKPOINT_EVERY),
                Limits.between(
                        "keep_checkpoints",
                        requireNonNullElse(request.keepCheckpoints(), 100),
                        0,
                        MAX_KEEP_CHECKPOINTS));
        Setup setup = setupOf(request);
        List<Submission> submissions =
                Submission.ofAll(tenantId, requireNonNullElse(request.steps(), List.of()), inputFiles);
        boolean finish = Boolean.TRUE.equals(request.finish());
        String key = request.idempotencyKey() == null
                ? requireNonNull(workflowId)
                : Limits.idempotencyKey("idempotency_key", request.idempotencyKey());
        List<List<String>> stepDigests = submissions.stream()
                .map(step -> List.of(step.key(), step.digest()))
                .toList();
        String requestDigest = Ids.digest(
                StrictJson.write(List.of(requireNonNullElse(runId, ""), policy, setup, stepDigests, finish)));
        return new Proposal(
                new Runs.Ticket(tenantId, Ids.digest(key), requestDigest), runId, policy, setup, submissions, finish);
    }

    private static Setup setupOf(Request request) {
        Template template = new Template(request.template(), request.vcpus(), request.memoryMib(), request.diskMib());
        if (request.source() != null && !template.equals(NO_TEMPLATE)) {
            throw ProblemException.invalid(
                    "source", "cannot be given together with template, vcpus, memory_mib or disk_mib");
        }
        return new Setup(
                RunColumns.FORMAT_VERSION,
                request.source() == null ? null : Limits.requiredText("source", request.source(), MAX_REFERENCE_BYTES),
                template,
                new OwnedSandboxes.Options(
                        Limits.env(request.env()),
                        Limits.labels(request.labels()),
                        NetworkLimits.change(request).orNull()),
                Limits.seconds(
                                "capacity_timeout",
                                requireNonNullElse(request.capacityTimeout(), 60.0),
                                MAX_CAPACITY_TIMEOUT)
                        .toMillis());
    }

    private static @Nullable String checkedRunId(@Nullable String runId) {
        try {
            return Limits.name(runId);
        } catch (ProblemException refusal) {
            throw new ProblemException(
                    refusal.code(), refusal.problem().detail().replaceFirst("^name", "run_id"));
        }
    }
}
