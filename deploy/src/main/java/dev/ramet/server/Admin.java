package dev.ramet.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.ScopeType;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The operator's commands. */
@Command(
        name = "admin",
        description = "Manage tenants, their keys and limits, and read the audit log.",
        synopsisSubcommandLabel = "COMMAND")
@SuppressWarnings("NullAway.Init") // picocli sets the parent.
final class Admin {
    private static final List<String> TENANT = List.of("tenant_id", "requests_per_second", "burst", "created_at");
    private static final List<String> KEY = List.of("key_id", "name", "created_at", "revoked_at");
    private static final List<String> EVENT =
            List.of("at", "tenant_id", "actor_kind", "actor_id", "action", "target", "outcome", "count");

    @ParentCommand
    RametServer server;

    @Option(names = "--json", scope = ScopeType.INHERIT, description = "Print every field, as one JSON object a line.")
    boolean json;

    private final PrintWriter out = new PrintWriter(System.out, true, UTF_8);

    @Command(name = "create-tenant", description = "Add a tenant. It has no key yet.")
    void createTenant(@Parameters(paramLabel = "TENANT") String tenant) throws IOException, InterruptedException {
        show(client().send("POST", "tenants", object().put("tenant_id", tenant).toString()), TENANT);
    }

    @Command(name = "tenants", description = "List the tenants.")
    void tenants() throws IOException, InterruptedException {
        list("tenants", Map.of(), "tenants", TENANT);
    }

    @Command(name = "create-key", description = "Make an API key, and print it this once.")
    void createKey(@Parameters(paramLabel = "TENANT") String tenant, @Parameters(paramLabel = "NAME") String name)
            throws IOException, InterruptedException {
        JsonNode key = client().send(
                        "POST",
                        pathOf(tenant) + "/keys",
                        object().put("name", name).toString());
        if (!json) {
            System.err.println("Made the key %s. Keep it now: it is not shown again."
                    .formatted(key.path("key_id").asString()));
        }
        out.println(json ? key : key.path("api_key").asString());
    }

    @Command(name = "keys", description = "List a tenant's API keys.")
    void keys(@Parameters(paramLabel = "TENANT") String tenant) throws IOException, InterruptedException {
        list(pathOf(tenant) + "/keys", Map.of(), "keys", KEY);
    }

    @Command(name = "revoke-key", description = "Revoke an API key, at once and for good.")
    void revokeKey(@Parameters(paramLabel = "TENANT") String tenant, @Parameters(paramLabel = "KEY_ID") String keyId)
            throws IOException, InterruptedException {
        client().send("DELETE", pathOf(tenant) + "/keys/" + AdminClient.escape(keyId), "");
        System.err.println(
                "Revoked %s. Sandbox tokens work on until the tenant's signing key is rotated.".formatted(keyId));
    }

    @Command(
            name = "set-rate-limit",
            description = "Limit a tenant's requests a second. A RATE of 0 removes the limit.")
    void setRateLimit(
            @Parameters(paramLabel = "TENANT") String tenant,
            @Parameters(paramLabel = "RATE") double rate,
            @Option(
                            names = "--burst",
                            paramLabel = "COUNT",
                            description = "Requests at once. Default: RATE, rounded up.")
                    @Nullable
                    Integer burst)
            throws IOException, InterruptedException {
        show(
                client().send(
                                "PATCH",
                                pathOf(tenant),
                                object().put("requests_per_second", rate)
                                        .put("burst", burst)
                                        .toString()),
                TENANT);
    }

    @Command(name = "set-quota", description = "Replace a tenant's quota. A limit that is left out is removed.")
    void setQuota(
            @Parameters(paramLabel = "TENANT") String tenant,
            @Option(names = "--sandboxes", paramLabel = "COUNT") @Nullable Long sandboxes,
            @Option(names = "--vcpus", paramLabel = "COUNT") @Nullable Long vcpus,
            @Option(names = "--memory-mib", paramLabel = "MIB") @Nullable Long memoryMib,
            @Option(names = "--stored-bytes", paramLabel = "BYTES") @Nullable Long storedBytes)
            throws IOException, InterruptedException {
        ObjectNode limits = object().put("sandboxes", sandboxes)
                .put("vcpus", vcpus)
                .put("memory_mib", memoryMib)
                .put("stored_bytes", storedBytes);
        JsonNode quota = client().send("PUT", pathOf(tenant) + "/quota", limits.toString());
        show(json ? quota : quota.path("limits"), List.copyOf(limits.propertyNames()));
    }

    @Command(name = "usage", description = "Print what a tenant has used.")
    void usage(
            @Parameters(paramLabel = "TENANT") String tenant,
            @Option(names = "--from", paramLabel = "INSTANT", description = "As in 2030-01-31T12:00:00Z.") @Nullable
                    String from,
            @Option(names = "--to", paramLabel = "INSTANT") @Nullable String to)
            throws IOException, InterruptedException {
        JsonNode usage = client().get(pathOf(tenant) + "/usage", given("from", from, "to", to));
        show(json ? usage : usage.path("total"), List.copyOf(usage.path("total").propertyNames()));
    }

    @Command(name = "audit", description = "Print the audit log, oldest first.")
    void audit(
            @Option(names = "--tenant", paramLabel = "TENANT") @Nullable String tenant,
            @Option(names = "--since", paramLabel = "INSTANT", description = "As in 2030-01-31T12:00:00Z.") @Nullable
                    String since)
            throws IOException, InterruptedException {
        list("audit", given("tenant_id", tenant, "since", since), "events", EVENT);
    }

    private void show(JsonNode object, List<String> columns) {
        if (json) {
            out.println(object);
            return;
        }
        Table table = new Table(out, columns);
        table.add(object);
        table.flush();
    }

    private void list(String path, Map<String, String> filters, String field, List<String> columns)
            throws IOException, InterruptedException {
        if (json) {
            client().list(path, filters, field, out::println);
            return;
        }
        Table table = new Table(out, columns);
        client().list(path, filters, field, table::add);
        table.flush();
    }

    private AdminClient client() throws IOException {
        return AdminClient.of(server.home());
    }

    private static Map<String, String> given(
            String firstName, @Nullable String first, String secondName, @Nullable String second) {
        Map<String, String> options = new HashMap<>();
        Optional.ofNullable(first).ifPresent(value -> options.put(firstName, value));
        Optional.ofNullable(second).ifPresent(value -> options.put(secondName, value));
        return options;
    }

    private static String pathOf(String tenant) {
        if (tenant.isEmpty()) {
            throw new LaunchException("TENANT must not be empty");
        }
        return "tenants/" + AdminClient.escape(tenant);
    }

    private static ObjectNode object() {
        return JsonMapper.shared().createObjectNode();
    }
}
