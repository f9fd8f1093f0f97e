package dev.ramet.activities.hosts;

import dev.ramet.activities.ProblemException;
import dev.ramet.proto.host.HostLoad;
import dev.ramet.workflows.ProblemCode;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A host as its operator sees it. It has a load only while it answers. */
public record HostReport(
        String hostId,
        @Nullable String name,
        String address,
        State state,
        @Nullable String vmm,
        @Nullable HostLoad load) {
    public enum State {
        READY,
        UNREACHABLE,
        DRAINING,
        DRAINED,
        LOST;

        public String wireName() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public static ProblemException unknown(String hostId) {
        return new ProblemException(
                ProblemCode.NOT_FOUND, "There is no host %s.".formatted(ProblemException.quote(hostId)));
    }
}
