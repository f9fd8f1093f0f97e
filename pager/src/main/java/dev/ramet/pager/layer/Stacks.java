package dev.ramet.pager.layer;

import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.MemoryMap;
import dev.ramet.pager.layout.PageSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;

/** The open stacks of one host, by directory. Calls for one directory take turns; any others may run at once. */
public final class Stacks {
    /** Picks, of the pages that a new stack lacks, those that are read before it is handed out. */
    public interface Eagerness {
        Map<LayerId, PageSet> pick(Map<LayerId, PageSet> absent) throws IOException;
    }

    interface Linker {
        void link(LayerStack stack) throws IOException;
    }

    private final ReverseIndex index = new ReverseIndex();
    private final Map<Path, LayerStack> open = new ConcurrentHashMap<>();
    private final PageStore store;

    public Stacks(PageStore store) {
        this.store = store;
    }

    /** Makes the directory, for memory that is all zeros. */
    public LayerStack create(Path directory, long sizeBytes) throws IOException {
        return build(directory, MemoryMap.zeros(sizeBytes), _ -> {});
    }

    public synchronized LayerStack open(Path directory) throws IOException {
        LayerStack known = open.get(key(directory));
        if (known != null) {
            return known;
        }
        LayerStack stack = new LayerStack(this, directory, LayerStack.readMap(directory), true);
        Map<LayerId, PageSet> visible = stack.map().pagesByLayer();
        stack.see(visible);
        try {
            for (Map.Entry<LayerId, PageSet> layer : visible.entrySet()) {
                openLayer(layer.getKey(), stack.file(layer.getKey()), layer.getValue());
                // What the last process had yet to punch is not recorded.
                index.release(layer.getKey(), PageSet.of(stack.map().whole()));
            }
        } catch (IOException e) {
            stack.forget();
            throw e;
        }
        open.put(key(directory), stack);
        return stack;
    }

    /** A page of a layer is either right or a hole, since only a whole page is ever put into one. */
    private void openLayer(LayerId layer, Path link, PageSet visible) throws IOException {
        boolean isLayersFile = index.addLink(layer, link, PageSet.EMPTY);
        PageSet unknown = isLayersFile ? index.absent(layer, link, visible) : visible;
        if (unknown.isEmpty()) {
            return;
        }
        try (LayerFile file = LayerFile.openToRead(link)) {
            // Any tenant's VMM can reach a template's holes, and fill them with zeros.
            PageSet held = layer.isTemplate() ? unknown.intersect(file.data()) : file.data();
            if (!index.addLink(layer, link, held) && !unknown.minus(held).isEmpty()) {
                throw new IOException(link + " is a second file of its layer, and lacks pages");
            }
        }
    }

    /** Makes a stack from the layers' resident files, where there are any, and reads some of the pages that they lack. */
    public LayerStack assemble(Path directory, MemoryMap map, Eagerness eagerness, PageStore source)
            throws IOException {
        Map<LayerId, PageSet> visible = map.pagesByLayer();
        return build(directory, map, stack -> {
            stack.see(visible);
            for (LayerId layer : visible.keySet()) {
                index.createLink(layer, stack.file(layer));
                stack.publish(layer);
                try (LayerFile file = LayerFile.open(stack.file(layer))) {
                    file.growTo(map.whole().lengthBytes());
                }
            }
            refill(stack, eagerness, source);
        });
    }

    public void drop(Path directory) throws IOException {
        LayerStack stack = open.get(key(directory));
        if (stack == null) {
            LayerStack.deleteFiles(directory);
        } else {
            stack.drop();
            open.remove(key(directory), stack);
        }
    }

    /** Returns the bytes freed. */
    public long reclaim() throws IOException {
        return index.reclaim();
    }

    /** The pages of the layer that somebody sees, and may have to read from the store. */
    public PageSet neededFromStore(LayerId layer) {
        return index.neededFromStore(layer);
    }

    /** Lets go of every stack, and leaves their files for the next process. */
    public void close() {
        open.values().forEach(LayerStack::forget);
    }

    PageStore store() {
        return store;
    }

    ReverseIndex index() {
        return index;
    }

    LayerStack build(Path directory, MemoryMap map, Linker linker) throws IOException {
        Files.createDirectory(directory);
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        LayerStack stack = new LayerStack(this, directory, map, false);
        try {
            linker.link(stack);
            stack.commit(map);
        } catch (IOException | RuntimeException e) {
            try {
                stack.drop();
            } catch (IOException alsoFailed) {
                e.addSuppressed(alsoFailed);
            }
            throw e;
        }
        open.put(key(directory), stack);
        return stack;
    }

    /** Of several loads that lack the same pages, one writes them and the others wait. */
    private void refill(LayerStack stack, Eagerness eagerness, PageStore source) throws IOException {
        Map<LayerId, PageSet> lacking = stack.residency().absent(stack.visiblePages());
        List<LayerId> inLockOrder = lacking.keySet().stream()
                .sorted(Comparator.comparingLong(LayerId::value))
                .toList();
        List<Lock> held = new ArrayList<>();
        try {
            for (LayerId layer : inLockOrder) {
                held.add(index.changeLock(layer));
                held.getLast().lock();
            }
            for (Map.Entry<LayerId, PageSet> layer :
                    eagerness.pick(stack.residency().absent(lacking)).entrySet()) {
                index.fill(layer.getKey(), stack.file(layer.getKey()), layer.getValue(), source);
            }
        } finally {
            held.forEach(Lock::unlock);
        }
    }

    private static Path key(Path directory) {
        return directory.toAbsolutePath().normalize();
    }
}
