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
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

/**
 * A directory that holds a memory map and a hard link to each layer in it. The links are the reference count: the
 * kernel frees a layer with its last one, so deleting the directory is all the clean-up that a crash can leave to do.
 * A VMM is shown its own directory and no other.
 */
public final class LayerStack {
    private static final String MAP_FILE = "map";

    private final Path directory;
    private volatile MemoryMap map;

    private LayerStack(Path directory, MemoryMap map) {
        this.directory = directory;
        this.map = map;
    }

    /** Makes the directory, for memory that is all zeros. */
    public static LayerStack create(Path directory, long sizeBytes) throws IOException {
        LayerStack stack = inNewDirectory(directory, MemoryMap.zeros(sizeBytes));
        stack.commit(stack.map);
        return stack;
    }

    public static LayerStack open(Path directory) throws IOException {
        return new LayerStack(directory, MemoryMapFormat.read(directory.resolve(MAP_FILE)));
    }

    private static LayerStack inNewDirectory(Path directory, MemoryMap map) throws IOException {
        Files.createDirectory(directory);
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        return new LayerStack(directory, map);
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

    /** Makes another directory, on the same file system, that shares every page with this one. */
    public synchronized LayerStack shareInto(Path otherDirectory) throws IOException {
        LayerStack other = inNewDirectory(otherDirectory, map);
        for (LayerId layer : map.layers()) {
            Files.createLink(other.file(layer), file(layer));
        }
        other.commit(map);
        return other;
    }

    /** Puts a layer, already written to its {@link #file}, on top, and lets go of the layers that it hides. */
    public synchronized void push(LayerId layer, PageSet pages) throws IOException {
        Files.setPosixFilePermissions(file(layer), PosixFilePermissions.fromString("r--r--r--"));
        commit(map.with(layer, pages));
        dropUnseenLayers();
    }

    /** Also removes a layer whose writer died before {@link #push}. */
    public synchronized void dropUnseenLayers() throws IOException {
        Set<Path> seen = map.layers().stream().map(this::file).collect(toSet());
        try (DirectoryStream<Path> files = Files.newDirectoryStream(directory, "*" + LayerId.FILE_SUFFIX)) {
            for (Path file : files) {
                if (!seen.contains(file)) {
                    Files.delete(file);
                }
            }
        }
    }

    private void commit(MemoryMap next) throws IOException {
        Path draft = directory.resolve(MAP_FILE + ".new");
        Files.write(draft, MemoryMapFormat.encode(next));
        Files.move(draft, directory.resolve(MAP_FILE), ATOMIC_MOVE);
        map = next;
    }
}
