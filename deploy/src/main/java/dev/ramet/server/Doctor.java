package dev.ramet.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Checks what the launcher needs of this host. hostd checks the VMM, the kernel and cgroups itself. */
record Doctor(Settings settings, Home home, Commands commands) {
    private static final long GIB = 1L << 30;
    private static final long WANTED_FREE_GIB = 4;
    private static final Map<String, String> IMAGE_TOOL_PACKAGES = Map.of(
            "mmdebstrap", "mmdebstrap",
            "apt-config", "apt",
            "mke2fs", "e2fsprogs",
            "xz", "xz-utils",
            "zstd", "zstd",
            "unshare", "util-linux",
            "flock", "util-linux");

    record Finding(boolean passed, String subject, String detail) {
        String line() {
            return "%-5s %s: %s".formatted(passed ? "ok" : "FAIL", subject, detail);
        }
    }

    /** Prints every check, and says whether all passed. */
    boolean examine() throws IOException, InterruptedException {
        List<Finding> findings = new ArrayList<>(essentials());
        findings.add(imageTools());
        findings.add(diskSpace(home.directory(), "RAMET_HOME"));
        findings.add(diskSpace(settings.cache(), "RAMET_CACHE"));
        Optional<Ports> running = home.hasRunningDaemon() ? home.publishedPorts() : Optional.empty();
        findings.add(running.map(ports -> new Finding(true, "ports", "in use by this server, at " + ports.url()))
                .orElseGet(() -> ports(Ports.choose(settings.port(), settings.previewPort()))));
        findings.forEach(finding -> System.out.println(finding.line()));

        List<String> hostdDoctor = commands.launcher("hostd", "doctor");
        if (Files.exists(home.images().resolve("vmlinux"))) {
            hostdDoctor.addAll(List.of("--images", home.images().toString()));
        }
        return Commands.succeeds(hostdDoctor) && findings.stream().allMatch(Finding::passed);
    }

    /** Refuses before the slow steps of {@code up}. Image tools are left to the build, which may be cached. */
    void requireForStart(Ports ports, boolean needsFreePorts) throws IOException, InterruptedException {
        List<Finding> findings = new ArrayList<>(essentials());
        if (needsFreePorts) {
            findings.add(ports(ports));
        }
        String failures = findings.stream()
                .filter(finding -> !finding.passed())
                .map(Finding::line)
                .collect(Collectors.joining("\n"));
        if (!failures.isEmpty()) {
            throw new LaunchException("Ramet cannot start on this host:\n" + failures);
        }
        // Its lines also tell the operator when VMs will be emulated.
        if (!Commands.succeeds(commands.launcher("hostd", "doctor"))) {
            throw new LaunchException("hostd cannot run on this host: mend what it reports above");
        }
    }

    private List<Finding> essentials() throws IOException {
        return List.of(
                platform(),
                new Finding(true, "Java", Runtime.version() + " in " + System.getProperty("java.home")),
                program("temporal", "put the Temporal CLI on PATH, or run ./dev setup in a checkout"),
                program("setsid", "install util-linux"),
                Privilege.isRoot()
                        ? new Finding(true, "sudo", "not needed by root")
                        : program("sudo", "hostd needs root, so install sudo or run as root"),
                guestAgent());
    }

    private static Finding platform() {
        String platform = System.getProperty("os.name") + " on " + System.getProperty("os.arch");
        boolean supported = platform.equals("Linux on amd64");
        String mend = "; the server needs x86-64 Linux, so use a Linux VM or a remote host";
        return new Finding(supported, "platform", supported ? platform : platform + mend);
    }

    private Finding program(String name, String mend) {
        return commands.find(name)
                .map(path -> new Finding(true, name, path.toString()))
                .orElseGet(() -> new Finding(false, name, "not found; " + mend));
    }

    private Finding guestAgent() {
        Path agent = commands.guestAgent();
        return Files.isRegularFile(agent)
                ? new Finding(true, "guest agent", agent.toString())
                : new Finding(false, "guest agent", agent + " is missing; run ./dev build in a checkout");
    }

    private Finding imageTools() {
        TreeSet<String> packages = new TreeSet<>();
        IMAGE_TOOL_PACKAGES.forEach((program, itsPackage) -> {
            if (commands.find(program).isEmpty()) {
                packages.add(itsPackage);
            }
        });
        String keyring = settings.text("RAMET_DEBIAN_KEYRING").orElse("/usr/share/keyrings/debian-archive-keyring.gpg");
        if (!Files.exists(Path.of(keyring))) {
            packages.add("debian-archive-keyring");
        }
        return packages.isEmpty()
                ? new Finding(true, "image tools", "all installed")
                : new Finding(false, "image tools", "some are missing; install " + String.join(" ", packages));
    }

    private static Finding diskSpace(Path directory, String setting) throws IOException {
        Path existing = directory;
        while (!Files.exists(existing)) {
            existing = existing.resolve("..").normalize();
        }
        long freeGib = Files.getFileStore(existing).getUsableSpace() / GIB;
        String detail = freeGib + " GiB free for " + directory;
        return freeGib >= WANTED_FREE_GIB
                ? new Finding(true, "disk", detail)
                : new Finding(false, "disk", "%s; free %d GiB, or move %s".formatted(detail, WANTED_FREE_GIB, setting));
    }

    static Finding ports(Ports ports) {
        List<Integer> taken = ports.unavailable();
        String mend = taken.equals(List.of(ports.preview()))
                ? " for previews; stop what uses it, or set RAMET_PREVIEW_PORT to a free port"
                : "; stop what uses it, or set RAMET_PORT to the first of four free ports (0 finds some)";
        return taken.isEmpty()
                ? new Finding(
                        true,
                        "ports",
                        "%d to %d and %d are free".formatted(ports.api(), ports.temporal(), ports.preview()))
                : new Finding(false, "ports", "cannot listen on " + Ports.address(taken.getFirst()) + mend);
    }
}
