package dev.ramet.api.rest;

import dev.ramet.api.health.Metrics;
import dev.ramet.api.health.Readiness;
import jakarta.annotation.security.PermitAll;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import org.springframework.stereotype.Component;

/** The routes that need no key. */
@Component
@Path("/")
@PermitAll
public final class ServerResource {
    private final Readiness readiness;
    private final Metrics metrics;
    private final OpenApiDocument openApi;

    ServerResource(Readiness readiness, Metrics metrics, OpenApiDocument openApi) {
        this.readiness = readiness;
        this.metrics = metrics;
        this.openApi = openApi;
    }

    @GET
    @Path("healthz")
    public Response healthz() {
        return Response.ok("ok\n", MediaType.TEXT_PLAIN).build();
    }

    @GET
    @Path("readyz")
    public Response readyz() {
        readiness.require();
        return healthz();
    }

    @GET
    @Path("metrics")
    public Response metrics() {
        return Response.ok(metrics.scrape(), "text/plain; version=0.0.4; charset=utf-8")
                .build();
    }

    @GET
    @Path("v1/openapi.json")
    public Response openApi() {
        return Response.ok(openApi.json(), MediaType.APPLICATION_JSON).build();
    }
}
