package dev.ramet.activities.reconcile;

import dev.ramet.activities.catalog.Sandbox;
import dev.ramet.activities.catalog.Sandboxes;
import dev.ramet.activities.catalog.Vms;
import dev.ramet.activities.identity.Ids;
import dev.ramet.activities.worker.TemporalWorker;
import dev.ramet.workflows.snapshot.PauseSandbox;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/** Pauses the sandboxes that their hosts report idle. The host checks again as it freezes one, and may refuse. */
public final class IdlePauses {
    /** Forks made together fall idle together, and each save takes a core. */
    private static final int MAX_PAUSING = 4;

    private static final Duration FIRST_DELAY = Duration.ofSeconds(5);
    private static final Duration LONGEST_DELAY = Duration.ofMinutes(10);

    private final Sandboxes sandboxes;
    private final TemporalWorker temporal;
    private final Map<String, Vms.Running> due = new ConcurrentHashMap<>();
    private final Map<String, Try> tries = new ConcurrentHashMap<>();
    /** Those whose pause has been started, and may have yet to show in the catalog. */
    private final Set<Vms.Running> starting = ConcurrentHashMap.newKeySet();

    /** A VM that is still there after a try was refused or could not be saved, and is left alone for a while. */
    private record Try(long atNanos, long delayNanos) {
        boolean isRecent() {
            return System.nanoTime() - atNanos < delayNanos;
        }
    }

    public IdlePauses(Sandboxes sandboxes, TemporalWorker temporal) {
        this.sandboxes = sandboxes;
        this.temporal = temporal;
    }

    /** Apart from {@link #observe}, which must not wait for Temporal. */
    public void startDue() {
        if (due.isEmpty()) {
            return;
        }
        // Before the count, so that one which is admitted in between is counted twice rather than missed.
        starting.removeIf(vm -> !awaitsItsPause(vm));
        long room = Math.max(0, MAX_PAUSING - starting.size() - sandboxes.count(Sandbox.State.PAUSING));
        List<Vms.Running> chosen = due.values().stream()
                .filter(vm -> !wasJustTried(vm) && !starting.contains(vm))
                .limit(room)
                .toList();
        for (Vms.Running vm : chosen) {
            due.remove(vm.vmId());
            starting.add(vm);
            String sandboxId = Ids.sandboxOfVm(vm.vmId());
            temporal.startOrJoin(
                    PauseSandbox.TYPE,
                    workflowIdOf(vm),
                    new PauseSandbox.Request(vm.tenantId(), UUID.randomUUID().toString(), sandboxId, true, Map.of()));
            tries.merge(
                    vm.vmId(),
                    new Try(System.nanoTime(), FIRST_DELAY.toNanos()),
                    (last, next) -> new Try(next.atNanos(), Math.min(2 * last.delayNanos(), LONGEST_DELAY.toNanos())));
        }
    }

    void observe(Vms.Running vm, long idleMillis) {
        if (vm.idleTimeoutMillis() > 0 && idleMillis >= vm.idleTimeoutMillis()) {
            due.put(vm.vmId(), vm);
            return;
        }
        due.remove(vm.vmId());
        if (!wasJustTried(vm)) {
            tries.remove(vm.vmId());
        }
    }

    void forgetAllBut(Set<String> vmIds) {
        due.keySet().retainAll(vmIds);
        tries.keySet().retainAll(vmIds);
    }

    private boolean awaitsItsPause(Vms.Running vm) {
        return sandboxes
                        .find(Ids.sandboxOfVm(vm.vmId()))
                        .filter(sandbox -> sandbox.state() == Sandbox.State.RUNNING)
                        .isPresent()
                && temporal.isRunning(workflowIdOf(vm));
    }

    private static String workflowIdOf(Vms.Running vm) {
        return String.join("/", vm.tenantId(), "pause", "idle-" + vm.vmId());
    }

    private boolean wasJustTried(Vms.Running vm) {
        Try last = tries.get(vm.vmId());
        return last != null && last.isRecent();
    }
}
