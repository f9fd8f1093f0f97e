package dev.ramet.pager.layer;

import static dev.ramet.pager.layout.PageRun.PAGE_BYTES;

import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.linux.Descriptor;
import dev.ramet.pager.linux.Syscall;
import dev.ramet.pager.linux.SyscallException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** A layer's file while a VMM writes its own dirty pages into it. The VMM never owns it. */
public final class DiffFile {
    private static final long SEEK_DATA = 3;
    private static final long SEEK_HOLE = 4;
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
        try (Descriptor diff = Descriptor.open(file, Descriptor.O_RDONLY)) {
            requireNoWriter(diff);
            PageSet.Builder written = new PageSet.Builder();
            long end = 0;
            for (long start = nextData(diff, 0); start >= 0; start = nextData(diff, end)) {
                end = Syscall.LSEEK.call(diff.number(), start, SEEK_HOLE);
                written.add(start / PAGE_BYTES, end / PAGE_BYTES);
            }
            return written.build();
        }
    }

    /** A VMM that kept a way to write could change its forks' memory. The kernel grants a read lease only if none has. */
    private static void requireNoWriter(Descriptor diff) throws IOException {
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

    private static long nextData(Descriptor diff, long offset) throws IOException {
        try {
            return Syscall.LSEEK.call(diff.number(), offset, SEEK_DATA);
        } catch (SyscallException e) {
            if (e.errno() == SyscallException.ENXIO) {
                return -1;
            }
            throw e;
        }
    }
}
