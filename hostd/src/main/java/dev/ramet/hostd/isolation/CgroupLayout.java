package dev.ramet.hostd.isolation;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Where the host has mounted the three controllers that limit a VM. Under cgroup v2 they share one tree. */
public record CgroupLayout(boolean unified, Path memory, Path pids, Path cpu) {
    static final List<String> CONTROLLERS = List.of("memory", "pids", "cpu");

    record Mount(Path point, String type, List<String> options) {}

    public static CgroupLayout detect() throws IOException {
        return from(Files.readAllLines(Path.of("/proc/self/mounts")));
    }

    static CgroupLayout from(List<String> mountTable) throws IOException {
        List<Mount> mounts = mounts(mountTable);
        for (Mount mount : mounts) {
            if (mount.type().equals("cgroup2")
                    && words(mount.point().resolve("cgroup.controllers")).containsAll(CONTROLLERS)) {
                return new CgroupLayout(true, mount.point(), mount.point(), mount.point());
            }
        }
        return new CgroupLayout(false, legacy(mounts, "memory"), legacy(mounts, "pids"), legacy(mounts, "cpu"));
    }

    static List<Mount> mounts(List<String> mountTable) {
        return mountTable.stream()
                .map(line -> line.split(" ", -1))
                .map(fields -> new Mount(Path.of(fields[1]), fields[2], Arrays.asList(fields[3].split(",", -1))))
                .toList();
    }

    private static Path legacy(List<Mount> mounts, String controller) throws IOException {
        Optional<Mount> found = mounts.stream()
                .filter(mount ->
                        mount.type().equals("cgroup") && mount.options().contains(controller))
                .findFirst();
        return found.orElseThrow(() -> new IOException("no cgroup tree has the " + controller + " controller"))
                .point();
    }

    static List<String> words(Path file) throws IOException {
        return Arrays.asList(Files.readString(file).strip().split("\\s+", -1));
    }

    CgroupLayout resolve(String name) {
        return new CgroupLayout(unified, memory.resolve(name), pids.resolve(name), cpu.resolve(name));
    }

    CgroupLayout sibling(String name) {
        return new CgroupLayout(
                unified, memory.resolveSibling(name), pids.resolveSibling(name), cpu.resolveSibling(name));
    }

    List<Path> directories() {
        return unified ? List.of(memory) : List.of(memory, pids, cpu);
    }
}
