package dev.ramet.hostd.gateway.policy;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import dev.ramet.proto.host.Denial;
import java.util.LinkedHashMap;
import java.util.List;

/** What one sandbox's network has refused: the 256 latest destinations, each with a count. */
public final class Denials {
    public enum Reason {
        NOT_ALLOWED,
        CLOSED_RANGE,
        HOST_MISMATCH
    }

    private static final int KEPT = 256;
    private static final int MAX_HOST_LENGTH = 253;
    private static final CharMatcher UNPRINTABLE = CharMatcher.inRange(' ', '~').negate();

    private record Key(String protocol, String host, int port, Reason reason) {}

    private final LinkedHashMap<Key, Denial> latestLast = new LinkedHashMap<>();

    /**
     * Counts refusals that have happened since the last call.
     *
     * @param host may be the guest's text
     * @param port zero if there is none
     */
    public synchronized void add(String protocol, String host, int port, Reason reason, long count) {
        String shown = UNPRINTABLE.replaceFrom(Ascii.truncate(host, MAX_HOST_LENGTH, ""), '?');
        Key key = new Key(protocol, shown, port, reason);
        Denial earlier = latestLast.getOrDefault(key, Denial.getDefaultInstance());
        latestLast.putLast(
                key,
                Denial.newBuilder()
                        .setProtocol(protocol)
                        .setHost(shown)
                        .setPort(port)
                        .setReason(Ascii.toLowerCase(reason.name()))
                        .setCount(earlier.getCount() + count)
                        .setLastUnixMillis(System.currentTimeMillis())
                        .build());
        if (latestLast.size() > KEPT) {
            latestLast.pollFirstEntry();
        }
    }

    /** The latest first. */
    public synchronized List<Denial> list() {
        return List.copyOf(latestLast.sequencedValues().reversed());
    }
}
