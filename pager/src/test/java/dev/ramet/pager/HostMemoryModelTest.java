package dev.ramet.pager;

import static dev.ramet.pager.TestHost.AMPLE;
import static dev.ramet.pager.TestHost.TENANT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.blockstore.ImageBatch;
import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layout.ExtentBudget;
import dev.ramet.pager.layout.LayerBudget;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.MemoryMap;
import dev.ramet.pager.layout.PageSet;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random histories of stacks, snapshots and spills, against arrays. */
class HostMemoryModelTest {
    private static final int PAGES = 200;
    private static final String TEMPLATE = "template-memory";

    /** A stack or a snapshot, and what it should hold. */
    private static final class Known<T> {
        final T memory;
        final long[] stamps;

        Known(T memory, long[] stamps) {
            this.memory = memory;
            this.stamps = stamps.clone();
        }
    }

    private final long[] templateStamps = new long[PAGES];
    private TestHost host;
    private MemoryMap templateMap;

    @BeforeEach
    void buildTemplate(@TempDir Path directory) throws IOException {
        host = new TestHost(directory);
        LayerStack build = host.create(PAGES);
        TestHost.write(build, TestHost.pages(5, 90), templateStamps);
        TestHost.write(build, TestHost.pages(150, 170), templateStamps);
        host.memory().saveTemplate(build, TEMPLATE);
        templateMap = build.map();
        host.memory().drop(build.directory());
    }

    @AfterEach
    void close() throws IOException {
        host.close();
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6})
    void everyPageIsRightAndOnlyVisibleOnesAreResident(long seed) throws IOException {
        Family family = new Family(seed);
        for (int step = 1; step <= 300; step++) {
            family.step();
            if (family.random.nextInt(40) == 0) {
                family.restart(family.random.nextInt(3) == 0);
            }
            if (family.random.nextInt(5) == 0) {
                host.memory().reclaim();
                assertThat(host.residentPages()).as("step %d", step).isEqualTo(family.presentPages());
                family.checkStacks();
            }
        }
        family.restart(true);
        family.checkAndEnd();
        assertNothingIsLeft();
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void relativesThatRaceWithEachOtherAndWithReclaimKeepTheirPages(long seed) throws Exception {
        Family ancestors = new Family(seed);
        for (int step = 0; step < 30; step++) {
            ancestors.step();
        }
        ancestors.save(ancestors.anyStack());
        List<Callable<Void>> workers = new ArrayList<>();
        for (int worker = 1; worker <= 4; worker++) {
            Family family = ancestors.inherit(seed * 100 + worker);
            workers.add(() -> {
                for (int step = 0; step < 150; step++) {
                    family.step();
                }
                family.checkAndEnd();
                return null;
            });
        }
        ancestors.checkAndEnd();

        CompletableFuture<Void> done = new CompletableFuture<>();
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            Future<Long> reclaimed = threads.submit(() -> {
                long bytes = 0;
                while (!done.isDone()) {
                    bytes += host.memory().reclaim();
                    LockSupport.parkNanos(20_000);
                }
                return bytes;
            });
            List<Future<Void>> ended = threads.invokeAll(workers);
            done.complete(null);
            for (Future<Void> worker : ended) {
                worker.get();
            }
            assertThat(reclaimed.get()).isPositive();
        }
        assertNothingIsLeft();
    }

    private void assertNothingIsLeft() throws IOException {
        host.memory().releaseBacking();
        assertThat(host.residentPages()).isZero();
        assertThat(host.layerImages()).isEmpty();
    }

    /** The stacks and snapshots of one thread. */
    private final class Family {
        final Random random;
        final List<Known<LayerStack>> stacks = new ArrayList<>();
        final List<Known<SavedMemory>> snapshots = new ArrayList<>();

        Family(long seed) {
            random = new Random(seed);
        }

        Family inherit(long seed) throws IOException {
            Family heirs = new Family(seed);
            for (Known<SavedMemory> snapshot : snapshots) {
                heirs.snapshots.add(new Known<>(host.memory().retain(snapshot.memory.encode()), snapshot.stamps));
            }
            return heirs;
        }

        void step() throws IOException {
            switch (random.nextInt(19)) {
                case 0 -> fork(anyStack());
                case 1, 2, 3 -> drop(anyStack());
                case 4, 5 -> save(anyStack());
                case 6 -> failToSave(anyStack());
                case 7, 8 -> {
                    if (!snapshots.isEmpty()) {
                        load(snapshots.get(random.nextInt(snapshots.size())));
                    }
                }
                case 9 -> {
                    if (!snapshots.isEmpty()) {
                        snapshots
                                .remove(random.nextInt(snapshots.size()))
                                .memory
                                .release();
                    }
                }
                case 10 -> host.spill(anyStack().memory);
                case 11 -> host.spill(anyStack().memory, anyStack().memory);
                case 12 -> {
                    int start = random.nextInt(PAGES);
                    PageSet some = TestHost.pages(start, start + 1 + random.nextInt(PAGES - start));
                    anyStack().memory.residency().refill(some, AMPLE);
                }
                case 13 -> host.memory().releaseBacking();
                default -> capture(anyStack());
            }
        }

        Known<LayerStack> anyStack() throws IOException {
            if (stacks.isEmpty()) {
                LayerStack stack = host.memory().loadTemplate(TEMPLATE, templateMap, host.newDirectory(), AMPLE);
                stacks.add(new Known<>(stack, templateStamps));
            }
            return stacks.get(random.nextInt(stacks.size()));
        }

        void capture(Known<LayerStack> live) throws IOException {
            PageSet.Builder builder = new PageSet.Builder();
            for (int page = random.nextInt(60); page < PAGES; page += 1 + random.nextInt(60)) {
                int end = Math.min(PAGES, page + 1 + random.nextInt(random.nextInt(8) == 0 ? 50 : 4));
                builder.add(page, end);
                for (; page < end; page++) {
                    live.stamps[page] = random.nextInt(8) == 0 ? 0 : random.nextLong(1, Long.MAX_VALUE);
                }
            }
            MemoryMap below = live.memory.map();
            PageSet held = new ExtentBudget(40).widen(below, new LayerBudget(6).widen(below, builder.build()));
            TestHost.push(live.memory, held, live.stamps);
        }

        void fork(Known<LayerStack> live) throws IOException {
            stacks.add(new Known<>(live.memory.shareInto(host.newDirectory()), live.stamps));
        }

        void drop(Known<LayerStack> live) throws IOException {
            check(live);
            stacks.remove(live);
            host.memory().drop(live.memory.directory());
        }

        void save(Known<LayerStack> live) throws IOException {
            snapshots.add(new Known<>(host.save(live.memory, TENANT), live.stamps));
        }

        void failToSave(Known<LayerStack> live) throws IOException {
            try (ImageBatch batch = host.blocks().newBatch(TENANT)) {
                host.memory().save(live.memory, batch, TENANT).release();
            }
        }

        void load(Known<SavedMemory> snapshot) throws IOException {
            LayerStack loaded = random.nextBoolean() ? host.load(snapshot.memory) : host.loadLazily(snapshot.memory);
            stacks.add(new Known<>(loaded, snapshot.stamps));
            check(stacks.getLast());
        }

        void restart(boolean reboot) throws IOException {
            HostMemory memory = reboot ? host.reboot() : host.restart();
            if (reboot) {
                stacks.clear();
            }
            for (int index = 0; index < stacks.size(); index++) {
                Known<LayerStack> old = stacks.get(index);
                stacks.set(index, new Known<>(memory.open(old.memory.directory()), old.stamps));
            }
            for (int index = 0; index < snapshots.size(); index++) {
                Known<SavedMemory> old = snapshots.get(index);
                snapshots.set(index, new Known<>(memory.retain(old.memory.encode()), old.stamps));
            }
            memory.finishRecovery();
            host.blocks().collect(true);
        }

        /** Those that some stack shows, and does not report as absent. */
        long presentPages() {
            Map<LayerId, PageSet> visible = new HashMap<>();
            for (Known<LayerStack> live : stacks) {
                PageSet present = live.memory
                        .map()
                        .written()
                        .minus(live.memory.residency().absent());
                live.memory
                        .map()
                        .pagesByLayer(present)
                        .forEach((layer, pages) -> visible.merge(layer, pages, PageSet::plus));
            }
            return visible.values().stream().mapToLong(PageSet::pages).sum();
        }

        void checkStacks() throws IOException {
            for (Known<LayerStack> live : stacks) {
                check(live);
            }
        }

        void check(Known<LayerStack> live) throws IOException {
            assertThat(Arrays.mismatch(TestHost.read(live.memory), live.stamps))
                    .as("the first wrong page of %s", live.memory.directory())
                    .isEqualTo(-1);
        }

        void checkAndEnd() throws IOException {
            for (Known<SavedMemory> snapshot : snapshots) {
                load(snapshot);
                drop(stacks.getLast());
                snapshot.memory.release();
            }
            while (!stacks.isEmpty()) {
                drop(stacks.getLast());
            }
        }
    }
}
