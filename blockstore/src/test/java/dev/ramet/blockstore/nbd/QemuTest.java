package dev.ramet.blockstore.nbd;

import static dev.ramet.blockstore.Fixtures.MIB;
import static dev.ramet.blockstore.Fixtures.assertHolds;
import static dev.ramet.blockstore.Fixtures.assertSame;
import static dev.ramet.blockstore.Fixtures.diskOf;
import static dev.ramet.blockstore.Fixtures.random;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.blockstore.BlockStore;
import dev.ramet.blockstore.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class QemuTest extends ServerFixture {
    private final byte[] model = random(1, 8 * MIB);
    private Disk disk;
    private Path socket;
    private String url;

    @BeforeEach
    void serveADisk() throws IOException {
        disk = diskOf(closeLater(BlockStore.open(directory.resolve("store"))), model);
        socket = serve(disk);
        url = "nbd+unix:///any-name?socket=" + socket;
    }

    @Test
    void qemuImgReadsWritesAndCompares() throws Exception {
        assertThat(run("qemu-img", "info", "--output=json", url)).contains("\"virtual-size\": " + model.length);
        Path copy = directory.resolve("copy.raw");
        run("qemu-img", "convert", "-f", "raw", "-O", "raw", url, copy.toString());
        assertSame(Files.readAllBytes(copy), model);

        byte[] next = random(2, model.length);
        Arrays.fill(next, MIB, 5 * MIB + 100, (byte) 0);
        Files.write(copy, next);
        run("qemu-img", "convert", "-n", "-f", "raw", "-O", "raw", copy.toString(), url);
        assertHolds(disk, next);
        assertThat(run("qemu-img", "compare", "-f", "raw", "-F", "raw", copy.toString(), url))
                .contains("Images are identical");
    }

    @Test
    void qemuIoUsesEveryCommand() throws Exception {
        List<String> command = new ArrayList<>(List.of("qemu-io", "-f", "raw", "--discard=unmap", url));
        for (String step : List.of(
                "write -P 1 3 5000",
                "write -f -P 2 1M 3M",
                "write -z 2M 100",
                "discard 6M 1M",
                "flush",
                "read -P 1 3 5000")) {
            command.addAll(List.of("-c", step));
        }
        run(command.toArray(String[]::new));

        Arrays.fill(model, 3, 5003, (byte) 1);
        Arrays.fill(model, MIB, 4 * MIB, (byte) 2);
        Arrays.fill(model, 2 * MIB, 2 * MIB + 100, (byte) 0);
        Arrays.fill(model, 6 * MIB, 7 * MIB, (byte) 0);
        assertHolds(disk, model);
    }

    @Test
    void qemuNbdListsTheExport() throws Exception {
        assertThat(run("qemu-nbd", "--list", "--socket", socket.toString()))
                .contains(
                        "exports available: 1", "size:  " + model.length, "flush fua trim zeroes", "max block: " + MIB);
    }

    private static String run(String... command) throws Exception {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }
}
