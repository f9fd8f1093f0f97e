package dev.ramet.activities.timing;

import com.fasterxml.jackson.databind.JsonNode;
import dev.ramet.activities.worker.StrictDataConverter;
import io.opentelemetry.context.Context;
import io.temporal.api.common.v1.Payload;
import io.temporal.common.converter.DataConverter;
import io.temporal.common.converter.DataConverterException;
import io.temporal.common.interceptors.Header;
import java.util.Map;

/** Carries a trace through Temporal. A replay compares no headers, so a history is good with or without this one. */
final class TraceHeader {
    /** The name that Temporal's own OpenTelemetry interceptors use, so a harness that has one needs nothing more. */
    private static final String NAME = "_tracer-data";

    private static final DataConverter JSON = new StrictDataConverter();

    private TraceHeader() {}

    static void write(Context context, Header header) {
        String traceParent = TraceParents.format(context);
        if (traceParent != null) {
            JSON.toPayload(Map.of(TraceParents.FIELD, traceParent))
                    .ifPresent(payload -> header.getValues().put(NAME, payload));
        }
    }

    static Context read(Header header) {
        Payload payload = header.getValues().get(NAME);
        try {
            JsonNode fields = payload == null ? null : JSON.fromPayload(payload, JsonNode.class, JsonNode.class);
            return TraceParents.parse(
                    fields == null ? null : fields.path(TraceParents.FIELD).textValue());
        } catch (DataConverterException | IllegalArgumentException _) {
            // Some other tracer's, or encrypted. The operation gets a trace of its own.
            return Context.root();
        }
    }
}
