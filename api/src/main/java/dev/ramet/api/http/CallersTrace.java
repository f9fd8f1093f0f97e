package dev.ramet.api.http;

import dev.ramet.activities.timing.TraceParents;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.stereotype.Component;

/** Puts the operations that a request starts in the trace that its {@code traceparent} names. */
@Component
final class CallersTrace extends HttpFilter {
    @Override
    protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        try (var _ = TraceParents.parse(request.getHeader(TraceParents.FIELD)).makeCurrent()) {
            chain.doFilter(request, response);
        }
    }
}
