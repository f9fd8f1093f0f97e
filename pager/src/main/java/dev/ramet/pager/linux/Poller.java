package dev.ramet.pager.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Waits on many descriptors with one thread, and runs each one's handler on another, never twice at once. */
public final class Poller {
    private static final Logger LOG = LoggerFactory.getLogger(Poller.class);

    private static final long ADD = 1;
    private static final long DELETE = 2;
    private static final long MODIFY = 3;
    private static final int READABLE_ONCE = 0x1 | 1 << 30;

    /** The kernel's event is packed: four bytes of flags, then eight that are the caller's. */
    private static final int EVENT_BYTES = 12;

    private static final int EVENTS_PER_WAIT = 64;

    private final Descriptor epoll;
    private final ExecutorService workers;
    private final Map<Long, Runnable> handlers = new ConcurrentHashMap<>();
    private final AtomicLong lastToken = new AtomicLong();

    /** One descriptor's place. It must be closed before the descriptor is. */
    public final class Interest implements Closeable {
        private final long descriptor;
        private final long token = lastToken.incrementAndGet();

        private Interest(long descriptor) {
            this.descriptor = descriptor;
        }

        /** The handler runs once, and then not until this is called again. */
        public void arm(Runnable handler) throws IOException {
            control(handlers.put(token, handler) == null ? ADD : MODIFY);
        }

        @Override
        public void close() throws IOException {
            if (handlers.remove(token) != null) {
                control(DELETE);
            }
        }

        private void control(long operation) throws IOException {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment event = arena.allocate(EVENT_BYTES, Integer.BYTES);
                event.set(JAVA_INT, 0, READABLE_ONCE);
                event.set(JAVA_LONG_UNALIGNED, Integer.BYTES, token);
                Syscall.EPOLL_CTL.call(epoll.number(), operation, descriptor, event.address());
            }
        }
    }

    private Poller(String name) throws IOException {
        this.epoll = new Descriptor(Syscall.EPOLL_CREATE1.call(Descriptor.O_CLOEXEC));
        this.workers = Executors.newCachedThreadPool(
                Thread.ofPlatform().name(name + "-", 1).daemon().factory());
    }

    /** It lasts as long as the process. */
    public static Poller start(String name) throws IOException {
        Poller poller = new Poller(name);
        Thread.ofPlatform().name(name).daemon().start(poller::dispatch);
        return poller;
    }

    public Interest in(long descriptor) {
        return new Interest(descriptor);
    }

    private void dispatch() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment events = arena.allocate((long) EVENT_BYTES * EVENTS_PER_WAIT);
            while (true) {
                long count = Syscall.EPOLL_WAIT.call(epoll.number(), events.address(), EVENTS_PER_WAIT, -1);
                for (long index = 0; index < count; index++) {
                    Runnable handler =
                            handlers.get(events.get(JAVA_LONG_UNALIGNED, index * EVENT_BYTES + Integer.BYTES));
                    if (handler != null) {
                        workers.execute(handler);
                    }
                }
            }
        } catch (IOException e) {
            LOG.error("Cannot wait for descriptors any more", e);
        }
    }
}
