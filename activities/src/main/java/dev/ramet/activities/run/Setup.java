package dev.ramet.activities.run;

import dev.ramet.activities.owned.OwnedSandboxes;
import dev.ramet.activities.owned.OwnedSandboxes.Template;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How to make a run's sandbox: from {@code source}, or without one from {@code template}. Stored as JSON. */
record Setup(
        int formatVersion,
        @Nullable String source,
        Template template,
        OwnedSandboxes.Options options,
        long capacityTimeoutMillis) {
    Setup withSource(String sourceId) {
        return new Setup(formatVersion, sourceId, template, options, capacityTimeoutMillis);
    }

    Setup withLabels(Map<String, String> labels) {
        return new Setup(formatVersion, source, template, options.withLabels(labels), capacityTimeoutMillis);
    }
}
