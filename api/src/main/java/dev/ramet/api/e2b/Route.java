package dev.ramet.api.e2b;

import dev.ramet.api.access.Scope;
import java.io.IOException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One call of E2B's clients.
 *
 * @param path its one group, if it has any, is the id of what it concerns
 * @param action its name in metrics and the audit log, which is that of the REST route that does the same
 * @param scope what opens it to a sandbox token; null if nothing does
 */
record Route(
        String verb,
        Pattern path,
        Style style,
        String action,
        @Nullable Scope scope,
        boolean mutates,
        Handler handler) {
    /** Where a call has its credential, and how it is told of a failure. */
    enum Style {
        /** Under E2B_API_URL, with an API key. All the others are under E2B_SANDBOX_URL, with a sandbox's token. */
        CONTROL,
        PLAIN,
        /** As PLAIN, but the Python client sends only the traffic token. */
        CONTEXT,
        UNARY_RPC,
        STREAMING_RPC
    }

    interface Handler {
        Reply answer(Call call) throws IOException;
    }

    static Route control(String verb, String path, String action, Handler handler) {
        return new Route(verb, compile(path), Style.CONTROL, action, null, !verb.equals("GET"), handler);
    }

    static Route inside(String verb, String path, Style style, String action, Scope scope, Handler handler) {
        return new Route(verb, compile(path), style, action, scope, !verb.equals("GET"), handler);
    }

    /** For a POST that changes nothing. */
    Route readOnly() {
        return new Route(verb, path, style, action, scope, false, handler);
    }

    private static Pattern compile(String path) {
        return Pattern.compile(path.replace(".", "\\.").replace("{id}", "([^/]+)"));
    }
}
