package dev.ramet.blockstore.nbd;

import static dev.ramet.blockstore.Fixtures.BLOCK;
import static dev.ramet.blockstore.Fixtures.MIB;
import static dev.ramet.blockstore.Fixtures.diskOf;
import static dev.ramet.blockstore.Fixtures.filled;
import static dev.ramet.blockstore.Fixtures.random;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.ByteRange;
import dev.ramet.blockstore.ChildJvm;
import dev.ramet.blockstore.Disk;
import dev.ramet.blockstore.ImageBatch;
import dev.ramet.blockstore.MemoryDevice;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A JVM that serves the disk "disk" over NBD. Each line on its input is an image to seal, which it echoes when done.
 * It also stores the images whose ids say so, and then collects. */
final class ChildServer implements Closeable {
    static final int DISK_BYTES = 4 * MIB;
    static final String STORED_PREFIX = "stored-";

    private final Process process;

    /** Returns once it serves. */
    ChildServer(Path store, Path socket) throws IOException {
        this(store, socket, List.of());
    }

    /** The wrapper is a command that runs the JVM. */
    ChildServer(Path store, Path socket, List<String> wrapper) throws IOException {
        List<String> command = ChildJvm.command(wrapper, ChildServer.class, store, socket);
        Path log = socket.resolveSibling("child.log");
        process = new ProcessBuilder(command).redirectError(log.toFile()).start();
        String greeting = process.inputReader(UTF_8).readLine();
        assertThat(greeting).as(Files.readString(log)).isEqualTo("ready");
    }

    static byte[] initialContent() {
        return filled(0xee, DISK_BYTES);
    }

    void seal(String imageId) throws IOException {
        process.outputWriter(UTF_8).append(imageId).append('\n').flush();
        if (!imageId.equals(process.inputReader(UTF_8).readLine())) {
            throw new EOFException("the server died");
        }
    }

    /** Sends SIGKILL. */
    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    public static void main(String[] arguments) throws IOException {
        try (BlockStore store = BlockStore.open(Path.of(arguments[0]))) {
            Disk disk = store.diskIds().isEmpty()
                    ? diskOf(store, initialContent())
                    : store.disk("disk").orElseThrow();
            try (NbdServer _ = NbdServer.listen(Path.of(arguments[1]), disk)) {
                IO.println("ready");
                for (String imageId = IO.readln(); imageId != null; imageId = IO.readln()) {
                    disk.seal(imageId);
                    if (imageId.startsWith(STORED_PREFIX)) {
                        storeAndCollect(store, imageId);
                    }
                    IO.println(imageId);
                }
            }
        }
    }

    /** The scrap image leaves garbage in the batch's pack, so that the collection has to rewrite it. */
    private static void storeAndCollect(BlockStore store, String imageId) throws IOException {
        try (ImageBatch batch = store.newBatch("tenant")) {
            batch.addSealed(imageId, imageId);
            batch.add("scrap", new MemoryDevice(random(imageId.hashCode(), BLOCK)), List.of(new ByteRange(0, BLOCK)));
            batch.commit();
        }
        store.deleteImage("scrap");
        store.collect(true);
    }
}
