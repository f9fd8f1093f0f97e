package dev.ramet.server;

import dev.ramet.server.supervision.Service;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Every command line that the launcher runs. */
record Commands(Path distribution, Settings settings, Home home) {
    static final String UPSTREAM_PROXY = "RAMET_UPSTREAM_PROXY";

    private static final List<String> HOST_SETTINGS = List.of(
            "PATH",
            "JAVA_HOME",
            "RAMET_MEMORY_BUDGET_MIB",
            "RAMET_WARM_POOL",
            "RAMET_SPARE_VMMS",
            "RAMET_SPILL_IDLE_SECONDS",
            "RAMET_EAGER_LOAD_MIB",
            "RAMET_PREFETCH",
            "RAMET_VMM",
            "RAMET_NETWORK",
            "RAMET_OPEN_RANGES",
            "RAMET_DNS_SERVERS",
            "RAMET_NETWORK_POOL",
            "RAMET_SANDBOX_MBIT");
    private static final List<String> HOST_PATHS =
            List.of("RAMET_FIRECRACKER", "RAMET_JAILER", "RAMET_PHASE_DIR", "RAMET_EXTRA_CA");
    /** Each is an option of api: RAMET_PREVIEW_URL is --ramet.preview-url. */
    private static final List<String> API_SETTINGS = List.of(
            "RAMET_PREVIEW_URL",
            "RAMET_OIDC_ISSUER",
            "RAMET_OIDC_AUDIENCE",
            "RAMET_OIDC_TENANT_CLAIM",
            "RAMET_OIDC_CLIENT_ID",
            "RAMET_OIDC_SCOPE",
            "RAMET_OIDC_TOKEN_ORIGIN",
            "RAMET_TEMPORAL_UI_URL",
            "RAMET_REGISTRIES",
            "RAMET_AUDIT_RETENTION_DAYS");

    Service temporal(Ports ports) {
        return new Service(
                home.temporal(),
                List.of(
                        "temporal",
                        "server",
                        "start-dev",
                        "--ip=" + Ports.HOST,
                        "--port=" + ports.temporal(),
                        // Relative, because Temporal puts it in a URL without escaping it.
                        "--db-filename=" + home.directory().relativize(home.temporalDatabase()),
                        "--sqlite-pragma=journal_mode=WAL",
                        // Older servers have it off, which costs every create and fork a trip through matching.
                        "--dynamic-config-value=system.enableEagerWorkflowStart=true",
                        // Otherwise the server reports to its makers once a day.
                        "--dynamic-config-value=frontend.enableServerVersionCheck=false"));
    }

    Service api(Ports ports) {
        List<String> command = launcher(
                "api",
                "--server.address=" + Ports.HOST,
                "--server.port=" + ports.api(),
                "--ramet.catalog-url=jdbc:sqlite:" + home.catalog(),
                "--ramet.temporal-address=" + Ports.address(ports.temporal()),
                "--ramet.hostd-address=" + Ports.address(ports.hostd()),
                "--ramet.hostd-token-file=" + home.hostTokenFile(),
                "--ramet.bootstrap-key-file=" + home.apiKeyFile(),
                "--ramet.operator-key-file=" + home.operatorKeyFile(),
                "--ramet.secrets-key-file=" + home.secretsKeyFile(),
                "--ramet.preview-port=" + ports.preview());
        for (String name : API_SETTINGS) {
            String option =
                    "--" + name.toLowerCase(Locale.ROOT).replaceFirst("_", ".").replace('_', '-');
            settings.text(name).ifPresent(value -> command.add(option + "=" + value));
        }
        return new Service(home.api(), command);
    }

    Service hostd(Ports ports) throws IOException {
        List<String> command = launcher("hostd", "serve", "--listen", Ports.address(ports.hostd()));
        command.addAll(List.of("--state-dir", home.hostState().toString()));
        command.addAll(List.of("--images", home.images().toString()));
        command.addAll(List.of("--token-file", home.hostTokenFile().toString()));
        settings.memoryBudgetMib().ifPresent(mib -> command.addAll(List.of("--memory-budget-mib", mib.toString())));
        return new Service(
                home.hostd(),
                command,
                home.upstreamProxy().map(url -> Map.of(UPSTREAM_PROXY, url)).orElse(Map.of()));
    }

    List<String> hostdTeardown() {
        return launcher("hostd", "teardown", "--state-dir", home.hostState().toString());
    }

    List<String> collectGarbage(Ports ports) {
        return launcher(
                "hostd",
                "gc",
                "--address",
                Ports.address(ports.hostd()),
                "--token-file",
                home.hostTokenFile().toString());
    }

    List<String> buildImages() {
        String script = distribution.resolve("share/images/build.sh").toString();
        return List.of("bash", script, guestAgent().toString(), home.images().toString());
    }

    Path guestAgent() {
        return distribution.resolve("libexec/ramet-guest");
    }

    /** sudo drops the environment, and a relative path means something else in a daemon's directory. */
    List<String> withSettings(String subcommand) {
        List<String> command = new ArrayList<>(List.of("env", "RAMET_HOME=" + home.directory()));
        for (String name : HOST_SETTINGS) {
            settings.text(name).ifPresent(value -> command.add(name + "=" + value));
        }
        for (String name : HOST_PATHS) {
            settings.path(name).ifPresent(value -> command.add(name + "=" + value));
        }
        // env would take a path that contains '=' for one more setting.
        command.add("sh");
        command.addAll(launcher(subcommand));
        return command;
    }

    List<String> launcher(String... arguments) {
        List<String> command = new ArrayList<>(List.of(arguments));
        command.addFirst(distribution.resolve("bin/ramet-server").toString());
        return command;
    }

    Optional<Path> find(String program) {
        return Arrays.stream(settings.text("PATH").orElse("").split(":", -1))
                .map(folder -> Path.of(folder, program))
                .filter(path -> Files.isRegularFile(path) && Files.isExecutable(path))
                .findFirst();
    }

    /** Runs a command on this terminal, and says whether it succeeded. */
    static boolean succeeds(List<String> command) throws IOException, InterruptedException {
        return new ProcessBuilder(command).inheritIO().start().waitFor() == 0;
    }
}
