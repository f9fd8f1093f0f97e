package dev.ramet.activities.timing;

import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.propagation.TextMapGetter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads and writes W3C's {@code traceparent}. Nothing else of a caller's trace is kept, since it goes into histories. */
public final class TraceParents {
    public static final String FIELD = "traceparent";

    private static final W3CTraceContextPropagator W3C = W3CTraceContextPropagator.getInstance();

    private TraceParents() {}

    /** A missing or malformed value gives a context with no parent. */
    public static Context parse(@Nullable String traceParent) {
        return W3C.extract(Context.root(), traceParent, new OneField());
    }

    /** Null if the context is in no trace. */
    static @Nullable String format(Context context) {
        Map<String, String> fields = new HashMap<>();
        W3C.inject(context, fields, (_, name, value) -> fields.put(name, value));
        return fields.get(FIELD);
    }

    private static final class OneField implements TextMapGetter<String> {
        @Override
        public Iterable<String> keys(String traceParent) {
            return List.of(FIELD);
        }

        @Override
        public @Nullable String get(@Nullable String traceParent, String name) {
            return name.equals(FIELD) ? traceParent : null;
        }
    }
}
