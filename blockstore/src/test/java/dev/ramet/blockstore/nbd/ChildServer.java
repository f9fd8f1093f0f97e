package dev.ramet.blockstore.nbd;

import static dev.ramet.blockstore.Fixtures.MIB;
import static dev.ramet.blockstore.Fixtures.diskOf;
import static dev.ramet.blockstore.Fixtures.filled;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.Disk;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A JVM that serves the disk "disk" over NBD. Each line on its input is an image to seal, which it echoes when done. */
final class ChildServer implements Closeable {
    static final int DISK_BYTES = 4 * MIB;

    private final Process process;

    /** Returns once it serves. The wrapper is a command that runs the JVM. */
    ChildServer(Path store, Path socket, String... wrapper) throws IOException {
        List<String> command = new ArrayList<>(List.of(wrapper));
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"));
        command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(ChildServer.class.getName(), store.toString(), socket.toString()));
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
                    IO.println(imageId);
                }
            }
        }
    }
}
