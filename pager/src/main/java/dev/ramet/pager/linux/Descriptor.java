package dev.ramet.pager.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;

/** An open file whose number can be passed to a {@link Syscall}. */
public record Descriptor(long number) implements Closeable {
    public static final long O_RDONLY = 0;
    public static final long O_RDWR = 2;
    public static final long O_NONBLOCK = 0x800;
    public static final long O_CLOEXEC = 0x80000;

    public static Descriptor open(Path file, long flags) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            return new Descriptor(
                    Syscall.OPEN.call(arena.allocateFrom(file.toString()).address(), flags | O_CLOEXEC));
        } catch (SyscallException e) {
            throw new IOException("cannot open " + file + ": errno " + e.errno(), e);
        }
    }

    public static Descriptor socket(long family, long type, long protocol) throws IOException {
        return new Descriptor(Syscall.SOCKET.call(family, type | O_CLOEXEC, protocol));
    }

    /** For a message small enough to go in one call. */
    public void write(byte[] message) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            long written = Syscall.WRITE.call(
                    number, arena.allocateFrom(JAVA_BYTE, message).address(), message.length);
            if (written != message.length) {
                throw new IOException("wrote only " + written + " of " + message.length + " bytes");
            }
        }
    }

    /** Waits for at least one byte. */
    public byte[] read(int mostBytes) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment buffer = arena.allocate(mostBytes);
            long count = Syscall.READ.call(number, buffer.address(), mostBytes);
            if (count == 0) {
                throw new EOFException("the other end has closed");
            }
            return buffer.asSlice(0, count).toArray(JAVA_BYTE);
        }
    }

    @Override
    public void close() throws IOException {
        Syscall.CLOSE.call(number);
    }
}
