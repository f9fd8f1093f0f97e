package dev.ramet.api;

import static org.awaitility.Awaitility.await;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Tenants;
import dev.ramet.activities.fixtures.TestEngine;
import dev.ramet.proto.host.NetworkSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.FileSystemUtils;

/** The real api on a real Temporal, over a fake hostd. RAMET_TEST_CATALOG=postgresql puts its catalog there. */
public final class Stack implements AutoCloseable {
    public static final String API_KEY = "ramet_" + "a1".repeat(24);
    public static final String OPERATOR_KEY = "ramet_operator_" + "b2".repeat(24);
    public static final Duration PATIENCE = Duration.ofSeconds(90);

    public final FakeHost host = new FakeHost();
    public final TemporalServer temporal;
    public final Client client = new Client(TemporalServer.freePort(), API_KEY);

    private final Path folder;
    private final String catalogUrl;
    private final List<String> apiOptions;
    private ConfigurableApplicationContext api;

    /** {@code apiOptions} are added to api's command line. */
    public Stack(String... apiOptions) throws IOException {
        this(TestEngine.chosen()::newCatalog, apiOptions);
    }

    /** {@code catalog} makes a URL, and is offered a file. */
    public Stack(Function<Path, String> catalog, String... apiOptions) throws IOException {
        this.apiOptions = List.of(apiOptions);
        folder = Files.createTempDirectory("ramet-api-test");
        catalogUrl = catalog.apply(folder.resolve("catalog.db"));
        temporal = new TemporalServer(folder);
        Files.writeString(folder.resolve("shared-key"), "c3".repeat(32));
        Files.writeString(folder.resolve("key"), API_KEY + "\n");
        Files.writeString(folder.resolve("operator-key"), OPERATOR_KEY + "\n");
        Files.writeString(folder.resolve("token"), FakeHost.TOKEN + "\n");
    }

    public Stack startAll() throws IOException {
        try {
            temporal.start();
            host.start();
            startApi();
            awaitReady();
            return this;
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    public void startApi() {
        api = startReplica(client.port());
    }

    /** Another api on the same catalog, Temporal and host. The caller closes it. */
    public ConfigurableApplicationContext startReplica(int port, String... moreOptions) {
        return SpringApplication.run(ApiServer.class, options(port, moreOptions));
    }

    /** A later option replaces an earlier one of that name. */
    public String[] options(int port, String... moreOptions) {
        Stream<String> standard = Stream.of(
                "--server.address=127.0.0.1",
                "--server.port=" + port,
                "--ramet.catalog-url=" + catalogUrl,
                "--ramet.temporal-address=" + temporal.address(),
                "--ramet.hostd-address=" + host.address(),
                "--ramet.hostd-token-file=" + folder.resolve("token"),
                "--ramet.bootstrap-key-file=" + folder.resolve("key"),
                "--ramet.operator-key-file=" + folder.resolve("operator-key"),
                "--ramet.hostd-patience=3s",
                "--ramet.exec-output-budget=20MB");
        Stream<String> ofEngine = catalogUrl.startsWith("jdbc:sqlite:")
                ? Stream.empty()
                : Stream.of(
                        "--ramet.secrets-key-file=" + folder.resolve("shared-key"),
                        "--ramet.artifact-folder=" + folder.resolve("artifacts"));
        Map<String, String> byName = new LinkedHashMap<>();
        Stream.of(standard, ofEngine, apiOptions.stream(), Stream.of(moreOptions))
                .flatMap(Function.identity())
                .forEach(option -> byName.put(option.split("=", 2)[0], option));
        return byName.values().toArray(String[]::new);
    }

    public void stopApi() {
        if (api != null) {
            api.close();
        }
    }

    public void awaitReady() {
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .until(() -> client.get("/readyz").status() == 200);
    }

    public Catalog catalog() {
        return bean(Catalog.class);
    }

    /** What is in force in the sandbox's current VM. */
    public NetworkSettings networkOf(String sandboxId) {
        return host.networks.get(
                catalog().sandboxes().find(sandboxId).orElseThrow().vmId());
    }

    /** Erases the secrets that nothing needs, and says whether this one is left. */
    public boolean keepsSecret(String secretId) {
        catalog().secrets().eraseUnused();
        return catalog().secrets().find(Tenants.DEFAULT, secretId).isPresent();
    }

    public String secretIdOf(String sandboxId, String variable) {
        return catalog()
                .sandboxes()
                .find(sandboxId)
                .orElseThrow()
                .spec()
                .network()
                .secrets()
                .get(variable)
                .secretId();
    }

    /** Where the catalog and Temporal keep their files. */
    public Path folder() {
        return folder;
    }

    public <T> T bean(Class<T> type) {
        return api.getBean(type);
    }

    public Client as(String credential) {
        return new Client(client.port(), credential);
    }

    @Override
    public void close() throws IOException {
        try (temporal;
                host) {
            stopApi();
        }
        FileSystemUtils.deleteRecursively(folder);
    }
}
