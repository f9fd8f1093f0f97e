-- Each time that a run lost its VM. A run keeps its latest 1,000, and has none from before this migration.
CREATE TABLE run_recoveries (
    owner_id       TEXT    NOT NULL REFERENCES runs ON DELETE CASCADE,
    -- The value that runs.recoveries took.
    sequence       INTEGER NOT NULL,
    tenant_id      TEXT    NOT NULL REFERENCES tenants,
    lost_at_millis BIGINT  NOT NULL,
    reason         TEXT    NOT NULL,
    -- How many steps had had their effect on the lost VM, and on the checkpoint that replaced it.
    steps_before   INTEGER NOT NULL,
    steps_restored INTEGER,
    PRIMARY KEY (owner_id, sequence)
);
