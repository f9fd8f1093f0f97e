package dev.ramet.activities.usage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.ramet.activities.catalog.Sandbox;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class UsageReportsTest extends Books {
    @Test
    void aWindowClipsToTheMillisecondAndTheFutureIsEmpty() {
        Sandbox sandbox = create(1);
        pass(10);
        pause(sandbox);
        pass(10);
        resume(sandbox);
        pass(10);

        assertThat(total(START.plusMillis(9_750), START.plusMillis(20_001))).isEqualTo(compute(0.251));
        assertThat(total(START.plusSeconds(10), START.plusSeconds(20))).isEqualTo(compute(0));
        assertThat(total(START.plusSeconds(25), START.plusSeconds(1000))).isEqualTo(compute(5));
        assertThat(total(START.plusSeconds(40), START.plusSeconds(1000))).isEqualTo(compute(0));
    }

    @Test
    void adjacentWindowsAndThePagesOfGroupsAddUpToTheTotal() {
        Random random = new Random(1);
        double vcpuSeconds = liveAtRandom(random);
        List<Instant> cuts = new ArrayList<>(List.of(START));
        while (cuts.getLast().isBefore(now)) {
            cuts.add(cuts.getLast().plusMillis(random.nextInt(9000)));
        }

        assertThat(total().vcpuSeconds()).isCloseTo(vcpuSeconds, within(1e-9));
        assertAddsUp(IntStream.range(1, cuts.size())
                .mapToObj(index -> total(cuts.get(index - 1), cuts.get(index)))
                .toList());
        for (var grouping : List.of(new UsageQuery.BySandbox(), new UsageQuery.ByLabel("team"))) {
            List<Figures> groups = inPagesOfTwo(grouping);
            assertThat(groups).hasSizeGreaterThan(2);
            assertAddsUp(groups);
            assertThat(groups.stream().mapToLong(Figures::storedBytes).sum()).isEqualTo(total().storedBytes());
        }
    }

    @Test
    void anotherTenantSeesNothingEvenUnderTheSameLabels() {
        Sandbox sandbox = create(1, Map.of("team", "a"));
        pass(10);

        UsageReports.Report report = report(new UsageQuery(
                "other", START, now, sandbox.sandboxId(), List.of(), new UsageQuery.ByLabel("team"), null, 10));

        assertThat(report).isEqualTo(new UsageReports.Report(compute(0), List.of()));
    }

    @Test
    void anIntervalAndItsLabelsGoOnceItEndedBeforeTheRetention() {
        Sandbox old = create(1, Map.of("team", "old"));
        Sandbox recent = create(1, Map.of("team", "recent"));
        create(1, Map.of("team", "open"));
        pass(1);
        destroy(old);
        pass(1);
        destroy(recent);
        now = now.plus(UsageRetention.PERIOD);

        new UsageRetention(catalog, () -> now).prune();

        assertThat(groups(new UsageQuery.ByLabel("team"))).containsOnlyKeys("recent", "open");
        assertThat(catalog.database()
                        .sql("SELECT label_value FROM usage_labels")
                        .query(String.class)
                        .list())
                .containsExactlyInAnyOrder("recent", "open");
    }

    /** Returns the vCPU-seconds, counted here step by step. */
    private double liveAtRandom(Random random) {
        List<Sandbox> sandboxes =
                IntStream.rangeClosed(1, 5).mapToObj(this::create).toList();
        long vcpuMillis = 0;
        for (int step = 0; step < 60; step++) {
            Sandbox sandbox = sandboxes.get(random.nextInt(sandboxes.size()));
            switch (random.nextInt(4)) {
                case 0 -> pause(sandbox);
                case 1 -> resume(sandbox);
                case 2 -> relabel(sandbox, Map.of("team", "t" + random.nextInt(4)));
                default -> measure(Map.of(sandbox.vmId(), random.nextLong(GIB)), Map.of());
            }
            long millis = random.nextInt(2000);
            now = now.plusMillis(millis);
            vcpuMillis += millis
                    * sandboxes.stream()
                            .map(catalog.sandboxes()::reread)
                            .filter(each -> each.state() == Sandbox.State.RUNNING)
                            .mapToInt(each -> each.spec().size().getVcpus())
                            .sum();
        }
        return vcpuMillis / 1000.0;
    }

    private List<Figures> inPagesOfTwo(UsageQuery.Grouping grouping) {
        List<Figures> all = new ArrayList<>();
        String after = null;
        while (true) {
            List<UsageReports.Group> page = report(
                            new UsageQuery(TENANT, START, now, null, List.of(), grouping, after, 2))
                    .groups();
            if (page.isEmpty()) {
                return all;
            }
            page.forEach(group -> all.add(group.figures()));
            after = page.getLast().place();
        }
    }

    private void assertAddsUp(List<Figures> parts) {
        Figures total = total();
        for (ToDoubleFunction<Figures> figure : List.<ToDoubleFunction<Figures>>of(
                Figures::vcpuSeconds, Figures::memoryGibSeconds, Figures::storedGibSeconds)) {
            assertThat(parts.stream().mapToDouble(figure).sum())
                    .isPositive()
                    .isCloseTo(figure.applyAsDouble(total), within(1e-9));
        }
    }
}
