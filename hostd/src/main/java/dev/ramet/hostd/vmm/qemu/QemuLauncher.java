package dev.ramet.hostd.vmm.qemu;

import dev.ramet.hostd.isolation.Programs;
import dev.ramet.hostd.network.slot.Slot;
import dev.ramet.hostd.vmm.HostCpu;
import dev.ramet.hostd.vmm.JailFiles;
import dev.ramet.hostd.vmm.LogTail;
import dev.ramet.hostd.vmm.VmHome;
import dev.ramet.pager.HostMemory;
import dev.ramet.pager.linux.Userfaultfd;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Starts QEMU under bubblewrap: in the VM's network namespace and in new mount, pid, IPC, UTS and cgroup ones, as its
 * own user, with no capabilities, and with nothing to see but the host's programs and its jail. Bubblewrap
 * stays as its parent and records how it ends.
 */
final class QemuLauncher {
    /**
     * Descriptor 3 takes bubblewrap's status reports, and the log the rest. A guest can make the log and its console
     * grow, so writes past the limit on file size are dropped.
     */
    private static final String LIMIT_AND_REDIRECT = "ulimit -c 0 && ulimit -f 2048 && trap '' XFSZ && ulimit -n 1024"
            + " && echo 500 >/proc/self/oom_score_adj && exec \"$@\" 3>&1 1>&2";

    private static final List<String> ISOLATION = List.of(("--json-status-fd 3 --as-pid-1 --unshare-pid"
                    + " --unshare-ipc --unshare-uts --unshare-cgroup-try --chdir /"
                    + " --cap-drop ALL --cap-add CAP_SETUID --cap-add CAP_SETGID --cap-add CAP_SETPCAP")
            .split(" ", -1));

    private static final List<String> SYSTEM_PATHS = List.of("/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache");
    private static final Pattern PID = Pattern.compile("\"child-pid\": (\\d+)");
    private static final Pattern EXIT_CODE = Pattern.compile("\"exit-code\": (\\d+)");
    private static final int SIGNALLED = 128;
    private static final int SIGSEGV = 11;

    /** From a QEMU that was started before guests had a network. */
    private static final String UNPLUGGED_WARNING =
            "qemu-system-x86_64: warning: hub 0 is not connected to host network";

    private final Path qemu;
    private final boolean kvm;
    private final Path setsid = Programs.require("setsid", "util-linux");
    private final Path setpriv = Programs.require("setpriv", "util-linux");
    private final Path bubblewrap = Programs.require("bwrap", "bubblewrap");

    QemuLauncher(Path qemu, boolean kvm) throws IOException {
        this.qemu = qemu;
        this.kvm = kvm;
    }

    /** Returns once the jail is starting, with every process of it in the home's cgroup. */
    void launch(VmHome home, List<String> qemuArguments) throws IOException {
        List<String> command = new ArrayList<>(List.of("/bin/sh", "-c", LIMIT_AND_REDIRECT, "sh"));
        command.addAll(List.of(setsid.toString(), "--fork", bubblewrap.toString()));
        command.addAll(ISOLATION);
        command.addAll(mounts(home));
        command.addAll(becomeUser(home.uid()));
        command.add(qemu.toString());
        command.addAll(qemuArguments);

        ProcessBuilder builder = new ProcessBuilder(home.enter(command))
                .directory(new File("/"))
                .redirectInput(new File("/dev/null"))
                .redirectOutput(statusFile(home).toFile())
                .redirectError(logFile(home).toFile());
        builder.environment().clear();
        if (Programs.await(builder.start(), "setsid") != 0) {
            throw new IOException("cannot start QEMU's jail: " + LogTail.of(logFile(home)));
        }
    }

    private List<String> mounts(VmHome home) throws IOException {
        List<String> mounts = new ArrayList<>();
        mounts.addAll(bind("--dev-bind", Path.of("/dev/null"), Path.of("/dev/null")));
        mounts.addAll(bind("--dev-bind", Path.of("/dev/urandom"), Path.of("/dev/urandom")));
        for (String name : SYSTEM_PATHS) {
            Path path = Path.of(name);
            if (Files.isSymbolicLink(path)) {
                mounts.addAll(List.of("--symlink", Files.readSymbolicLink(path).toString(), name));
            } else {
                mounts.addAll(bind("--ro-bind-try", path, path));
            }
        }
        if (!qemu.startsWith("/usr")) {
            Path prefix = qemu.resolve("../..").normalize();
            mounts.addAll(bind("--ro-bind", prefix, prefix));
        }
        Path tun = QemuJail.of(home).tun();
        JailFiles.copyDevice(Slot.TUN_DEVICE, tun);
        mounts.addAll(bind("--dev-bind", tun, Slot.TUN_DEVICE));
        if (HostMemory.servesFaults()) {
            Path node = QemuJail.of(home).userfaultfd();
            JailFiles.copyDevice(Userfaultfd.DEVICE, node);
            mounts.addAll(bind("--dev-bind", node, Userfaultfd.DEVICE));
        }
        if (kvm) {
            Path node = QemuJail.of(home).kvm();
            JailFiles.copyDevice(HostCpu.KVM_DEVICE, node);
            mounts.addAll(bind("--dev-bind", node, HostCpu.KVM_DEVICE));
        }
        mounts.addAll(bind("--bind", QemuJail.of(home).root(), QemuJail.INSIDE.root()));
        mounts.addAll(List.of("--remount-ro", "/"));
        return mounts;
    }

    /** Left to itself, bubblewrap makes a mount's parent directory one that only root can enter. */
    private static List<String> bind(String option, Path outside, Path inside) {
        String parent = inside.resolve("..").normalize().toString();
        return List.of("--dir", parent, option, outside.toString(), inside.toString());
    }

    private List<String> becomeUser(int uid) {
        return List.of(
                setpriv.toString(),
                "--reuid=" + uid,
                "--regid=" + uid,
                "--clear-groups",
                "--inh-caps=-all",
                "--bounding-set=-all",
                "--no-new-privs");
    }

    static long pid(VmHome home) throws IOException {
        return reported(home, PID).orElseThrow(() -> new IOException("bubblewrap did not report QEMU's pid"));
    }

    static String explainExit(VmHome home) {
        long exitCode = reported(home, EXIT_CODE).orElse(-1);
        String cause;
        if (exitCode == 0) {
            cause = "the guest shut down, or its kernel crashed";
        } else if (exitCode == SIGNALLED + SIGSEGV) {
            cause = "QEMU crashed with signal " + SIGSEGV + ", as it can when its guest shuts down";
        } else if (exitCode > SIGNALLED) {
            cause = "QEMU was killed by signal " + (exitCode - SIGNALLED);
        } else {
            cause = exitCode > 0 ? "QEMU exited with " + exitCode : "QEMU has ended";
        }
        return withLogs(cause, home);
    }

    static String withLogs(String cause, VmHome home) {
        String log = LogTail.of(logFile(home)).replace(UNPLUGGED_WARNING, "");
        String said = (log + " " + LogTail.ofConsole(QemuJail.of(home).console())).strip();
        return said.isEmpty() ? cause : cause + ": " + said;
    }

    private static OptionalLong reported(VmHome home, Pattern field) {
        Matcher found = field.matcher(LogTail.of(statusFile(home)));
        return found.find() ? OptionalLong.of(Long.parseLong(found.group(1))) : OptionalLong.empty();
    }

    private static Path statusFile(VmHome home) {
        return home.directory().resolve("status");
    }

    private static Path logFile(VmHome home) {
        return home.directory().resolve("vmm.log");
    }
}
