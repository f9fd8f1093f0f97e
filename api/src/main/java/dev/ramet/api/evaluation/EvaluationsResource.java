package dev.ramet.api.evaluation;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Changes;
import dev.ramet.activities.catalog.Position;
import dev.ramet.activities.evaluation.Endings;
import dev.ramet.activities.evaluation.EvaluationAdmission;
import dev.ramet.activities.evaluation.records.Evaluation;
import dev.ramet.activities.evaluation.records.Ledger;
import dev.ramet.activities.evaluation.records.Words;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.api.rest.IdempotencyKeys;
import dev.ramet.api.rest.Queries;
import dev.ramet.api.sandboxes.Cursors;
import dev.ramet.api.sandboxes.NetworkInputs;
import dev.ramet.workflows.evaluation.BestOfN;
import dev.ramet.workflows.evaluation.EvaluationActivities.Ending;
import dev.ramet.workflows.evaluation.EvaluationActivities.EvaluationRef;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.HeaderParam;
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
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Starts, awaits, cancels, lists and deletes evaluations. Only a start needs Temporal. */
@Component
@Path("/v1/evaluations")
@Produces(MediaType.APPLICATION_JSON)
public final class EvaluationsResource {
    private static final Pattern EVALUATION_ID = Pattern.compile("ev[a-z2-7]{20}");

    private final EvaluationAdmission admission;
    private final NetworkInputs networkInputs;
    private final Ledger ledger;
    private final Changes changes;
    private final Endings endings;
    private final TemporalWorker temporal;

    private enum Until {
        STARTED,
        ENDED
    }

    record EvaluationPage(
            List<EvaluationDocument> evaluations, @Nullable String nextCursor) {}

    EvaluationsResource(
            EvaluationAdmission admission,
            NetworkInputs networkInputs,
            Ledger ledger,
            Changes changes,
            Endings endings,
            TemporalWorker temporal) {
        this.admission = admission;
        this.networkInputs = networkInputs;
        this.ledger = ledger;
        this.changes = changes;
        this.endings = endings;
        this.temporal = temporal;
    }

    @POST
    @Operation(summary = "Try candidates in forks of a sandbox or a snapshot, and keep the best")
    @ApiResponse(
            responseCode = "201",
            description = "The source is captured",
            content = @Content(schema = @Schema(implementation = EvaluationDocument.class)))
    @ApiResponse(
            responseCode = "202",
            description = "Still starting",
            content = @Content(schema = @Schema(implementation = EvaluationDocument.class)))
    public Response startEvaluation(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            @QueryParam("wait") @DefaultValue("60") double wait,
            EvaluationRequest body) {
        String tenantId = Queries.tenantOf(request);
        Duration patience = Queries.patience(wait);
        String checkedKey = IdempotencyKeys.orNew(key);
        Evaluation admitted = networkInputs.admit(
                tenantId,
                checkedKey,
                body,
                network -> admission.admit(body.toInput(tenantId, checkedKey, network), null));
        if (!admitted.claimed() && admitted.ending() == null) {
            temporal.startOrJoin(
                    BestOfN.TYPE,
                    admitted.workflow().workflowId(),
                    BestOfN.Request.referringTo(tenantId, admitted.evaluationId(), null));
        }
        Evaluation evaluation = await(tenantId, admitted.evaluationId(), patience, Until.STARTED);
        if (evaluation.ended() && evaluation.startedAt() == null && evaluation.problem() != null) {
            throw new ProblemException(evaluation.problem());
        }
        boolean starting = evaluation.state() == Evaluation.State.STARTING;
        return Response.status(starting ? Response.Status.ACCEPTED : Response.Status.CREATED)
                .entity(EvaluationDocument.of(evaluation, servlet))
                .build();
    }

    @GET
    @Path("{id}")
    @Operation(summary = "Read or await an evaluation")
    @ApiResponse(responseCode = "200", description = "The evaluation, in any state", useReturnTypeSchema = true)
    public EvaluationDocument getEvaluation(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("id") String id,
            @QueryParam("wait") @DefaultValue("0") double wait,
            @QueryParam("until") @DefaultValue("ended") String until) {
        return EvaluationDocument.of(
                await(Queries.tenantOf(request), id, Queries.patience(wait), Words.parse("until", until, Until.class)),
                servlet);
    }

    @POST
    @Path("{id}/cancel")
    @Operation(summary = "Cancel an evaluation, and remove all that it has made")
    @ApiResponse(
            responseCode = "200",
            description = "The evaluation, which has ended unless the wait ran out",
            useReturnTypeSchema = true)
    public EvaluationDocument cancelEvaluation(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("id") String id,
            @QueryParam("wait") @DefaultValue("60") double wait) {
        String tenantId = Queries.tenantOf(request);
        Duration patience = Queries.patience(wait);
        var _ = endings.begin(ledger.evaluations().find(tenantId, id).reference(), Ending.CANCELLED, null);
        return EvaluationDocument.of(await(tenantId, id, patience, Until.ENDED), servlet);
    }

    @GET
    @Operation(summary = "List evaluations, oldest first")
    @ApiResponse(responseCode = "200", description = "One page", useReturnTypeSchema = true)
    public EvaluationPage listEvaluations(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @QueryParam("state") @Nullable String state,
            @QueryParam("limit") @DefaultValue("100") int limit,
            @QueryParam("cursor") @Nullable String cursor) {
        List<Evaluation> found = ledger.evaluations()
                .list(
                        Queries.tenantOf(request),
                        state == null ? null : Words.parse("state", state, Evaluation.State.class),
                        positionOf(cursor),
                        Cursors.rowsToRead(limit));
        return new EvaluationPage(
                found.stream()
                        .limit(limit)
                        .map(evaluation -> EvaluationDocument.of(evaluation, servlet))
                        .toList(),
                found.size() > limit ? cursorAfter(found.get(limit - 1)) : null);
    }

    @DELETE
    @Path("{id}")
    @Operation(summary = "Delete an ended evaluation's records. What it kept stays.")
    @ApiResponse(responseCode = "204", description = "Deleted, now or before")
    public void deleteEvaluation(@Context ContainerRequestContext request, @PathParam("id") String id) {
        ledger.delete(new EvaluationRef(Queries.tenantOf(request), id));
    }

    private Evaluation await(String tenantId, String id, Duration patience, Until until) {
        return changes.await(
                id,
                patience,
                () -> ledger.evaluations().find(tenantId, id),
                evaluation ->
                        until == Until.STARTED ? evaluation.state() != Evaluation.State.STARTING : evaluation.ended());
    }

    private static String cursorAfter(Evaluation last) {
        return Cursors.after(new Position(last.createdAt().toEpochMilli(), last.evaluationId()));
    }

    private static Position positionOf(@Nullable String cursor) {
        return Objects.requireNonNullElse(Cursors.parse(cursor, EVALUATION_ID.asMatchPredicate()), new Position(0, ""));
    }
}
