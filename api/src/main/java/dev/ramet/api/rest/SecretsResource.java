package dev.ramet.api.rest;

import static dev.ramet.api.http.Authentication.callerOf;

import dev.ramet.activities.network.Vault;
import dev.ramet.api.access.Caller;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Stores secrets for workflows that are started directly, whose inputs take only ids. No route returns a value. */
@Component
@Path("/v1/secrets")
@Produces(MediaType.APPLICATION_JSON)
public final class SecretsResource {
    private final Vault vault;

    public record StoreSecretRequest(
            @Nullable String value, @Nullable List<String> hosts) {
        @Override
        public String toString() {
            return "a secret for " + hosts;
        }
    }

    record StoredSecret(String secretId, List<String> hosts) {}

    SecretsResource(Vault vault) {
        this.vault = vault;
    }

    @POST
    @Operation(summary = "Store a secret, for requests to name by its id")
    @ApiResponse(
            responseCode = "201",
            description = "Stored",
            content = @Content(schema = @Schema(implementation = StoredSecret.class)))
    public Response storeSecret(
            @Context ContainerRequestContext request,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            StoreSecretRequest body) {
        Caller caller = callerOf(request);
        caller.requireApiKey();
        Vault.Plain secret = Vault.Plain.checked("", body.value(), body.hosts());
        String secretId = vault.store(caller.tenantId(), IdempotencyKeys.orNew(key), secret);
        return Response.status(Response.Status.CREATED)
                .entity(new StoredSecret(secretId, secret.hosts()))
                .build();
    }
}
