package dev.ramet.activities.catalog;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A page of one tenant's sandboxes, oldest first.
 *
 * @param labels pairs that must all match
 * @param state null for every state but destroyed
 */
public record SandboxQuery(
        String tenantId,
        List<Map.Entry<String, String>> labels,
        Sandbox.@Nullable State state,
        @Nullable String parentId,
        @Nullable Position after,
        int limit) {}
