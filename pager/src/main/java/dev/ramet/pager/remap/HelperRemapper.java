package dev.ramet.pager.remap;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Remaps a VMM whose seccomp filter forbids it. The kernel lifts a filter only while a tracer is attached, so the
 * tracer's death would kill the VM. It is therefore a small process of its own, which outlives this one.
 */
public final class HelperRemapper implements Remapper, Closeable {
    /** Gives the command line that runs the helper's where this process's end cannot reach it. */
    public interface Shelter {
        List<String> around(List<String> command) throws IOException;
    }

    private record Helper(Process process, Map<String, CompletableFuture<String>> errorsByPid) {}

    private final Shelter shelter;
    private @Nullable Helper helper;

    public HelperRemapper(Shelter shelter) {
        this.shelter = shelter;
    }

    /** Starts the helper now, so that no pause has to wait for a JVM. */
    public void start() throws IOException {
        running();
    }

    @Override
    public void launch(long pid, PlanFile plan) throws IOException {
        Helper current = running();
        CompletableFuture<String> reply = new CompletableFuture<>();
        current.errorsByPid().put(Long.toString(pid), reply);
        try {
            Writer requests = current.process().outputWriter();
            requests.write(pid + "\t" + plan.path() + "\t" + plan.pathInVmm() + "\n");
            requests.flush();
            String error = reply.join();
            if (!error.isEmpty()) {
                throw new IOException(error);
            }
        } finally {
            current.errorsByPid().remove(Long.toString(pid));
        }
    }

    private synchronized Helper running() throws IOException {
        if (helper == null || !helper.process().isAlive()) {
            Process process = new ProcessBuilder(shelter.around(command()))
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            Helper started = new Helper(process, new ConcurrentHashMap<>());
            Thread.ofPlatform().name("pager-helper").daemon().start(() -> readReplies(started));
            helper = started;
        }
        return helper;
    }

    private static List<String> command() {
        return List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx32m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"),
                HelperMain.class.getName());
    }

    private static void readReplies(Helper helper) {
        try {
            helper.process().inputReader().lines().forEach(line -> {
                String[] fields = line.split("\t", 2);
                CompletableFuture<String> reply = helper.errorsByPid().get(fields[0]);
                // The JVM prints its own warnings here too.
                if (reply != null && fields.length == 2) {
                    reply.complete(fields[1]);
                }
            });
        } catch (UncheckedIOException _) {
            // The same as the end of its output.
        }
        // A later request fails as it is written.
        helper.process().destroyForcibly().onExit().join();
        helper.errorsByPid().values().forEach(reply -> reply.complete("the pager's helper process died"));
    }

    /** The helper ends once it has finished its work, as it does when this process dies. */
    @Override
    public synchronized void close() throws IOException {
        if (helper != null) {
            helper.process().outputWriter().close();
        }
    }
}
