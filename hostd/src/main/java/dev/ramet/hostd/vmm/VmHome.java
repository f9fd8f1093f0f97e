package dev.ramet.hostd.vmm;

import dev.ramet.hostd.isolation.Cgroup;
import dev.ramet.hostd.isolation.Programs;
import dev.ramet.hostd.network.rules.Layout;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What the host has set aside for one VM. Only root can enter the directory. */
public record VmHome(
        String id, Path directory, int uid, Cgroup cgroup, MachineSize size, Optional<Path> networkNamespace) {
    private static final String MAKE_TAP_AND_RUN =
            "\"$1\" tuntap add " + Layout.TAP + " mode tap user \"$2\" && shift 2 && exec \"$@\"";

    /**
     * A command line that runs the given one in the VM's cgroup and network namespace. A VM without a network gets a
     * TAP device that is plugged into nothing, since saved state that has used one fits no other kind of card.
     */
    public List<String> enter(List<String> command) throws IOException {
        List<String> line = new ArrayList<>();
        if (networkNamespace.isPresent()) {
            line.addAll(
                    List.of(Programs.require("nsenter", "util-linux").toString(), "--net=" + networkNamespace.get()));
        } else {
            line.addAll(List.of(Programs.require("unshare", "util-linux").toString(), "--net"));
            line.addAll(List.of("/bin/sh", "-c", MAKE_TAP_AND_RUN, "sh"));
            line.addAll(List.of(Programs.require("ip", "iproute2").toString(), Integer.toString(uid)));
        }
        line.addAll(command);
        return cgroup.enter(line);
    }
}
