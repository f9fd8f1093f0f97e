package dev.ramet.api.console;

import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.responses.ApiResponse;
import jakarta.annotation.security.PermitAll;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

@Component
@Path("/v1/sign-in")
@Produces(MediaType.APPLICATION_JSON)
@PermitAll
public final class SignInResource {
    private final ConsoleSettings settings;

    /** A public client, which has no secret. */
    record OidcClient(String issuer, String clientId, String audience, String scope) {}

    record SignInOptions(@Nullable OidcClient oidc) {}

    SignInResource(ConsoleSettings settings) {
        this.settings = settings;
    }

    @GET
    @Operation(summary = "Read how a browser can sign in, other than with a key. It needs no credential.")
    @ApiResponse(responseCode = "200", description = "The options", useReturnTypeSchema = true)
    public SignInOptions readSignInOptions() {
        return new SignInOptions(settings.oidc());
    }
}
