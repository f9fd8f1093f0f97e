package dev.ramet.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Who this process is. */
final class Privilege {
    private Privilege() {}

    static boolean isRoot() throws IOException {
        return currentUser() == 0;
    }

    static int currentUser() throws IOException {
        return owner(Path.of("/proc/self"));
    }

    static int owner(Path path) throws IOException {
        return (Integer) Files.getAttribute(path, "unix:uid");
    }
}
