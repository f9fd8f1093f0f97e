package dev.ramet.bench;

import dev.ramet.blockstore.BlockSource;
import dev.ramet.blockstore.BlockStore;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** A store with one image, in a temporary directory that closing deletes. */
final class ScratchStore implements Closeable {
    static final String IMAGE = "image";

    private final Path directory = Files.createTempDirectory("ramet-bench-");
    private BlockStore store = BlockStore.open(directory);

    ScratchStore(Filling filling, long imageBytes) throws IOException {
        store.importImage(IMAGE, "tenant", new BlockSource() {
            @Override
            public long sizeBytes() {
                return imageBytes;
            }

            @Override
            public void read(long offset, ByteBuffer target) {
                target.put(filling.bytes(offset, target.remaining()));
            }
        });
    }

    BlockStore store() {
        return store;
    }

    /** Makes the store forget all that it has read. */
    void reopen() throws IOException {
        store.close();
        store = BlockStore.open(directory);
    }

    @Override
    public void close() throws IOException {
        store.close();
        try (Stream<Path> paths = Files.walk(directory)) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(path);
            }
        }
    }
}
