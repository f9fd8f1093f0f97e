package dev.ramet.api.tenants;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.catalog.Position;
import dev.ramet.activities.credentials.ApiKeys;
import dev.ramet.activities.credentials.Replies;
import dev.ramet.api.rest.IdempotencyKeys;
import dev.ramet.api.sandboxes.Cursors;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Content;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.DefaultValue;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.PathParam;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/admin/tenants/{tenant_id}/keys")
@Produces(MediaType.APPLICATION_JSON)
public final class KeysResource {
    private static final int MAX_NAME_BYTES = 255;

    private final ApiKeys keys;
    private final Replies replies;

    public record CreateKeyRequest(@Nullable String name) {}

    @Schema(name = "NewApiKey")
    record NewKey(
            String keyId,
            String name,
            String apiKey,
            @Schema(format = "date-time") String createdAt) {}

    @Schema(name = "ApiKey")
    record KeyDocument(
            String keyId,
            String name,
            @Schema(format = "date-time") String createdAt,
            @Schema(format = "date-time") @Nullable String revokedAt) {
        static KeyDocument of(ApiKeys.Key key) {
            return new KeyDocument(
                    key.keyId(),
                    key.name(),
                    key.createdAt().toString(),
                    key.revokedAt() == null ? null : key.revokedAt().toString());
        }
    }

    record KeyPage(List<KeyDocument> keys, @Nullable String nextCursor) {}

    KeysResource(ApiKeys keys, Replies replies) {
        this.keys = keys;
        this.replies = replies;
    }

    @POST
    @Operation(summary = "Make an API key")
    @ApiResponse(
            responseCode = "201",
            description = "No other route shows the key",
            content = @Content(schema = @Schema(implementation = NewKey.class)))
    public Response createKey(
            @PathParam("tenant_id") String tenantId,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            CreateKeyRequest body) {
        String name = Limits.requiredText("name", body.name(), MAX_NAME_BYTES);
        if (name.chars().anyMatch(Character::isISOControl)) {
            throw ProblemException.invalid("name", "must not contain control characters");
        }
        NewKey created =
                replies.once(new Replies.Key(tenantId, true, key), List.of("create_key", name), NewKey.class, () -> {
                    String apiKey = keys.create(tenantId, name);
                    ApiKeys.Key stored = keys.find(apiKey).orElseThrow();
                    return new NewKey(
                            stored.keyId(), name, apiKey, stored.createdAt().toString());
                });
        return Response.status(Response.Status.CREATED).entity(created).build();
    }

    @GET
    @Operation(summary = "List a tenant's API keys, oldest first")
    @ApiResponse(responseCode = "200", description = "One page, with the revoked keys", useReturnTypeSchema = true)
    public KeyPage listKeys(
            @PathParam("tenant_id") String tenantId,
            @QueryParam("limit") @DefaultValue("100") int limit,
            @QueryParam("cursor") @Nullable String cursor) {
        Page<ApiKeys.Key> page = Page.of(
                keys.list(tenantId, Cursors.parse(cursor, id -> id.startsWith("ak")), Cursors.rowsToRead(limit)),
                limit,
                key -> new Position(key.createdAt().toEpochMilli(), key.keyId()));
        return new KeyPage(page.map(KeyDocument::of), page.nextCursor());
    }

    @DELETE
    @Path("{key_id}")
    @Operation(summary = "Revoke an API key, at once and for good")
    @ApiResponse(responseCode = "204", description = "Revoked, now or earlier")
    public void revokeKey(@PathParam("tenant_id") String tenantId, @PathParam("key_id") String keyId) {
        keys.revoke(tenantId, keyId);
    }
}
