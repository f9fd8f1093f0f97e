package dev.ramet.api.run;

import dev.ramet.activities.run.Run;
import dev.ramet.activities.run.RunAdmission;
import dev.ramet.activities.run.RunChanges;
import dev.ramet.activities.run.RunStep;
import dev.ramet.activities.run.RunSteps;
import dev.ramet.activities.run.RunWorkflows;
import dev.ramet.activities.run.Runs;
import dev.ramet.api.sandboxes.Cursors;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/runs")
@Produces(MediaType.APPLICATION_JSON)
public final class RunStepsResource {
    private final Runs runs;
    private final RunSteps steps;
    private final RunAdmission admission;
    private final RunWorkflows workflows;
    private final RunChanges changes;

    @Schema(requiredProperties = "steps")
    public record StepBatch(@Nullable List<StepRequest> steps) {}

    record StepPage(List<StepDocument> steps, @Nullable String nextCursor) {}

    RunStepsResource(Runs runs, RunSteps steps, RunAdmission admission, RunWorkflows workflows, RunChanges changes) {
        this.runs = runs;
        this.steps = steps;
        this.admission = admission;
        this.workflows = workflows;
        this.changes = changes;
    }

    @POST
    @Path("{id}/steps")
    @Operation(summary = "Run a step, or replay the one with this key")
    @ApiResponse(
            responseCode = "200",
            description = "Ended",
            content = @Content(schema = @Schema(implementation = StepDocument.class)))
    @ApiResponse(
            responseCode = "202",
            description = "Queued or running",
            content = @Content(schema = @Schema(implementation = StepDocument.class)))
    public Response runStep(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("id") String id,
            @QueryParam("wait") @DefaultValue("60") double wait,
            StepRequest body) {
        Run run = runs.get(RunParameters.tenantOf(request), id);
        Duration patience = RunParameters.patience(wait);
        if (admission.submit(run, body.toInput())) {
            workflows.wakeSoon(run);
        }
        RunStep step = await(run, body.key(), patience);
        return Response.status(step.ended() ? Response.Status.OK : Response.Status.ACCEPTED)
                .entity(StepDocument.of(step, servlet))
                .build();
    }

    @POST
    @Path("{id}/step-batches")
    @Operation(summary = "Queue a list of steps, all or none")
    @ApiResponse(
            responseCode = "202",
            description = "Queued",
            content = @Content(schema = @Schema(implementation = RunDocument.class)))
    public Response queueSteps(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("id") String id,
            StepBatch body) {
        Run run = runs.get(RunParameters.tenantOf(request), id);
        if (admission.submitAll(run, StepRequest.toInputs(body.steps()))) {
            workflows.wakeSoon(run);
        }
        return Response.accepted(RunDocument.of(runs.reread(run), servlet)).build();
    }

    @GET
    @Path("{id}/steps")
    @Operation(summary = "List a run's steps, in order")
    @ApiResponse(responseCode = "200", description = "One page", useReturnTypeSchema = true)
    public StepPage listSteps(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("id") String id,
            @QueryParam("limit") @DefaultValue("100") int limit,
            @QueryParam("cursor") @Nullable String cursor) {
        Run run = runs.get(RunParameters.tenantOf(request), id);
        int firstIndex = RunParameters.firstIndex(cursor, run);
        List<RunStep> page = steps.page(run, firstIndex, Cursors.pageSize(limit));
        int nextIndex = firstIndex + page.size();
        return new StepPage(
                page.stream().map(step -> StepDocument.of(step, servlet)).toList(),
                page.isEmpty() || nextIndex >= run.steps().submitted() ? null : RunParameters.cursor(nextIndex, run));
    }

    @GET
    @Path("{id}/step")
    @Operation(summary = "Read the step with this key, or wait until it has ended")
    @ApiResponse(responseCode = "200", description = "The step", useReturnTypeSchema = true)
    public StepDocument getStep(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("id") String id,
            @QueryParam("key") @Nullable String key,
            @QueryParam("wait") @DefaultValue("0") double wait) {
        Run run = runs.get(RunParameters.tenantOf(request), id);
        return StepDocument.of(await(run, key, RunParameters.patience(wait)), servlet);
    }

    private RunStep await(Run run, @Nullable String key, Duration patience) {
        return changes.await(run, patience, () -> steps.byKey(run, key), RunStep::ended);
    }
}
