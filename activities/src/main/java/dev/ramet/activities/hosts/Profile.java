package dev.ramet.activities.hosts;

import dev.ramet.proto.host.HostProfile;
import java.lang.module.ModuleDescriptor.Version;
import java.util.List;
import java.util.Set;

/** A kind of host, as far as saved guests can tell. hostd checks again as it restores. The catalog stores it as JSON. */
public record Profile(String vmm, String vmmVersion, String hardware, String cpuGeneration, List<String> cpuFeatures) {
    public static Profile of(HostProfile reported) {
        return new Profile(
                reported.getVmm(),
                reported.getVmmVersion(),
                reported.getHardware(),
                reported.getCpuGeneration(),
                reported.getCpuFeaturesList().stream().sorted().toList());
    }

    public boolean continuesGuestsOf(Profile origin) {
        return equals(origin)
                || (vmm.equals(origin.vmm)
                        && hardware.equals(origin.hardware)
                        && Version.parse(vmmVersion).compareTo(Version.parse(origin.vmmVersion)) >= 0
                        && cpuGeneration.equals(origin.cpuGeneration)
                        && Set.copyOf(cpuFeatures).containsAll(origin.cpuFeatures));
    }

    @Override
    public String toString() {
        return "%s %s (%s)%s"
                .formatted(
                        vmm,
                        vmmVersion,
                        hardware,
                        cpuGeneration.isEmpty() ? "" : " on a processor of " + cpuGeneration.replace(")", ""));
    }
}
