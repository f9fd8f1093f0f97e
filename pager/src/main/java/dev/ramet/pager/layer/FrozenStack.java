package dev.ramet.pager.layer;

import static dev.ramet.pager.layout.PageRun.PAGE_BYTES;
import static java.util.Objects.requireNonNull;

import dev.ramet.blockstore.BlockSource;
import dev.ramet.pager.layout.Extent;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.MemoryMap;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** A stack at one moment. Until this is closed, its pages are neither punched nor freed. It reads as guest memory. */
public final class FrozenStack implements BlockSource, Closeable {
    private static final byte[] ZEROS = new byte[64 * 1024];

    private final MemoryMap map;
    private final Map<LayerId, PageSet> visible;
    private final ReverseIndex.View view;
    private final PageStore store;
    private final Map<LayerId, PageSet> absent = new HashMap<>();
    private final Map<LayerId, FileChannel> files = new HashMap<>();

    private FrozenStack(MemoryMap map, Map<LayerId, PageSet> visible, ReverseIndex.View view, PageStore store) {
        this.map = map;
        this.visible = visible;
        this.view = view;
        this.store = store;
    }

    static FrozenStack of(LayerStack stack, Map<LayerId, PageSet> visible, ReverseIndex.View view, PageStore store)
            throws IOException {
        FrozenStack frozen = new FrozenStack(stack.map(), visible, view, store);
        view.set(visible);
        frozen.absent.putAll(view.fixAbsent(stack.residency()));
        try {
            for (LayerId layer : visible.keySet()) {
                frozen.files.put(layer, FileChannel.open(stack.file(layer)));
                if (layer.isTemplate()) {
                    view.addPresent(layer, stack.file(layer));
                }
            }
        } catch (IOException e) {
            frozen.close();
            throw e;
        }
        return frozen;
    }

    public MemoryMap map() {
        return map;
    }

    public Map<LayerId, PageSet> visible() {
        return visible;
    }

    /** The visible pages, and of a template's layer also the hidden ones that are resident. */
    public PageSet readable(LayerId layer) {
        return view.pages().getOrDefault(layer, PageSet.EMPTY);
    }

    /** Fills the target from pages that are {@link #readable}. Those that are absent stay so. */
    public void read(LayerId layer, long offset, ByteBuffer target) throws IOException {
        ByteBuffer whole = target.slice();
        readFile(layer, offset, target);
        if (!absent.containsKey(layer) || !whole.hasRemaining()) {
            return;
        }
        long end = offset + whole.remaining();
        PageSet touched = PageSet.of(new PageRun(offset / PAGE_BYTES, Math.ceilDiv(end, PAGE_BYTES)));
        store.read(layer, touched.intersect(requireNonNull(absent.get(layer))), (pagesOffset, pages) -> {
            long from = Math.max(offset, pagesOffset);
            long to = Math.min(end, pagesOffset + pages.remaining());
            whole.put((int) (from - offset), pages, (int) (from - pagesOffset), (int) (to - from));
        });
    }

    /** Reading a hole gives zeros, and leaves it a hole. */
    private void readFile(LayerId layer, long offset, ByteBuffer target) throws IOException {
        FileChannel file = requireNonNull(files.get(layer));
        long origin = offset - target.position();
        while (target.hasRemaining()) {
            if (file.read(target, origin + target.position()) < 0) {
                throw new EOFException(layer.fileName() + " ends before byte " + (origin + target.limit()));
            }
        }
    }

    @Override
    public long sizeBytes() {
        return map.whole().lengthBytes();
    }

    @Override
    public void read(long offset, ByteBuffer target) throws IOException {
        long end = Objects.checkFromIndexSize(offset, target.remaining(), sizeBytes()) + target.remaining();
        if (end == offset) {
            return;
        }
        PageRun touched = new PageRun(offset / PAGE_BYTES, Math.ceilDiv(end, PAGE_BYTES));
        for (Extent extent : map.extentsOn(PageSet.of(touched))) {
            long position = end - target.remaining();
            int length = (int) (Math.min(end, extent.run().end() * PAGE_BYTES) - position);
            ByteBuffer part = target.slice(target.position(), length);
            if (extent.layer().equals(LayerId.ZEROS)) {
                while (part.hasRemaining()) {
                    part.put(ZEROS, 0, Math.min(part.remaining(), ZEROS.length));
                }
            } else {
                read(extent.layer(), position, part);
            }
            target.position(target.position() + length);
        }
    }

    @Override
    public void close() throws IOException {
        view.set(Map.of());
        for (FileChannel file : files.values()) {
            file.close();
        }
    }
}
