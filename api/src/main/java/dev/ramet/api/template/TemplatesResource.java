package dev.ramet.api.template;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Templates;
import dev.ramet.activities.credentials.Replies;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.template.TemplateAdmission;
import dev.ramet.api.rest.IdempotencyKeys;
import dev.ramet.api.rest.Queries;
import dev.ramet.proto.host.Size;
import dev.ramet.workflows.ProblemCode;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/templates")
@Produces(MediaType.APPLICATION_JSON)
public final class TemplatesResource {
    private final Catalog catalog;
    private final Hosts hosts;
    private final TemplateAdmission admission;
    private final Replies replies;

    /** A tenant's own has fixed sizes. */
    record Template(
            String name,
            int minDiskMib,
            boolean builtIn,
            @Nullable Integer vcpus,
            @Nullable Integer memoryMib,
            @Nullable Integer diskMib,
            @Nullable String buildId,
            @Schema(format = "date-time") @Nullable String createdAt) {
        static Template of(Templates.Entry own) {
            Size size = own.snapshot().spec().size();
            return new Template(
                    own.name(),
                    size.getDiskMib(),
                    false,
                    size.getVcpus(),
                    size.getMemoryMib(),
                    size.getDiskMib(),
                    own.buildId(),
                    own.snapshot().createdAt().toString());
        }
    }

    @Schema(name = "Templates")
    record TemplateList(List<Template> templates) {}

    record NamingRequest(@Nullable String snapshotId) {}

    TemplatesResource(Catalog catalog, Hosts hosts, TemplateAdmission admission, Replies replies) {
        this.catalog = catalog;
        this.hosts = hosts;
        this.admission = admission;
        this.replies = replies;
    }

    @GET
    @Operation(summary = "List templates")
    @ApiResponse(responseCode = "200", description = "Every template", useReturnTypeSchema = true)
    public TemplateList listTemplates(@Context ContainerRequestContext request) {
        List<Templates.Entry> own = catalog.templates().list(Queries.tenantOf(request));
        // A later release may add a built-in one whose name a tenant has taken.
        Stream<Template> builtIn = hosts.place().getTemplatesList().stream()
                .filter(each -> own.stream().noneMatch(entry -> entry.name().equals(each.getName())))
                .map(each -> new Template(each.getName(), each.getMinDiskMib(), true, null, null, null, null, null));
        return new TemplateList(
                Stream.concat(builtIn, own.stream().map(Template::of)).toList());
    }

    @PUT
    @Path("{name}")
    @Operation(summary = "Name a snapshot as a template, which outlives it")
    @ApiResponse(responseCode = "200", description = "The template", useReturnTypeSchema = true)
    public Template nameSnapshot(
            @Context ContainerRequestContext request,
            @PathParam("name") String name,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            NamingRequest body) {
        String tenantId = Queries.tenantOf(request);
        String snapshotId = Limits.requiredText("snapshot_id", body.snapshotId(), 255);
        String checkedName = admission.checkedName(name);
        return replies.once(
                new Replies.Key(tenantId, false, key),
                List.of("name_snapshot", name, snapshotId),
                Template.class,
                () -> Template.of(
                        catalog.templates().put(checkedName, catalog.snapshots().resolve(tenantId, snapshotId), null)));
    }

    @DELETE
    @Path("{name}")
    @Operation(summary = "Delete a template, and nothing that was made from it")
    @ApiResponse(responseCode = "204", description = "Deleted")
    public void deleteTemplate(
            @Context ContainerRequestContext request,
            @PathParam("name") String name,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key) {
        String tenantId = Queries.tenantOf(request);
        if (catalog.templates().find(tenantId, name).isEmpty()) {
            var _ = admission.checkedName(name);
        }
        replies.once(new Replies.Key(tenantId, false, key), List.of("delete_template", name), () -> {
            if (!catalog.templates().delete(tenantId, name)) {
                throw new ProblemException(
                        ProblemCode.NOT_FOUND, "There is no template %s.".formatted(ProblemException.quote(name)));
            }
        });
    }
}
