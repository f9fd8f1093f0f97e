package dev.ramet.pager.remap;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNullElse;

import dev.ramet.pager.linux.Patience;
import dev.ramet.pager.linux.Syscall;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** The main thread of another process, stopped under ptrace. */
final class Tracee {
    private static final long PEEKDATA = 2;
    private static final long POKEDATA = 5;
    private static final long CONT = 7;
    private static final long GETREGS = 12;
    private static final long SETREGS = 13;
    private static final long DETACH = 17;
    private static final long SEIZE = 0x4206;
    private static final long INTERRUPT = 0x4207;
    private static final int EVENT_STOP = 128;
    private static final int STOPPED = 0x7f;
    private static final long WNOHANG_AND_WALL = 0x40000001L;
    private static final Duration STOP_LIMIT = Duration.ofMinutes(1);

    interface Work {
        void run(Tracee tracee) throws IOException;
    }

    private final long pid;

    private Tracee(long pid) {
        this.pid = pid;
    }

    /**
     * Stops the thread, does the work and lets it go. A tracee belongs to one OS thread and is released when that
     * ends, so each use has a thread of its own and no failure can leave the tracee stopped.
     */
    static void whileStopped(long pid, Work work) throws IOException {
        FutureTask<Void> tracing = new FutureTask<>(() -> {
            Tracee tracee = new Tracee(pid);
            Syscall.PTRACE.call(SEIZE, pid, 0, 0);
            tracee.stop();
            work.run(tracee);
            Syscall.PTRACE.call(DETACH, pid, 0, 0);
            return null;
        });
        Thread.ofPlatform().name("tracer-" + pid).daemon().start(tracing);
        try {
            tracing.get();
        } catch (ExecutionException e) {
            Throwable cause = requireNonNullElse(e.getCause(), e);
            throw new IOException("cannot trace process " + pid + ": " + cause.getMessage(), cause);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted while tracing process " + pid, e);
        }
    }

    long pid() {
        return pid;
    }

    Registers registers() throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment words = arena.allocate(JAVA_LONG, Registers.WORDS);
            Syscall.PTRACE.call(GETREGS, pid, 0, words.address());
            return new Registers(words.toArray(JAVA_LONG));
        }
    }

    void setRegisters(Registers registers) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            Syscall.PTRACE.call(
                    SETREGS,
                    pid,
                    0,
                    arena.allocateFrom(JAVA_LONG, registers.words()).address());
        }
    }

    long readWord(long address) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment word = arena.allocate(JAVA_LONG);
            Syscall.PTRACE.call(PEEKDATA, pid, address, word.address());
            return word.get(JAVA_LONG, 0);
        }
    }

    /** Writes whole words, padded with zeros, to read-only pages too. */
    void write(long address, byte[] bytes) throws IOException {
        ByteBuffer words = ByteBuffer.wrap(Arrays.copyOf(bytes, Math.ceilDiv(bytes.length, Long.BYTES) * Long.BYTES))
                .order(ByteOrder.nativeOrder());
        while (words.hasRemaining()) {
            Syscall.PTRACE.call(POKEDATA, pid, address + words.position(), words.getLong());
        }
    }

    private void stop() throws IOException {
        Syscall.PTRACE.call(INTERRUPT, pid, 0, 0);
        for (int status = awaitStop(); status >> 16 != EVENT_STOP; status = awaitStop()) {
            // A signal came first and used up the interrupt: deliver it, and ask again.
            Syscall.PTRACE.call(INTERRUPT, pid, 0, 0);
            Syscall.PTRACE.call(CONT, pid, 0, (status >> 8) & 0xff);
        }
    }

    private int awaitStop() throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment status = arena.allocate(JAVA_INT);
            Patience patience = new Patience("process " + pid + " to stop", STOP_LIMIT);
            while (Syscall.WAIT4.call(pid, status.address(), WNOHANG_AND_WALL, 0) == 0) {
                patience.pause();
            }
            if ((status.get(JAVA_INT, 0) & 0xff) != STOPPED) {
                throw new IOException("it has ended");
            }
            return status.get(JAVA_INT, 0);
        }
    }
}
