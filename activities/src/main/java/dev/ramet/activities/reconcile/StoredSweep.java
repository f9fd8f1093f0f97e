package dev.ramet.activities.reconcile;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.lifecycle.Cleaner;
import dev.ramet.proto.host.ListStoredResponse;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Removes the captures of finished forks, and the stored snapshots that the catalog says are deleted. An id that the
 * catalog does not know is left alone. For one thread only.
 */
public final class StoredSweep {
    private final Catalog catalog;
    private final Hosts hosts;
    private final Cleaner cleaner;
    // What has been looked up once and left alone, so that a round asks the catalog only about what is new. A snapshot
    // that is deleted later is the reconciler's to remove.
    private final Set<String> keptSnapshotIds = new HashSet<>();
    private final Set<String> unknownCaptureIds = new HashSet<>();

    public StoredSweep(Catalog catalog, Hosts hosts, Cleaner cleaner) {
        this.catalog = catalog;
        this.hosts = hosts;
        this.cleaner = cleaner;
    }

    public void sweep() {
        String hostId = hosts.place().getHostId();
        HostClient host = hosts.byId(hostId);
        ListStoredResponse stored = host.listStored();
        sweepCaptures(host, stored.getCaptureIdsList());
        sweepSnapshots(hostId, stored.getSnapshotIdsList());
    }

    private void sweepCaptures(HostClient host, List<String> listed) {
        Set<String> suspects = new HashSet<>(listed);
        unknownCaptureIds.retainAll(suspects);
        suspects.removeAll(unknownCaptureIds);
        suspects.removeAll(catalog.operations().capturesOfUnfinishedForks());
        if (suspects.isEmpty()) {
            return;
        }
        Set<String> spent = catalog.operations().capturesOfFinishedForks(suspects);
        spent.forEach(host::releaseCapture);
        suspects.removeAll(spent);
        unknownCaptureIds.addAll(suspects);
    }

    private void sweepSnapshots(String hostId, List<String> listed) {
        keptSnapshotIds.retainAll(new HashSet<>(listed));
        for (String storedId : listed) {
            if (!keptSnapshotIds.contains(storedId) && catalog.snapshots().isUnwanted(storedId)) {
                cleaner.deleteCopy(hostId, storedId);
            } else {
                keptSnapshotIds.add(storedId);
            }
        }
    }
}
