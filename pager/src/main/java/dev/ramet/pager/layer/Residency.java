package dev.ramet.pager.layer;

import static java.util.Objects.requireNonNull;

import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.Lock;

/** Moves one stack's pages between its layers' files and the store. Relatives that see a page share the effect. */
public final class Residency {
    /** A fault on a layer waits for at most so much of another's refill. */
    private static final long SLICE_PAGES = 2048;

    private final LayerStack stack;
    private final ReverseIndex index;
    private final PageStore store;

    Residency(LayerStack stack, ReverseIndex index, PageStore store) {
        this.stack = stack;
        this.index = index;
        this.store = store;
    }

    /** The pages that the stack shows and only the store holds. */
    public PageSet absent() {
        return absent(stack.visiblePages()).values().stream().reduce(PageSet.EMPTY, PageSet::plus);
    }

    /** Makes these pages present, though a spill may take them again at once. It ends early if the stack is dropped. */
    public void refill(PageSet pages, Room room) throws IOException {
        ReverseIndex.View view = index.newView();
        try {
            stack.addTo(view, pages);
            Map<LayerId, PageSet> absent = absent(view.pages());
            claim(room, absent);
            for (Map.Entry<LayerId, PageSet> layer : absent.entrySet()) {
                for (PageSet slice : layer.getValue().slices(SLICE_PAGES, PageRun.CHUNK_PAGES)) {
                    fill(layer.getKey(), slice);
                }
            }
        } finally {
            view.set(Map.of());
        }
    }

    /** Claims room for all of these, if there are any. */
    public static void claim(Room room, Map<LayerId, PageSet> pages) throws IOException {
        if (!pages.isEmpty()) {
            room.claim(pages.values().stream().mapToLong(PageSet::lengthBytes).sum());
        }
    }

    private void fill(LayerId layer, PageSet pages) throws IOException {
        Lock changing = index.changeLock(layer);
        changing.lock();
        try {
            index.fill(layer, stack.file(layer), pages, store);
        } finally {
            changing.unlock();
        }
    }

    /** What a spill could free, without the pages that these other stacks show. Every tenant maps a template's. */
    public Map<LayerId, PageSet> evictable(Collection<LayerStack> spared) {
        Map<LayerId, PageSet> evictable = new HashMap<>();
        stack.visiblePages().forEach((layer, pages) -> {
            if (!layer.isTemplate() && !(store.hasBucket() && index.isHeldUp(layer))) {
                evictable.put(layer, index.evictable(layer, stack.file(layer), pages));
            }
        });
        for (LayerStack other : spared) {
            Map<LayerId, PageSet> seen = other.visiblePages();
            evictable.replaceAll(
                    (layer, pages) -> seen.containsKey(layer) ? pages.minus(requireNonNull(seen.get(layer))) : pages);
        }
        evictable.values().removeIf(PageSet::isEmpty);
        return evictable;
    }

    /** Frees those of a layer's pages that nobody pins, and returns the bytes. The store must hold them from now on. */
    public long evict(LayerId layer, PageSet pages) throws IOException {
        ReverseIndex.View view = index.newView();
        try {
            view.set(Map.of(layer, pages));
            return index.evict(layer, stack.file(layer), pages, store);
        } finally {
            view.set(Map.of());
        }
    }

    Map<LayerId, PageSet> absent(Map<LayerId, PageSet> pages) {
        Map<LayerId, PageSet> absent = new HashMap<>();
        pages.forEach((layer, own) -> absent.put(layer, index.absent(layer, stack.file(layer), own)));
        absent.values().removeIf(PageSet::isEmpty);
        return absent;
    }
}
