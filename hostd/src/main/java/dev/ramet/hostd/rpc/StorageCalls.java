package dev.ramet.hostd.rpc;

import dev.ramet.hostd.garbage.StorageMeter;
import dev.ramet.hostd.machine.MachineRecord;
import dev.ramet.hostd.machine.Machines;
import dev.ramet.hostd.sandbox.Sandboxes;
import dev.ramet.hostd.sandbox.Status;
import dev.ramet.hostd.snapshot.Snapshots;
import dev.ramet.proto.host.MeasureStorageResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The call of host.proto that measures what is stored. */
public record StorageCalls(StorageMeter meter, Snapshots snapshots, Sandboxes sandboxes, Machines machines) {
    private record Aged(long startedAtMillis, StorageMeter.Vm vm) {}

    MeasureStorageResponse measure() throws IOException {
        // The VMs first: one that is paused in between has its snapshot listed by then.
        List<StorageMeter.Vm> vms = vmsOldestFirst();
        return meter.measure(snapshots.inOrderOfArrival(), vms);
    }

    /** A failed VM keeps its disk but not its record, and comes last. */
    private List<StorageMeter.Vm> vmsOldestFirst() {
        List<Aged> vms = new ArrayList<>();
        sandboxes.statuses().forEach((id, status) -> {
            if (status instanceof Status.Live live) {
                String tenantId = live.machine().record().tenantId();
                vms.add(new Aged(recordedAtMillis(id), new StorageMeter.Vm(tenantId, id)));
            } else if (status instanceof Status.Failed) {
                vms.add(new Aged(Long.MAX_VALUE, new StorageMeter.Vm("", id)));
            }
        });
        return vms.stream()
                .sorted(Comparator.comparingLong(Aged::startedAtMillis)
                        .thenComparing(aged -> aged.vm().vmId()))
                .map(Aged::vm)
                .toList();
    }

    private long recordedAtMillis(String vmId) {
        return machines.directory(vmId)
                .resolve(MachineRecord.FILE_NAME)
                .toFile()
                .lastModified();
    }
}
