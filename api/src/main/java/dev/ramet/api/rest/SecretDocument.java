package dev.ramet.api.rest;

import dev.ramet.activities.catalog.Network;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

@Schema(name = "SandboxSecret")
public record SecretDocument(
        List<String> hosts,

        @Schema(description = "What the guest's variable holds")
        String placeholder) {
    /** By the guest's variable. */
    static Map<String, SecretDocument> of(String tenantId, Network network) {
        Map<String, SecretDocument> documents = new TreeMap<>();
        network.secrets()
                .forEach((variable, secret) -> documents.put(
                        variable, new SecretDocument(secret.hosts(), Network.placeholder(tenantId, variable))));
        return documents;
    }
}
