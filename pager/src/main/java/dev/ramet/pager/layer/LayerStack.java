package dev.ramet.pager.layer;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.stream.Collectors.toSet;

import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.MemoryMap;
import dev.ramet.pager.layout.MemoryMapFormat;
import dev.ramet.pager.layout.PageSet;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * A directory that holds a memory map and a hard link to each layer in it. The kernel frees a layer with its last
 * link. The map's file is written last and deleted first, so a directory that has one has all its pages, in its layers
 * or in the store. A VMM is shown its own directory and no other.
 */
public final class LayerStack {
    private static final String MAP_FILE = "map";

    private final Stacks stacks;
    private final ReverseIndex index;
    private final Path directory;
    private final boolean inherited;
    private final ReverseIndex.View visible;

    /** Pages that the map has moved on from, or that a remap leaves unwatched for a moment. The VMM may read them. */
    private final ReverseIndex.View stillMapped;

    private final Residency residency;
    private final CompletableFuture<IOException> lost = new CompletableFuture<>();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();

    private volatile MemoryMap map;
    private PageSet pagesToRemap = PageSet.EMPTY;
    private boolean dropped;

    LayerStack(Stacks stacks, Path directory, MemoryMap map, boolean inherited) {
        this.stacks = stacks;
        this.index = stacks.index();
        this.directory = directory;
        this.map = map;
        this.inherited = inherited;
        this.visible = index.newView();
        this.stillMapped = index.newView().pin();
        this.residency = new Residency(this, index, stacks.store());
    }

    static MemoryMap readMap(Path directory) throws IOException {
        return MemoryMapFormat.read(directory.resolve(MAP_FILE));
    }

    public Path directory() {
        return directory;
    }

    public MemoryMap map() {
        return map;
    }

    public Path file(LayerId layer) {
        return directory.resolve(layer.fileName());
    }

    /** Whether an earlier process made it. */
    public boolean isInherited() {
        return inherited;
    }

    public Residency residency() {
        return residency;
    }

    /** Completes if a page that the VMM waits for cannot be read. The VMM waits on, and is of no more use. */
    public CompletableFuture<IOException> lost() {
        return lost;
    }

    /** Runs once the stack has been dropped, or this process has let go of it. */
    public void onClose(Runnable step) {
        var _ = closed.thenRun(step);
    }

    /** Makes another directory, on the same file system, that shares every page with this one. */
    public synchronized LayerStack shareInto(Path otherDirectory) throws IOException {
        requireOpen();
        Map<LayerId, PageSet> pages = visible.pages();
        return stacks.build(otherDirectory, map, other -> {
            other.see(pages);
            for (Map.Entry<LayerId, PageSet> layer : pages.entrySet()) {
                Path link = Files.createLink(other.file(layer.getKey()), file(layer.getKey()));
                index.addLink(layer.getKey(), link, PageSet.EMPTY);
            }
        });
    }

    /** The stack as it is now, to read whatever becomes of it. */
    public synchronized FrozenStack freeze() throws IOException {
        requireOpen();
        return FrozenStack.of(this, visible.pages(), index.newView().pin(), stacks.store());
    }

    /**
     * Puts a layer, already written to its {@link #file}, on top, and unlinks the layers that it hides. The pages that
     * it hides are kept until {@link #markRemapped}. The top layer can be given more pages, until the stack is shared.
     */
    public synchronized void push(LayerId layer, PageSet pages) throws IOException {
        requireOpen();
        MemoryMap next = map.with(layer, pages);
        Map<LayerId, PageSet> before = visible.pages();
        Map<LayerId, PageSet> after = next.pagesByLayer();
        publish(layer);
        commit(next);
        stillMapped.add(notIn(after, before));
        stillMapped.add(Map.of(layer, pages));
        pagesToRemap = pagesToRemap.plus(pages);
        visible.set(after);
        for (LayerId old : before.keySet()) {
            if (!after.containsKey(old)) {
                index.removeLink(old, file(old));
            }
        }
        if (!pages.isEmpty()) {
            index.addLink(layer, file(layer), pages);
        }
        dropUnseenLayers();
    }

    /** Keeps the pages that a VMM is found to map, where they are not the map's, until {@link #markRemapped}. */
    public synchronized void keepMapped(Map<LayerId, PageSet> mapped) throws IOException {
        requireOpen();
        Map<LayerId, PageSet> stale = notIn(visible.pages(), mapped);
        stillMapped.add(stale);
        pagesToRemap =
                stale.values().stream().reduce(pagesToRemap, PageSet::plus).intersect(map.written());
    }

    /** Makes these pages present, and keeps them so until {@link #markRemapped}. */
    public void pinUntilRemapped(PageSet pages, Room room) throws IOException {
        addTo(stillMapped, pages);
        residency.refill(pages, room);
    }

    /** Makes every page present for good, for a VMM whose faults cannot be served. */
    public void pin(Room room) throws IOException {
        visible.pin();
        residency.refill(PageSet.of(map.whole()), room);
    }

    /** Where the VMM may not be mapped as the map says: the last layer, and any whose remap did not finish. */
    public synchronized PageSet pagesToRemap() {
        return pagesToRemap;
    }

    public synchronized void markRemapped() {
        pagesToRemap = PageSet.EMPTY;
        stillMapped.set(Map.of());
    }

    /** Also removes a layer whose writer died before {@link #push}. */
    public synchronized void dropUnseenLayers() throws IOException {
        deleteLayers(
                directory, visible.pages().keySet().stream().map(this::file).collect(toSet()));
    }

    Map<LayerId, PageSet> visiblePages() {
        return visible.pages();
    }

    /** Under the monitor, so that the pages are never without a view, and the store keeps them. */
    synchronized void addTo(ReverseIndex.View view, PageSet pages) throws IOException {
        requireOpen();
        view.add(map.pagesByLayer(pages));
    }

    void see(Map<LayerId, PageSet> pages) {
        visible.set(pages);
    }

    /** Lets VMMs read a layer. Only its owner, which no VMM is, can punch and refill it. */
    void publish(LayerId layer) throws IOException {
        Files.setPosixFilePermissions(file(layer), PosixFilePermissions.fromString("rw-r--r--"));
    }

    synchronized void commit(MemoryMap next) throws IOException {
        requireOpen();
        Path draft = directory.resolve(MAP_FILE + ".new");
        Files.write(draft, MemoryMapFormat.encode(next));
        Files.move(draft, directory.resolve(MAP_FILE), ATOMIC_MOVE);
        map = next;
    }

    /** The map goes before any page can, or the next process might open a stack with holes in it. */
    synchronized void drop() throws IOException {
        Files.deleteIfExists(directory.resolve(MAP_FILE));
        dropped = true;
        forget();
        deleteFiles(directory);
    }

    /** Leaves the index, and leaves the files as they are. */
    synchronized void forget() {
        closed.complete(null);
        visible.pages().keySet().forEach(layer -> index.removeLink(layer, file(layer)));
        visible.set(Map.of());
        markRemapped();
    }

    static void deleteFiles(Path directory) throws IOException {
        Files.deleteIfExists(directory.resolve(MAP_FILE));
        deleteLayers(directory, Set.of());
    }

    private static void deleteLayers(Path directory, Set<Path> kept) throws IOException {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(directory, "*" + LayerId.FILE_SUFFIX)) {
            for (Path file : files) {
                if (!kept.contains(file)) {
                    Files.deleteIfExists(file);
                }
            }
        } catch (NoSuchFileException _) {
            // The directory has gone, and its layers with it.
        }
    }

    private static Map<LayerId, PageSet> notIn(Map<LayerId, PageSet> known, Map<LayerId, PageSet> pages) {
        Map<LayerId, PageSet> rest = new HashMap<>();
        pages.forEach((layer, own) -> rest.put(layer, own.minus(known.getOrDefault(layer, PageSet.EMPTY))));
        rest.values().removeIf(PageSet::isEmpty);
        return rest;
    }

    private void requireOpen() throws IOException {
        if (dropped) {
            throw new IOException("the memory in " + directory + " has been dropped");
        }
    }
}
