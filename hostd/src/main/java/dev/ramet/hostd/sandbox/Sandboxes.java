package dev.ramet.hostd.sandbox;

import static java.util.stream.Collectors.toMap;

import dev.ramet.hostd.capacity.MemoryBudget;
import dev.ramet.hostd.capture.Captures;
import dev.ramet.hostd.failure.HostException;
import dev.ramet.hostd.failure.HostException.Kind;
import dev.ramet.hostd.failure.Tombstones;
import dev.ramet.hostd.guest.Identity;
import dev.ramet.hostd.machine.Machine;
import dev.ramet.hostd.machine.Machines;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This host's sandboxes. Every call is safe to repeat, and a removal wins over whatever it overtakes. */
public final class Sandboxes {
    private static final Logger LOG = LoggerFactory.getLogger(Sandboxes.class);

    /** After this a reservation holds no room, in case its caller has gone. */
    private static final Duration RESERVATION_LIFE = Duration.ofHours(1);

    private final Machines machines;
    private final Captures captures;
    private final MemoryBudget budget;
    private final Map<String, Sandbox> sandboxes = new ConcurrentHashMap<>();
    private final Tombstones destroyedSandboxes = new Tombstones();
    private final Tombstones releasedCaptures = new Tombstones();

    /** A restore is mostly processor time. One more than the cores fills its waits. */
    private final Semaphore restoreSlots = new Semaphore(Runtime.getRuntime().availableProcessors() + 1, true);

    public Sandboxes(Machines machines, Captures captures, MemoryBudget budget) {
        this.machines = machines;
        this.captures = captures;
        this.budget = budget;
    }

    /** Takes over what an earlier hostd left under this id. */
    public void recover(String id) throws IOException {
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
            sandbox.adopt(adopted.get());
        } catch (IOException e) {
            LOG.warn("Sandbox {} has failed: {}", id, e.getMessage());
            machines.stop(id);
            sandboxes.put(id, new Sandbox(id, machines, new Status.Failed(String.valueOf(e.getMessage()))));
            return;
        }
        sandboxes.put(id, sandbox);
        // One VMM that is slow to answer must not keep hostd from the others.
        Thread.ofVirtual().name("resume-" + id).start(() -> {
            try {
                sandbox.resume();
            } catch (IOException | HostException e) {
                LOG.warn("Cannot resume {}: {}", id, e.getMessage());
            }
        });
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
        long waiting = sandboxes.values().stream()
                .filter(sandbox -> sandbox.status() instanceof Status.Starting(Instant since)
                        && since.plus(RESERVATION_LIFE).isAfter(now))
                .count();
        budget.checkRoomFor(added.size(), waiting);
        added.forEach(id -> sandboxes.put(id, new Sandbox(id, machines, new Status.Starting(now))));
    }

    public void restore(String tenantId, Captures.Held capture, Identity identity) throws IOException {
        if (!capture.record().isOpenTo(tenantId)) {
            throw new HostException(Kind.NOT_FOUND, "this host has no such capture");
        }
        if (!capture.record().vmm().equals(machines.vmmIdentity())) {
            throw new IOException("it was captured on %s, and this host now runs %s"
                    .formatted(capture.record().vmm(), machines.vmmIdentity()));
        }
        // A reservation does not outlast hostd.
        reserve(List.of(identity.sandboxId()));
        restoreSlots.acquireUninterruptibly();
        try {
            find(identity.sandboxId()).restore(tenantId, capture, identity);
        } finally {
            restoreSlots.release();
        }
    }

    public void capture(String id, String captureId) throws IOException {
        if (!releasedCaptures.contains(captureId)) {
            find(id).capture(captures, captureId, budget.roomForLayerBytes());
        }
        if (releasedCaptures.contains(captureId)) {
            captures.delete(captureId);
            throw new HostException(Kind.NOT_FOUND, "capture " + captureId + " was released");
        }
    }

    public void releaseCapture(String captureId) throws IOException {
        releasedCaptures.add(captureId);
        captures.delete(captureId);
    }

    public void destroy(String id) throws IOException {
        Sandbox sandbox;
        synchronized (this) {
            destroyedSandboxes.add(id);
            sandbox = sandboxes.get(id);
        }
        if (sandbox != null) {
            sandbox.destroy();
            sandboxes.remove(id);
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
