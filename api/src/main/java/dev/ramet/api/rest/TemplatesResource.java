package dev.ramet.api.rest;

import static dev.ramet.api.http.Authentication.callerOf;

import dev.ramet.api.sandboxes.Inventory;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import java.util.List;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/templates")
@Produces(MediaType.APPLICATION_JSON)
public final class TemplatesResource {
    private final Inventory inventory;

    record Template(String name, int minDiskMib) {}

    record Templates(List<Template> templates) {}

    TemplatesResource(Inventory inventory) {
        this.inventory = inventory;
    }

    @GET
    @Operation(summary = "List templates")
    @ApiResponse(responseCode = "200", description = "Every template", useReturnTypeSchema = true)
    public Templates listTemplates(@Context ContainerRequestContext request) {
        return new Templates(inventory.templates(callerOf(request)).stream()
                .map(template -> new Template(template.getName(), template.getMinDiskMib()))
                .toList());
    }
}
