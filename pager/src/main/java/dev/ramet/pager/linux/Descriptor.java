package dev.ramet.pager.linux;

import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Path;

/** An open file whose number can be passed to a {@link Syscall}. */
public record Descriptor(long number) implements Closeable {
    public static final long O_RDONLY = 0;
    public static final long O_CLOEXEC = 0x80000;

    public static Descriptor open(Path file, long flags) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            return new Descriptor(
                    Syscall.OPEN.call(arena.allocateFrom(file.toString()).address(), flags | O_CLOEXEC));
        } catch (SyscallException e) {
            throw new IOException("cannot open " + file + ": errno " + e.errno(), e);
        }
    }

    @Override
    public void close() throws IOException {
        Syscall.CLOSE.call(number);
    }
}
