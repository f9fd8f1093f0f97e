package dev.ramet.api.http;

import dev.ramet.api.health.Metrics;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.container.ContainerRequestFilter;
import jakarta.ws.rs.container.ContainerResponseContext;
import jakarta.ws.rs.container.ContainerResponseFilter;
import jakarta.ws.rs.container.PreMatching;
import java.time.Duration;
import org.springframework.stereotype.Component;

/** Times requests by route and status. */
@PreMatching
@Component
public final class RequestTimer implements ContainerRequestFilter, ContainerResponseFilter {
    private static final String START_NANOS = RequestTimer.class.getName();

    private final Metrics metrics;

    RequestTimer(Metrics metrics) {
        this.metrics = metrics;
    }

    @Override
    public void filter(ContainerRequestContext request) {
        request.setProperty(START_NANOS, System.nanoTime());
    }

    @Override
    public void filter(ContainerRequestContext request, ContainerResponseContext response) {
        if (request.getProperty(START_NANOS) instanceof Long startNanos) {
            metrics.recordRequest(
                    Routes.nameOf(request), response.getStatus(), Duration.ofNanos(System.nanoTime() - startNanos));
        }
    }
}
