package dev.ramet.pager;

import static dev.ramet.pager.layout.PageRun.PAGE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layer.LayerWriter;
import dev.ramet.pager.layer.Stacks;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.process.RamRegion;
import dev.ramet.pager.process.VmmRam;
import dev.ramet.pager.remap.Remapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KilledPagerTest {
    private static final int PAGES = 4000;

    /** Captures a process over and over, until it is killed. */
    static final class Capturer {
        private Capturer() {}

        public static void main(String[] arguments) throws IOException {
            VmmRam ram = new VmmRam(
                    Long.parseLong(arguments[1]),
                    List.of(
                            new RamRegion(new PageRun(0, PAGES / 2), Long.parseLong(arguments[2])),
                            new RamRegion(new PageRun(PAGES / 2, PAGES), Long.parseLong(arguments[3]))));
            Stacks stacks = new Stacks(TestHost.NO_STORE);
            LayerStack stack = stacks.open(Path.of(arguments[0]));
            GuestMemory memory = new GuestMemory(ram, stack, stack.directory(), Remapper.DIRECT);
            // Whatever the last kill left, this would punch a page that was wrongly taken for unseen.
            stacks.reclaim();
            announceAndWait("reclaimed");
            memory.capture(_ -> {});
            pushCleanPages(memory, 1);
            announceAndWait("capturing");
            for (int round = 0; round < 100_000; round++) {
                memory.capture(_ -> {});
                stacks.reclaim();
                memory.mapStack();
                pushCleanPages(memory, round);
            }
        }

        private static void announceAndWait(String step) throws IOException {
            System.out.println(step);
            if (System.in.read() < 0) {
                throw new IOException("the test has ended");
            }
        }

        /** As compaction does. The VMM reads them from the old layers until the next capture. */
        private static void pushCleanPages(GuestMemory memory, int round) throws IOException {
            int start = round * 331 % (PAGES - 100);
            PageSet pages = PageSet.of(new PageRun(start, start + 100));
            LayerId layer = LayerId.random();
            LayerWriter.copy(memory.ram(), pages, memory.stack().file(layer));
            memory.stack().push(layer, pages);
        }
    }

    @Test
    void killingThePagerAtAnyMomentLeavesTheVmmWhole(@TempDir Path directory) throws Exception {
        Random random = new Random(1);
        try (StandInVmm vmm = new StandInVmm(
                new Stacks(TestHost.NO_STORE).create(directory.resolve("vm"), (long) PAGES * PAGE_BYTES))) {
            for (int round = 1; round <= 15; round++) {
                vmm.fill(round, PAGES, 3, round);
                String before = vmm.digest();
                Process capturer = startCapturer(vmm.memory());
                assertThat(capturer.inputReader().readLine()).isEqualTo("reclaimed");
                // Before the capture, whose remap would hide a wrong punch.
                assertThat(vmm.digest()).isEqualTo(before);
                letContinue(capturer);
                assertThat(capturer.inputReader().readLine()).isEqualTo("capturing");
                // A kill at random seldom falls between a push and its remap, so every third capturer is kept there.
                if (round % 3 != 0) {
                    letContinue(capturer);
                    // Picks the moment of the kill; nothing depends on its length.
                    LockSupport.parkNanos(random.nextInt(30_000_000));
                }
                assertThat(capturer.destroyForcibly().waitFor()).isEqualTo(137);

                assertThat(vmm.digest()).isEqualTo(before);
            }
        }
    }

    private static void letContinue(Process capturer) throws IOException {
        capturer.getOutputStream().write(1);
        capturer.getOutputStream().flush();
    }

    private static Process startCapturer(GuestMemory memory) throws IOException {
        return new ProcessBuilder(
                        ProcessHandle.current().info().command().orElseThrow(),
                        "--enable-native-access=ALL-UNNAMED",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Capturer.class.getName(),
                        memory.stack().directory().toString(),
                        "" + memory.ram().pid(),
                        "" + memory.ram().regions().getFirst().address(),
                        "" + memory.ram().regions().getLast().address())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }
}
