package dev.ramet.pager.process;

import static dev.ramet.pager.layout.PageRun.PAGE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.pager.StandInVmm;
import dev.ramet.pager.TestHost;
import dev.ramet.pager.layer.Stacks;
import dev.ramet.pager.layout.PageSet;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DirtyPagesTest {
    private static final int PAGES = 20_000;

    @Test
    void bothWaysFindExactlyTheWrittenPagesAmongPagesThatWereRead(@TempDir Path directory) throws IOException {
        try (StandInVmm vmm = new StandInVmm(
                new Stacks(TestHost.NO_STORE).create(directory.resolve("vm"), (long) PAGES * PAGE_BYTES))) {
            vmm.fill(0, PAGES, 1, 1);
            vmm.memory().capture(_ -> {});
            vmm.digest();
            vmm.fill(1, PAGES, 7, 2);
            PageSet.Builder written = new PageSet.Builder();
            for (int page = 1; page < PAGES; page += 7) {
                written.add(page, page + 1);
            }

            VmmRam ram = vmm.memory().ram();
            assertThat(DirtyPages.of(ram).runs()).isEqualTo(written.build().runs());
            assertThat(DirtyPages.byReading(ram).runs())
                    .isEqualTo(written.build().runs());
        }
    }
}
