package dev.ramet.hostd.sandbox;

import static java.util.stream.Collectors.toMap;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.ramet.hostd.capacity.MemoryBudget;
import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.failure.HostException.Kind;
import dev.ramet.hostd.failure.Tombstones;
import dev.ramet.hostd.garbage.GarbageCollector;
import dev.ramet.hostd.machine.GuestSetup;
import dev.ramet.hostd.machine.Machine;
import dev.ramet.hostd.machine.Machines;
import dev.ramet.hostd.pool.Pools;
import dev.ramet.hostd.pressure.Pressure;
import dev.ramet.hostd.timing.Timeline;
import dev.ramet.proto.phase.Phase;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This host's sandboxes. Every call is safe to repeat, and a removal wins over whatever it overtakes. */
public final class Sandboxes {
    private static final Logger LOG = LoggerFactory.getLogger(Sandboxes.class);

    /** After this a reservation holds no room, in case its caller has gone. */
    private static final Duration RESERVATION_LIFE = Duration.ofHours(1);

    /** After this a restore goes on without its slot, so that a silent guest holds up nobody else's. */
    private static final Duration LONGEST_TURN = Duration.ofSeconds(5);

    /** After this a destroy leaves the rest to the background. Its VM is dead by then. */
    private static final Duration LONGEST_REMOVAL = Duration.ofSeconds(4);

    public interface Starter {
        Machine start() throws IOException;
    }

    /** Leaves a sandbox stopped for a snapshot, provided that it has been idle for so long. */
    public record Freeze(String snapshotId, Duration minIdle) {}

    private final Machines machines;
    private final Captures captures;
    private final Pools pools;
    private final MemoryBudget budget;
    private final Pressure pressure;
    private final GarbageCollector garbage;
    private final Map<String, Sandbox> sandboxes = new ConcurrentHashMap<>();
    private final Tombstones destroyedSandboxes = new Tombstones();
    private final Tombstones releasedCaptures = new Tombstones();

    /** A restore is mostly processor time. One more than the cores fills its waits. */
    private final Semaphore restoreSlots = new Semaphore(Runtime.getRuntime().availableProcessors() + 1, true);

    public Sandboxes(
            Machines machines,
            Captures captures,
            Pools pools,
            MemoryBudget budget,
            Pressure pressure,
            GarbageCollector garbage) {
        this.machines = machines;
        this.captures = captures;
        this.pools = pools;
        this.budget = budget;
        this.pressure = pressure;
        this.garbage = garbage;
    }

    /** Takes over what an earlier hostd left under this id. A freeze lasts only if its snapshot was captured. */
    public void recover(String id, Predicate<String> isCaptured) throws IOException {
        Sandbox sandbox = new Sandbox(id, machines, new Status.Starting(Instant.now()));
        try {
            if (!Files.exists(machines.directory(id))) {
                throw new IOException("its VM is gone: it crashed, or its host was shut down or restarted");
            }
            Optional<Machine> adopted = machines.adopt(id);
            if (adopted.isEmpty()) {
                machines.remove(id);
                return;
            }
            sandbox.adopt(adopted.get(), adopted.get().frozenFor().filter(isCaptured));
        } catch (IOException e) {
            LOG.warn("Sandbox {} has failed: {}", id, e.getMessage());
            sandboxes.put(id, new Sandbox(id, machines, new Status.Failed(String.valueOf(e.getMessage()))));
            // Even one that is still there: the pager would free pages under a VMM that it does not know.
            machines.stop(id);
            return;
        }
        sandboxes.put(id, sandbox);
    }

    public synchronized void reserve(List<String> ids) throws IOException {
        for (String id : ids) {
            if (destroyedSandboxes.contains(id)) {
                throw Sandbox.destroyed(id);
            }
        }
        List<String> added =
                ids.stream().filter(id -> !sandboxes.containsKey(id)).toList();
        if (added.isEmpty()) {
            return;
        }
        Instant now = Instant.now();
        long waiting = waitingCount();
        budget.checkPlacesFor(added.size(), waiting + machines.live().size());
        try {
            budget.checkRoomFor(added.size(), waiting);
        } catch (HostException refusal) {
            pressure.noteRefusal(added.size() + waiting);
            throw refusal;
        }
        added.forEach(id -> sandboxes.put(id, new Sandbox(id, machines, new Status.Starting(now))));
    }

    /** Returns those that have room here, which are as many as fit. */
    public synchronized List<String> reserveSome(List<String> ids) throws IOException {
        int room = room();
        List<String> reserved = new ArrayList<>();
        for (String id : ids) {
            if (destroyedSandboxes.contains(id)) {
                throw Sandbox.destroyed(id);
            }
            if (!sandboxes.containsKey(id) && room > 0) {
                sandboxes.put(id, new Sandbox(id, machines, new Status.Starting(Instant.now())));
                room--;
            }
            if (sandboxes.containsKey(id)) {
                reserved.add(id);
            }
        }
        return reserved;
    }

    public synchronized void unreserve(List<String> ids) {
        ids.forEach(id -> sandboxes.computeIfPresent(id, (_, sandbox) -> sandbox.giveUpReservation() ? null : sandbox));
    }

    /** How many more it would admit now. */
    public int room() throws IOException {
        if (garbage.isDiskFull()) {
            return 0;
        }
        long waiting = waitingCount();
        return Math.toIntExact(budget.room(waiting + machines.live().size(), waiting));
    }

    /** Its VMs, and the reservations for more. */
    public int occupancy() {
        return Math.toIntExact(sandboxes.values().stream()
                .map(Sandbox::status)
                .filter(status -> status instanceof Status.Live || status instanceof Status.Starting)
                .count());
    }

    private long waitingCount() {
        Instant now = Instant.now();
        return sandboxes.values().stream()
                .filter(sandbox -> sandbox.status() instanceof Status.Starting(Instant since)
                        && since.plus(RESERVATION_LIFE).isAfter(now))
                .count();
    }

    /** Whether a restore has nothing left to do, and so no longer needs its source. */
    public boolean hasStarted(String id) {
        Sandbox sandbox = sandboxes.get(id);
        return sandbox != null && sandbox.status() instanceof Status.Live;
    }

    public void restore(String id, String tenantId, Captures.Held capture, GuestSetup setup) throws IOException {
        if (!capture.record().isOpenTo(tenantId)) {
            throw new HostException(Kind.NOT_FOUND, "this host has no such capture");
        }
        start(id, setup, () -> pools.restore(id, tenantId, capture, setup.network()));
    }

    public void start(String id, GuestSetup setup, Starter starter) throws IOException {
        // A reservation does not outlast hostd.
        reserve(List.of(id));
        Timeline.time("await_turn", restoreSlots::acquireUninterruptibly);
        CompletableFuture<String> turn = new CompletableFuture<>();
        var _ = turn.completeOnTimeout("slow", LONGEST_TURN.toSeconds(), TimeUnit.SECONDS)
                .thenRun(restoreSlots::release);
        try {
            find(id).start(starter, setup);
        } finally {
            turn.complete("done");
        }
    }

    public void capture(String id, String captureId) throws IOException {
        if (!releasedCaptures.contains(captureId)) {
            try (MemoryBudget.Claim room = budget.newClaim()) {
                find(id).capture(captures, captureId, pressure, room);
            }
            garbage.noteCapture();
        }
        if (releasedCaptures.contains(captureId)) {
            captures.delete(captureId);
            throw new HostException(Kind.NOT_FOUND, "capture " + captureId + " was released");
        }
    }

    /** After a failure, the caller calls {@link #thaw}. */
    public void freeze(String id, String captureId, Freeze freeze) throws IOException {
        try (MemoryBudget.Claim room = budget.newClaim()) {
            find(id).freeze(captures, captureId, freeze, pressure, room);
        }
    }

    public void thaw(String snapshotId) {
        sandboxes.values().forEach(sandbox -> sandbox.thaw(snapshotId));
    }

    public void releaseCapture(String captureId) throws IOException {
        releasedCaptures.add(captureId);
        captures.delete(captureId);
        garbage.noteDeletion();
    }

    public void destroy(String id) throws IOException {
        Sandbox sandbox;
        synchronized (this) {
            destroyedSandboxes.add(id);
            sandbox = sandboxes.get(id);
        }
        if (sandbox != null) {
            sandbox.kill();
            Phase.DESTROY_KILLED.reach();
            remove(id, sandbox);
        }
    }

    private void remove(String id, Sandbox sandbox) throws IOException {
        FutureTask<Boolean> removal = new FutureTask<>(() -> {
            sandbox.remove();
            return sandboxes.remove(id, sandbox);
        });
        Thread.ofPlatform().name("destroy-" + id).start(removal);
        try {
            Uninterruptibles.getUninterruptibly(removal, LONGEST_REMOVAL);
        } catch (TimeoutException e) {
            LOG.warn("Sandbox {} is dead, and its removal goes on in the background", id);
        } catch (ExecutionException e) {
            throw new IOException(Throwables.getRootCause(e).getMessage(), e);
        }
    }

    public Machine machine(String id) {
        return find(id).machine();
    }

    public Status status(String id) {
        return find(id).status();
    }

    public Map<String, Status> statuses() {
        return sandboxes.entrySet().stream()
                .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().status()));
    }

    private Sandbox find(String id) {
        Sandbox sandbox = sandboxes.get(id);
        if (sandbox == null) {
            throw destroyedSandboxes.contains(id)
                    ? Sandbox.destroyed(id)
                    : new HostException(Kind.NOT_FOUND, "this host has no sandbox " + id);
        }
        return sandbox;
    }
}
