package dev.ramet.activities.catalog;

import org.jspecify.annotations.Nullable;

/**
 * What makes two requests the same one.
 *
 * @param requesterId the sandbox whose token asked, if one did
 * @param ownerId the evaluation or run that asked, if one did. It does the work itself, with no workflow.
 */
public record Ticket(
        String tenantId,
        Operation.Kind kind,
        String keyDigest,
        String requestDigest,
        @Nullable String requesterId,
        @Nullable String ownerId) {}
