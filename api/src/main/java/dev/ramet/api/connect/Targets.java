package dev.ramet.api.connect;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import dev.ramet.activities.admission.Limits;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The ids that REST has in a route's path. */
final class Targets {
    private static final int MAX_ID_BYTES = 255;

    private Targets() {}

    /** Refuses a request that lacks one, and returns them as the audit log names a target. */
    static @Nullable String of(Message request, UnaryOperator<String> sandboxIdOf) {
        String sandbox = idIn(request, "sandbox_id");
        String snapshot = idIn(request, "snapshot_id");
        String process = idIn(request, "process_id");
        return sandbox == null ? snapshot : sandboxIdOf.apply(sandbox) + (process == null ? "" : "/" + process);
    }

    private static @Nullable String idIn(Message request, String name) {
        FieldDescriptor field = request.getDescriptorForType().findFieldByName(name);
        // An optional one is a filter.
        return field == null || field.hasPresence()
                ? null
                : Limits.requiredText(name, (String) request.getField(field), MAX_ID_BYTES);
    }
}
