package dev.ramet.activities.template;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.worker.Flights;
import dev.ramet.activities.worker.WorkflowChain;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import dev.ramet.workflows.template.BuildTemplate;
import dev.ramet.workflows.template.TemplateActivities;
import java.util.Set;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** A build's activities. Each attempt starts from the top, and the cache takes it to where the last one stopped. */
public final class TemplateSteps implements TemplateActivities, AutoCloseable {
    private static final int MAX_ATTEMPTS = 10;
    private static final int MAX_BUILDS_AT_ONCE = 500;

    /** Its VM was lost or destroyed, or a service is down. */
    private static final Set<ProblemCode> MISHAPS = Set.of(
            ProblemCode.UNAVAILABLE, ProblemCode.SANDBOX_FAILED, ProblemCode.SANDBOX_NOT_FOUND, ProblemCode.CONFLICT);

    private final TemplateAdmission admission;
    private final Builds builds;
    private final BuildLogs logs;
    private final BuildEndings endings;
    private final BuildTools tools;
    private final Flights<Boolean> flights = new Flights<>(MAX_BUILDS_AT_ONCE);

    public TemplateSteps(
            TemplateAdmission admission, Builds builds, BuildLogs logs, BuildEndings endings, BuildTools tools) {
        this.admission = admission;
        this.builds = builds;
        this.logs = logs;
        this.endings = endings;
        this.tools = tools;
    }

    @Override
    public BuildRef admitBuild(BuildTemplate.Request request, String firstExecutionId) {
        Build build = admission.admit(request, WorkflowChain.calling(firstExecutionId));
        return new BuildRef(build.tenantId(), build.buildId());
    }

    @Override
    public void runBuild(BuildRef reference) {
        Future<Boolean> flight = flights.startOrJoin(reference.buildId(), () -> attempt(load(reference)));
        var _ = Flights.await(flight, () -> {
            if (load(reference).ending() != null) {
                // It may be waiting for a registry, which could keep it for ever.
                flight.cancel(true);
                throw new ProblemException(ProblemCode.CONFLICT, "The build has ended.");
            }
        });
    }

    @Override
    public BuildEnded endBuild(BuildRef reference, @Nullable Problem problem) {
        Build build = load(reference);
        if (problem == null) {
            endings.cancel(build);
        } else {
            endings.fail(build, problem);
        }
        return new BuildEnded(
                new BuildTemplate.Result(build.buildId(), build.definition().name()),
                endings.finish(build).problem());
    }

    @Override
    public void close() {
        flights.close();
    }

    private boolean attempt(Build before) {
        if (before.ending() != null) {
            return true;
        }
        // This fails while the host is down, so an outage uses up no attempts.
        tools.owned().close(before.attemptOwner(), false);
        if (before.attempts() >= MAX_ATTEMPTS) {
            throw new ProblemException(
                    ProblemCode.INTERNAL, "The build broke off %d times. Its log says why.".formatted(MAX_ATTEMPTS));
        }
        Build build = builds.beginAttempt(before)
                .orElseThrow(() -> new ProblemException(ProblemCode.UNAVAILABLE, "The build has moved on."));
        Transcript transcript = new Transcript(text -> logs.append(build, text));
        if (build.attempts() > 1) {
            transcript.say("Going on after an interruption.");
        }
        try {
            builds.succeed(build, new Builder(build, tools, transcript).build());
            return true;
        } catch (ProblemException failure) {
            if (builds.reread(build).attempts() != build.attempts()) {
                throw new ProblemException(ProblemCode.UNAVAILABLE, "The build has moved on.");
            }
            if (!MISHAPS.contains(failure.code())) {
                // Recorded here, or a failed command would run again after an outage of Temporal.
                endings.fail(build, failure.problem());
                return true;
            }
            transcript.say(failure.problem().detail());
            throw new ProblemException(
                    ProblemCode.UNAVAILABLE, failure.problem().detail());
        }
    }

    private Build load(BuildRef reference) {
        return builds.get(reference.tenantId(), reference.buildId());
    }
}
