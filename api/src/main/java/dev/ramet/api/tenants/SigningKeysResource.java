package dev.ramet.api.tenants;

import static dev.ramet.api.http.Authentication.callerOf;
import static java.util.Objects.requireNonNullElse;

import dev.ramet.activities.admission.Limits;
import dev.ramet.activities.credentials.Replies;
import dev.ramet.activities.credentials.SigningKeys;
import dev.ramet.api.rest.IdempotencyKeys;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.ws.rs.HeaderParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/signing-keys")
@Produces(MediaType.APPLICATION_JSON)
public final class SigningKeysResource {
    private static final Duration MAX_GRACE = Duration.ofDays(365);

    private final SigningKeys keys;
    private final Replies replies;

    public record RotateRequest(
            @Schema(description = "Seconds for which older keys still verify") @Nullable
            Double grace) {}

    @Schema(name = "Rotation")
    record RotationDocument(
            String keyId, @Schema(format = "date-time") String olderKeysExpireAt) {}

    SigningKeysResource(SigningKeys keys, Replies replies) {
        this.keys = keys;
        this.replies = replies;
    }

    @POST
    @Path("rotate")
    @Operation(summary = "Replace the key that signs the tenant's sandbox tokens")
    @ApiResponse(responseCode = "200", description = "The new key signs from now on", useReturnTypeSchema = true)
    public RotationDocument rotateSigningKey(
            @Context ContainerRequestContext request,
            @HeaderParam(IdempotencyKeys.HEADER) @Nullable String key,
            RotateRequest body) {
        String tenantId = callerOf(request).tenantId();
        Duration grace = Limits.seconds("grace", requireNonNullElse(body.grace(), 0.0), MAX_GRACE);
        return replies.once(
                new Replies.Key(tenantId, false, key),
                List.of("rotate", grace.toMillis()),
                RotationDocument.class,
                () -> {
                    SigningKeys.Rotation rotation = keys.rotate(tenantId, grace);
                    return new RotationDocument(
                            rotation.keyId(), rotation.olderKeysExpireAt().toString());
                });
    }
}
