package dev.ramet.api.e2b;

import dev.ramet.api.http.ChecksOwnQuery;
import io.swagger.v3.oas.annotations.Hidden;
import jakarta.annotation.security.PermitAll;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.Response;

/** Where the clients' download and upload URLs lead. Under E2B_SANDBOX_URL those name no sandbox, so none can work. */
@Hidden
@PermitAll
@ChecksOwnQuery
@Path("/files")
public final class SignedUrlsResource {
    @GET
    public Response e2bDownloadUrl(@Context HttpServletRequest servlet) {
        Refusal refusal = Refusal.unsupported("download and upload URLs: use files.read and files.write");
        return Failure.of(refusal, Route.Style.PLAIN, servlet).toResponse(Route.Style.PLAIN);
    }

    @POST
    public Response e2bUploadUrl(@Context HttpServletRequest servlet) {
        return e2bDownloadUrl(servlet);
    }
}
