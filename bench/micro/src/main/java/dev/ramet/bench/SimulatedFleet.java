package dev.ramet.bench;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.hosts.Directory;
import dev.ramet.activities.hosts.Fleet;
import dev.ramet.activities.hosts.Profile;
import dev.ramet.proto.host.HostLoad;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Hosts that exist only as counts, of three kinds. They answer at once, so what is timed is placement alone. */
final class SimulatedFleet implements Fleet {
    static final int PLACES_ON_A_HOST = 125;
    private static final List<Profile> KINDS = Stream.of("85", "106", "143")
            .map(model -> new Profile("firecracker", "1.16.1", "kvm-1", "family 6, model " + model, List.of("avx2")))
            .toList();
    private static final long BUDGET_BYTES = 64L << 30;

    private final Directory directory = new Directory();
    private final Map<String, Set<String>> vmIds = new HashMap<>();

    SimulatedFleet(int hosts) {
        for (int number = 0; number < hosts; number++) {
            vmIds.put(idOf(number), new HashSet<>());
            beat(idOf(number));
        }
    }

    static String idOf(int number) {
        return "host" + number;
    }

    void beat(String hostId) {
        int count = on(hostId).size();
        directory.update(
                hostId,
                profileOf(hostId).orElseThrow(),
                HostLoad.newBuilder()
                        .setMemoryBudgetBytes(BUDGET_BYTES)
                        .setSandboxCount(count)
                        .setRoom(PLACES_ON_A_HOST - count)
                        .build());
    }

    @Override
    public Directory directory() {
        return directory;
    }

    @Override
    public Optional<Profile> profileOf(String hostId) {
        return Optional.of(KINDS.get(Integer.parseInt(hostId.substring("host".length())) % KINDS.size()));
    }

    @Override
    public boolean isSilent(String hostId) {
        return false;
    }

    @Override
    public void reserve(String hostId, List<String> wanted) {
        if (reserveSome(hostId, wanted).size() < wanted.size()) {
            throw new IllegalStateException(hostId + " is full");
        }
    }

    @Override
    public List<String> reserveSome(String hostId, List<String> wanted) {
        List<String> taken = wanted.subList(
                0, Math.min(wanted.size(), PLACES_ON_A_HOST - on(hostId).size()));
        on(hostId).addAll(taken);
        return taken;
    }

    @Override
    public void unreserve(String hostId, List<String> given) {
        given.forEach(on(hostId)::remove);
        beat(hostId);
    }

    private Set<String> on(String hostId) {
        return requireNonNull(vmIds.get(hostId));
    }
}
