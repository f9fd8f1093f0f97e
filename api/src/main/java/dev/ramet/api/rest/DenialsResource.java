package dev.ramet.api.rest;

import static dev.ramet.api.http.Authentication.callerOf;

import dev.ramet.api.sandboxes.Inventory;
import dev.ramet.proto.host.Denial;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/sandboxes/{id}/denials")
@Produces(MediaType.APPLICATION_JSON)
public final class DenialsResource {
    private final Inventory inventory;

    @Schema(name = "Denial")
    record DenialDocument(
            @Schema(description = "dns, tcp, udp, icmp, https or other")
            String protocol,

            @Schema(description = "A name or an address, as the guest gave it")
            String host,

            @Nullable Integer port,

            @Schema(description = "not_allowed, closed_range or host_mismatch")
            String reason,

            long count,
            @Schema(format = "date-time") String lastAt) {
        static DenialDocument of(Denial denial) {
            return new DenialDocument(
                    denial.getProtocol(),
                    denial.getHost(),
                    denial.getPort() == 0 ? null : denial.getPort(),
                    denial.getReason(),
                    denial.getCount(),
                    Instant.ofEpochMilli(denial.getLastUnixMillis()).toString());
        }
    }

    record DenialList(List<DenialDocument> denials) {}

    DenialsResource(Inventory inventory) {
        this.inventory = inventory;
    }

    @GET
    @Operation(summary = "List what a sandbox's network has refused, the latest first")
    @ApiResponse(responseCode = "200", description = "The denials", useReturnTypeSchema = true)
    public DenialList listDenials(@Context ContainerRequestContext request, @PathParam("id") String id) {
        return new DenialList(inventory.denials(callerOf(request), id).stream()
                .map(DenialDocument::of)
                .toList());
    }
}
