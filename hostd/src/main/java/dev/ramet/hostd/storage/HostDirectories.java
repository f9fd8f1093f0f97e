package dev.ramet.hostd.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.hash.Hashing;
import dev.ramet.pager.linux.Syscall;
import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/**
 * Where one hostd keeps things. The state directory outlasts a reboot. The runtime directory is a tmpfs that lasts as
 * long as the VMs do: it holds their layers, sockets and records, and its path is short enough for a socket's name.
 */
public final class HostDirectories implements Closeable {
    private static final Path RUNTIME_PARENT = Path.of("/run/ramet");
    private static final Path HUGE_PAGE_SETTINGS = Path.of("/sys/kernel/mm/transparent_hugepage");
    private static final int INSTANCE_DIGITS = 8;
    private static final long MS_NOSUID = 2;
    private static final long MS_REMOUNT = 32;
    /** A VMM can write in its jail, and must not be able to lead hostd out of it. */
    private static final long MS_NOSYMFOLLOW = 256;

    private static final long MNT_DETACH = 2;

    record HostRecord(String hostId) {}

    private final Path state;
    private final String instance;
    private final FileChannel lock;

    private HostDirectories(Path state, FileChannel lock) {
        this.state = state;
        this.instance =
                Hashing.sha256().hashString(state.toString(), UTF_8).toString().substring(0, INSTANCE_DIGITS);
        this.lock = lock;
    }

    public static HostDirectories lock(Path stateDirectory) throws IOException {
        Path state = Folders.create(stateDirectory, "rwx------").toRealPath();
        FileChannel lock = FileChannel.open(state.resolve("lock"), CREATE, WRITE);
        if (lock.tryLock() == null) {
            lock.close();
            throw new IOException("another hostd is using " + state);
        }
        return new HostDirectories(state, lock);
    }

    /** Tells apart the mounts and cgroups of several hostds on one machine. */
    public String instance() {
        return instance;
    }

    public String hostId() throws IOException {
        Path file = state.resolve("host.json");
        if (!Files.exists(file)) {
            RecordFiles.write(
                    file, new HostRecord("host" + UUID.randomUUID().toString().substring(0, 8)));
            Folders.sync(state, file);
        }
        return RecordFiles.read(file, HostRecord.class).hostId();
    }

    public Path state() {
        return state;
    }

    public Path blocks() {
        return state.resolve("blocks");
    }

    public Path templates() {
        return state.resolve("templates");
    }

    public Path snapshots() {
        return state.resolve("snapshots");
    }

    public Path workingSets() {
        return state.resolve("working-sets");
    }

    public Path bucketNotes() {
        return state.resolve("bucket-notes");
    }

    public Path keptReleases() {
        return state.resolve("firecracker");
    }

    public long stateFreeBytes() {
        return state.toFile().getUsableSpace();
    }

    public Path runtime() {
        return RUNTIME_PARENT.resolve(instance);
    }

    public Path vms() {
        return runtime().resolve("vms");
    }

    public Path captures() {
        return runtime().resolve("captures");
    }

    public Path network() {
        return runtime().resolve("network");
    }

    /** Mounts the tmpfs, or resizes the one that an earlier hostd left, never below what it holds. */
    public void mountRuntime(long sizeBytes) throws IOException {
        Files.createDirectories(runtime());
        boolean mounted = isMounted();
        long size = mounted ? Math.max(sizeBytes, 2 * runtimeUsedBytes()) : sizeBytes;
        // In a huge page, bytes that nobody wrote would pass for part of a layer.
        String smallPages = Files.exists(HUGE_PAGE_SETTINGS) ? ",huge=never" : "";
        try (Arena arena = Arena.ofConfined()) {
            Syscall.MOUNT.call(
                    arena.allocateFrom("ramet").address(),
                    arena.allocateFrom(runtime().toString()).address(),
                    arena.allocateFrom("tmpfs").address(),
                    MS_NOSUID | MS_NOSYMFOLLOW | (mounted ? MS_REMOUNT : 0),
                    arena.allocateFrom("mode=0700,size=" + size + smallPages).address());
        } catch (IOException e) {
            throw new IOException("cannot mount a tmpfs on " + runtime() + ": " + e.getMessage(), e);
        }
        Files.createDirectories(vms());
        Files.createDirectories(captures());
    }

    /** Shows an operator where the tmpfs is. */
    public void linkRuntime() throws IOException {
        if (!Files.isSymbolicLink(runtimeLink())
                || !Files.readSymbolicLink(runtimeLink()).equals(runtime())) {
            Files.deleteIfExists(runtimeLink());
            Files.createSymbolicLink(runtimeLink(), runtime());
        }
    }

    public void unmountRuntime() throws IOException {
        if (Files.exists(runtime()) && isMounted()) {
            try (Arena arena = Arena.ofConfined()) {
                Syscall.UMOUNT2.call(arena.allocateFrom(runtime().toString()).address(), MNT_DETACH);
            }
        }
        Files.deleteIfExists(runtime());
        Files.deleteIfExists(runtimeLink());
    }

    public long runtimeFreeBytes() {
        return runtime().toFile().getUsableSpace();
    }

    public long runtimeUsedBytes() {
        return runtime().toFile().getTotalSpace() - runtimeFreeBytes();
    }

    private Path runtimeLink() {
        return state.resolve("runtime");
    }

    private boolean isMounted() throws IOException {
        return !Files.getAttribute(runtime(), "unix:dev").equals(Files.getAttribute(RUNTIME_PARENT, "unix:dev"));
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}
