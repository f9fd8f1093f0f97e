package dev.ramet.activities.lifecycle;

import dev.ramet.activities.ProblemException;
import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Snapshot;
import dev.ramet.activities.hosts.Directory;
import dev.ramet.activities.hosts.Fleet;
import dev.ramet.activities.hosts.Need;
import dev.ramet.workflows.ProblemCode;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds room in a cluster for all of an operation's new VMs, or for none. */
public final class Placer {
    /** One refusal is a full host, and many in a row are a full cluster. */
    private static final int MAX_REFUSALS = 16;

    private final Catalog catalog;
    private final Fleet fleet;
    private final Directory directory;

    /** {@code homeId} is the host that has what the VMs start from. They stay there for as long as it has room.
     * {@code refugeId} is a draining host, which takes a sandbox back rather than leave it paused. */
    private record Wish(
            Need need, @Nullable String homeId, @Nullable String refugeId) {
        Wish(Need need, @Nullable String homeId) {
            this(need, homeId, null);
        }
    }

    public Placer(Catalog catalog, Fleet fleet) {
        this.catalog = catalog;
        this.fleet = fleet;
        this.directory = fleet.directory();
    }

    /** Throws as {@code capacity_exceeded} if they do not all fit. A repeat keeps to the first decision. */
    public void reserve(Operation operation) {
        Map<String, String> decided = catalog.placements().of(operation);
        if (decided.isEmpty()) {
            Wish wish = wishOf(operation);
            Map<String, String> held = new HashMap<>();
            try {
                gather(operation.newVmIds(), wish, held);
                decided = catalog.placements()
                        .decide(
                                operation,
                                held,
                                hostId -> fleet.profileOf(hostId).orElseThrow().vmm());
            } finally {
                giveBack(held, decided);
            }
            if (decided.isEmpty()) {
                throw SandboxLifecycle.finished(operation);
            }
            if (decided.equals(held)) {
                noteHolders(wish.need(), held.values());
                return;
            }
        }
        byHost(decided).forEach(fleet::reserve);
    }

    private Wish wishOf(Operation operation) {
        Sandbox sandbox = operation.kind() == Operation.Kind.CREATE || operation.kind() == Operation.Kind.RESTORE
                ? catalog.sandboxes().find(operation.newVmIds().getFirst()).orElseThrow()
                : catalog.sandboxes().targetOf(operation);
        Sandbox.Spec spec = sandbox.spec();
        if (operation.kind() == Operation.Kind.FORK) {
            return new Wish(
                    new Need(
                            fleet.profileOf(spec.hostId()).orElse(null),
                            spec.size().getMemoryMib(),
                            null),
                    spec.hostId());
        }
        if (operation.kind() == Operation.Kind.CREATE && operation.details().snapshotId() == null) {
            return new Wish(Need.ofTemplate(spec.template(), spec.size()), operation.hostId());
        }
        if (sandbox.runsIn(sandbox.vmId()) && fleet.isSilent(spec.hostId())) {
            // Its old VM may run on until that host's lease lapses.
            throw new ProblemException(
                    ProblemCode.UNAVAILABLE, "The sandbox's host is not answering, and is not lost yet.");
        }
        String sourceId = operation.kind() == Operation.Kind.RESUME
                ? sandbox.machine().pauseSnapshotId()
                : operation.ownSnapshotId();
        Snapshot source = Optional.ofNullable(sourceId)
                .flatMap(catalog.snapshots()::find)
                .orElseThrow(() -> SandboxLifecycle.finished(operation));
        String originId = source.spec().hostId();
        Need need = new Need(
                operation.details().diskOnly()
                        ? null
                        : catalog.placements()
                                .originOf(source)
                                .or(() -> fleet.profileOf(originId))
                                .orElse(null),
                source.spec().size().getMemoryMib(),
                source.storedId());
        if (operation.kind() == Operation.Kind.CREATE) {
            // All of a template's users must not crowd onto the host that built it.
            directory.noteHolder(source.storedId(), originId);
            return new Wish(need, null);
        }
        return new Wish(need, originId, sandbox.machine().moving() ? spec.hostId() : null);
    }

    /** Fills one host before the next, since the VMs on each share their pages. */
    private void gather(List<String> vmIds, Wish wish, Map<String, String> held) {
        Optional<String> home =
                Optional.ofNullable(wish.homeId()).filter(hostId -> directory.suits(hostId, wish.need()));
        Set<String> tried = new HashSet<>();
        List<String> left = vmIds;
        int refusals = 0;
        while (!left.isEmpty() && refusals < MAX_REFUSALS) {
            Optional<String> next =
                    home.filter(hostId -> !tried.contains(hostId)).or(() -> directory.choose(wish.need(), tried));
            if (next.isEmpty()) {
                break;
            }
            tried.add(next.get());
            List<String> taken = reserveSome(next.get(), left);
            taken.forEach(vmId -> held.put(vmId, next.get()));
            left = left.stream().filter(vmId -> !held.containsKey(vmId)).toList();
            directory.noteReserved(next.get(), taken.size(), !left.isEmpty());
            refusals += taken.isEmpty() ? 1 : 0;
        }
        if (!left.isEmpty()) {
            String hostId = insist(left, wish, home);
            left.forEach(vmId -> held.put(vmId, hostId));
        }
    }

    /** Unlike a partial one, an outright refusal has its host spill idle sandboxes, and gives a reason. */
    private String insist(List<String> vmIds, Wish wish, Optional<String> home) {
        Set<String> hostIds = new LinkedHashSet<>();
        home.ifPresent(hostIds::add);
        hostIds.addAll(directory.someThatSuit(wish.need()));
        Optional.ofNullable(wish.refugeId())
                .filter(hostId -> !fleet.isSilent(hostId))
                .ifPresent(hostIds::add);
        Optional<ProblemException> shortage = Optional.empty();
        for (String hostId : hostIds) {
            try {
                fleet.reserve(hostId, vmIds);
                return hostId;
            } catch (ProblemException refusal) {
                if (refusal.code() == ProblemCode.SANDBOX_NOT_FOUND) {
                    throw refusal;
                }
                if (shortage.isEmpty() && refusal.code() == ProblemCode.CAPACITY_EXCEEDED) {
                    shortage = Optional.of(refusal);
                }
            }
        }
        throw shortage.orElseGet(() -> unsuitable(wish.need(), !hostIds.isEmpty()));
    }

    private List<String> reserveSome(String hostId, List<String> vmIds) {
        try {
            return fleet.reserveSome(hostId, vmIds);
        } catch (ProblemException refusal) {
            if (refusal.code() == ProblemCode.SANDBOX_NOT_FOUND) {
                throw refusal;
            }
            return List.of();
        }
    }

    private void giveBack(Map<String, String> held, Map<String, String> decided) {
        Map<String, String> spare = new HashMap<>(held);
        spare.entrySet().removeAll(decided.entrySet());
        byHost(spare).forEach((hostId, vmIds) -> {
            try {
                fleet.unreserve(hostId, vmIds);
            } catch (ProblemException _) {
                // The reconciler removes them, once the operation is placed or has failed.
            }
        });
    }

    private void noteHolders(Need need, Collection<String> hostIds) {
        String dataId = need.dataId();
        if (dataId != null) {
            Set.copyOf(hostIds).forEach(hostId -> directory.noteHolder(dataId, hostId));
        }
    }

    private ProblemException unsuitable(Need need, boolean someWereSilent) {
        if (someWereSilent || directory.isEmpty()) {
            return new ProblemException(ProblemCode.UNAVAILABLE, "No host is taking new sandboxes.");
        }
        String kind = need.origin() == null
                ? ""
                : ", and continues a guest of " + need.origin() + "; disk_only boots a disk on any kind";
        return new ProblemException(
                ProblemCode.CAPACITY_EXCEEDED,
                "no host that takes new sandboxes has %d MiB for them%s".formatted(need.memoryMib(), kind));
    }

    private static Map<String, List<String>> byHost(Map<String, String> hostByVm) {
        return hostByVm.entrySet().stream()
                .collect(Collectors.groupingBy(
                        Map.Entry::getValue, Collectors.mapping(Map.Entry::getKey, Collectors.toList())));
    }
}
