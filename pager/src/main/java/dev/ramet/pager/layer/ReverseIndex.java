package dev.ramet.pager.layer;

import static java.util.Objects.requireNonNull;

import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.PageSet;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Who sees each page of each layer, and which pages its file holds. A page may be discarded only while no {@link View}
 * has it, and spilled only while no view pins it, so whoever is about to depend on a page puts it in a view first.
 * Nothing slow happens under this object's monitor.
 */
final class ReverseIndex {
    private static final class Layer {
        /** Oldest first, since an ancestor tends to see most. */
        final Map<View, PageSet> viewers = new LinkedHashMap<>();

        /** The known names of one file. */
        final Set<Path> links = new LinkedHashSet<>();

        /** Held while the file is punched or refilled, and taken before the index's monitor. */
        final Lock changing = new ReentrantLock(true);

        final SlowReads refills = new SlowReads();

        long inode;

        /** The pages that the file is known to hold. A page that is in a view and not here is in the store. */
        PageSet present = PageSet.EMPTY;

        /** The pages that have lost a viewer since the last punch. */
        PageSet released = PageSet.EMPTY;
    }

    private record Punch(LayerFile file, PageSet pages) {}

    /** The pages that one stack, VMM or reader depends on. */
    final class View {
        private Map<LayerId, PageSet> seen = Map.of();
        private boolean pins;
        private Map<LayerId, PageSet> readFromStore = Map.of();

        /** Returns those of its pages that are absent now. The store keeps them, also if they become present. */
        Map<LayerId, PageSet> fixAbsent(Residency residency) {
            synchronized (ReverseIndex.this) {
                readFromStore = residency.absent(seen);
                return readFromStore;
            }
        }

        /** From now on, those of its pages that are present stay so. */
        View pin() {
            synchronized (ReverseIndex.this) {
                pins = true;
                return this;
            }
        }

        Map<LayerId, PageSet> pages() {
            synchronized (ReverseIndex.this) {
                return seen;
            }
        }

        void set(Map<LayerId, PageSet> next) {
            synchronized (ReverseIndex.this) {
                next.forEach((id, pages) -> layer(id).viewers.put(this, pages));
                seen.forEach((id, before) -> {
                    PageSet after = next.getOrDefault(id, PageSet.EMPTY);
                    if (!before.equals(after)) {
                        release(id, before.minus(after));
                    }
                    if (!next.containsKey(id)) {
                        layer(id).viewers.remove(this);
                        forgetIfUnused(id);
                    }
                });
                seen = Map.copyOf(next);
            }
        }

        void add(Map<LayerId, PageSet> more) {
            synchronized (ReverseIndex.this) {
                Map<LayerId, PageSet> next = new HashMap<>(seen);
                more.forEach((id, pages) -> next.merge(id, pages, PageSet::plus));
                set(next);
            }
        }

        /** Adds whatever the file behind this link holds. */
        void addPresent(LayerId id, Path link) {
            synchronized (ReverseIndex.this) {
                if (layer(id).links.contains(link)) {
                    add(Map.of(id, layer(id).present));
                }
            }
        }
    }

    private final Map<LayerId, Layer> layers = new HashMap<>();
    private final Set<LayerId> withReleasedPages = new LinkedHashSet<>();

    View newView() {
        return new View();
    }

    /** Notes a link whose file holds these pages, which are in a view already. False if the file is not the layer's. */
    synchronized boolean addLink(LayerId id, Path link, PageSet held) throws IOException {
        long inode = (long) Files.getAttribute(link, "unix:ino");
        Layer layer = layer(id);
        if (layer.links.isEmpty()) {
            layer.inode = inode;
        }
        // A layer has a second file if it was loaded while a stack that had it was not open. That one is left alone.
        if (layer.inode == inode) {
            layer.links.add(link);
            layer.present = layer.present.plus(held);
        }
        return layer.inode == inode;
    }

    /** Makes a link to the layer's file, or an empty file if it has none. */
    synchronized void createLink(LayerId id, Path link) throws IOException {
        Set<Path> links = layer(id).links;
        if (links.isEmpty()) {
            Files.createFile(link);
        } else {
            Files.createLink(link, links.iterator().next());
        }
        addLink(id, link, PageSet.EMPTY);
    }

    /** Comes before the link is deleted. */
    synchronized void removeLink(LayerId id, Path link) {
        Layer layer = layer(id);
        layer.links.remove(link);
        if (layer.links.isEmpty()) {
            layer.present = PageSet.EMPTY;
            layer.released = PageSet.EMPTY;
            withReleasedPages.remove(id);
        }
        forgetIfUnused(id);
    }

    /** Those of a view's pages that the file behind this link lacks. A layer's second file lacks none. */
    synchronized PageSet absent(LayerId id, Path link, PageSet pages) {
        Layer layer = layers.get(id);
        return layer != null && layer.links.contains(link) ? pages.minus(layer.present) : PageSet.EMPTY;
    }

    /** Those of the pages that the layer's file holds, and that no view pins. */
    synchronized PageSet evictable(LayerId id, Path link, PageSet pages) {
        Layer layer = layers.get(id);
        if (layer == null || !layer.links.contains(link)) {
            return PageSet.EMPTY;
        }
        PageSet unpinned = pages.intersect(layer.present);
        for (Map.Entry<View, PageSet> viewer : layer.viewers.entrySet()) {
            if (viewer.getKey().pins) {
                unpinned = unpinned.minus(viewer.getValue());
            }
        }
        return unpinned;
    }

    /** The pages of the layer that some view may have to read from the store. */
    synchronized PageSet neededFromStore(LayerId id) {
        Layer layer = layers.get(id);
        PageSet needed = PageSet.EMPTY;
        if (layer != null) {
            for (Map.Entry<View, PageSet> viewer : layer.viewers.entrySet()) {
                needed = needed.plus(viewer.getValue().minus(layer.present))
                        .plus(viewer.getKey().readFromStore.getOrDefault(id, PageSet.EMPTY));
            }
        }
        return needed;
    }

    /** Writes those of a view's pages that the layer's file lacks. The caller holds the {@link #changeLock}. */
    void fill(LayerId id, Path link, PageSet pages, PageStore store) throws IOException {
        PageSet absent;
        LayerFile opened;
        SlowReads refills;
        synchronized (this) {
            absent = absent(id, link, pages);
            if (absent.isEmpty()) {
                return;
            }
            opened = LayerFile.open(link);
            refills = layer(id).refills;
        }
        try (LayerFile file = opened;
                var _ = refills.begin();
                HoleFiller holes = new HoleFiller(file, absent)) {
            store.read(id, absent, holes);
            markPresent(id, file.inode(), absent);
        }
    }

    /** The last link may have gone meanwhile, and the layer may even have a new file. */
    private synchronized void markPresent(LayerId id, long inode, PageSet pages) {
        Layer layer = layer(id);
        if (!layer.links.isEmpty() && layer.inode == inode) {
            layer.present = layer.present.plus(pages);
        }
    }

    /** Whether a slow refill has the layer's {@link #changeLock}. */
    synchronized boolean isHeldUp(LayerId id) {
        Layer layer = layers.get(id);
        return layer != null && layer.refills.isUnderWay();
    }

    private static boolean lockSoon(Lock lock) throws InterruptedIOException {
        try {
            return lock.tryLock(SlowReads.LIMIT.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while a layer was being refilled");
        }
    }

    /**
     * Punches those of a view's pages that nobody pins, and returns the bytes freed. The store must have them all. If it
     * has a bucket, this frees nothing rather than wait long for a refill.
     */
    long evict(LayerId id, Path link, PageSet pages, PageStore store) throws IOException {
        Lock changing = changeLock(id);
        if (!store.hasBucket()) {
            changing.lock();
        } else if (isHeldUp(id) || !lockSoon(changing)) {
            return 0;
        }
        try {
            return punch(beginEviction(id, link, pages));
        } finally {
            changing.unlock();
        }
    }

    /** For a layer that is in one of the caller's views. */
    synchronized Lock changeLock(LayerId id) {
        return layer(id).changing;
    }

    /** Has the next reclaim look at these pages. */
    synchronized void release(LayerId id, PageSet pages) {
        Layer layer = layer(id);
        if (!layer.links.isEmpty() && !pages.isEmpty()) {
            layer.released = layer.released.plus(pages);
            withReleasedPages.add(id);
        }
    }

    /** Punches the released pages that nobody sees, and returns the bytes freed. One bad layer stops no other. */
    long reclaim() throws IOException {
        long freedBytes = 0;
        List<IOException> failures = new ArrayList<>();
        for (Map.Entry<LayerId, Layer> entry : takeStock().entrySet()) {
            Layer layer = entry.getValue();
            if (layer.changing.tryLock()) {
                try {
                    freedBytes += punch(beginPunch(entry.getKey(), layer));
                } catch (IOException e) {
                    failures.add(e);
                } finally {
                    layer.changing.unlock();
                }
            }
        }
        if (!failures.isEmpty()) {
            throw failures.getFirst();
        }
        return freedBytes;
    }

    private synchronized Map<LayerId, Layer> takeStock() {
        Map<LayerId, Layer> stock = new LinkedHashMap<>();
        withReleasedPages.forEach(id -> stock.put(id, requireNonNull(layers.get(id))));
        return stock;
    }

    private static long punch(Optional<Punch> punch) throws IOException {
        if (punch.isEmpty()) {
            return 0;
        }
        try (LayerFile file = punch.get().file()) {
            return file.punch(punch.get().pages());
        }
    }

    private synchronized Optional<Punch> beginPunch(LayerId id, Layer layer) throws IOException {
        if (layer.released.isEmpty()) {
            return Optional.empty();
        }
        for (PageSet seen : layer.viewers.values()) {
            layer.released = layer.released.minus(seen);
            if (layer.released.isEmpty()) {
                withReleasedPages.remove(id);
                return Optional.empty();
            }
        }
        Optional<Punch> punch = takeOut(layer, layer.released);
        if (punch.isPresent()) {
            layer.released = PageSet.EMPTY;
            withReleasedPages.remove(id);
        }
        return punch;
    }

    private synchronized Optional<Punch> beginEviction(LayerId id, Path link, PageSet pages) throws IOException {
        PageSet evictable = evictable(id, link, pages);
        return evictable.isEmpty() ? Optional.empty() : takeOut(layer(id), evictable);
    }

    private static Optional<Punch> takeOut(Layer layer, PageSet pages) throws IOException {
        Path link = layer.links.iterator().next();
        // A link that the index does not know is a stack that is not open, which may see any page.
        if ((int) Files.getAttribute(link, "unix:nlink") != layer.links.size()) {
            return Optional.empty();
        }
        Punch punch = new Punch(LayerFile.open(link), pages);
        layer.present = layer.present.minus(pages);
        return Optional.of(punch);
    }

    private Layer layer(LayerId id) {
        return layers.computeIfAbsent(id, _ -> new Layer());
    }

    private void forgetIfUnused(LayerId id) {
        Layer layer = layer(id);
        if (layer.viewers.isEmpty() && layer.links.isEmpty()) {
            layers.remove(id);
        }
    }
}
