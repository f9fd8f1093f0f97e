package dev.ramet.bench;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.Disk;
import dev.ramet.blockstore.nbd.NbdServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Serves a raw image from sealed chunks, for bench/nbd.py. It prints a line once it listens. Each line on its input
 * reopens the store, which then has read nothing, in a JVM that stays warm.
 */
public final class NbdExport {
    private NbdExport() {}

    /** Takes the image, the store's directory and the socket. */
    public static void main(String[] arguments) throws IOException {
        Path image = Path.of(arguments[0]);
        Path directory = Path.of(arguments[1]);
        try (BlockStore store = BlockStore.open(directory)) {
            store.importImage("image", "system", image);
            store.createDisk("disk", "image", Files.size(image));
        }
        boolean again = true;
        while (again) {
            try (BlockStore store = BlockStore.open(directory)) {
                Disk disk = store.disk("disk").orElseThrow();
                try (NbdServer _ = NbdServer.listen(Path.of(arguments[2]), disk)) {
                    IO.println("ready");
                    again = IO.readln() != null;
                }
            }
        }
    }
}
