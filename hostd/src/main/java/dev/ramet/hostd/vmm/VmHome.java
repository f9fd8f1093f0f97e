package dev.ramet.hostd.vmm;

import dev.ramet.hostd.isolation.Cgroup;
import java.nio.file.Path;

/** What the host has set aside for one VM. Only root can enter the directory. */
public record VmHome(String id, Path directory, int uid, Cgroup cgroup, MachineSize size) {}
