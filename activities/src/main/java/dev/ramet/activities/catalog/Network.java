package dev.ramet.activities.catalog;

import dev.ramet.activities.identity.Ids;
import java.util.List;
import java.util.Map;

/**
 * A sandbox's settings for the outside world.
 *
 * @param secrets by the guest's variable
 */
public record Network(Egress egress, Map<String, Secret> secrets, boolean apiAccess) {
    public static final Network DEFAULT = new Network(Egress.OPEN, Map.of(), false);

    /** A reference to a stored value. Neither that nor its hosts ever change. */
    public record Secret(String secretId, List<String> hosts) {}

    /** What the guest has in place of a value. It outlasts a change of the value, as a running process keeps it. */
    public static String placeholder(String tenantId, String variable) {
        return Ids.derive("ramet_secret_", tenantId, variable);
    }
}
