package dev.ramet.api.hosts;

import dev.ramet.activities.hosts.HostReport;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.proto.host.HostLoad;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/admin/hosts")
@Produces(MediaType.APPLICATION_JSON)
public final class HostsResource {
    private final Hosts hosts;

    @Schema(name = "Host", description = "The figures are null while it does not answer")
    record HostDocument(
            String hostId,
            @Nullable String name,
            String address,

            @Schema(allowableValues = {"ready", "unreachable", "draining", "drained", "lost"})
            String state,

            @Nullable String vmm,
            @Nullable Long memoryBudgetBytes,
            @Nullable Long memoryFreeBytes,
            @Nullable Integer sandboxCount,

            @Schema(description = "How many more sandboxes it would admit now") @Nullable
            Integer room) {
        static HostDocument of(HostReport host) {
            HostLoad load = host.load();
            return new HostDocument(
                    host.hostId(),
                    host.name(),
                    host.address(),
                    host.state().wireName(),
                    host.vmm(),
                    load == null ? null : load.getMemoryBudgetBytes(),
                    load == null ? null : load.getMemoryFreeBytes(),
                    load == null ? null : load.getSandboxCount(),
                    load == null ? null : load.getRoom());
        }
    }

    record HostList(List<HostDocument> hosts) {}

    HostsResource(Hosts hosts) {
        this.hosts = hosts;
    }

    @GET
    @Operation(summary = "List the hosts, oldest first, with those lost in the last seven days")
    @ApiResponse(responseCode = "200", description = "All of them", useReturnTypeSchema = true)
    public HostList listHosts() {
        return new HostList(hosts.reports().stream().map(HostDocument::of).toList());
    }

    @PUT
    @Path("{host_id}/drain")
    @Operation(summary = "Give a host no new sandboxes, and move its running ones to others")
    @ApiResponse(responseCode = "204", description = "The drain has begun, and is over when the host reads as drained")
    public void drainHost(@PathParam("host_id") String hostId) {
        hosts.setDraining(hostId, true);
    }

    @DELETE
    @Path("{host_id}/drain")
    @Operation(summary = "Let a drained host take sandboxes again")
    @ApiResponse(responseCode = "204", description = "It does, unless its node is cordoned")
    public void undrainHost(@PathParam("host_id") String hostId) {
        hosts.setDraining(hostId, false);
    }
}
