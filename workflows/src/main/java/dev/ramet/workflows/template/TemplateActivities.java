package dev.ramet.workflows.template;

import dev.ramet.workflows.Payload;
import dev.ramet.workflows.Problem;
import io.temporal.activity.ActivityInterface;
import org.jspecify.annotations.Nullable;

/** The steps of a template's build. Any of them may run again, even after the build has ended. */
@ActivityInterface(namePrefix = "ramet.")
public interface TemplateActivities {
    BuildRef admitBuild(BuildTemplate.Request request, String firstExecutionId);

    /** Returns once the build has an ending. A repeat goes on after the last instruction that was snapshotted. */
    void runBuild(BuildRef build);

    /** Ends the build as cancelled, or with the problem, unless it has an ending. Then removes its sandboxes. */
    BuildEnded endBuild(BuildRef build, @Nullable Problem problem);

    @Payload
    record BuildRef(String tenantId, String buildId) {}

    @Payload
    record BuildEnded(BuildTemplate.Result result, @Nullable Problem problem) {}
}
