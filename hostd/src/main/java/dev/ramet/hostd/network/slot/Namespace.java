package dev.ramet.hostd.network.slot;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.ramet.pager.linux.Descriptor;
import dev.ramet.pager.linux.Syscall;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** A network namespace that is mounted on a file, and so outlives hostd. */
public record Namespace(Path file) {
    private static final Path OWN = Path.of("/proc/thread-self/ns/net");
    private static final long CLONE_NEWNET = 0x4000_0000;
    private static final long MS_BIND = 0x1000;
    private static final long MNT_DETACH = 2;

    /** It must not start a thread or a process, which would stay in the namespace. */
    public interface Work<T> {
        T run() throws IOException;
    }

    /** Fails if the file exists. */
    void create() throws IOException {
        Files.createFile(file);
        onBorrowedThread(() -> {
            Syscall.UNSHARE.call(CLONE_NEWNET);
            try (Arena arena = Arena.ofConfined()) {
                return Syscall.MOUNT.call(
                        arena.allocateFrom(OWN.toString()).address(),
                        arena.allocateFrom(file.toString()).address(),
                        0,
                        MS_BIND);
            }
        });
    }

    public boolean exists() throws IOException {
        return Files.exists(file)
                && !Files.getAttribute(file, "unix:dev")
                        .equals(Files.getAttribute(file.resolveSibling("."), "unix:dev"));
    }

    /** A socket that the work opens belongs to this namespace for good. */
    public <T> T enter(Work<T> work) throws IOException {
        return onBorrowedThread(() -> {
            try (Descriptor namespace = Descriptor.open(file, Descriptor.O_RDONLY)) {
                Syscall.SETNS.call(namespace.number(), CLONE_NEWNET);
            }
            return work.run();
        });
    }

    /** The keys are paths under /proc/sys/net. */
    void set(Map<String, String> settings) throws IOException {
        enter(() -> {
            for (Map.Entry<String, String> setting : settings.entrySet()) {
                Sysctls.write(setting.getKey(), setting.getValue());
            }
            return settings;
        });
    }

    public Tools tools() {
        return Tools.inside(file);
    }

    /** The kernel frees the namespace and its links once its last process and socket have gone. */
    void remove() throws IOException {
        if (exists()) {
            try (Arena arena = Arena.ofConfined()) {
                Syscall.UMOUNT2.call(arena.allocateFrom(file.toString()).address(), MNT_DETACH);
            }
        }
        Files.deleteIfExists(file);
    }

    /** The thread comes home before it wakes its caller, as waking a virtual thread can start a carrier. */
    private <T> T onBorrowedThread(Work<T> work) throws IOException {
        FutureTask<T> task = new FutureTask<>(() -> {
            try (Descriptor home = Descriptor.open(OWN, Descriptor.O_RDONLY)) {
                try {
                    return work.run();
                } finally {
                    Syscall.SETNS.call(home.number(), CLONE_NEWNET);
                }
            }
        });
        Thread.ofPlatform().name("namespace-" + file.getFileName()).daemon().start(task);
        try {
            return requireNonNull(Uninterruptibles.getUninterruptibly(task));
        } catch (ExecutionException e) {
            throw new IOException(
                    "in the network namespace " + file + ": "
                            + Throwables.getRootCause(e).getMessage(),
                    e);
        }
    }
}
