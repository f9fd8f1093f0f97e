package dev.ramet.hostd.sandbox;

import static java.util.Objects.requireNonNull;

import dev.ramet.hostd.capture.CaptureRecord;
import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.failure.HostException.Kind;
import dev.ramet.hostd.guest.Identity;
import dev.ramet.hostd.machine.Machine;
import dev.ramet.hostd.machine.MachineRecord;
import dev.ramet.hostd.machine.Machines;
import dev.ramet.pager.Room;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One sandbox's lifecycle. Its steps take turns, and a destroy cuts short the one under way. */
final class Sandbox {
    private static final Logger LOG = LoggerFactory.getLogger(Sandbox.class);
    private static final Duration RESUME_INTERVAL = Duration.ofSeconds(5);

    private final String id;
    private final Machines machines;
    private final AtomicReference<Status> status;

    Sandbox(String id, Machines machines, Status status) {
        this.id = id;
        this.machines = machines;
        this.status = new AtomicReference<>(status);
    }

    Status status() {
        return requireNonNull(status.get());
    }

    Machine machine() {
        return switch (status()) {
            case Status.Running(Machine machine) -> machine;
            case Status.Starting _ -> throw new HostException(Kind.NOT_FOUND, "sandbox " + id + " has not started");
            case Status.Failed(String reason) -> throw new HostException(Kind.SANDBOX_FAILED, reason);
            case Status.Destroyed _ -> throw destroyed(id);
        };
    }

    static HostException destroyed(String id) {
        return new HostException(Kind.NOT_FOUND, "sandbox " + id + " was destroyed");
    }

    synchronized void restore(String tenantId, Captures.Held capture, Identity identity) throws IOException {
        Status before = status();
        if (before instanceof Status.Starting) {
            try {
                long startNanos = System.nanoTime();
                Machine machine = machines.restore(id, tenantId, capture);
                long runningNanos = System.nanoTime();
                machine.agent().assume(identity);
                machine.journal();
                watch(before, machine);
                LOG.info(
                        "Started {}: {} ms to run, {} ms for its identity",
                        id,
                        (runningNanos - startNanos) / 1_000_000,
                        (System.nanoTime() - runningNanos) / 1_000_000);
            } catch (IOException | RuntimeException e) {
                machines.remove(id);
                if (status() instanceof Status.Destroyed) {
                    throw destroyed(id);
                }
                throw e instanceof IOException failure ? failure : new IOException(e.getMessage(), e);
            }
        }
        machine();
    }

    /** Takes a VM that an earlier hostd started. */
    void adopt(Machine machine) {
        watch(status(), machine);
        insistOnResuming();
    }

    /** A VMM may be deaf for a while, as when its disk waits for room, and must not then be left paused. */
    private void insistOnResuming() {
        Thread.ofPlatform().name("resume-" + id).daemon().start(() -> {
            while (status() instanceof Status.Running(Machine machine)) {
                try {
                    synchronized (this) {
                        machine.resume();
                    }
                    return;
                } catch (IOException e) {
                    LOG.warn("Cannot resume {} yet: {}", id, e.getMessage());
                    LockSupport.parkNanos(RESUME_INTERVAL.toNanos());
                }
            }
        });
    }

    synchronized void capture(Captures captures, String captureId, Room room) throws IOException {
        if (captures.exists(captureId)) {
            return;
        }
        Machine machine = machine();
        MachineRecord record = machine.record();
        machines.requireRestorable(record.vmm());
        try {
            captures.create(
                    captureId,
                    new CaptureRecord(record.tenantId(), record.vmm(), record.size()),
                    into -> machine.capture(into, room));
        } catch (IOException e) {
            // If the sandbox ended meanwhile, that is the cause to report.
            machine();
            insistOnResuming();
            throw e;
        }
    }

    void destroy() throws IOException {
        if (status.getAndSet(new Status.Destroyed()) instanceof Status.Running(Machine machine)) {
            machine.refuseCalls(destroyed(id));
        }
        machines.kill(id);
        synchronized (this) {
            machines.remove(id);
        }
    }

    private void watch(Status before, Machine machine) {
        Status running = new Status.Running(machine);
        if (status.compareAndSet(before, running)) {
            var _ = machine.ended().thenAccept(reason -> {
                if (status.compareAndSet(running, new Status.Failed(reason))) {
                    LOG.warn("Sandbox {} has failed: {}", id, reason);
                    Thread.ofPlatform().name("failed-" + id).start(this::freeAllButDisk);
                }
            });
        }
    }

    private void freeAllButDisk() {
        try {
            machines.kill(id);
            synchronized (this) {
                machines.stop(id);
            }
        } catch (IOException e) {
            LOG.warn("Cannot clean up after {}; destroying it will try again", id, e);
        }
    }
}
