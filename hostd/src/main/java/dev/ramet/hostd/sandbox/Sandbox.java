package dev.ramet.hostd.sandbox;

import static java.util.Objects.requireNonNull;

import dev.ramet.hostd.capture.CaptureRecord;
import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.failure.HostException.Kind;
import dev.ramet.hostd.machine.GuestSetup;
import dev.ramet.hostd.machine.Machine;
import dev.ramet.hostd.machine.MachineRecord;
import dev.ramet.hostd.machine.Machines;
import dev.ramet.hostd.pressure.Pressure;
import dev.ramet.hostd.timing.Timeline;
import dev.ramet.hostd.vmm.Compatibility;
import dev.ramet.pager.layer.Room;
import dev.ramet.proto.phase.Phase;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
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

    /** Keeps the status in step with whether calls are admitted. A thaw cannot wait for the step under way. */
    private final Object freezing = new Object();

    private volatile boolean startHasBegun;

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
            case Status.Frozen _ -> throw frozen();
            case Status.Starting _ -> throw new HostException(Kind.NOT_FOUND, "sandbox " + id + " has not started");
            case Status.NotStarted(String reason) -> throw new HostException(Kind.SANDBOX_FAILED, reason);
            case Status.Failed(String reason) -> throw new HostException(Kind.SANDBOX_FAILED, reason);
            case Status.Destroyed _ -> throw destroyed(id);
        };
    }

    static HostException destroyed(String id) {
        return new HostException(Kind.NOT_FOUND, "sandbox " + id + " was destroyed");
    }

    private HostException frozen() {
        return new HostException(Kind.FROZEN, "sandbox " + id + " is frozen for a pause");
    }

    /** False once a start has begun. */
    boolean giveUpReservation() {
        Status before = status();
        return before instanceof Status.Starting
                && !startHasBegun
                && status.compareAndSet(before, new Status.Destroyed());
    }

    synchronized void start(Sandboxes.Starter starter, GuestSetup setup) throws IOException {
        startHasBegun = true;
        Status before = status();
        Status starting = new Status.Starting(Instant.now());
        if ((before instanceof Status.Starting || before instanceof Status.NotStarted)
                && status.compareAndSet(before, starting)) {
            try {
                run(starter, setup, starting);
            } catch (IOException e) {
                throw undoStart(starting, e);
            } catch (RuntimeException e) {
                throw undoStart(starting, new IOException(e.getMessage(), e));
            }
        }
        if (!(status() instanceof Status.Live)) {
            machine();
        }
    }

    private void run(Sandboxes.Starter starter, GuestSetup setup, Status starting) throws IOException {
        long startNanos = System.nanoTime();
        Machine machine = starter.start();
        long runningNanos = System.nanoTime();
        var _ = machine.ended().thenAccept(reason -> status.compareAndSet(starting, new Status.NotStarted(reason)));
        Phase.RESTORE_RUNNING.reach();
        Timeline.time("identity", () -> machine.setUp(setup));
        machine.journal();
        Phase.RESTORE_JOURNALLED.reach();
        if (!takeOver(starting, new Status.Running(machine))) {
            throw new IOException(machine.ended().getNow("it was stopped"));
        }
        LOG.info(
                "Started {}: {} ms to run, {} ms for its identity",
                id,
                (runningNanos - startNanos) / 1_000_000,
                (System.nanoTime() - runningNanos) / 1_000_000);
    }

    private IOException undoStart(Status starting, IOException failure) throws IOException {
        // One that only lacked room keeps its reservation.
        status.compareAndSet(
                starting,
                HostException.isOutOfSpace(failure)
                        ? new Status.Starting(Instant.now())
                        : new Status.NotStarted(String.valueOf(failure.getMessage())));
        machines.remove(id);
        if (status() instanceof Status.Destroyed) {
            throw destroyed(id);
        }
        return failure;
    }

    /** Takes a VM that an earlier hostd started, and lets it run unless it is to stay frozen for that snapshot. */
    void adopt(Machine machine, Optional<String> frozenFor) {
        if (frozenFor.isPresent()) {
            machine.activity().suspend(Duration.ZERO, frozen());
            takeOver(status(), new Status.Frozen(machine, frozenFor.get()));
        } else {
            takeOver(status(), new Status.Running(machine));
            insistOnResuming();
        }
    }

    private boolean takeOver(Status before, Status.Live live) {
        // A fork inherits its parent's commands, and they outlast hostd.
        live.machine().activity().watchCommands();
        if (!status.compareAndSet(before, live)) {
            return false;
        }
        var _ = live.machine().ended().thenAccept(this::fail);
        return true;
    }

    /** A VMM may be deaf for a while, as when its disk waits for room, and must not then be left paused. */
    private void insistOnResuming() {
        Thread.ofPlatform().name("resume-" + id).daemon().start(() -> {
            while (!tryToResume()) {
                LockSupport.parkNanos(RESUME_INTERVAL.toNanos());
            }
        });
    }

    private synchronized boolean tryToResume() {
        try {
            if (status() instanceof Status.Running(Machine machine)) {
                machine.resume();
            }
            return true;
        } catch (IOException e) {
            LOG.warn("Cannot resume {} yet: {}", id, e.getMessage());
            return false;
        }
    }

    synchronized void capture(Captures captures, String captureId, Pressure pressure, Room room) throws IOException {
        if (!captures.exists(captureId)) {
            Machine machine = machine();
            machines.requireRestorable(machine.record().vmm());
            create(captures, captureId, machine, into -> {
                pressure.makeRoomToCapture(machine);
                machine.capture(into, room);
            });
        }
    }

    /** After a failure, the caller calls {@link #thaw}. */
    synchronized void freeze(Captures captures, String captureId, Sandboxes.Freeze freeze, Pressure pressure, Room room)
            throws IOException {
        Machine machine = machine();
        Compatibility compatibility =
                machines.requireRestorable(machine.record().vmm());
        if (!compatibility.isCertain()) {
            throw compatibility.refusal("a pause would end the only VMM that is sure to run it");
        }
        synchronized (freezing) {
            if (!machine.activity().suspend(freeze.minIdle(), frozen())) {
                throw new HostException(Kind.FROZEN, "sandbox " + id + " has not been idle for long enough");
            }
            status.updateAndGet(
                    now -> now instanceof Status.Running ? new Status.Frozen(machine, freeze.snapshotId()) : now);
        }
        create(captures, captureId, machine, into -> {
            pressure.makeRoomToCapture(machine);
            machine.freeze(freeze.snapshotId(), into, room);
        });
    }

    private void create(Captures captures, String captureId, Machine machine, Captures.Writer writer)
            throws IOException {
        MachineRecord record = machine.record();
        try {
            captures.create(captureId, new CaptureRecord(record.tenantId(), record.vmm(), record.size()), writer);
        } catch (IOException e) {
            // If the sandbox ended meanwhile, that is the cause to report.
            machine.noticeExit();
            if (!(status() instanceof Status.Live)) {
                machine();
            }
            insistOnResuming();
            throw e;
        }
    }

    /** Calls are admitted at once, and wait for the VM to run. */
    void thaw(String snapshotId) {
        synchronized (freezing) {
            if (status() instanceof Status.Frozen frozen
                    && frozen.snapshotId().equals(snapshotId)
                    && status.compareAndSet(frozen, new Status.Running(frozen.machine()))) {
                frozen.machine().activity().admitAgain();
                insistOnResuming();
            }
        }
    }

    /** Ends the VM, and with it the step under way. */
    void kill() throws IOException {
        if (status.getAndSet(new Status.Destroyed()) instanceof Status.Live live) {
            live.machine().refuseCalls(destroyed(id));
        }
        machines.kill(id);
    }

    synchronized void remove() throws IOException {
        machines.remove(id);
    }

    private void fail(String reason) {
        if (status.getAndUpdate(now -> now instanceof Status.Live ? new Status.Failed(reason) : now)
                instanceof Status.Live) {
            LOG.warn("Sandbox {} has failed: {}", id, reason);
            Thread.ofPlatform().name("failed-" + id).start(this::freeAllButDisk);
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
