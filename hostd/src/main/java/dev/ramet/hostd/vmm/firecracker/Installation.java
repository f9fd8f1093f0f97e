package dev.ramet.hostd.vmm.firecracker;

import dev.ramet.hostd.isolation.Programs;
import dev.ramet.hostd.vmm.HostKernel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Firecracker and its jailer as this host has them. */
public record Installation(Path firecracker, Path jailer, Release release) {
    private static final String FIRECRACKER_SETTING = "RAMET_FIRECRACKER";
    private static final String JAILER_SETTING = "RAMET_JAILER";

    /** The first that tells whose an NBD device is. */
    private static final String OLDEST_KERNEL = "5.14";

    /** Throws, with what to do about it, unless both are there and of one release that is new enough. */
    public static Installation find(Map<String, String> environment) throws IOException {
        Path firecracker = locate("firecracker", FIRECRACKER_SETTING, environment);
        Path jailer = locate("jailer", JAILER_SETTING, environment);
        Release release = releaseOf(firecracker);
        release.requireSupported(firecracker);
        Release jailerRelease = releaseOf(jailer);
        if (!jailerRelease.equals(release)) {
            throw new IOException("%s is %s and %s is %s; take both from one release"
                    .formatted(firecracker, release.name(), jailer, jailerRelease.name()));
        }
        return new Installation(firecracker, jailer, release);
    }

    /** Throws unless the host has the rest of what the driver uses. */
    public static void checkHost() throws IOException {
        HostKernel.requireAtLeast(OLDEST_KERNEL);
        NbdDevice.kernel();
        if (!Files.exists(Path.of("/proc/sys/kernel/ns_last_pid"))) {
            throw new IOException("the kernel was built without CONFIG_CHECKPOINT_RESTORE");
        }
        if (!Files.readAllLines(Path.of("/proc/self/status")).contains("Seccomp:\t0")) {
            throw new IOException("hostd runs under a seccomp filter, and so may not lift Firecracker's to remap it");
        }
        Programs.require("setsid", "util-linux");
        Programs.require("ip", "iproute2");
        Programs.require("unshare", "util-linux");
    }

    private static Path locate(String name, String setting, Map<String, String> environment) throws IOException {
        String named = environment.getOrDefault(setting, "");
        Optional<Path> found = named.isEmpty()
                ? Programs.find(name)
                : Optional.of(Path.of(named)).filter(file -> Files.isRegularFile(file) && Files.isExecutable(file));
        return found.orElseThrow(() -> new IOException(
                        named.isEmpty()
                                ? name + " is not on PATH, and " + setting + " is not set"
                                : setting + " names " + named + ", which is not a program"))
                .toRealPath();
    }

    private static Release releaseOf(Path program) throws IOException {
        return Release.parse(Programs.output(List.of(program.toString(), "--version")));
    }
}
