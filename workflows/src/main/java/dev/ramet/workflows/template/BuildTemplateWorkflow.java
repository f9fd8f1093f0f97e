package dev.ramet.workflows.template;

import dev.ramet.workflows.Problem;
import dev.ramet.workflows.Steps;
import io.temporal.failure.TemporalFailure;
import io.temporal.workflow.CancellationScope;
import io.temporal.workflow.Workflow;
import org.jspecify.annotations.Nullable;

/** Admit, build, clean up. */
public final class BuildTemplateWorkflow implements BuildTemplate {
    private final Steps<TemplateActivities> steps = new Steps<>(TemplateActivities.class);
    private final TemplateActivities patiently = Steps.patient(TemplateActivities.class);

    @Override
    public Result build(Request request) {
        TemplateActivities.BuildRef build = steps.admit(
                activities -> activities.admitBuild(request, Workflow.getInfo().getFirstExecutionRunId()));
        try {
            patiently.runBuild(build);
        } catch (TemporalFailure failure) {
            return cleanUp(build, CancellationScope.current().isCancelRequested() ? null : Problem.of(failure));
        }
        return cleanUp(build, null);
    }

    private Result cleanUp(TemplateActivities.BuildRef build, @Nullable Problem problem) {
        TemplateActivities.BuildEnded ended = steps.insistOnGetting(activities -> activities.endBuild(build, problem));
        if (ended.problem() != null) {
            throw ended.problem().toFailure();
        }
        return ended.result();
    }
}
