package dev.ramet.server;

import dev.ramet.server.supervision.Daemon;
import dev.ramet.server.supervision.SmallFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The layout of RAMET_HOME. */
record Home(Path directory) {
    private static final String LAYOUT_VERSION = "1";
    private static final Set<PosixFilePermission> OWNER_ONLY = PosixFilePermissions.fromString("rwx------");
    private static final int TOKEN_BYTES = 24;
    private static final int SECRETS_KEY_BYTES = 32;
    private static final SecureRandom RANDOM = new SecureRandom();
    private static final Duration SERVICE_GRACE = Duration.ofSeconds(10);
    // Long enough for a supervisor to wait out each of its services.
    private static final Duration SUPERVISOR_GRACE = Duration.ofSeconds(30);

    void create() throws IOException {
        if (Files.exists(directory) && !Files.isDirectory(directory)) {
            throw new LaunchException(directory + " is not a directory: set RAMET_HOME to one");
        }
        Files.createDirectories(directory);
        if (Privilege.owner(directory) != Privilege.currentUser()) {
            throw new LaunchException("%s belongs to %s: run this as that user, or set RAMET_HOME"
                    .formatted(directory, Files.getOwner(directory).getName()));
        }
        keepOthersOut();
        Path versionFile = directory.resolve("version");
        String version = SmallFiles.read(versionFile).orElse(LAYOUT_VERSION);
        if (!version.equals(LAYOUT_VERSION)) {
            throw new LaunchException("%s has layout '%s' and this release reads %s: upgrade Ramet, or set RAMET_HOME"
                    .formatted(directory, version, LAYOUT_VERSION));
        }
        SmallFiles.writePublic(versionFile, LAYOUT_VERSION);
        for (String folder : List.of("run", "logs", "secrets", "data")) {
            Files.createDirectories(directory.resolve(folder));
        }
    }

    private void keepOthersOut() throws IOException {
        if (Files.getPosixFilePermissions(directory).equals(OWNER_ONLY)) {
            return;
        }
        // A directory in use may be somebody's /srv or /tmp, whose mode is not ours to change.
        try (Stream<Path> entries = Files.list(directory)) {
            if (entries.findAny().isPresent()) {
                throw new LaunchException(directory
                        + " would hold secrets but is not private: chmod 700 it, or set RAMET_HOME to a new directory");
            }
        }
        Files.setPosixFilePermissions(directory, OWNER_ONLY);
    }

    boolean exists() {
        return Files.isDirectory(directory.resolve("run"));
    }

    /** Lets one {@code up} or {@code down} run at a time, until the channel is closed. */
    FileChannel lock(Runnable beforeWaiting) throws IOException {
        FileChannel channel =
                FileChannel.open(directory.resolve("run/lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (channel.tryLock() == null) {
            beforeWaiting.run();
            channel.lock();
        }
        return channel;
    }

    /** Records where the server listens, and makes the secrets on first use. */
    void publish(Ports ports) throws IOException {
        // An api that was given no secrets key has made one there, and may have sealed something under it.
        Path madeByApi = catalog().resolveSibling("secrets-key");
        if (Files.exists(madeByApi) && !Files.exists(secretsKeyFile())) {
            Files.move(madeByApi, secretsKeyFile());
        } else if (Files.exists(madeByApi) && Files.mismatch(madeByApi, secretsKeyFile()) >= 0) {
            throw new LaunchException("there are two secrets keys, " + secretsKeyFile() + " and " + madeByApi
                    + ", which an api without --ramet.secrets-key-file made. Move one away: what it sealed is lost.");
        }
        secret(secretsKeyFile(), "", SECRETS_KEY_BYTES);
        secret(hostTokenFile(), "", TOKEN_BYTES);
        secret(operatorKeyFile(), "ramet_operator_", TOKEN_BYTES);
        String apiKey = secret(apiKeyFile(), "ramet_", TOKEN_BYTES);
        SmallFiles.writeSecret(clientFile(), "RAMET_URL=" + ports.url() + "\nRAMET_API_KEY=" + apiKey);
        SmallFiles.writePublic(directory.resolve("run/temporal.address"), Ports.address(ports.temporal()));
        SmallFiles.writePublic(previewPortFile(), Integer.toString(ports.preview()));
        SmallFiles.writePublic(portFile(), Integer.toString(ports.api()));
    }

    /** Present from {@code up} until a {@code down} has cleaned up, whether or not anything still runs. */
    Optional<Ports> publishedPorts() throws IOException {
        Optional<Integer> preview = readPort(previewPortFile());
        return readPort(portFile())
                .map(api -> preview.map(port -> new Ports(api, port)).orElseGet(() -> new Ports(api)));
    }

    private static Optional<Integer> readPort(Path file) throws IOException {
        return SmallFiles.read(file).filter(text -> text.matches("[0-9]{1,5}")).map(Integer::parseInt);
    }

    /** The URL may hold a password, so it crosses sudo in a file: a command line is public, and sudo logs it. */
    void keepUpstreamProxy(Optional<String> url) throws IOException {
        if (url.isPresent()) {
            SmallFiles.writeSecret(upstreamProxyFile(), url.get());
        } else {
            Files.deleteIfExists(upstreamProxyFile());
        }
    }

    Optional<String> upstreamProxy() throws IOException {
        return SmallFiles.read(upstreamProxyFile());
    }

    void withdrawPorts() throws IOException {
        Files.deleteIfExists(directory.resolve("run/temporal.address"));
        Files.deleteIfExists(portFile());
        Files.deleteIfExists(previewPortFile());
    }

    /** The client's settings as shell commands. */
    List<String> exports() throws IOException {
        return SmallFiles.read(clientFile())
                .orElseThrow(() -> new LaunchException(clientFile() + " is missing: run 'ramet-server up' first"))
                .lines()
                .filter(line -> line.matches("RAMET_[A-Z_]+=[\\w:/.-]+"))
                .map(line -> "export " + line)
                .toList();
    }

    /** The keys are in the fragment, which a browser sends to no server. */
    String consoleLink() throws IOException {
        Ports ports = publishedPorts().orElseThrow(() -> new LaunchException("Ramet is not running in " + directory));
        return "%s/#api_key=%s&operator_key=%s"
                .formatted(
                        ports.url(),
                        Files.readString(apiKeyFile()).strip(),
                        Files.readString(operatorKeyFile()).strip());
    }

    private static String secret(Path file, String prefix, int randomBytes) throws IOException {
        Optional<String> stored = SmallFiles.read(file);
        if (stored.isPresent()) {
            if (!stored.get().matches(prefix + "[0-9a-f]{" + 2 * randomBytes + "}")) {
                throw new LaunchException(file + " is damaged: restore it, or delete it to get a new one");
            }
            return stored.get();
        }
        byte[] bytes = new byte[randomBytes];
        RANDOM.nextBytes(bytes);
        String secret = prefix + HexFormat.of().formatHex(bytes);
        SmallFiles.writeSecret(file, secret);
        return secret;
    }

    Path clientFile() {
        return directory.resolve("client.env");
    }

    Path apiKeyFile() {
        return directory.resolve("secrets/api-key");
    }

    Path hostTokenFile() {
        return directory.resolve("secrets/host-token");
    }

    Path operatorKeyFile() {
        return directory.resolve("secrets/operator-key");
    }

    Path secretsKeyFile() {
        return directory.resolve("secrets/secrets-key");
    }

    private Path upstreamProxyFile() {
        return directory.resolve("secrets/upstream-proxy");
    }

    Path catalog() {
        return directory.resolve("data/catalog.db");
    }

    Path temporalDatabase() {
        return directory.resolve("data/temporal.db");
    }

    Path images() {
        return directory.resolve("images");
    }

    Path hostState() {
        return directory.resolve("host");
    }

    private Path portFile() {
        return directory.resolve("run/api.port");
    }

    private Path previewPortFile() {
        return directory.resolve("run/preview.port");
    }

    Daemon temporal() {
        return new Daemon("temporal", directory, SERVICE_GRACE);
    }

    Daemon api() {
        return new Daemon("api", directory, SERVICE_GRACE);
    }

    Daemon hostd() {
        return new Daemon("hostd", directory, SERVICE_GRACE);
    }

    /** Supervises Temporal and api, as the user. */
    Daemon supervisor() {
        return new Daemon("supervisor", directory, SUPERVISOR_GRACE);
    }

    /** Supervises hostd, as root, so that a restart needs no sudo. */
    Daemon hostSupervisor() {
        return new Daemon("host-supervisor", directory, SUPERVISOR_GRACE);
    }

    List<Daemon> daemons() {
        return List.of(supervisor(), hostSupervisor(), temporal(), hostd(), api());
    }

    boolean hasRunningDaemon() throws IOException {
        for (Daemon daemon : daemons()) {
            if (daemon.isRunning()) {
                return true;
            }
        }
        return false;
    }
}
