package dev.ramet.hostd.command;

import com.sun.security.auth.module.UnixSystem;
import dev.ramet.hostd.capacity.MemoryBudget;
import dev.ramet.hostd.isolation.CgroupLayout;
import dev.ramet.hostd.isolation.Programs;
import dev.ramet.hostd.network.NetworkOptions;
import dev.ramet.hostd.network.slot.HostFirewall;
import dev.ramet.hostd.network.slot.Hub;
import dev.ramet.hostd.network.slot.Slot;
import dev.ramet.hostd.template.GuestImages;
import dev.ramet.hostd.vmm.HostKernel;
import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.pager.linux.Userfaultfd;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "doctor", description = "Says what this host supports, and how to mend what it lacks.")
public final class Doctor implements Callable<Integer> {
    /** The first with nosymfollow. */
    private static final String OLDEST_KERNEL = "5.10";

    private static final long LEAST_MAP_COUNT = 16_384;

    private record Finding(String verdict, String text) {
        static Finding ok(String text) {
            return new Finding("ok", text);
        }
    }

    private interface Check {
        Finding run() throws IOException;
    }

    @Option(names = "--images", description = "An images directory to check too.")
    private @Nullable Path imagesDirectory;

    private boolean failed;

    @Override
    public Integer call() {
        report("VMM", "", Doctor::vmm);
        report("kernel", "; upgrade the host's kernel", Doctor::kernel);
        report("cgroups", "; boot the host with the memory, pids and cpu controllers", Doctor::cgroups);
        report("ptrace", "; boot the host with kernel.yama.ptrace_scope at 2 or below", Doctor::ptrace);
        report("mappings", "; run `sysctl vm.max_map_count=65530`", Doctor::mappings);
        report("userfaultfd", "", Doctor::userfaultfd);
        report("network", "", Doctor::network);
        report("memory", "", Doctor::memory);
        Path images = imagesDirectory;
        if (images != null) {
            report("images", "", () -> images(images));
        }
        return failed ? 1 : 0;
    }

    private void report(String subject, String remedy, Check check) {
        Finding finding;
        try {
            finding = check.run();
        } catch (IOException e) {
            failed = true;
            finding = new Finding("FAIL", e.getMessage() + remedy);
        }
        System.out.printf("%-4s  %s: %s%n", finding.verdict(), subject, finding.text());
    }

    private static Finding vmm() throws IOException {
        VmmChoice choice = VmmChoice.make();
        return new Finding(choice.emulated() ? "warn" : "ok", choice.explanation());
    }

    private static Finding kernel() throws IOException {
        HostKernel.requireAtLeast(OLDEST_KERNEL);
        String release = HostKernel.release();
        if (!Files.exists(Path.of("/proc/self/pagemap"))) {
            throw new IOException("Linux " + release + " was built without /proc/PID/pagemap");
        }
        return Finding.ok("Linux " + release);
    }

    private static Finding cgroups() throws IOException {
        return Finding.ok((CgroupLayout.detect().unified() ? "v2" : "v1") + ", with memory, pids and cpu");
    }

    private static Finding ptrace() throws IOException {
        Path scope = Path.of("/proc/sys/kernel/yama/ptrace_scope");
        if (Files.exists(scope) && number(scope) > 2) {
            throw new IOException("it is turned off, and the pager needs it to map memory into VMMs");
        }
        return Finding.ok("root may use it");
    }

    private static Finding mappings() throws IOException {
        long count = number(Path.of("/proc/sys/vm/max_map_count"));
        if (count < LEAST_MAP_COUNT) {
            throw new IOException("vm.max_map_count is " + count + ", below " + LEAST_MAP_COUNT);
        }
        return Finding.ok("vm.max_map_count is " + count);
    }

    private static Finding userfaultfd() {
        return Files.exists(Userfaultfd.DEVICE)
                ? Finding.ok("memory can be spilled, and restored lazily")
                : new Finding(
                        "warn",
                        Userfaultfd.DEVICE
                                + " is missing (it needs Linux 6.1), so memory is never spilled, and a sandbox"
                                + " is killed if the budget runs out");
    }

    private static Finding network() throws IOException {
        Programs.require("ip", "iproute2");
        if (!Files.exists(Slot.TUN_DEVICE)) {
            throw new IOException(Slot.TUN_DEVICE + " is missing; run `modprobe tun`");
        }
        if (!new NetworkOptions().isOn()) {
            return Finding.ok("off, because RAMET_NETWORK says so");
        }
        try {
            HostFirewall.requirePrograms();
        } catch (IOException e) {
            throw new IOException(e.getMessage() + ", or set RAMET_NETWORK=off for sandboxes without a network", e);
        }
        String families = Hub.hostForwardsIpv6() ? "IPv4 and IPv6" : "IPv4 only, as the host does not forward IPv6";
        if (new UnixSystem().getUid() != 0) {
            return Finding.ok(families + "; run `doctor` as root to check the host's firewall too");
        }
        return HostFirewall.obstacle()
                .map(obstacle -> new Finding("warn", obstacle))
                .orElseGet(() -> Finding.ok(families));
    }

    private static Finding memory() throws IOException {
        // So that `up` names a bad setting before it starts anything.
        new MemoryOptions().read();
        return Finding.ok(MemoryBudget.defaultBytes() / MachineSize.MIB + " MiB for sandboxes by default");
    }

    private static Finding images(Path directory) throws IOException {
        List<String> names = GuestImages.read(directory).recipes().stream()
                .map(GuestImages.Recipe::name)
                .toList();
        if (names.isEmpty()) {
            throw new IOException(directory + " has no templates; `ramet-server up` builds them");
        }
        return Finding.ok("templates " + String.join(", ", names));
    }

    private static long number(Path setting) throws IOException {
        return Long.parseLong(Files.readAllLines(setting).getFirst().strip());
    }
}
