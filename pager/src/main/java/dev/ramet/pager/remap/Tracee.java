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
    private static final long SYSCALL = 24;
    private static final long SEIZE = 0x4206;
    private static final long INTERRUPT = 0x4207;
    private static final int EVENT_STOP = 128;
    private static final int STOPPED = 0x7f;
    private static final int SIGTRAP = 5;
    private static final int SYSCALL_STOP = 0x80 | SIGTRAP;
    private static final long ENOSYS = -38;
    private static final long WNOHANG = 1;
    private static final long WALL = 0x40000000;
    private static final long TRACESYSGOOD = 1;
    private static final long SUSPEND_SECCOMP = 1 << 21;
    private static final Duration STOP_LIMIT = Duration.ofMinutes(1);

    interface Work {
        void run(Tracee tracee) throws IOException;
    }

    interface Condition {
        boolean holds() throws IOException;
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
        trace(pid, TRACESYSGOOD, work);
    }

    /** As {@link #whileStopped}, with the thread's seccomp filter lifted for as long as it is traced. */
    static void whileUnfiltered(long pid, Work work) throws IOException {
        trace(pid, TRACESYSGOOD | SUSPEND_SECCOMP, work);
    }

    private static void trace(long pid, long options, Work work) throws IOException {
        FutureTask<Void> tracing = new FutureTask<>(() -> {
            Tracee tracee = new Tracee(pid);
            Syscall.PTRACE.call(SEIZE, pid, 0, options);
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

    /** Runs the thread until its next system call returns. That has no limit: kill the process to give up. */
    Registers runThroughSyscall() throws IOException {
        int signal = 0;
        while (true) {
            Syscall.PTRACE.call(SYSCALL, pid, 0, signal);
            int status = nextStop(WALL);
            boolean atSyscall = stopSignal(status) == SYSCALL_STOP;
            signal = atSyscall ? 0 : signalToDeliver(status);
            // On the way in, the kernel has put ENOSYS where the result will be.
            if (atSyscall && registers().get(Registers.Name.RAX) != ENOSYS) {
                return registers();
            }
        }
    }

    /** Runs the thread until it meets a breakpoint. That has no limit either. */
    void runToTrap() throws IOException {
        for (int signal = 0; signal != SIGTRAP; signal = signalToDeliver(nextStop(WALL))) {
            Syscall.PTRACE.call(CONT, pid, 0, signal);
        }
    }

    /** Runs the thread, still traced, until the condition holds, and stops it again. */
    void runUntil(Condition condition, Patience patience) throws IOException {
        Syscall.PTRACE.call(CONT, pid, 0, 0);
        while (!condition.holds()) {
            int status = nextStop(WALL | WNOHANG);
            if (status != 0) {
                Syscall.PTRACE.call(CONT, pid, 0, signalToDeliver(status));
            }
            patience.pause();
        }
        stop();
    }

    private void stop() throws IOException {
        Syscall.PTRACE.call(INTERRUPT, pid, 0, 0);
        Patience patience = new Patience("it to stop", STOP_LIMIT);
        for (int status = 0; status >> 16 != EVENT_STOP; status = nextStop(WALL | WNOHANG)) {
            if (status == 0) {
                patience.pause();
            } else {
                // A signal came first and used up the interrupt: deliver it, and ask again.
                Syscall.PTRACE.call(INTERRUPT, pid, 0, 0);
                Syscall.PTRACE.call(CONT, pid, 0, stopSignal(status));
            }
        }
    }

    /** The wait status, or zero if the thread is running. */
    private int nextStop(long options) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment status = arena.allocate(JAVA_INT);
            if (Syscall.WAIT4.call(pid, status.address(), options, 0) == 0) {
                return 0;
            }
            if ((status.get(JAVA_INT, 0) & 0xff) != STOPPED) {
                throw new IOException("it has ended");
            }
            return status.get(JAVA_INT, 0);
        }
    }

    private static int stopSignal(int status) {
        return (status >> 8) & 0xff;
    }

    private static int signalToDeliver(int status) {
        return status >> 16 == EVENT_STOP ? 0 : stopSignal(status);
    }
}
