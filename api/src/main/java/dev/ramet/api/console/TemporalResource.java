package dev.ramet.api.console;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.UriBuilder;
import java.net.URI;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Temporal's UI shows every tenant's workflows, so only the operator is told where it is. */
@Component
@Path("/v1/admin/temporal")
@Produces(MediaType.APPLICATION_JSON)
public final class TemporalResource {
    private final ConsoleSettings settings;

    record TemporalLinks(
            @Schema(description = "The page of Ramet's namespace in Temporal's UI; null if there is none") @Nullable
            String uiUrl) {}

    TemporalResource(ConsoleSettings settings) {
        this.settings = settings;
    }

    @GET
    @Operation(summary = "Read where Temporal's UI is")
    @ApiResponse(responseCode = "200", description = "Its address", useReturnTypeSchema = true)
    public TemporalLinks readTemporalLinks() {
        URI given = settings.temporalUi();
        if (given == null) {
            return new TemporalLinks(null);
        }
        return new TemporalLinks(UriBuilder.fromUri(given)
                .segment("namespaces", "{namespace}")
                .build(settings.temporalNamespace())
                .toString());
    }
}
