package dev.ramet.pager.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/** The x86-64 Linux calls that the JDK does not offer. The caller keeps alive the memory whose address it passes. */
public enum Syscall {
    READ(0),
    WRITE(1),
    OPEN(2),
    CLOSE(3),
    FSTAT(5),
    LSEEK(8),
    MMAP(9),
    MPROTECT(10),
    MUNMAP(11),
    IOCTL(16),
    PWRITE(18),
    MADVISE(28),
    SOCKET(41),
    CONNECT(42),
    WAIT4(61),
    KILL(62),
    FCNTL(72),
    FTRUNCATE(77),
    PTRACE(101),
    MKNOD(133),
    SETPRIORITY(141),
    PRCTL(157),
    MOUNT(165),
    UMOUNT2(166),
    EPOLL_WAIT(232),
    EPOLL_CTL(233),
    UNSHARE(272),
    FALLOCATE(285),
    EPOLL_CREATE1(291),
    SETNS(308),
    PROCESS_VM_READV(310),
    PIDFD_OPEN(434),
    PIDFD_GETFD(438);

    private static final int MAX_ARGUMENTS = 6;
    private static final int EINTR = 4;
    private static final MemoryLayout CALL_STATE = Linker.Option.captureStateLayout();
    private static final long ERRNO_OFFSET = CALL_STATE.byteOffset(MemoryLayout.PathElement.groupElement("errno"));
    private static final MethodHandle SYSCALL = Linker.nativeLinker()
            .downcallHandle(
                    Linker.nativeLinker().defaultLookup().findOrThrow("syscall"),
                    FunctionDescriptor.of(
                            JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.firstVariadicArg(1),
                    Linker.Option.captureCallState("errno"));

    private final long number;

    Syscall(long number) {
        this.number = number;
    }

    public long number() {
        return number;
    }

    /** Makes the call, again if a signal interrupts it, and returns its result. */
    public long call(long... arguments) throws SyscallException {
        long[] padded = Arrays.copyOf(arguments, MAX_ARGUMENTS);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = arena.allocate(CALL_STATE);
            while (true) {
                long result = invoke(state, padded);
                if (result != -1) {
                    return result;
                }
                int errno = state.get(JAVA_INT, ERRNO_OFFSET);
                if (errno != EINTR) {
                    throw new SyscallException(this, arguments, errno);
                }
            }
        }
    }

    private long invoke(MemorySegment state, long[] with) {
        try {
            return (long) SYSCALL.invokeExact(state, number, with[0], with[1], with[2], with[3], with[4], with[5]);
        } catch (Throwable impossible) {
            throw new LinkageError("cannot call " + this, impossible);
        }
    }
}
