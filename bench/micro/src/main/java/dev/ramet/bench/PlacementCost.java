package dev.ramet.bench;

import dev.ramet.activities.catalog.Catalog;
import dev.ramet.activities.catalog.Network;
import dev.ramet.activities.catalog.NetworkChange;
import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Plan;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Tenants;
import dev.ramet.activities.catalog.Ticket;
import dev.ramet.activities.catalog.Timers;
import dev.ramet.activities.hosts.Need;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.lifecycle.Placer;
import dev.ramet.proto.host.Size;
import dev.ramet.workflows.Problem;
import dev.ramet.workflows.ProblemCode;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Prints the seconds that placement takes for each request, in a small and a large cluster by turns. The hosts are
 * simulated. The directory, the placer and the catalog are the real ones.
 */
public final class PlacementCost implements AutoCloseable {
    private static final int SANDBOXES_ON_A_HOST = 100;
    /** More than its parent's host has room for. */
    private static final int FORK_COUNT = 40;

    private static final int WARM_UP_REQUESTS = 500;
    private static final int REQUESTS = 500;
    private static final Size SIZE =
            Size.newBuilder().setVcpus(1).setMemoryMib(512).setDiskMib(1024).build();
    private static final Problem OVER = new Problem(ProblemCode.CONFLICT, "It has been measured.");

    private final Catalog catalog;
    private final SimulatedFleet fleet;
    private final Placer placer;
    private final List<Sandbox> parents = new ArrayList<>();

    private PlacementCost(Path folder, int hosts) {
        catalog = new Catalog("jdbc:sqlite:" + folder.resolve(hosts + ".db"), InstantSource.system());
        catalog.tenants().add(Tenants.DEFAULT);
        fleet = new SimulatedFleet(hosts);
        placer = new Placer(catalog, fleet);
        for (int number = 0; number < hosts; number++) {
            Operation filling = begin(SimulatedFleet.idOf(number), null, SANDBOXES_ON_A_HOST);
            placer.reserve(filling);
            catalog.operations().commit(Tenants.DEFAULT, filling.operationId());
            parents.add(
                    catalog.sandboxes().find(filling.sandboxIds().getFirst()).orElseThrow());
        }
    }

    /** The one argument is a folder for the catalogs. Each line is a number of hosts, a kind of request and its time. */
    public static void main(String[] arguments) {
        Path folder = Path.of(arguments[0]);
        try (PlacementCost small = new PlacementCost(folder, 10);
                PlacementCost large = new PlacementCost(folder, 1000)) {
            for (int request = -WARM_UP_REQUESTS; request < REQUESTS; request++) {
                for (PlacementCost cluster : request % 2 == 0 ? List.of(small, large) : List.of(large, small)) {
                    double create = cluster.timeCreate();
                    double fork = cluster.timeFork();
                    if (request >= 0) {
                        System.out.println(cluster.parents.size() + " create " + create);
                        System.out.println(cluster.parents.size() + " fork " + fork);
                    }
                }
            }
        }
    }

    @Override
    public void close() {
        catalog.close();
    }

    private double timeCreate() {
        long startNanos = System.nanoTime();
        String hostId = fleet.directory()
                .choose(Need.ofTemplate("base", SIZE), Set.of())
                .orElseThrow();
        double choosing = secondsSince(startNanos);
        return choosing + timePlacing(begin(hostId, null, 1), 1);
    }

    private double timeFork() {
        Sandbox parent = parents.get(ThreadLocalRandom.current().nextInt(parents.size()));
        return timePlacing(begin(parent.spec().hostId(), parent.sandboxId(), FORK_COUNT), 2);
    }

    /** Leaves the hosts as they were. */
    private double timePlacing(Operation operation, int expectedHosts) {
        long startNanos = System.nanoTime();
        placer.reserve(operation);
        double seconds = secondsSince(startNanos);
        Map<String, String> placed = catalog.placements().of(operation);
        if (Set.copyOf(placed.values()).size() != expectedHosts) {
            throw new IllegalStateException("Not placed on " + expectedHosts + " hosts: " + placed);
        }
        placed.forEach((vmId, hostId) -> fleet.unreserve(hostId, List.of(vmId)));
        catalog.operations().abort(Tenants.DEFAULT, operation.operationId(), OVER);
        return seconds;
    }

    private Operation begin(String hostId, @Nullable String parentId, int count) {
        var spec = new Sandbox.Spec(
                null, "base", parentId, null, hostId, "firecracker", SIZE, Map.of(), Timers.UNSET, Network.DEFAULT);
        Operation.Kind kind = parentId == null ? Operation.Kind.CREATE : Operation.Kind.FORK;
        return catalog.operations()
                .begin(
                        new Ticket(Tenants.DEFAULT, kind, Ids.newSecret(), "", null, null),
                        new Plan.Make(count, spec, Map.of(), Operation.Details.NONE, NetworkChange.NONE),
                        "benchmark");
    }

    private static double secondsSince(long startNanos) {
        return (System.nanoTime() - startNanos) / 1e9;
    }
}
