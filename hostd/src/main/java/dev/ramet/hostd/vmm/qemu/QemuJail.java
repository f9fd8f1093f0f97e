package dev.ramet.hostd.vmm.qemu;

import dev.ramet.hostd.storage.Folders;
import dev.ramet.hostd.vmm.JailFiles;
import dev.ramet.hostd.vmm.VmHome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The one writable directory that a QEMU sees, under its name outside the jail or inside. */
record QemuJail(Path root) {
    static final QemuJail INSIDE = new QemuJail(Path.of("/vm"));

    static QemuJail of(VmHome home) {
        return in(home.directory());
    }

    static QemuJail in(Path vmDirectory) {
        return new QemuJail(vmDirectory.resolve("jail"));
    }

    void create(VmHome home) throws IOException {
        Folders.create(root, "rwxr-xr-x");
        Files.setAttribute(Folders.create(sockets(), "rwx------"), "unix:uid", home.uid());
        JailFiles.makeEmptyRam(ram(), home.size());
        JailFiles.share(Files.createFile(console()));
    }

    Path layers() {
        return root.resolve("layers");
    }

    /** Migration skips RAM that it believes to be a shared file. */
    Path ram() {
        return root.resolve("ram");
    }

    Path console() {
        return root.resolve("console");
    }

    Path kvm() {
        return root.resolve("kvm");
    }

    Path userfaultfd() {
        return root.resolve("userfaultfd");
    }

    Path tun() {
        return root.resolve("tun");
    }

    Path kernel() {
        return root.resolve("kernel");
    }

    Path initramfs() {
        return root.resolve("initramfs");
    }

    Path diskSocket() {
        return root.resolve("disk");
    }

    Path outgoingStateSocket() {
        return root.resolve("outgoing");
    }

    Path incomingStateSocket() {
        return sockets().resolve("incoming");
    }

    Path monitorSocket() {
        return sockets().resolve("qmp");
    }

    Path linkSocket() {
        return sockets().resolve("link");
    }

    /** The sockets on which QEMU listens. */
    private Path sockets() {
        return root.resolve("sockets");
    }
}
