package dev.ramet.hostd.command;

import dev.ramet.hostd.isolation.Cgroup;
import dev.ramet.hostd.isolation.CgroupLayout;
import dev.ramet.hostd.network.slot.Hub;
import dev.ramet.hostd.storage.Folders;
import dev.ramet.hostd.storage.HostDirectories;
import dev.ramet.hostd.vmm.firecracker.NbdDevice;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "teardown",
        description = "Ends every VM, and removes its network, tmpfs and cgroups. Stored data stays.")
@SuppressWarnings("NullAway.Init") // picocli sets the required option.
public final class Teardown implements Callable<Integer> {
    @Option(names = "--state-dir", required = true, description = "The one that `serve` was given.")
    private Path stateDirectory;

    @Override
    public Integer call() throws IOException {
        try (HostDirectories directories = HostDirectories.lock(stateDirectory)) {
            Cgroup cgroups = Cgroup.ofInstance(CgroupLayout.detect(), directories.instance());
            for (String id : cgroups.childNames()) {
                cgroups.child(id).kill();
            }
            for (String id : Folders.namesIn(directories.vms())) {
                new NbdDevice(directories.vms().resolve(id)).detach();
            }
            for (String id : cgroups.childNames()) {
                cgroups.child(id).remove();
            }
            cgroups.remove();
            cgroups.forPagerHelper().remove();
            new Hub(directories.network(), directories.instance()).remove();
            directories.unmountRuntime();
        }
        return 0;
    }
}
