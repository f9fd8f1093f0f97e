package dev.ramet.activities.audit;

import dev.ramet.activities.ProblemException;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What was asked, and what came of it. It holds names and ids, never a body.
 *
 * @param outcome {@link #OK}, {@link #ACCEPTED} or a problem's code
 */
public record AuditEvent(
        @Nullable String tenantId,
        Actor actor,
        Origin origin,
        @Nullable String target,
        List<String> createdIds,
        String outcome) {
    public static final String OK = "ok";
    /** The work goes on after the answer. */
    public static final String ACCEPTED = "accepted";

    private static final int MAX_TARGET_CHARS = 255;
    /** Every credential that Ramet makes has such a run, and a JWT starts in this way. */
    private static final Pattern CREDENTIAL = Pattern.compile("[0-9a-f]{48}|eyJ[\\w-]+\\.eyJ");

    /** The request, as far as it is known before its credential is. */
    public record Origin(
            String action,
            @Nullable String requestId,
            @Nullable String address) {}

    public AuditEvent {
        if (target != null) {
            target = CREDENTIAL.matcher(target).find()
                    ? "(withheld)"
                    : ProblemException.abridge(target, MAX_TARGET_CHARS);
        }
    }

    /** What is left of it when it is only counted. */
    AuditEvent summary() {
        return new AuditEvent(tenantId, actor, new Origin(origin.action(), null, null), null, List.of(), outcome);
    }
}
