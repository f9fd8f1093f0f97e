package dev.ramet.hostd.isolation;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Under cgroup v1 a VM would stay in hostd's own group in each tree that does not limit it. Container runtimes and
 * systemd find the processes to kill in just such trees: devices, freezer, and their own.
 */
final class InheritedGroups {
    private InheritedGroups() {}

    /** The files by which a child of this process moves to the top of those trees. */
    static List<Path> exits() throws IOException {
        return exits(
                Files.readAllLines(Path.of("/proc/self/cgroup")), Files.readAllLines(Path.of("/proc/self/mounts")));
    }

    static List<Path> exits(List<String> memberships, List<String> mountTable) {
        List<CgroupLayout.Mount> mounts = CgroupLayout.mounts(mountTable);
        List<Path> exits = new ArrayList<>();
        for (String membership : memberships) {
            String[] fields = membership.split(":", 3);
            List<String> controllers = Arrays.asList(fields[1].split(",", -1));
            if (fields[2].equals("/") || controllers.stream().anyMatch(CgroupLayout.CONTROLLERS::contains)) {
                continue;
            }
            boolean unified = fields[1].isEmpty();
            mounts.stream()
                    .filter(mount -> unified
                            ? mount.type().equals("cgroup2")
                            : mount.type().equals("cgroup") && mount.options().containsAll(controllers))
                    .findFirst()
                    .ifPresent(mount -> exits.add(mount.point().resolve(unified ? "cgroup.procs" : "tasks")));
        }
        return exits;
    }
}
