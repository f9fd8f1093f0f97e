package dev.ramet.hostd.vmm.firecracker;

import dev.ramet.hostd.storage.Folders;
import dev.ramet.hostd.vmm.VmHome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A Firecracker's root directory, from outside or inside. Inside, every VM has the same names, as snapshots need. */
record FirecrackerJail(Path root) {
    static final FirecrackerJail INSIDE = new FirecrackerJail(Path.of("/"));

    /** The jailer makes the root's path from these two. */
    static final String PROGRAM_NAME = "firecracker";

    static final String JAILER_ID = "vm";

    static FirecrackerJail of(VmHome home) {
        return in(home.directory());
    }

    static FirecrackerJail in(Path vmDirectory) {
        return new FirecrackerJail(
                vmDirectory.resolve(PROGRAM_NAME).resolve(JAILER_ID).resolve("root"));
    }

    void create(VmHome home) throws IOException {
        Files.createDirectories(root);
        Files.setAttribute(Folders.create(sockets(), "rwx------"), "unix:uid", home.uid());
    }

    /** The jailer gives the root to the VMM's user, who could then swap the files that hostd keeps there. */
    void reclaim() throws IOException {
        Files.setAttribute(root, "unix:uid", 0);
        Folders.create(root, "rwxr-xr-x");
    }

    Path layers() {
        return root.resolve("layers");
    }

    Path ram() {
        return root.resolve("ram");
    }

    Path deviceState() {
        return root.resolve("devices");
    }

    Path disk() {
        return root.resolve("disk");
    }

    Path console() {
        return root.resolve("console");
    }

    Path kernel() {
        return root.resolve("kernel");
    }

    Path initramfs() {
        return root.resolve("initramfs");
    }

    Path pidFile() {
        return root.resolve(PROGRAM_NAME + ".pid");
    }

    Path apiSocket() {
        return sockets().resolve("api");
    }

    Path linkSocket() {
        return sockets().resolve("link");
    }

    /** The sockets on which Firecracker listens. The name is short, since theirs have a limit. */
    private Path sockets() {
        return root.resolve("s");
    }
}
