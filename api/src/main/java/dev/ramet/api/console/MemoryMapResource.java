package dev.ramet.api.console;

import static dev.ramet.api.http.Authentication.callerOf;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.api.access.Access;
import dev.ramet.proto.host.InsightGrpc;
import dev.ramet.proto.host.MapMemoryRequest;
import dev.ramet.proto.host.MapMemoryResponse;
import dev.ramet.workflows.ProblemCode;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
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
import org.springframework.stereotype.Component;

/** Says where a sandbox's pages are, and never who else sees them, which could be another tenant. */
@Component
@Path("/v1/sandboxes/{id}/memory-map")
@Produces(MediaType.APPLICATION_JSON)
public final class MemoryMapResource {
    private static final int PAGE_BYTES = 4096;
    private static final int MAX_CELLS = 16_384;
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private final Access access;
    private final Catalog catalog;
    private final Hosts hosts;

    @Schema(name = "MemoryMap", description = "Each list has a count for each cell. No page is in two of them.")
    record MemoryMapDocument(
            int pageBytes,
            long pageCount,
            long pagesPerCell,

            @Schema(description = "Read from a layer in the host's RAM")
            List<Integer> sharedPages,

            @Schema(description = "Written since the last fork or snapshot")
            List<Integer> privatePages,

            @Schema(description = "Spilled to disk, or not loaded yet")
            List<Integer> absentPages) {}

    MemoryMapResource(Access access, Catalog catalog, Hosts hosts) {
        this.access = access;
        this.catalog = catalog;
        this.hosts = hosts;
    }

    @GET
    @Operation(summary = "Map a running sandbox's memory, in equal cells. It neither wakes it nor keeps it awake.")
    @ApiResponse(responseCode = "200", description = "The map", useReturnTypeSchema = true)
    public MemoryMapDocument mapMemory(
            @Context ContainerRequestContext request,
            @PathParam("id") String id,
            @QueryParam("max_cells") @DefaultValue("2048") int maxCells) {
        int cells = Limits.between("max_cells", maxCells, 1, MAX_CELLS);
        Sandbox sandbox = access.resolve(callerOf(request), id).requireAlive();
        if (!sandbox.runsIn(sandbox.vmId())) {
            throw new ProblemException(
                    ProblemCode.SANDBOX_PAUSED,
                    "Sandbox %s is paused, so it has no memory to map. Resume it.".formatted(sandbox.sandboxId()));
        }
        MapMemoryRequest call = MapMemoryRequest.newBuilder()
                .setSandboxId(sandbox.vmId())
                .setMaxCells(cells)
                .build();
        MapMemoryResponse map;
        try {
            map = hosts.byId(sandbox.spec().hostId())
                    .ask(InsightGrpc::newBlockingStub, TIMEOUT, host -> host.mapMemory(call));
        } catch (ProblemException refusal) {
            throw catalog.sandboxes().explain(sandbox, Insights.unlessTooOld(refusal));
        }
        return new MemoryMapDocument(
                PAGE_BYTES,
                map.getPageCount(),
                map.getPagesPerCell(),
                map.getSharedPagesList(),
                map.getPrivatePagesList(),
                map.getAbsentPagesList());
    }
}
