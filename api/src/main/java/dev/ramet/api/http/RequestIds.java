package dev.ramet.api.http;

import jakarta.servlet.http.HttpServletRequest;
import java.util.UUID;

/** One id a request, which its response and any log line about it carry. */
final class RequestIds {
    static final String HEADER = "X-Request-Id";

    private RequestIds() {}

    static String of(HttpServletRequest request) {
        if (request.getAttribute(HEADER) instanceof String known) {
            return known;
        }
        String fresh = UUID.randomUUID().toString();
        request.setAttribute(HEADER, fresh);
        return fresh;
    }
}
