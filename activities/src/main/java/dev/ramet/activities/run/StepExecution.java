package dev.ramet.activities.run;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.artifact.Artifacts;
import dev.ramet.activities.artifact.CommandResult;
import dev.ramet.activities.artifact.InputFiles;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.guest.GuestProcesses;
import dev.ramet.activities.guest.Guests;
import dev.ramet.activities.guest.OutputBudget;
import dev.ramet.activities.identity.Ids;
import dev.ramet.workflows.ProblemCode;
import java.time.Instant;
import java.util.Set;

/** One step in one VM. Its ids follow from the step's index, so a repeat attaches to what the first try began. */
public final class StepExecution {
    private static final Set<ProblemCode> REFUSALS =
            Set.of(ProblemCode.INVALID_REQUEST, ProblemCode.FILE_NOT_FOUND, ProblemCode.SANDBOX_FULL);

    private final Guests guests;
    private final InputFiles inputFiles;
    private final Artifacts artifacts;
    private final OutputBudget outputBudget;

    public StepExecution(Guests guests, InputFiles inputFiles, Artifacts artifacts, OutputBudget outputBudget) {
        this.guests = guests;
        this.inputFiles = inputFiles;
        this.artifacts = artifacts;
        this.outputBudget = outputBudget;
    }

    StepEnd execute(Run run, Sandbox sandbox, RunStep step, StepPlan plan) {
        String tenantId = run.owner().tenantId();
        // No idempotency key of a user's own exec has a line break.
        String key = run.owner().ownerId() + "\n" + step.index();
        // The run was read before this try's claim, so it has one only if an earlier try may have started the command.
        Instant began = run.claim() == null ? Instant.now() : run.claim().madeAt();
        GuestProcesses processes = guests.processesOf(sandbox);
        try (OutputBudget.Share share = outputBudget.newShare()) {
            inputFiles.writeInto(guests.filesOf(sandbox), tenantId, key, plan.files());
            if (step.problem() != null) {
                // The record says that the command never started, so a rerun must not start it either.
                return new StepEnd.Refused(step.problem());
            }
            GuestProcesses.Finished finished = processes.execThenGather(key, plan.toCommand(), share);
            if (finished.exit().getTimedOut()) {
                processes.requireNoDiskStallSince(began);
            }
            return new StepEnd.Exited(CommandResult.store(artifacts, tenantId, finished));
        } catch (ProblemException refusal) {
            if (!REFUSALS.contains(refusal.code())) {
                throw refusal;
            }
            if (hasStarted(processes, Ids.process(sandbox.sandboxId(), key))) {
                throw RunWorker.outage(refusal);
            }
            return new StepEnd.Refused(refusal.problem());
        }
    }

    /** A guest that is full may also refuse to report on a command that runs. */
    private static boolean hasStarted(GuestProcesses processes, String processId) {
        try {
            processes.output(processId, 0, 0);
            return true;
        } catch (ProblemException refusal) {
            if (refusal.code() == ProblemCode.NOT_FOUND) {
                return false;
            }
            throw refusal.code() == ProblemCode.SANDBOX_FULL ? RunWorker.outage(refusal) : refusal;
        }
    }
}
