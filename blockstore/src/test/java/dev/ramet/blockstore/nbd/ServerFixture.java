package dev.ramet.blockstore.nbd;

import dev.ramet.blockstore.BlockDevice;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Closes the servers and clients that a test opens. */
abstract class ServerFixture {
    @TempDir
    Path directory;

    private final List<Closeable> opened = new ArrayList<>();

    @AfterEach
    void closeAll() throws IOException {
        for (Closeable resource : opened.reversed()) {
            resource.close();
        }
    }

    <T extends Closeable> T closeLater(T resource) {
        opened.add(resource);
        return resource;
    }

    Path serve(BlockDevice device) throws IOException {
        Path socket = directory.resolve(opened.size() + ".sock");
        closeLater(NbdServer.listen(socket, device));
        return socket;
    }

    NbdClient connect(Path socket) throws IOException {
        return closeLater(NbdClient.connect(socket));
    }
}
