package dev.ramet.hostd.machine;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The threads in which a VMM runs its guest, as the host's scheduler sees them. */
record VcpuThreads(long pid) {
    /** As Firecracker and QEMU name them. */
    private static final Pattern NAME = Pattern.compile("Name:\t(fc_vcpu |CPU \\d|ALL CPUs)");

    private static final Pattern SWITCHES = Pattern.compile("ctxt_switches:\t(\\d+)");

    /** How often they have run, if all are asleep now. Two equal answers mean that the guest did nothing between. */
    OptionalLong runsIfAsleep() {
        long runs = 0;
        try (DirectoryStream<Path> threads = Files.newDirectoryStream(Path.of("/proc/" + pid + "/task"))) {
            for (Path thread : threads) {
                String status = Files.readString(thread.resolve("status"), ISO_8859_1);
                if (!NAME.matcher(status).lookingAt()) {
                    continue;
                }
                if (!status.contains("\nState:\tS")) {
                    return OptionalLong.empty();
                }
                Matcher switches = SWITCHES.matcher(status);
                while (switches.find()) {
                    runs += Long.parseLong(switches.group(1));
                }
            }
        } catch (IOException | DirectoryIteratorException threadEnded) {
            return OptionalLong.empty();
        }
        return runs == 0 ? OptionalLong.empty() : OptionalLong.of(runs);
    }
}
