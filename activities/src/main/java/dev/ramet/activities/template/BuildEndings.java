package dev.ramet.activities.template;

import dev.ramet.activities.artifact.Artifacts;
import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.activities.worker.WorkflowChain;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import java.time.Duration;
import java.time.InstantSource;
import java.util.function.Predicate;

/** Ends builds, and cleans up after them: when asked, when their time is up, and when their workflow has gone. */
public final class BuildEndings {
    /** Long enough for a client to repeat the request that api died in, which starts the workflow. */
    private static final Duration UNSTARTED_GRACE = Duration.ofMinutes(2);

    private final Builds builds;
    private final OwnedSandboxes owned;
    private final Artifacts artifacts;
    private final InstantSource clock;

    public BuildEndings(Builds builds, OwnedSandboxes owned, Artifacts artifacts, InstantSource clock) {
        this.builds = builds;
        this.owned = owned;
        this.artifacts = artifacts;
        this.clock = clock;
    }

    /** Returns before the clean-up, which {@link #finishEnded} does. */
    public void cancel(Build build) {
        builds.end(build, Build.Ending.CANCELLED, new Problem(ProblemCode.CONFLICT, "The build was cancelled."));
    }

    /** It asks Temporal nothing. */
    public void finishEnded() {
        for (Build build : builds.unfinished()) {
            long timeoutMillis = build.definition().timeoutMillis();
            if (build.ending() == null
                    && clock.instant().isAfter(build.createdAt().plusMillis(timeoutMillis))) {
                fail(
                        build,
                        new Problem(
                                ProblemCode.BUILD_FAILED,
                                "The build did not end in %s s. Raise timeout.".formatted(timeoutMillis / 1000.0)));
            }
            var _ = finish(build);
        }
    }

    /** {@code workflowIsRunning} throws if Temporal cannot say: silence ends nothing. */
    public void endAbandoned(Predicate<WorkflowChain> workflowIsRunning) {
        for (Build build : builds.unfinished()) {
            boolean isDue = build.attempts() > 0
                    || clock.instant().isAfter(build.createdAt().plus(UNSTARTED_GRACE));
            if (build.ending() == null && isDue && !workflowIsRunning.test(build.workflow())) {
                fail(
                        build,
                        new Problem(
                                ProblemCode.INTERNAL,
                                "The build's workflow was ended, or never started. Use a new idempotency key."));
            }
        }
    }

    void fail(Build build, Problem problem) {
        builds.end(build, Build.Ending.FAILED, problem);
    }

    /** Cleans up, if the build has an ending. Returns it as it is then. */
    Build finish(Build stale) {
        Build build = builds.reread(stale);
        if (build.ending() == null || build.finished()) {
            return build;
        }
        owned.close(build.attemptOwner(), false);
        owned.close(build.owner(), false);
        artifacts.release(build.tenantId(), build.buildId());
        builds.markFinished(build);
        return builds.reread(build);
    }
}
