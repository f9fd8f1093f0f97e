package dev.ramet.pager.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** The descriptor through which one process's faults on holes are reported, and its holes are filled. */
public final class Userfaultfd implements Closeable {
    /** Unlike the system call, it gives an unprivileged process one that serves the kernel's own accesses too. */
    public static final Path DEVICE = Path.of("/dev/userfaultfd");

    public static final long IOC_NEW = 0xaa00;
    public static final long FLAGS = Descriptor.O_CLOEXEC | Descriptor.O_NONBLOCK;

    private static final long USER_MODE_ONLY = 1;
    private static final long API_VERSION = 0xaa;
    private static final long UFFDIO_API = 0xc018aa3fL;
    private static final long UFFDIO_REGISTER = 0xc020aa00L;
    private static final long UFFDIO_WAKE = 0x8010aa02L;
    private static final long UFFDIO_COPY = 0xc028aa03L;
    private static final long MODE_MISSING = 1;
    private static final int COPIED_FIELD = 4;

    private static final int MESSAGE_BYTES = 32;
    private static final int MESSAGES_PER_READ = 64;
    private static final int ADDRESS_OFFSET = 16;
    private static final byte EVENT_PAGEFAULT = 0x12;

    private static final Optional<Userfaultfd> OWN = createOwn();

    private final Descriptor descriptor;

    private Userfaultfd(Descriptor descriptor) throws IOException {
        this.descriptor = descriptor;
        try {
            control(UFFDIO_API, API_VERSION, 0, 0);
        } catch (SyscallException e) {
            // That is how the kernel says that an earlier process has shaken hands.
            if (e.errno() != SyscallException.EINVAL) {
                descriptor.close();
                throw e;
            }
        }
    }

    /** This process's own. It is empty before Linux 6.1, and for a user who may not open the device. */
    public static Optional<Userfaultfd> own() {
        return OWN;
    }

    private static Optional<Userfaultfd> createOwn() {
        try (Descriptor device = Descriptor.open(DEVICE, Descriptor.O_RDWR)) {
            return Optional.of(new Userfaultfd(
                    new Descriptor(Syscall.IOCTL.call(device.number(), IOC_NEW, FLAGS | USER_MODE_ONLY))));
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    /** A copy of the one that the process holds. While it keeps that, its faults wait for whoever serves them. */
    public static Optional<Userfaultfd> of(long pid) throws IOException {
        OptionalLong number = numberIn(pid);
        if (number.isEmpty()) {
            return Optional.empty();
        }
        try (Descriptor process = new Descriptor(Syscall.PIDFD_OPEN.call(pid))) {
            return Optional.of(
                    new Userfaultfd(new Descriptor(Syscall.PIDFD_GETFD.call(process.number(), number.getAsLong()))));
        }
    }

    private static OptionalLong numberIn(long pid) throws IOException {
        try (DirectoryStream<Path> links = Files.newDirectoryStream(Path.of("/proc/" + pid + "/fd"))) {
            for (Path link : links) {
                try {
                    if (Files.readSymbolicLink(link).toString().equals("anon_inode:[userfaultfd]")) {
                        return OptionalLong.of(Long.parseLong(String.valueOf(link.getFileName())));
                    }
                } catch (NoSuchFileException _) {
                    // The process has closed that one meanwhile.
                }
            }
        } catch (DirectoryIteratorException e) {
            throw new IOException("process " + pid + " has ended", e);
        }
        return OptionalLong.empty();
    }

    public long number() {
        return descriptor.number();
    }

    /** Lasts until the range is mapped anew. */
    public void register(long address, long lengthBytes) throws SyscallException {
        control(UFFDIO_REGISTER, address, lengthBytes, MODE_MISSING, 0);
    }

    /** Has the threads that wait on these pages try again. */
    public void wake(long address, long lengthBytes) throws SyscallException {
        control(UFFDIO_WAKE, address, lengthBytes);
    }

    /** Fills holes from the address on, and returns how many bytes it filled: none if the first page is no hole. */
    public long copy(long address, MemorySegment source) throws SyscallException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment request = arena.allocateFrom(JAVA_LONG, address, source.address(), source.byteSize(), 0, 0);
            try {
                Syscall.IOCTL.call(number(), UFFDIO_COPY, request.address());
            } catch (SyscallException e) {
                if (e.errno() != SyscallException.EAGAIN && e.errno() != SyscallException.EEXIST) {
                    throw e;
                }
            }
            return Math.max(0, request.getAtIndex(JAVA_LONG, COPIED_FIELD));
        }
    }

    /** The addresses of some faults that wait. Each is reported once. */
    public List<Long> takeFaults() throws SyscallException {
        List<Long> addresses = new ArrayList<>();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment messages = arena.allocate((long) MESSAGE_BYTES * MESSAGES_PER_READ, Long.BYTES);
            long count = Syscall.READ.call(number(), messages.address(), messages.byteSize());
            for (long offset = 0; offset < count; offset += MESSAGE_BYTES) {
                if (messages.get(JAVA_BYTE, offset) == EVENT_PAGEFAULT) {
                    addresses.add(messages.get(JAVA_LONG, offset + ADDRESS_OFFSET));
                }
            }
        } catch (SyscallException e) {
            if (e.errno() != SyscallException.EAGAIN) {
                throw e;
            }
        }
        return addresses;
    }

    private void control(long request, long... fields) throws SyscallException {
        try (Arena arena = Arena.ofConfined()) {
            Syscall.IOCTL.call(
                    number(), request, arena.allocateFrom(JAVA_LONG, fields).address());
        }
    }

    @Override
    public void close() throws IOException {
        descriptor.close();
    }
}
