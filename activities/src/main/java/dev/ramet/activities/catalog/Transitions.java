package dev.ramet.activities.catalog;

import static java.util.Objects.requireNonNull;

import dev.ramet.activities.identity.Ids;
import java.time.InstantSource;
import java.util.function.Consumer;

/**
 * How snapshot, pause, resume and rollback change the catalog. One of them holds a sandbox at a time, from its turn
 * until it takes effect or is taken back. A destroy waits for none of them. Each method is safe to repeat.
 */
public final class Transitions {
    private final Database database;
    private final OperationRows operations;
    private final Sandboxes sandboxes;
    private final Snapshots snapshots;
    private final Meter meter;
    private final Quotas quotas;
    private final InstantSource clock;

    Transitions(
            Database database,
            Sandboxes sandboxes,
            Snapshots snapshots,
            Meter meter,
            Quotas quotas,
            InstantSource clock) {
        this.database = database;
        this.operations = new OperationRows(database, clock);
        this.sandboxes = sandboxes;
        this.snapshots = snapshots;
        this.meter = meter;
        this.quotas = quotas;
        this.clock = clock;
    }

    /** Afterwards the operation holds its sandbox, has taken effect with no need of the host, or has to wait. */
    public Operation takeTurn(Operation operation) {
        return whileUndecided(operation, current -> {
            Sandbox sandbox = sandboxes.targetOf(current);
            if (current.kind() == Operation.Kind.ROLLBACK) {
                sandbox.requireAliveOrFailed();
            } else {
                sandbox.requireAlive();
            }
            if (holds(current, sandbox)) {
                return;
            }
            quotas.requireRoom(current, sandbox);
            if (!current.hostId().equals(sandbox.spec().hostId())) {
                // It has moved while the operation waited.
                database.update(
                        "UPDATE operations SET host_id = ? WHERE operation_id = ?",
                        sandbox.spec().hostId(),
                        current.operationId());
            }
            if (!settlesAtOnce(current, sandbox) && sandbox.machine().holderId() == null) {
                hold(current, sandbox);
            }
        });
    }

    public static boolean holds(Operation operation, Sandbox sandbox) {
        return operation.operationId().equals(sandbox.machine().holderId());
    }

    /** The host has stored the sandbox. A snapshot is good even if its sandbox has been destroyed since. */
    public Operation commitSave(Operation operation, long addedBytes) {
        return whileUndecided(operation, current -> {
            snapshots.markSaved(current.ownSnapshotId(), addedBytes);
            release(current);
            if (current.kind() == Operation.Kind.SNAPSHOT) {
                operations.markSucceeded(current);
                return;
            }
            Sandbox sandbox = sandboxes.targetOf(current).requireAlive();
            database.update("""
                    UPDATE sandboxes SET state = 'paused', running_since_millis = NULL,
                                         ran_millis = ran_millis + COALESCE(? - running_since_millis, 0)
                    WHERE sandbox_id = ?
                    """, clock.millis(), sandbox.sandboxId());
            meter.follow(sandbox.sandboxId());
            operations.markEffective(current, sandbox.vmId());
        });
    }

    /** The sandbox was not idle after all, which is no failure. */
    public Operation declinePause(Operation operation) {
        return whileUndecided(operation, current -> {
            takeBack(current);
            operations.markEffective(current, null);
        });
    }

    /** The new VM runs, and becomes the sandbox's. */
    public Operation switchVm(Operation operation) {
        return whileUndecided(operation, current -> {
            Sandbox sandbox = sandboxes.targetOf(current).requireAliveOrFailed();
            boolean resets = current.kind() == Operation.Kind.ROLLBACK
                    || current.details().diskOnly();
            database.update(
                    """
                    UPDATE sandboxes SET state = 'running', reason = NULL, vm_id = ?, pause_snapshot_id = NULL,
                                         dozing = FALSE, moving = FALSE,
                                         host_id = COALESCE((SELECT host_id FROM placements WHERE vm_id = ?), host_id),
                                         running_since_millis = COALESCE(running_since_millis, ?),
                                         reset_count = reset_count + ?
                    WHERE sandbox_id = ?
                    """, current.newVmId(), current.newVmId(), clock.millis(), resets ? 1 : 0, sandbox.sandboxId());
            if (current.details().snapshotId() != null) {
                database.update("""
                        UPDATE sandboxes SET (snapshot_id, template, vmm, vcpus, memory_mib, disk_mib) =
                            (SELECT CASE WHEN listed THEN snapshot_id END, template, vmm, vcpus, memory_mib, disk_mib
                             FROM snapshots WHERE snapshot_id = ?)
                        WHERE sandbox_id = ?
                        """, current.details().snapshotId(), sandbox.sandboxId());
            }
            meter.follow(sandbox.sandboxId());
            if (sandbox.machine().pauseSnapshotId() != null) {
                snapshots.drop(sandbox.machine().pauseSnapshotId(), current.operationId());
            }
            snapshots.drop(current.ownSnapshotId(), current.operationId());
            release(current);
            operations.markEffective(current, sandbox.vmId());
        });
    }

    /** Gives a fork its own reference to the pause of its parent, if that is still paused. */
    public Operation pinPause(Operation fork) {
        return whileUndecided(fork, current -> {
            Sandbox parent = sandboxes.targetOf(current);
            if (isStored(parent) && snapshots.find(current.ownSnapshotId()).isEmpty()) {
                snapshots.share(
                        Snapshots.Identity.pinOf(current),
                        requireNonNull(parent.machine().pauseSnapshotId()));
            }
        });
    }

    /** Begins the snapshot by which a fork reaches other hosts, if its parent still runs in that VM. */
    public Operation beginForkSnapshot(Operation fork, String vmId) {
        return whileUndecided(fork, current -> {
            Sandbox parent = sandboxes.targetOf(current);
            if (parent.runsIn(vmId) && snapshots.find(current.ownSnapshotId()).isEmpty()) {
                snapshots.beginSaving(Snapshots.Identity.pinOf(current), parent);
            }
        });
    }

    public Operation commitForkSnapshot(Operation fork, long addedBytes) {
        return whileUndecided(fork, current -> snapshots.markSaved(current.ownSnapshotId(), addedBytes));
    }

    /** Its host stored nothing, and the parent's VM there has gone. The fork has to find another source. */
    public Operation forgetForkSnapshot(Operation fork, String hostId) {
        return whileUndecided(
                fork,
                current -> database.update(
                        "DELETE FROM snapshots WHERE snapshot_id = ? AND host_id = ? AND state = 'saving'",
                        current.ownSnapshotId(),
                        hostId));
    }

    /** Leaves the sandbox as it was, and drops what the operation has saved or pinned. That thaws a frozen VM. */
    void takeBack(Operation operation) {
        database.update("""
                UPDATE sandboxes SET state = 'running', pause_snapshot_id = NULL, dozing = FALSE, moving = FALSE
                WHERE sandbox_id = ? AND holder_id = ? AND state = 'pausing'
                """, operation.targetId(), operation.operationId());
        database.update(
                "UPDATE sandboxes SET state = 'paused' WHERE sandbox_id = ? AND holder_id = ? AND state = 'resuming'",
                operation.targetId(),
                operation.operationId());
        if (operation.kind() == Operation.Kind.RESUME && operation.newVmId() == null) {
            // It uses up a VM id though its turn never came, because an auto-resume takes its key from their count.
            database.update(
                    "UPDATE sandboxes SET later_vm_count = later_vm_count + 1 WHERE sandbox_id = ?",
                    operation.targetId());
        }
        release(operation);
        snapshots.drop(operation.ownSnapshotId(), operation.operationId());
    }

    private boolean settlesAtOnce(Operation operation, Sandbox sandbox) {
        Operation.Kind kind = operation.kind();
        boolean busy = sandbox.machine().holderId() != null;
        if (operation.isMove() && !isStillToMove(operation, sandbox)) {
            operations.markEffective(operation, null);
        } else if (kind == Operation.Kind.SNAPSHOT && isStored(sandbox)) {
            snapshots.sharePause(
                    identityOf(operation),
                    sandbox,
                    requireNonNull(sandbox.machine().pauseSnapshotId()));
            operations.markSucceeded(operation);
        } else if (kind == Operation.Kind.PAUSE && sandbox.state() == Sandbox.State.PAUSED) {
            if (!operation.details().ifIdle()) {
                database.update(
                        "UPDATE sandboxes SET dozing = FALSE, moving = FALSE WHERE sandbox_id = ?",
                        sandbox.sandboxId());
            }
            // The pause that it joins may not have ended the VM yet.
            operations.markEffective(operation, sandbox.vmId());
        } else if ((kind == Operation.Kind.RESUME && sandbox.state() == Sandbox.State.RUNNING)
                || (operation.details().ifIdle() && (busy || sandbox.timers().idleTimeoutOrDefaultMillis() == 0))) {
            operations.markEffective(operation, null);
        } else {
            return false;
        }
        return true;
    }

    /** Whatever a user has done to the sandbox meanwhile wins over a drain. */
    private static boolean isStillToMove(Operation move, Sandbox sandbox) {
        return move.kind() == Operation.Kind.RESUME
                ? sandbox.machine().moving()
                : sandbox.state() == Sandbox.State.RUNNING && move.workflowId().endsWith("/" + sandbox.vmId());
    }

    private void hold(Operation operation, Sandbox sandbox) {
        String sandboxId = sandbox.sandboxId();
        database.update("UPDATE sandboxes SET holder_id = ? WHERE sandbox_id = ?", operation.operationId(), sandboxId);
        switch (operation.kind()) {
            case SNAPSHOT -> snapshots.beginSaving(identityOf(operation), sandbox);
            case PAUSE -> {
                snapshots.beginSaving(Snapshots.Identity.pinOf(operation), sandbox);
                database.update(
                        "UPDATE sandboxes SET state = 'pausing', pause_snapshot_id = ?, dozing = ?, moving = ? WHERE sandbox_id = ?",
                        operation.ownSnapshotId(),
                        operation.details().ifIdle() && sandbox.timers().idleTimeoutMillis() == null,
                        operation.isMove(),
                        sandboxId);
            }
            case RESUME -> {
                database.update("UPDATE sandboxes SET state = 'resuming' WHERE sandbox_id = ?", sandboxId);
                nameNextVm(operation, sandbox);
            }
            case ROLLBACK -> nameNextVm(operation, sandbox);
            case CREATE, FORK, RESTORE, UPDATE, DESTROY, DELETE_SNAPSHOT ->
                throw new IllegalArgumentException("No " + operation.kind().wireName() + " holds a sandbox");
        }
    }

    private void nameNextVm(Operation operation, Sandbox sandbox) {
        int number = sandbox.machine().laterVmCount() + 1;
        String vmId = Ids.laterVm(sandbox.sandboxId(), number);
        database.update(
                "UPDATE sandboxes SET next_vm_id = ?, later_vm_count = ? WHERE sandbox_id = ?",
                vmId,
                number,
                sandbox.sandboxId());
        database.update("UPDATE operations SET new_vm_id = ? WHERE operation_id = ?", vmId, operation.operationId());
    }

    private void release(Operation operation) {
        database.update(
                "UPDATE sandboxes SET holder_id = NULL, next_vm_id = NULL WHERE sandbox_id = ? AND holder_id = ?",
                operation.targetId(),
                operation.operationId());
    }

    private Operation whileUndecided(Operation operation, Consumer<Operation> change) {
        return database.write(() -> {
            Operation current = operations.reread(operation);
            if (current.undecided()) {
                change.accept(current);
            }
            return operations.reread(operation);
        });
    }

    /** Until a resume has switched, nothing has reached the new VM, and the pause's snapshot is the sandbox. */
    private static boolean isStored(Sandbox sandbox) {
        return sandbox.state() == Sandbox.State.PAUSED || sandbox.state() == Sandbox.State.RESUMING;
    }

    private static Snapshots.Identity identityOf(Operation snapshot) {
        Operation.Details details = snapshot.details();
        return new Snapshots.Identity(
                snapshot.ownSnapshotId(), !details.unlisted(), snapshot.ticket().ownerId(), details.snapshotName());
    }
}
