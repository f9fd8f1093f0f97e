package dev.ramet.api.run;

import dev.ramet.activities.run.Recoveries;
import dev.ramet.activities.run.Runs;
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
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/runs/{id}/recoveries")
@Produces(MediaType.APPLICATION_JSON)
public final class RecoveriesResource {
    private final Runs runs;
    private final Recoveries recoveries;

    @Schema(name = "Recovery")
    record RecoveryDocument(
            int sequence,
            @Schema(format = "date-time") String lostAt,
            String reason,

            @Schema(description = "How many steps had had their effect on the lost VM")
            int stepsBefore,

            @Schema(description = "How many of those the checkpoint had; null unless it has been restored") @Nullable
            Integer stepsRestored) {}

    record RecoveryList(List<RecoveryDocument> recoveries) {}

    RecoveriesResource(Runs runs, Recoveries recoveries) {
        this.runs = runs;
        this.recoveries = recoveries;
    }

    @GET
    @Operation(summary = "List the times that a run lost its VM, oldest first")
    @ApiResponse(responseCode = "200", description = "The latest 1,000", useReturnTypeSchema = true)
    public RecoveryList listRecoveries(@Context ContainerRequestContext request, @PathParam("id") String id) {
        return new RecoveryList(recoveries.of(runs.get(RunParameters.tenantOf(request), id)).stream()
                .map(each -> new RecoveryDocument(
                        each.sequence(),
                        each.lostAt().toString(),
                        each.reason(),
                        each.stepsBefore(),
                        each.stepsRestored()))
                .toList());
    }
}
