package dev.ramet.activities.hosts;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.proto.host.HostLoad;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DirectoryTest {
    private static final Profile USUAL =
            new Profile("firecracker", "1.16.1", "kvm-1", "model 85", List.of("avx", "sse"));
    private static final Need ANY = new Need(null, 512, "data");

    private final Directory directory = new Directory();

    @Test
    void aGuestGoesOnlyWhereItCanContinue() {
        add("other vmm", new Profile("qemu", "9.0", "kvm-1", "model 85", List.of("avx", "sse")), 0, 9);
        add("older", new Profile("firecracker", "1.9.0", "kvm-1", "model 85", List.of("avx", "sse")), 0, 9);
        add("other processor", new Profile("firecracker", "1.16.1", "kvm-1", "model 106", List.of("avx", "sse")), 0, 9);
        add("fewer features", new Profile("firecracker", "1.16.1", "kvm-1", "model 85", List.of("sse")), 0, 9);
        add("newer", new Profile("firecracker", "1.17.0", "kvm-1", "model 85", List.of("aes", "avx", "sse")), 8, 1);
        Need need = new Need(USUAL, 512, null);

        assertThat(directory.choose(need, Set.of())).contains("newer");
        assertThat(directory.choose(need, Set.of("newer"))).isEmpty();
        assertThat(directory.choose(new Need(USUAL, 4097, null), Set.of())).isEmpty();
    }

    @Test
    void dataAtHandWinsUntilItsHostIsMuchFuller() {
        add("empty", USUAL, 0, 100);
        add("holder", USUAL, 20, 80);
        assertThat(directory.choose(ANY, Set.of())).contains("empty");
        directory.noteHolder("data", "holder");
        assertThat(directory.choose(ANY, Set.of())).contains("holder");
        directory.noteReserved("holder", 10, false);
        assertThat(directory.choose(ANY, Set.of())).contains("empty");
    }

    @Test
    void everyPlaceIsFoundOnceAsHostsFillAndLeave() {
        IntStream.range(0, 50).forEach(number -> add("host" + number, USUAL, 0, 3));
        IntStream.range(0, 10).forEach(number -> directory.remove("host" + 5 * number));
        Map<String, Integer> counts = new HashMap<>();
        for (int request = 0; request < 120; request++) {
            String hostId = directory.choose(ANY, Set.of()).orElseThrow();
            counts.merge(hostId, 1, Integer::sum);
            directory.noteReserved(hostId, 1, false);
        }

        assertThat(counts).hasSize(40).doesNotContainKey("host5");
        assertThat(counts.values()).containsOnly(3);
        assertThat(directory.choose(ANY, Set.of())).isEmpty();
        assertThat(directory.someThatSuit(ANY)).hasSize(4);
    }

    private void add(String hostId, Profile profile, int count, int room) {
        directory.update(
                hostId,
                profile,
                HostLoad.newBuilder()
                        .setMemoryBudgetBytes(4L << 30)
                        .setSandboxCount(count)
                        .setRoom(room)
                        .build());
    }
}
