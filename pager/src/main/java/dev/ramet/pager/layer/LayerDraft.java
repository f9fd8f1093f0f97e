package dev.ramet.pager.layer;

import dev.ramet.blockstore.BlockSource;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.linux.Syscall;
import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * A layer's file with some of its pages allocated and mapped ahead. Allocating is most of the cost of writing a layer,
 * and needs no pause. What is left is one copy, which threads can share.
 */
public final class LayerDraft implements Closeable {
    private static final long MADV_POPULATE_WRITE = 23;
    private static final long SLICE_PAGES = 2048;

    private interface Step {
        void run(PageRun run) throws IOException;
    }

    private final LayerId layer;
    private final PageSet allocated;
    private final long address;
    private final long sizeBytes;

    private LayerDraft(LayerId layer, PageSet allocated, long address, long sizeBytes) {
        this.layer = layer;
        this.allocated = allocated;
        this.address = address;
        this.sizeBytes = sizeBytes;
    }

    /** After a failure, or if the layer is not pushed, the caller calls {@link LayerStack#dropUnseenLayers}. */
    public static LayerDraft allocate(LayerStack stack, PageSet pages) throws IOException {
        LayerId layer = LayerId.random();
        PageRun whole = stack.map().whole();
        LayerDraft draft;
        try (LayerFile file = LayerFile.open(Files.createFile(stack.file(layer)))) {
            file.growTo(whole.lengthBytes());
            draft = new LayerDraft(layer, pages, file.mapShared(whole), whole.lengthBytes());
        }
        try {
            onEveryCore(
                    pages,
                    run -> Syscall.MADVISE.call(
                            draft.address + run.offsetBytes(), run.lengthBytes(), MADV_POPULATE_WRITE));
            return draft;
        } catch (IOException e) {
            draft.close();
            throw e;
        }
    }

    public LayerId layer() {
        return layer;
    }

    public PageSet allocated() {
        return allocated;
    }

    /** Fills pages that are {@link #allocated}, from memory that has each page at its guest offset. */
    public void copy(BlockSource memory, PageSet pages) throws IOException {
        onEveryCore(
                pages,
                run -> memory.read(
                        run.offsetBytes(),
                        MemorySegment.ofAddress(address + run.offsetBytes())
                                .reinterpret(run.lengthBytes())
                                .asByteBuffer()));
    }

    /** Returns only once every thread has ended, since the mapping may go then. */
    private static void onEveryCore(PageSet pages, Step step) throws IOException {
        Queue<IOException> failures = new ConcurrentLinkedQueue<>();
        pages.slices(SLICE_PAGES, 1).parallelStream().forEach(slice -> {
            try {
                for (PageRun run : slice.runs()) {
                    step.run(run);
                }
            } catch (IOException e) {
                failures.add(e);
            }
        });
        if (!failures.isEmpty()) {
            throw failures.remove();
        }
    }

    @Override
    public void close() throws IOException {
        Syscall.MUNMAP.call(address, sizeBytes);
    }
}
