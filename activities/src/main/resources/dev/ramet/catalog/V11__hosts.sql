-- The hosts of a cluster. A single machine has no row.
CREATE TABLE hosts (
    host_id           TEXT    NOT NULL PRIMARY KEY,
    -- The same for the ids that one machine takes in turn.
    machine_id        TEXT    NOT NULL,
    -- Empty for a host that sandboxes name, and that api has never reached.
    address           TEXT    NOT NULL,
    name              TEXT,
    -- A JSON object.
    profile           TEXT,
    -- The operator has asked for it. A cordon is not recorded.
    draining          BOOLEAN NOT NULL,
    -- A count and not a time, so that no clock has to agree with another.
    renewals          BIGINT  NOT NULL,
    -- The longest that it has been granted.
    lease_millis      BIGINT  NOT NULL,
    created_at_millis BIGINT  NOT NULL,
    -- A lost host's id is never used again.
    lost_at_millis    BIGINT
);
CREATE INDEX hosts_by_loss ON hosts (lost_at_millis);
CREATE INDEX hosts_by_machine ON hosts (machine_id);

-- Where a cluster starts each of an operation's new VMs.
CREATE TABLE placements (
    vm_id        TEXT NOT NULL PRIMARY KEY,
    operation_id TEXT NOT NULL REFERENCES operations ON DELETE CASCADE,
    host_id      TEXT NOT NULL
);
CREATE INDEX placements_by_operation ON placements (operation_id);

-- The profile of the host that saved it, as it was then. Only the row that made the copy has it.
ALTER TABLE snapshots ADD COLUMN host_profile TEXT;

-- A drain has paused it, and is to resume it on another host.
ALTER TABLE sandboxes ADD COLUMN moving BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX sandboxes_moving ON sandboxes (sandbox_id) WHERE moving;
