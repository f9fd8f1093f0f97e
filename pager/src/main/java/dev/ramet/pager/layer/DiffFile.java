package dev.ramet.pager.layer;

import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.linux.Syscall;
import dev.ramet.pager.linux.SyscallException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** A layer's file while a VMM writes its own dirty pages into it. The VMM never owns it. */
public final class DiffFile {
    private static final long F_SETLEASE = 1024;
    private static final long F_RDLCK = 0;
    private static final long F_UNLCK = 2;

    private DiffFile() {}

    public static void lend(Path file) throws IOException {
        Files.setPosixFilePermissions(Files.createFile(file), PosixFilePermissions.fromString("rw-rw-rw-"));
    }

    /** Ends the VMM's access, and returns the pages that it wrote. Later, mappers' faults would fill holes too. */
    public static PageSet takeBack(Path file) throws IOException {
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
        try (LayerFile diff = LayerFile.openToRead(file)) {
            requireNoWriter(diff);
            return diff.data();
        }
    }

    /** A VMM that kept a way to write could change its forks' memory. The kernel grants a read lease only if none has. */
    private static void requireNoWriter(LayerFile diff) throws IOException {
        try {
            Syscall.FCNTL.call(diff.number(), F_SETLEASE, F_RDLCK);
            // Not left to the close: a process being spawned may share the descriptor, and a broken lease is a SIGIO.
            Syscall.FCNTL.call(diff.number(), F_SETLEASE, F_UNLCK);
        } catch (SyscallException e) {
            throw e.errno() == SyscallException.EAGAIN
                    ? new IOException("the VMM has kept its snapshot open for writing", e)
                    : e;
        }
    }
}
