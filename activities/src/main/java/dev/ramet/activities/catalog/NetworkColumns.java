package dev.ramet.activities.catalog;

import com.fasterxml.jackson.core.type.TypeReference;
import dev.ramet.activities.json.StrictJson;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How sandboxes and snapshots store a {@link Network}. */
final class NetworkColumns {
    private static final TypeReference<List<String>> TEXTS = new TypeReference<>() {};
    private static final TypeReference<Map<String, Network.Secret>> SECRETS = new TypeReference<>() {};

    private NetworkColumns() {}

    static Network read(ResultSet row, String rowId) throws SQLException {
        String allow = row.getString("egress_allow");
        String secrets = row.getString("secrets");
        return new Network(
                allow == null ? Egress.OPEN : Egress.allowing(texts(allow, rowId)),
                secrets == null ? Map.of() : secrets(secrets, rowId),
                row.getBoolean("api_access"));
    }

    static List<String> texts(String json, String rowId) {
        return Columns.json(json, TEXTS, rowId);
    }

    static Map<String, Network.Secret> secrets(String json, String rowId) {
        return Columns.json(json, SECRETS, rowId);
    }

    static @Nullable String egressAllowOf(Network network) {
        return network.egress().open()
                ? null
                : StrictJson.write(network.egress().allow());
    }

    static @Nullable String secretsOf(Network network) {
        return network.secrets().isEmpty() ? null : StrictJson.write(network.secrets());
    }
}
