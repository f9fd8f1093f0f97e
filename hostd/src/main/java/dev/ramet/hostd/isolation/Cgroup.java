package dev.ramet.hostd.isolation;

import static java.nio.file.StandardOpenOption.WRITE;

import dev.ramet.hostd.storage.Folders;
import dev.ramet.pager.linux.Patience;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** A control group, under either version. It limits a VM's processes, and is the list of them. */
public final class Cgroup {
    private static final long CPU_PERIOD_MICROS = 100_000;
    private static final Duration EXIT_LIMIT = Duration.ofMinutes(1);

    /** Joins the groups whose files come before "--", and then becomes the command after it. */
    private static final String ENTER =
            "while [ \"$1\" != -- ]; do echo 0 >\"$1\" || exit; shift; done; shift; exec \"$@\"";

    private final CgroupLayout paths;
    private final List<Path> exits;

    private Cgroup(CgroupLayout paths, List<Path> exits) {
        this.paths = paths;
        this.exits = exits;
    }

    /** The group that holds all of one hostd's VMs. It is at the top, so that stopping hostd's own group spares it. */
    public static Cgroup ofInstance(CgroupLayout host, String instance) throws IOException {
        return new Cgroup(host.resolve("ramet-" + instance), host.unified() ? List.of() : InheritedGroups.exits());
    }

    /** Beside an instance's group, whose children are all VMs. */
    public Cgroup forPagerHelper() {
        return new Cgroup(paths.sibling(paths.memory().getFileName() + "-pager"), exits);
    }

    public Cgroup child(String name) {
        return new Cgroup(paths.resolve(name), exits);
    }

    public Set<String> childNames() throws IOException {
        Set<String> names = new TreeSet<>();
        for (Path directory : paths.directories()) {
            names.addAll(Folders.namesIn(directory));
        }
        return names;
    }

    public void create(long memoryLimitBytes) throws IOException {
        if (paths.unified()) {
            offerControllers(paths.memory().resolve("../cgroup.subtree_control").normalize());
        }
        for (Path directory : paths.directories()) {
            Files.createDirectories(directory);
        }
        limitMemory(memoryLimitBytes);
    }

    public void limitMemory(long bytes) throws IOException {
        write(paths.memory().resolve(paths.unified() ? "memory.max" : "memory.limit_in_bytes"), bytes);
    }

    private static void offerControllers(Path subtreeControl) throws IOException {
        List<String> offered = CgroupLayout.words(subtreeControl);
        for (String controller : CgroupLayout.CONTROLLERS) {
            if (!offered.contains(controller)) {
                write(subtreeControl, "+" + controller);
            }
        }
    }

    public void limit(int cores, int threads) throws IOException {
        write(paths.pids().resolve("pids.max"), threads);
        // Both versions start with this period.
        write(paths.cpu().resolve(paths.unified() ? "cpu.max" : "cpu.cfs_quota_us"), cores * CPU_PERIOD_MICROS);
    }

    /** A command line that runs the given one inside this group from its first instruction. */
    public List<String> enter(List<String> command) {
        List<String> line = new ArrayList<>(List.of("/bin/sh", "-c", ENTER, "sh"));
        for (Path directory : paths.directories()) {
            // Under v1, moving one thread avoids a host-wide lock that takes milliseconds.
            line.add(directory
                    .resolve(paths.unified() ? "cgroup.procs" : "tasks")
                    .toString());
        }
        exits.forEach(file -> line.add(file.toString()));
        line.add("--");
        line.addAll(command);
        return line;
    }

    /** What the members hold for themselves: neither files in memory nor the cache of files on disk. */
    public long ownMemoryBytes() throws IOException {
        Path file = paths.memory().resolve(paths.unified() ? "memory.current" : "memory.usage_in_bytes");
        return Long.parseLong(Files.readString(file).strip()) - statistic(paths.unified() ? "file" : "total_cache");
    }

    /** The pages of tmpfs files that members were the first to write. */
    public long tmpfsBytes() throws IOException {
        return statistic(paths.unified() ? "shmem" : "total_shmem");
    }

    private long statistic(String name) throws IOException {
        List<String> words = CgroupLayout.words(paths.memory().resolve("memory.stat"));
        return Long.parseLong(words.get(words.indexOf(name) + 1));
    }

    public boolean sawOutOfMemoryKill() {
        Path file = paths.memory().resolve(paths.unified() ? "memory.events" : "memory.oom_control");
        try {
            return Files.readAllLines(file).stream().anyMatch(line -> line.matches("oom_kill [1-9]\\d*"));
        } catch (IOException removed) {
            return false;
        }
    }

    public List<Long> members() throws IOException {
        try {
            return Files.readAllLines(paths.memory().resolve("cgroup.procs")).stream()
                    .map(Long::valueOf)
                    .toList();
        } catch (NoSuchFileException absent) {
            return List.of();
        }
    }

    /** Signals every member, without waiting. */
    public void kill() throws IOException {
        // A handle is tied to its process's start time, so a pid that is still listed after that cannot be a reused
        // one.
        List<ProcessHandle> candidates = members().stream()
                .flatMap(pid -> ProcessHandle.of(pid).stream())
                .toList();
        List<Long> stillMembers = members();
        candidates.stream()
                .filter(process -> stillMembers.contains(process.pid()))
                .forEach(ProcessHandle::destroyForcibly);
    }

    /** Kills the members and removes the group, if it exists. */
    public void remove() throws IOException {
        Patience patience = new Patience("the processes in " + paths.memory() + " to end", EXIT_LIMIT);
        for (Path directory : paths.directories()) {
            while (!tryToRemove(directory)) {
                kill();
                patience.pause();
            }
        }
    }

    private static boolean tryToRemove(Path directory) throws IOException {
        try {
            Files.deleteIfExists(directory);
            return true;
        } catch (FileSystemException busy) {
            return false;
        }
    }

    private static void write(Path file, Object value) throws IOException {
        try {
            Files.writeString(file, value.toString(), WRITE);
        } catch (IOException e) {
            throw new IOException("cannot write " + value + " to " + file + ": " + e.getMessage(), e);
        }
    }
}
