package dev.ramet.activities.audit;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Bounds what strangers and guests can write to the log. Each has so many events a minute, and the rest are counted by
 * action and outcome. Not thread-safe.
 */
final class Allowances {
    static final int REFUSALS_PER_MINUTE = 60;
    static final int SANDBOX_EVENTS_PER_MINUTE = 600;

    private final Map<Spender, Integer> spent = new HashMap<>();
    private final Map<AuditEvent, Long> counted = new LinkedHashMap<>();

    /** Each action that makes something has its own allowance, so that cheap refusals cannot hide a fork. */
    private record Spender(
            @Nullable String tenantId,
            Actor actor,
            @Nullable String makingAction) {}

    /** If false, the event has been counted instead. */
    boolean admit(AuditEvent event) {
        int allowance = switch (event.actor().kind()) {
            case UNAUTHENTICATED -> REFUSALS_PER_MINUTE;
            case SANDBOX_TOKEN -> SANDBOX_EVENTS_PER_MINUTE;
            case API_KEY, OIDC, OPERATOR, WORKFLOW -> Integer.MAX_VALUE;
        };
        String makingAction =
                event.createdIds().isEmpty() ? null : event.origin().action();
        if (spent.merge(new Spender(event.tenantId(), event.actor(), makingAction), 1, Integer::sum) <= allowance) {
            return true;
        }
        count(event);
        return false;
    }

    void count(AuditEvent event) {
        counted.merge(event.summary(), 1L, Long::sum);
    }

    /** Starts a new minute, and returns the counts of the last. */
    Map<AuditEvent, Long> renew() {
        Map<AuditEvent, Long> counts = new LinkedHashMap<>(counted);
        spent.clear();
        counted.clear();
        return counts;
    }
}
