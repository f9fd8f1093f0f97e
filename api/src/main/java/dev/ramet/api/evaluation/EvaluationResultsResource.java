package dev.ramet.api.evaluation;

import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.catalog.Changes;
import dev.ramet.activities.evaluation.records.Candidates;
import dev.ramet.activities.evaluation.records.Evaluation;
import dev.ramet.activities.evaluation.records.Events;
import dev.ramet.activities.evaluation.records.Ledger;
import dev.ramet.api.rest.Queries;
import dev.ramet.api.sandboxes.Cursors;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** An evaluation's candidates and events, from the catalog alone. */
@Component
@Path("/v1/evaluations")
@Produces(MediaType.APPLICATION_JSON)
public final class EvaluationResultsResource {
    private static final Pattern PLACE = Pattern.compile("1\\.(ranked|listed)\\.(\\d{1,9})");
    private static final Duration MAX_EVENT_WAIT = Duration.ofMinutes(1);
    private static final int EVENTS_AT_ONCE = 1000;

    private final Ledger ledger;
    private final Changes changes;

    record CandidatePage(
            List<CandidateDocument> candidates, @Nullable String nextCursor) {}

    /** {@code ended} means that no event follows these. */
    record EvaluationEventPage(List<EventDocument> events, int nextAfter, boolean ended) {}

    EvaluationResultsResource(Ledger ledger, Changes changes) {
        this.ledger = ledger;
        this.changes = changes;
    }

    /** A listing keeps the order in which it began, even if the evaluation ends between two pages. */
    @GET
    @Path("{id}/candidates")
    @Operation(summary = "List an evaluation's candidates: ranked once it has ended, and until then in list order")
    @ApiResponse(responseCode = "200", description = "One page", useReturnTypeSchema = true)
    public CandidatePage listCandidates(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @QueryParam("limit") @DefaultValue("100") int limit,
            @QueryParam("cursor") @Nullable String cursor) {
        Evaluation evaluation = ledger.evaluations().find(Queries.tenantOf(request), id);
        Matcher place = cursor == null ? null : Cursors.decode(cursor, PLACE);
        boolean ranked = place == null ? evaluation.ended() : place.group(1).equals("ranked");
        int skipped = place == null ? 0 : Integer.parseInt(place.group(2));
        List<Candidates.Report> page = ledger.candidates().page(id, ranked, skipped, Cursors.pageSize(limit));
        int seen = skipped + page.size();
        return new CandidatePage(
                page.stream()
                        .map(each -> CandidateDocument.of(evaluation, each))
                        .toList(),
                page.isEmpty() || seen >= evaluation.candidateCount()
                        ? null
                        : Cursors.encode("1." + (ranked ? "ranked." : "listed.") + seen));
    }

    @GET
    @Path("{id}/events")
    @Operation(summary = "Read or await an evaluation's events")
    @ApiResponse(responseCode = "200", description = "The events after the one given", useReturnTypeSchema = true)
    public EvaluationEventPage listEvaluationEvents(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @QueryParam("after") @DefaultValue("0") int after,
            @QueryParam("wait") @DefaultValue("0") double wait) {
        String tenantId = Queries.tenantOf(request);
        Limits.between("after", after, 0, Integer.MAX_VALUE);
        return changes.await(
                id,
                Limits.seconds("wait", wait, MAX_EVENT_WAIT),
                () -> eventsAfter(tenantId, id, after),
                page -> page.ended() || !page.events().isEmpty());
    }

    /** The evaluation is read first: if it had ended by then, all its events were there to be read. */
    private EvaluationEventPage eventsAfter(String tenantId, String id, int after) {
        boolean ended = ledger.evaluations().find(tenantId, id).ended();
        List<Events.Event> events = ledger.events().after(id, after, EVENTS_AT_ONCE);
        return new EvaluationEventPage(
                events.stream().map(EventDocument::of).toList(),
                events.isEmpty() ? after : events.getLast().sequence(),
                events.isEmpty() ? ended : events.getLast().type() == Events.Type.FINISHED);
    }
}
