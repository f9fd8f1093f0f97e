package dev.ramet.api.template;

import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.catalog.Position;
import dev.ramet.activities.network.Vault;
import dev.ramet.activities.template.Build;
import dev.ramet.activities.template.BuildEndings;
import dev.ramet.activities.template.BuildLogs;
import dev.ramet.activities.template.Builds;
import dev.ramet.activities.template.TemplateAdmission;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.api.rest.IdempotencyKeys;
import dev.ramet.api.rest.Queries;
import dev.ramet.api.sandboxes.Cursors;
import dev.ramet.api.sandboxes.NetworkInputs;
import dev.ramet.workflows.template.BuildTemplate;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.servlet.http.HttpServletRequest;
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
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Starts, follows, cancels and lists builds. Only a start needs Temporal. */
@Component
@Path("/v1/template-builds")
@Produces(MediaType.APPLICATION_JSON)
public final class BuildsResource {
    private static final Pattern BUILD_ID = Pattern.compile("tb[a-z2-7]{20}");

    private final TemplateAdmission admission;
    private final NetworkInputs networkInputs;
    private final Vault vault;
    private final Builds builds;
    private final BuildLogs logs;
    private final BuildEndings endings;
    private final TemporalWorker temporal;

    record BuildPage(List<BuildDocument> builds, @Nullable String nextCursor) {}

    record LogEntry(
            int sequence, @Schema(format = "date-time") String at, String text) {}

    record LogPage(List<LogEntry> entries, boolean ended) {}

    BuildsResource(
            TemplateAdmission admission,
            NetworkInputs networkInputs,
            Vault vault,
            Builds builds,
            BuildLogs logs,
            BuildEndings endings,
            TemporalWorker temporal) {
        this.admission = admission;
        this.networkInputs = networkInputs;
        this.vault = vault;
        this.builds = builds;
        this.logs = logs;
        this.endings = endings;
        this.temporal = temporal;
    }

    @POST
    @Operation(summary = "Build a template from a Dockerfile or an image")
    @ApiResponse(
            responseCode = "201",
            description = "The build, which has begun",
            content = @Content(schema = @Schema(implementation = BuildDocument.class)))
    public Response startBuild(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String givenKey,
            BuildRequest body) {
        String tenantId = Queries.tenantOf(request);
        String key = IdempotencyKeys.orNew(givenKey);
        Build build = networkInputs.admit(
                tenantId,
                key,
                body,
                network -> vault.lend(
                        tenantId,
                        key,
                        body.passwords(),
                        passwordIds -> admission.admit(body.toInput(tenantId, key, network, passwordIds), null)));
        if (build.attempts() == 0 && build.ending() == null) {
            temporal.startOrJoin(
                    BuildTemplate.TYPE,
                    build.workflow().workflowId(),
                    BuildTemplate.Request.referringTo(tenantId, build.buildId()));
        }
        return Response.status(Response.Status.CREATED)
                .entity(BuildDocument.of(build, servlet))
                .build();
    }

    @GET
    @Path("{id}")
    @Operation(summary = "Read or await a build")
    @ApiResponse(responseCode = "200", description = "The build, in any state", useReturnTypeSchema = true)
    public BuildDocument getBuild(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("id") String id,
            @QueryParam("wait") @DefaultValue("0") double wait) {
        return BuildDocument.of(builds.await(Queries.tenantOf(request), id, Queries.patience(wait)), servlet);
    }

    @GET
    @Path("{id}/logs")
    @Operation(summary = "Read or follow a build's log")
    @ApiResponse(responseCode = "200", description = "The entries after the given one", useReturnTypeSchema = true)
    public LogPage readBuildLog(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @QueryParam("after") @DefaultValue("0") int after,
            @QueryParam("wait") @DefaultValue("0") double wait) {
        BuildLogs.Page page = logs.await(
                Queries.tenantOf(request),
                id,
                Limits.between("after", after, 0, Integer.MAX_VALUE),
                Queries.patience(wait));
        return new LogPage(
                page.entries().stream()
                        .map(entry -> new LogEntry(entry.sequence(), entry.at().toString(), entry.text()))
                        .toList(),
                page.ended());
    }

    @POST
    @Path("{id}/cancel")
    @Operation(summary = "Cancel a build. Its finished steps stay in the cache.")
    @ApiResponse(
            responseCode = "200",
            description = "The build, which has ended unless the wait ran out",
            useReturnTypeSchema = true)
    public BuildDocument cancelBuild(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @PathParam("id") String id,
            @QueryParam("wait") @DefaultValue("60") double wait) {
        String tenantId = Queries.tenantOf(request);
        Duration patience = Queries.patience(wait);
        endings.cancel(builds.get(tenantId, id));
        return BuildDocument.of(builds.await(tenantId, id, patience), servlet);
    }

    @GET
    @Operation(summary = "List builds, oldest first")
    @ApiResponse(responseCode = "200", description = "One page", useReturnTypeSchema = true)
    public BuildPage listBuilds(
            @Context ContainerRequestContext request,
            @Context HttpServletRequest servlet,
            @QueryParam("limit") @DefaultValue("100") int limit,
            @QueryParam("cursor") @Nullable String cursor) {
        String tenantId = Queries.tenantOf(request);
        Position after = requireNonNullElse(Cursors.parse(cursor, BUILD_ID.asMatchPredicate()), new Position(0, ""));
        List<Build> found = builds.list(tenantId, after, Cursors.rowsToRead(limit));
        Build last = found.size() > limit ? found.get(limit - 1) : null;
        return new BuildPage(
                found.stream()
                        .limit(limit)
                        .map(build -> BuildDocument.of(build, servlet))
                        .toList(),
                last == null
                        ? null
                        : Cursors.after(new Position(last.createdAt().toEpochMilli(), last.buildId())));
    }
}
