package dev.ramet.activities.reconcile;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.hosts.HostClient;
import dev.ramet.activities.hosts.Hosts;
import dev.ramet.activities.lifecycle.Calls;
import dev.ramet.activities.lifecycle.Cleaner;
import dev.ramet.proto.host.ListStoredResponse;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Removes the captures of finished forks, and the stored snapshots that the catalog says are deleted. An id that the
 * catalog does not know is left alone. For one thread only.
 */
public final class StoredSweep {
    private final Catalog catalog;
    private final Hosts hosts;
    private final Cleaner cleaner;
    private final Map<String, LeftAlone> leftAlone = new ConcurrentHashMap<>();

    /**
     * What has been looked up once on a host, so that a round asks the catalog only about what is new. A snapshot that is
     * deleted later is the reconciler's to remove, but only from the host that saved it.
     */
    private record LeftAlone(Set<String> snapshotIds, Set<String> captureIds) {}

    public StoredSweep(Catalog catalog, Hosts hosts, Cleaner cleaner) {
        this.catalog = catalog;
        this.hosts = hosts;
        this.cleaner = cleaner;
    }

    public void sweep() {
        List<String> hostIds = hosts.answeringIds();
        leftAlone.keySet().retainAll(Set.copyOf(hostIds));
        Calls.forEachDespiteFailures(hostIds, this::sweepHost);
    }

    private void sweepHost(String hostId) {
        LeftAlone known = leftAlone.computeIfAbsent(hostId, _ -> new LeftAlone(new HashSet<>(), new HashSet<>()));
        HostClient host = hosts.byId(hostId);
        ListStoredResponse stored = host.listStored();
        sweepCaptures(host, stored.getCaptureIdsList(), known.captureIds());
        sweepSnapshots(hostId, stored.getSnapshotIdsList(), known.snapshotIds());
    }

    private void sweepCaptures(HostClient host, List<String> listed, Set<String> unknownCaptureIds) {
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

    private void sweepSnapshots(String hostId, List<String> listed, Set<String> keptSnapshotIds) {
        keptSnapshotIds.retainAll(new HashSet<>(listed));
        for (String storedId : listed) {
            if (keptSnapshotIds.contains(storedId)) {
                continue;
            }
            if (catalog.snapshots().isUnwanted(storedId)) {
                cleaner.deleteCopy(hostId, storedId);
            } else if (!isFromElsewhere(storedId, hostId)) {
                keptSnapshotIds.add(storedId);
            }
        }
    }

    private boolean isFromElsewhere(String storedId, String hostId) {
        return hosts.fleet().isPresent()
                && catalog.snapshots()
                        .find(storedId)
                        .filter(saved -> !saved.spec().hostId().equals(hostId))
                        .isPresent();
    }
}
