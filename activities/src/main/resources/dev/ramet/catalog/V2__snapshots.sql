-- The VM that the sandbox has, or had last. It has the sandbox's id until a resume or a rollback.
ALTER TABLE sandboxes ADD COLUMN vm_id TEXT NOT NULL DEFAULT '';
-- The VM that a resume or a rollback is starting, and how many such ids have been given out.
ALTER TABLE sandboxes ADD COLUMN next_vm_id TEXT;
ALTER TABLE sandboxes ADD COLUMN later_vm_count INTEGER NOT NULL DEFAULT 0;
-- How often it has lost its processes, to a rollback or a boot.
ALTER TABLE sandboxes ADD COLUMN reset_count INTEGER NOT NULL DEFAULT 0;
-- The one operation that is changing it.
ALTER TABLE sandboxes ADD COLUMN holder_id TEXT;
ALTER TABLE sandboxes ADD COLUMN pause_snapshot_id TEXT;
-- Its pause was made by the default idle timeout, which nobody asked for.
ALTER TABLE sandboxes ADD COLUMN dozing BOOLEAN NOT NULL DEFAULT FALSE;
-- What it was restored from, or last rolled back to.
ALTER TABLE sandboxes ADD COLUMN snapshot_id TEXT;
-- The evaluation or run that it belongs to.
ALTER TABLE sandboxes ADD COLUMN owner_id TEXT;
-- Null is unset, and zero is never.
ALTER TABLE sandboxes ADD COLUMN idle_timeout_millis BIGINT;
ALTER TABLE sandboxes ADD COLUMN max_lifetime_millis BIGINT;
ALTER TABLE sandboxes ADD COLUMN auto_resume BOOLEAN;
-- Its running time is the first, plus the time since the second.
ALTER TABLE sandboxes ADD COLUMN ran_millis BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sandboxes ADD COLUMN running_since_millis BIGINT;
-- These were made with no timeout.
UPDATE sandboxes SET vm_id = sandbox_id, idle_timeout_millis = 0;
CREATE INDEX sandboxes_by_owner ON sandboxes (tenant_id, owner_id) WHERE owner_id IS NOT NULL;

ALTER TABLE operations ADD COLUMN owner_id TEXT;
-- The snapshot to restore, roll back to or delete.
ALTER TABLE operations ADD COLUMN snapshot_id TEXT;
ALTER TABLE operations ADD COLUMN snapshot_name TEXT;
ALTER TABLE operations ADD COLUMN unlisted BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE operations ADD COLUMN disk_only BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE operations ADD COLUMN if_idle BOOLEAN NOT NULL DEFAULT FALSE;
-- It can no longer fail, and only has to clean up.
ALTER TABLE operations ADD COLUMN effective BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE operations ADD COLUMN new_vm_id TEXT;
ALTER TABLE operations ADD COLUMN old_vm_id TEXT;
CREATE INDEX operations_running ON operations (operation_id) WHERE state = 'running';
CREATE INDEX operations_running_by_owner ON operations (tenant_id, owner_id) WHERE state = 'running';

-- A reference to what a host has stored. Several may share one copy, which goes with the last of them.
CREATE TABLE snapshots (
    snapshot_id         TEXT    NOT NULL PRIMARY KEY,
    tenant_id           TEXT    NOT NULL REFERENCES tenants,
    -- The copy's id on the host.
    stored_id           TEXT    NOT NULL,
    -- saving, ready, dropping (deleted, and the host has yet to remove the copy) or deleted.
    state               TEXT    NOT NULL,
    -- Users see only these. The others are pauses, and the pins of operations and owners.
    listed              BOOLEAN NOT NULL,
    owner_id            TEXT,
    -- The operation or owner that waits for the copy to be removed.
    dropped_by          TEXT,
    name                TEXT,
    sandbox_id          TEXT    NOT NULL REFERENCES sandboxes,
    template            TEXT    NOT NULL,
    host_id             TEXT    NOT NULL,
    vmm                 TEXT    NOT NULL,
    vcpus               INTEGER NOT NULL,
    memory_mib          INTEGER NOT NULL,
    disk_mib            INTEGER NOT NULL,
    -- JSON objects, which a tombstone does not keep.
    env                 TEXT,
    labels              TEXT,
    idle_timeout_millis BIGINT,
    max_lifetime_millis BIGINT,
    auto_resume         BOOLEAN,
    added_bytes         BIGINT  NOT NULL,
    created_at_millis   BIGINT  NOT NULL
);
CREATE INDEX snapshots_by_copy ON snapshots (stored_id, state);
CREATE INDEX snapshots_ready_by_age ON snapshots (tenant_id, created_at_millis, snapshot_id) WHERE state = 'ready';
CREATE INDEX snapshots_ready_by_sandbox ON snapshots (sandbox_id, created_at_millis, snapshot_id) WHERE state = 'ready';
CREATE INDEX snapshots_by_owner ON snapshots (tenant_id, owner_id, state) WHERE owner_id IS NOT NULL;
CREATE INDEX snapshots_dropping ON snapshots (dropped_by) WHERE state = 'dropping';

-- The evaluations and runs that may make nothing more.
CREATE TABLE closed_owners (
    tenant_id TEXT NOT NULL REFERENCES tenants,
    owner_id  TEXT NOT NULL,
    PRIMARY KEY (tenant_id, owner_id)
);
