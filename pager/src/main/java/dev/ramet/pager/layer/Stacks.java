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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;

/** The open stacks of one host, by directory. Calls for one directory take turns; any others may run at once. */
public final class Stacks {
    /** Writes the pages that are not resident, each layer's to its file in the stack. */
    public interface Refiller {
        void refill(LayerStack stack, Map<LayerId, PageSet> absent) throws IOException;
    }

    interface Linker {
        void link(LayerStack stack) throws IOException;
    }

    private final ReverseIndex index = new ReverseIndex();
    private final Map<Path, LayerStack> open = new ConcurrentHashMap<>();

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
                index.addLink(layer.getKey(), stack.file(layer.getKey()), layer.getValue());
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

    /** Makes a stack from the layers' resident files, where there are any, and has their absent pages written. */
    public LayerStack assemble(Path directory, MemoryMap map, Refiller refiller) throws IOException {
        Map<LayerId, PageSet> visible = map.pagesByLayer();
        return build(directory, map, stack -> {
            stack.see(visible);
            for (LayerId layer : visible.keySet()) {
                index.createLink(layer, stack.file(layer));
                stack.publish(layer);
            }
            refill(stack, visible, refiller);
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
    private void refill(LayerStack stack, Map<LayerId, PageSet> visible, Refiller refiller) throws IOException {
        List<LayerId> inLockOrder = absent(visible).keySet().stream()
                .sorted(Comparator.comparingLong(LayerId::value))
                .toList();
        List<Lock> held = new ArrayList<>();
        try {
            for (LayerId layer : inLockOrder) {
                held.add(index.changeLock(layer));
                held.getLast().lock();
            }
            Map<LayerId, PageSet> absent = absent(visible);
            refiller.refill(stack, absent);
            for (Map.Entry<LayerId, PageSet> layer : absent.entrySet()) {
                index.addLink(layer.getKey(), stack.file(layer.getKey()), layer.getValue());
            }
        } finally {
            held.forEach(Lock::unlock);
        }
    }

    private Map<LayerId, PageSet> absent(Map<LayerId, PageSet> visible) {
        Map<LayerId, PageSet> absent = new HashMap<>();
        visible.forEach((layer, pages) -> absent.put(layer, index.absent(layer, pages)));
        absent.values().removeIf(PageSet::isEmpty);
        return absent;
    }

    private static Path key(Path directory) {
        return directory.toAbsolutePath().normalize();
    }
}
