package dev.ramet.activities.usage;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One tenant's usage from {@code from} up to {@code to}.
 *
 * @param labels only the time in which a sandbox had all of these
 * @param grouping null for the total alone
 * @param after the place of the last group of the page before
 */
public record UsageQuery(
        String tenantId,
        Instant from,
        Instant to,
        @Nullable String sandboxId,
        List<Map.Entry<String, String>> labels,
        @Nullable Grouping grouping,
        @Nullable String after,
        int limit) {

    public sealed interface Grouping {}

    public record BySandbox() implements Grouping {}

    public record ByLabel(String key) implements Grouping {}
}
