package dev.ramet.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.ramet.activities.ProblemException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.ws.rs.QueryParam;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.container.ContainerRequestFilter;
import jakarta.ws.rs.core.Context;
import java.lang.reflect.Parameter;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.commons.codec.DecoderException;
import org.apache.commons.codec.net.URLCodec;

/** Refuses unknown, repeated and empty query parameters: a mistyped filter must not list everything. */
public final class QueryCheck implements ContainerRequestFilter {
    private final HttpServletRequest servlet;

    public QueryCheck(@Context HttpServletRequest servlet) {
        this.servlet = servlet;
    }

    @Override
    public void filter(ContainerRequestContext request) {
        String encoded = servlet.getQueryString();
        if (encoded != null && !isPercentEncodedUtf8(encoded)) {
            throw ProblemException.invalid("query", "has a malformed percent escape, or is not UTF-8");
        }
        if (Routes.methodOf(request).getDeclaringClass().isAnnotationPresent(ChecksOwnQuery.class)) {
            return;
        }
        Map<String, Class<?>> known = new TreeMap<>();
        for (Parameter parameter : Routes.methodOf(request).getParameters()) {
            QueryParam query = parameter.getAnnotation(QueryParam.class);
            if (query != null) {
                known.put(query.value(), parameter.getType());
            }
        }
        request.getUriInfo().getQueryParameters().forEach((name, values) -> {
            Class<?> type = known.get(name);
            if (type == null) {
                throw ProblemException.invalid(
                        ProblemException.quote(name), "unknown query parameter; this route takes " + known.keySet());
            }
            if (values.size() > 1 && type != List.class) {
                throw ProblemException.invalid(name, "must be given only once");
            }
            if (values.stream().anyMatch(String::isEmpty)) {
                throw ProblemException.invalid(name, "must not be empty");
            }
        });
    }

    /** Jersey would quietly mend a bad escape, and a mended path names another file. */
    private static boolean isPercentEncodedUtf8(String query) {
        try {
            return ByteString.copyFrom(URLCodec.decodeUrl(query.getBytes(UTF_8)))
                    .isValidUtf8();
        } catch (DecoderException _) {
            return false;
        }
    }
}
