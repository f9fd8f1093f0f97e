package dev.ramet.server;

import dev.ramet.server.supervision.Daemon;
import dev.ramet.server.supervision.Service;
import dev.ramet.server.supervision.Supervisor;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

/** The command line. {@code bin/ramet-server} runs {@code api} and {@code hostd} itself, on their own class paths. */
@Command(
        name = "ramet-server",
        description = "Runs Ramet on this machine.",
        subcommands = Admin.class,
        synopsisSubcommandLabel = "COMMAND",
        footer = {
            "  api     Run api in the foreground, with the arguments that follow.",
            "  hostd   Run hostd in the foreground, with the arguments that follow.",
            "",
            "Settings: RAMET_HOME, RAMET_PORT, RAMET_CACHE, RAMET_MEMORY_BUDGET_MIB,",
            "RAMET_READY_TIMEOUT_SECONDS, RAMET_VMM, RAMET_FIRECRACKER, RAMET_JAILER,",
            "RAMET_OPEN_RANGES, RAMET_DNS_SERVERS, RAMET_UPSTREAM_PROXY, RAMET_EXTRA_CA,",
            "RAMET_NETWORK_POOL, RAMET_SANDBOX_MBIT, RAMET_PREVIEW_PORT, RAMET_PREVIEW_URL,",
            "RAMET_OIDC_ISSUER, RAMET_OIDC_AUDIENCE, RAMET_OIDC_TENANT_CLAIM,",
            "RAMET_OIDC_CLIENT_ID, RAMET_OIDC_SCOPE, RAMET_OIDC_TOKEN_ORIGIN,",
            "RAMET_TEMPORAL_UI_PORT, RAMET_TEMPORAL_UI_URL,",
            "RAMET_REGISTRIES, RAMET_AUDIT_RETENTION_DAYS, RAMET_NETWORK."
        })
public final class RametServer {
    private static final long LOG_LIMIT_BYTES = 16L << 20;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    private final Settings settings = new Settings(System.getenv());
    private final Home home = new Home(settings.home());
    private final Commands commands = new Commands(distribution(), settings, home);

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new RametServer())
                .setExecutionExceptionHandler(RametServer::report)
                .execute(arguments));
    }

    @Command(name = "up", description = "Start Temporal, hostd and api in the background.")
    void up() throws IOException, InterruptedException {
        new Lifecycle(settings, home, commands).up();
    }

    @Command(name = "down", description = "Stop them, and end every sandbox. Stored data stays.")
    void down() throws IOException, InterruptedException {
        new Lifecycle(settings, home, commands).down();
    }

    @Command(name = "env", description = "Print the URL and the API key as shell exports.")
    void env(@Option(names = "--e2b", description = "Print those for E2B's SDKs instead.") boolean e2b)
            throws IOException {
        (e2b ? E2bExports.of(home.exports()) : home.exports()).forEach(System.out::println);
    }

    @Command(name = "console", description = "Print a link that opens the console signed in. Keep it secret.")
    void console() throws IOException {
        System.out.println(home.consoleLink());
    }

    @Command(name = "doctor", description = "Check this host, and say how to mend what it lacks.")
    int doctor() throws IOException, InterruptedException {
        return new Doctor(settings, home, commands).examine() ? 0 : 1;
    }

    @Command(name = "gc", description = "Free all stored data that nothing needs, and print what is left as JSON.")
    int collectGarbage() throws IOException, InterruptedException {
        Ports ports = home.publishedPorts()
                .orElseThrow(() -> new LaunchException("Ramet is not running in " + home.directory()));
        return Commands.succeeds(commands.collectGarbage(ports)) ? 0 : 1;
    }

    @Command(name = HostSide.START, hidden = true)
    void startHost() throws IOException, InterruptedException {
        new HostSide(home, commands).start();
    }

    @Command(name = HostSide.STOP, hidden = true)
    void stopHost() throws IOException, InterruptedException {
        new HostSide(home, commands).stop();
    }

    @Command(name = HostSide.SUPERVISE, hidden = true)
    void superviseHost() throws IOException, InterruptedException {
        runSupervisor(home.hostSupervisor(), List.of(commands.hostd(ports())));
    }

    @Command(name = Lifecycle.SUPERVISE, hidden = true)
    void supervise() throws IOException, InterruptedException {
        TemporalUi ui = TemporalUi.choose(settings, ports());
        runSupervisor(
                home.supervisor(),
                List.of(ui.servedBy(commands.temporal(ports())), ui.linkedFrom(commands.api(ports()))));
    }

    Home home() {
        return home;
    }

    private Ports ports() throws IOException {
        return home.publishedPorts().orElseThrow(() -> new LaunchException("only 'up' can start a supervisor"));
    }

    private static void runSupervisor(Daemon self, List<Service> services) throws InterruptedException {
        Supervisor supervisor = new Supervisor(services, self.log(), LOG_LIMIT_BYTES);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                supervisor.stop();
            } catch (IOException | InterruptedException failure) {
                System.err.println("could not stop every service: " + failure);
            }
        }));
        supervisor.run();
    }

    private static Path distribution() {
        return Path.of(Objects.requireNonNull(
                System.getProperty("ramet.distribution"), "start this program with bin/ramet-server"));
    }

    private static int report(Exception failure, CommandLine command, ParseResult arguments) throws Exception {
        String message = switch (failure) {
            case LaunchException known -> known.getMessage();
            case AccessDeniedException denied -> "no permission to use " + denied.getFile();
            case IOException other -> other.toString();
            default -> throw failure;
        };
        System.err.println("error: " + message);
        return 1;
    }
}
