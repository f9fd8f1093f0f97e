package dev.ramet.hostd.vmm.firecracker;

import dev.ramet.hostd.isolation.Programs;
import dev.ramet.hostd.storage.Folders;
import dev.ramet.hostd.vmm.LogTail;
import dev.ramet.hostd.vmm.Sockets;
import dev.ramet.hostd.vmm.VmHome;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Starts Firecracker under its jailer, which gives it a user, a root, and mount and pid namespaces. The jailer starts
 * in the VM's cgroup and network namespace.
 */
record JailerLauncher(Installation installation) {
    private static final String LIMIT_AND_RUN = "ulimit -c 0 && echo 500 >/proc/self/oom_score_adj && exec \"$@\"";

    private static final Pattern CAUSE = Pattern.compile("(Shutting down VM after|Error:|panicked at).*");

    /** Returns the VMM's pid once its API listens. */
    long launch(VmHome home) throws IOException {
        FirecrackerJail jail = FirecrackerJail.of(home);
        Path scratch = Files.createDirectory(home.directory().resolve("bin"));
        ProcessBuilder builder = new ProcessBuilder(home.enter(command(home, programNamedForJail(scratch))))
                .directory(new File("/"))
                .redirectInput(new File("/dev/null"))
                .redirectOutput(ProcessBuilder.Redirect.appendTo(logFile(home).toFile()))
                .redirectErrorStream(true);
        builder.environment().clear();
        if (Programs.await(builder.start(), "the jailer") != 0) {
            throw new IOException("the jailer failed: " + LogTail.of(logFile(home)));
        }
        Folders.delete(scratch);
        // The jailer reports success even if Firecracker cannot be run.
        Sockets.connectOnceListening(jail.apiSocket(), home).close();
        jail.reclaim();
        return Long.parseLong(Files.readString(jail.pidFile()).strip());
    }

    /** The makers' file has its version in its name, which would change the jail's path with each upgrade. */
    private Path programNamedForJail(Path scratch) throws IOException {
        Path program = installation.firecracker();
        return program.endsWith(FirecrackerJail.PROGRAM_NAME)
                ? program
                : Files.copy(program, scratch.resolve(FirecrackerJail.PROGRAM_NAME));
    }

    private List<String> command(VmHome home, Path program) throws IOException {
        String uid = Integer.toString(home.uid());
        List<String> command = new ArrayList<>();
        command.add(Programs.require("setsid", "util-linux").toString());
        command.addAll(List.of(Programs.require("unshare", "util-linux").toString(), "--ipc", "--uts"));
        command.addAll(List.of("/bin/sh", "-c", LIMIT_AND_RUN, "sh"));
        command.addAll(List.of(installation.jailer().toString(), "--exec-file", program.toString(), "--new-pid-ns"));
        command.addAll(List.of("--id", FirecrackerJail.JAILER_ID, "--uid", uid, "--gid", uid));
        command.addAll(List.of("--chroot-base-dir", home.directory().toString()));
        command.addAll(
                List.of("--", "--api-sock", FirecrackerJail.INSIDE.apiSocket().toString()));
        return command;
    }

    /** Nothing is the VMM's parent, so its log is all there is to go by. */
    static String explainExit(VmHome home) {
        String log = LogTail.of(logFile(home));
        Matcher cause = CAUSE.matcher(log);
        if (log.contains("Firecracker exiting successfully")) {
            String console = LogTail.of(FirecrackerJail.of(home).console());
            return "the guest shut down, or its kernel crashed" + (console.isEmpty() ? "" : ": " + console);
        }
        return cause.find() ? "Firecracker has ended: " + cause.group() : "Firecracker was killed";
    }

    private static Path logFile(VmHome home) {
        return home.directory().resolve("vmm.log");
    }
}
