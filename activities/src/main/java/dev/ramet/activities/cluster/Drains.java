package dev.ramet.activities.cluster;

import dev.ramet.activities.catalog.Operation;
import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Vms;
import dev.ramet.activities.hosts.Need;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.workflows.snapshot.PauseSandbox;
import dev.ramet.workflows.snapshot.ResumeSandbox;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * Moves the sandboxes of draining hosts, each by a pause and a resume. The pause marks its sandbox in the catalog, so
 * the resume follows whatever crashes in between. For one thread only.
 */
public final class Drains {
    /** Each is stopped from its pause until it runs again, so few are under way at a time. */
    private static final int MOVES_FOR_EACH_HOST = 2;
    /** Enough to get past some that cannot move. */
    private static final int CANDIDATES_FOR_EACH_HOST = 64;

    private static final Duration FIRST_DELAY = Duration.ofSeconds(10);
    private static final Duration LONGEST_DELAY = Duration.ofMinutes(5);

    /** A sandbox that is still on its host after a try has failed to move, and is left alone for a while. */
    private record Try(long atNanos, long delayNanos) {
        boolean isWithin(long nanos) {
            return System.nanoTime() - atNanos < nanos;
        }
    }

    private final Vms vms;
    private final Cluster cluster;
    private final TemporalWorker temporal;
    private final Map<String, Try> pauses = new HashMap<>();
    private final Map<String, Try> resumes = new HashMap<>();
    /** Those whose pause has been started, and may have yet to show in the catalog. */
    private final List<Sandbox> starting = new ArrayList<>();

    public Drains(Vms vms, Cluster cluster, TemporalWorker temporal) {
        this.vms = vms;
        this.cluster = cluster;
        this.temporal = temporal;
    }

    public void advance() {
        List<String> hostIds = cluster.drainingIds();
        if (hostIds.isEmpty()) {
            pauses.clear();
        }
        resumes.values().removeIf(last -> !last.isWithin(2 * LONGEST_DELAY.toNanos()));
        // Before the catalog is read, so that one which is admitted in between is not missed.
        starting.removeIf(sandbox -> !temporal.isRunning(workflowIdOf("pause", sandbox)));
        List<Sandbox> moving = vms.moving();
        moving.stream()
                .filter(sandbox -> sandbox.state() == Sandbox.State.PAUSED && isDue(resumes, sandbox.vmId()))
                .forEach(this::resume);
        for (String hostId : hostIds) {
            long underWay = Stream.concat(starting.stream(), moving.stream())
                    .filter(sandbox -> sandbox.spec().hostId().equals(hostId))
                    .map(Sandbox::sandboxId)
                    .distinct()
                    .count();
            vms.movableOn(hostId, CANDIDATES_FOR_EACH_HOST).stream()
                    .filter(sandbox -> isDue(pauses, keyOf(sandbox)) && hasSomewhereToGo(sandbox))
                    .limit(Math.max(0, MOVES_FOR_EACH_HOST - underWay))
                    .forEach(this::pause);
        }
    }

    private boolean hasSomewhereToGo(Sandbox sandbox) {
        Need need = new Need(
                cluster.profileOf(sandbox.spec().hostId()).orElse(null),
                sandbox.spec().size().getMemoryMib(),
                null);
        return cluster.directory().choose(need, Set.of()).isPresent();
    }

    private void pause(Sandbox sandbox) {
        temporal.startOrJoin(
                PauseSandbox.TYPE,
                workflowIdOf("pause", sandbox),
                new PauseSandbox.Request(
                        sandbox.tenantId(), UUID.randomUUID().toString(), sandbox.sandboxId(), false, Map.of()));
        starting.add(sandbox);
        noteTry(pauses, keyOf(sandbox));
    }

    private void resume(Sandbox sandbox) {
        temporal.startOrJoin(
                ResumeSandbox.TYPE,
                workflowIdOf("resume", sandbox),
                new ResumeSandbox.Request(
                        sandbox.tenantId(), UUID.randomUUID().toString(), sandbox.sandboxId(), null, null, Map.of()));
        noteTry(resumes, sandbox.vmId());
    }

    private static boolean isDue(Map<String, Try> tries, String key) {
        Try last = tries.get(key);
        return last == null || !last.isWithin(last.delayNanos());
    }

    private static void noteTry(Map<String, Try> tries, String key) {
        tries.merge(
                key,
                new Try(System.nanoTime(), FIRST_DELAY.toNanos()),
                (last, next) -> new Try(next.atNanos(), Math.min(2 * last.delayNanos(), LONGEST_DELAY.toNanos())));
    }

    /** Not by VM, since one that its host has taken back has a new one. */
    private static String keyOf(Sandbox sandbox) {
        return sandbox.spec().hostId() + "/" + sandbox.sandboxId();
    }

    /** The catalog lets a move pause only the VM that its id ends with. */
    private static String workflowIdOf(String step, Sandbox sandbox) {
        return Operation.MOVE_PREFIX + step + "/" + sandbox.vmId();
    }
}
