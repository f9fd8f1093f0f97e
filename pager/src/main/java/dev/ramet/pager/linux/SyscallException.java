package dev.ramet.pager.linux;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.Arrays;
import java.util.Locale;

/** A failed system call, with its arguments. */
public final class SyscallException extends IOException {
    public static final int ENXIO = 6;
    public static final int EAGAIN = 11;
    public static final int ENOMEM = 12;
    public static final int EBUSY = 16;
    public static final int EEXIST = 17;
    public static final int EINVAL = 22;
    public static final int ENOTTY = 25;
    public static final int ENOSPC = 28;

    private final int errno;

    public SyscallException(Syscall call, long[] arguments, int errno) {
        super("%s(%s) failed with errno %d"
                .formatted(
                        call.name().toLowerCase(Locale.ROOT),
                        Arrays.stream(arguments)
                                .mapToObj(argument -> "0x" + Long.toHexString(argument))
                                .collect(joining(", ")),
                        errno));
        this.errno = errno;
    }

    public int errno() {
        return errno;
    }
}
