package dev.ramet.pager;

import static dev.ramet.pager.TestHost.AMPLE;
import static dev.ramet.pager.TestHost.pages;
import static dev.ramet.pager.layout.PageRun.PAGE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ramet.pager.layer.LayerStack;
import dev.ramet.pager.layer.PageSink;
import dev.ramet.pager.layer.PageStore;
import dev.ramet.pager.layer.Residency;
import dev.ramet.pager.layer.Stacks;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SilentBucketTest {
    private static final class SilentStore implements PageStore {
        final CompletableFuture<Boolean> asked = new CompletableFuture<>();
        final CompletableFuture<Boolean> back = new CompletableFuture<>();

        @Override
        public void read(LayerId layer, PageSet pages, PageSink sink) throws IOException {
            asked.complete(true);
            back.join();
            for (PageRun run : pages.runs()) {
                sink.write(run.start() * PAGE_BYTES, ByteBuffer.allocateDirect((int) run.lengthBytes()));
            }
        }

        @Override
        public boolean hasBucket() {
            return true;
        }
    }

    private final SilentStore store = new SilentStore();

    @Test
    void aSpillPassesOverOnlyTheLayerWhoseRefillHangs(@TempDir Path directory) throws Exception {
        try (TestHost host = new TestHost(directory);
                var threads = Executors.newCachedThreadPool()) {
            LayerStack stack = new Stacks(store).create(host.newDirectory(), 96L * PAGE_BYTES);
            LayerId waiting = writeLayer(stack, pages(0, 64));
            LayerId other = writeLayer(stack, pages(64, 96));
            Residency residency = stack.residency();
            assertThat(residency.evict(waiting, pages(0, 32))).isEqualTo(32L * PAGE_BYTES);

            Future<?> refill = threads.submit(() -> {
                residency.refill(pages(0, 32), AMPLE);
                return null;
            });
            try {
                await().until(store.asked::isDone);
                Future<Long> freed = threads.submit(() -> residency.evict(waiting, pages(32, 64)));
                assertThat(freed.get(1, TimeUnit.MINUTES)).isZero();
                assertThat(residency.evictable(List.of())).containsOnlyKeys(other);
            } finally {
                store.back.complete(true);
            }
            refill.get();

            assertThat(residency.evictable(List.of())).containsOnlyKeys(waiting, other);
            assertThat(residency.evict(waiting, pages(0, 64))).isEqualTo(64L * PAGE_BYTES);
        }
    }

    private static LayerId writeLayer(LayerStack stack, PageSet pages) throws IOException {
        TestHost.write(stack, pages, new long[96]);
        return stack.map().pagesByLayer(pages).keySet().iterator().next();
    }
}
