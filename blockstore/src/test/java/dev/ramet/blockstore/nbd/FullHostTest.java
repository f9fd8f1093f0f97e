package dev.ramet.blockstore.nbd;

import static dev.ramet.blockstore.Fixtures.BLOCK;
import static dev.ramet.blockstore.Fixtures.CHUNK;
import static dev.ramet.blockstore.Fixtures.MIB;
import static dev.ramet.blockstore.Fixtures.assertSame;
import static dev.ramet.blockstore.Fixtures.random;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ramet.blockstore.ChildJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class FullHostTest extends ServerFixture {
    /** The store is on a small tmpfs that only the child can see. */
    @Test
    void aFullHostRefusesTheWriteAndLosesNothing() throws IOException {
        Path store = Files.createDirectory(directory.resolve("store"));
        Path socket = directory.resolve("socket");
        closeLater(new ChildServer(store, socket, ChildJvm.withTmpfs(store, MIB)));
        NbdClient client = connect(socket);
        byte[] model = ChildServer.initialContent();

        int offset = 0;
        int error = 0;
        while (error == 0) {
            byte[] data = random(offset, CHUNK);
            error = client.write(offset, data);
            if (error == 0) {
                System.arraycopy(data, 0, model, offset, CHUNK);
                offset += CHUNK;
            }
        }

        assertThat(error).isEqualTo(NbdClient.ENOSPC);
        assertThat(offset).isBetween(MIB / 2, MIB);
        assertThat(client.write(0, new byte[BLOCK]))
                .as("a rewrite needs no room")
                .isZero();
        Arrays.fill(model, 0, BLOCK, (byte) 0);
        assertSame(client.read(0, model.length), model);
    }
}
