package dev.ramet.hostd.isolation;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class InheritedGroupsTest {
    private static final List<String> MOUNTS = List.of(
            "tmpfs /cg tmpfs rw 0 0",
            "cgroup2 /cg/unified cgroup2 rw 0 0",
            "cgroup /cg/systemd cgroup rw,xattr,name=systemd 0 0",
            "cgroup /cg/cpu,cpuacct cgroup rw,cpu,cpuacct 0 0",
            "cgroup /cg/devices cgroup rw,devices 0 0",
            "cgroup /cg/freezer cgroup rw,freezer 0 0");

    @Test
    void aVmLeavesHostdsGroupInEachMountedTreeThatDoesNotLimitIt() {
        List<String> memberships = List.of(
                "5:rdma:/pod",
                "4:freezer:/",
                "3:devices:/pod:a",
                "2:cpu,cpuacct:/pod",
                "1:name=systemd:/pod",
                "0::/pod");

        assertThat(InheritedGroups.exits(memberships, MOUNTS))
                .containsExactly(
                        Path.of("/cg/devices/tasks"),
                        Path.of("/cg/systemd/tasks"),
                        Path.of("/cg/unified/cgroup.procs"));
    }
}
