package dev.ramet.pager.layout;

import static dev.ramet.pager.layout.PageRun.PAGE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class MemoryMapTest {
    private static final int PAGES = 600;
    private static final MemoryMap ZEROS = MemoryMap.zeros((long) PAGES * PAGE_BYTES);

    static LongStream seeds() {
        return LongStream.range(0, 25);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aDeepStackNamesTheNewestLayerOfEachPageAndKeepsItsBudget(long seed) {
        Random random = new Random(seed);
        ExtentBudget budget = new ExtentBudget(1 + random.nextInt(80));
        LayerId[] model = new LayerId[PAGES];
        Arrays.fill(model, LayerId.ZEROS);
        MemoryMap map = ZEROS;
        for (int depth = 1; depth <= 60; depth++) {
            PageSet dirty = randomPages(random);
            PageSet held = budget.widen(map, dirty);
            LayerId layer = new LayerId(depth);
            map = map.with(layer, held);
            bits(held).stream().forEach(page -> model[page] = layer);

            assertThat(dirty.minus(held).runs()).isEmpty();
            assertThat(map.extents()).hasSizeLessThanOrEqualTo(budget.maxExtents());
            for (Extent extent : map.extents()) {
                assertThat(Arrays.copyOfRange(model, (int) extent.run().start(), (int)
                                extent.run().end()))
                        .containsOnly(extent.layer());
            }
        }
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void setOperationsMatchBitSets(long seed) {
        Random random = new Random(seed);
        PageSet left = randomPages(random);
        PageSet right = randomPages(random);
        BitSet expected = bits(left);
        expected.andNot(bits(right));
        BitSet either = bits(left);
        either.or(bits(right));
        BitSet both = bits(left);
        both.and(bits(right));

        assertThat(bits(left.minus(right))).isEqualTo(expected);
        assertThat(bits(left.plus(right))).isEqualTo(either);
        assertThat(bits(left.intersect(right))).isEqualTo(both);
    }

    @Test
    void theSmallestGapIsFilledAndNoMore() {
        PageSet dirty = pages(0, 10, 12, 20, 100, 110);

        assertThat(new ExtentBudget(6).widen(ZEROS, dirty).runs()).isEqualTo(dirty.runs());
        assertThat(new ExtentBudget(5).widen(ZEROS, dirty).runs())
                .containsExactly(new PageRun(0, 20), new PageRun(100, 110));
    }

    @Test
    void aChainAtItsBudgetDoesNotCopyTheGapsBetweenItsHotPagesAtEveryStep() {
        ExtentBudget budget = new ExtentBudget(100);
        PageSet hot = pages(IntStream.range(0, 60).toArray());
        MemoryMap map = ZEROS;
        long gapPages = 0;
        for (int step = 1; step <= 100; step++) {
            PageSet dirty = hot.plus(pages(100 + 2 * step, 102 + 2 * step));
            PageSet held = budget.widen(map, dirty);
            map = map.with(new LayerId(step), held);
            gapPages += held.intersect(pages(0, 60)).minus(hot).pages();
        }
        assertThat(map.extents()).hasSizeBetween(98, 100);
        assertThat(gapPages).isZero();
    }

    @Test
    void versionOneOpensAndDamageIsRefused(@TempDir Path directory) throws IOException {
        MemoryMap map = ZEROS.with(new LayerId(0xab), pages(0, 16));
        byte[] stored = HexFormat.of()
                .parseHex("524d4150" + "00000001" + "00000002" + "0000000000000010" + "00000000000000ab"
                        + "0000000000000258" + "0000000000000000" + "b7941645");
        Path file = directory.resolve("map");
        assertThat(MemoryMapFormat.encode(map)).isEqualTo(stored);
        assertThat(MemoryMapFormat.read(Files.write(file, stored))).isEqualTo(map);

        stored[27] ^= 1;
        assertThatThrownBy(() -> MemoryMapFormat.read(Files.write(file, stored)))
                .hasMessageContaining("corrupt");
        stored[7] = 2;
        assertThatThrownBy(() -> MemoryMapFormat.read(Files.write(file, stored)))
                .hasMessageContaining("version 2");
    }

    private static PageSet pages(int... bounds) {
        PageSet.Builder pages = new PageSet.Builder();
        for (int index = 0; index < bounds.length; index += 2) {
            pages.add(bounds[index], bounds[index + 1]);
        }
        return pages.build();
    }

    private static PageSet randomPages(Random random) {
        return pages(random.ints(2L * random.nextInt(30), 0, PAGES + 1).sorted().toArray());
    }

    private static BitSet bits(PageSet pages) {
        BitSet bits = new BitSet();
        pages.runs().forEach(run -> bits.set((int) run.start(), (int) run.end()));
        return bits;
    }
}
