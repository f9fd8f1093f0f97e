package dev.ramet.hostd.machine;

import dev.ramet.hostd.vmm.MachineSize;
import dev.ramet.hostd.vmm.VmmIdentity;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.process.RamRegion;
import dev.ramet.pager.process.VmmRam;
import java.util.List;

/** The journal entry from which a later hostd takes over a running VM. */
public record MachineRecord(
        String tenantId, VmmIdentity vmm, MachineSize size, int uid, long pid, List<Region> regions) {
    public static final String FILE_NAME = "record.json";

    /** Apart from the pager's own type, whose names are not a stored format. */
    public record Region(long startPage, long endPage, long address) {
        static Region of(RamRegion region) {
            return new Region(region.run().start(), region.run().end(), region.address());
        }
    }

    VmmRam ram() {
        return new VmmRam(
                pid,
                regions.stream()
                        .map(region ->
                                new RamRegion(new PageRun(region.startPage(), region.endPage()), region.address()))
                        .toList());
    }
}
