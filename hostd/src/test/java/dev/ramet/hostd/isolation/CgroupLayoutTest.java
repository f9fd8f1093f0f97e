package dev.ramet.hostd.isolation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CgroupLayoutTest {
    @TempDir
    Path unified;

    @Test
    void aUnifiedTreeWithTheControllersIsUsed() throws IOException {
        assertThat(CgroupLayout.from(List.of(unifiedWith("cpuset cpu io memory pids\n"))))
                .isEqualTo(new CgroupLayout(true, unified, unified, unified));
    }

    @Test
    void anEmptyUnifiedTreeGivesWayToTheOldOnes() throws IOException {
        List<String> mounts = List.of(
                unifiedWith("\n"),
                "cgroup /cg/cpuset cgroup rw,cpuset 0 0",
                "cgroup /cg/cpu,cpuacct cgroup rw,cpu,cpuacct 0 0",
                "cgroup /cg/memory cgroup rw,memory 0 0",
                "cgroup /cg/pids cgroup rw,pids 0 0");

        assertThat(CgroupLayout.from(mounts).directories())
                .containsExactly(Path.of("/cg/memory"), Path.of("/cg/pids"), Path.of("/cg/cpu,cpuacct"));
        assertThatThrownBy(() -> CgroupLayout.from(mounts.subList(0, 4)))
                .hasMessage("no cgroup tree has the pids controller");
    }

    private String unifiedWith(String controllers) throws IOException {
        Files.writeString(unified.resolve("cgroup.controllers"), controllers);
        return "cgroup2 " + unified + " cgroup2 rw 0 0";
    }
}
