CREATE TABLE runs (
    -- Random, so that a run_id used again after a delete names nothing of the old run.
    owner_id             TEXT    NOT NULL PRIMARY KEY,
    tenant_id            TEXT    NOT NULL REFERENCES tenants,
    run_id               TEXT    NOT NULL,
    key_digest           TEXT    NOT NULL,
    request_digest       TEXT    NOT NULL,
    workflow_id          TEXT    NOT NULL,
    -- Temporal's first run id, which tells the workflow from a later one under the same id.
    first_execution_id   TEXT,
    checkpoint_every     INTEGER NOT NULL,
    keep_checkpoints     INTEGER NOT NULL,
    state                TEXT    NOT NULL,
    -- The end that has been asked for. The state follows once everything is cleaned up.
    ending               TEXT,
    problem_code         TEXT,
    problem_detail       TEXT,
    sandbox_id           TEXT,
    -- How many steps were submitted, have an outcome, and have had their effect on the sandbox as it is now.
    step_count           INTEGER NOT NULL DEFAULT 0,
    done_count           INTEGER NOT NULL DEFAULT 0,
    applied_count        INTEGER NOT NULL DEFAULT 0,
    -- Grows whenever the work under way is given up, which fences off whoever is still doing it.
    epoch                INTEGER NOT NULL DEFAULT 0,
    recoveries           INTEGER NOT NULL DEFAULT 0,
    recovering           BOOLEAN NOT NULL DEFAULT FALSE,
    -- The work under way: the key under which it may make a snapshot, the sandbox's reset_count for it, and its start.
    claim_key            TEXT,
    claim_reset_count    INTEGER,
    claimed_at_millis    BIGINT,
    -- Why its step did not start, from before that snapshot is made.
    claim_refusal_code   TEXT,
    claim_refusal_detail TEXT,
    no_room_since_millis BIGINT,
    created_at_millis    BIGINT  NOT NULL,
    finished_at_millis   BIGINT,
    deleted_at_millis    BIGINT,
    -- How to make the sandbox, as JSON with a format_version. It goes once the run has started.
    setup                TEXT,
    UNIQUE (tenant_id, key_digest)
);

CREATE UNIQUE INDEX runs_by_id ON runs (tenant_id, run_id) WHERE deleted_at_millis IS NULL;
CREATE INDEX runs_by_age ON runs (tenant_id, created_at_millis, owner_id);
CREATE INDEX runs_by_finish ON runs (finished_at_millis);

CREATE TABLE run_steps (
    owner_id       TEXT    NOT NULL REFERENCES runs,
    step_index     INTEGER NOT NULL,
    tenant_id      TEXT    NOT NULL REFERENCES tenants,
    step_key       TEXT    NOT NULL,
    input_digest   TEXT    NOT NULL,
    state          TEXT    NOT NULL,
    attempts       INTEGER NOT NULL DEFAULT 0,
    -- The VMs that have died under it since it last got through.
    losses         INTEGER NOT NULL DEFAULT 0,
    snapshot_id    TEXT,
    problem_code   TEXT,
    problem_detail TEXT,
    -- The version of the four JSON columns.
    format_version INTEGER NOT NULL,
    result         TEXT,
    command        TEXT    NOT NULL,
    metadata       TEXT    NOT NULL,
    -- What a rerun needs. It goes when the run ends.
    input          TEXT,
    PRIMARY KEY (owner_id, step_index),
    UNIQUE (owner_id, step_key)
);

CREATE TABLE run_checkpoints (
    owner_id      TEXT    NOT NULL REFERENCES runs,
    sequence      INTEGER NOT NULL,
    tenant_id     TEXT    NOT NULL REFERENCES tenants,
    capture_key   TEXT    NOT NULL,
    snapshot_id   TEXT    NOT NULL,
    applied_count INTEGER NOT NULL,
    of_failure    BOOLEAN NOT NULL,
    usable        BOOLEAN NOT NULL DEFAULT TRUE,
    PRIMARY KEY (owner_id, sequence)
);

CREATE INDEX run_checkpoints_by_kind ON run_checkpoints (owner_id, of_failure, sequence);

-- Snapshots that wait to be deleted: checkpoints past retention, and whatever work that was given up may have made.
CREATE TABLE run_discards (
    owner_id    TEXT NOT NULL,
    capture_key TEXT NOT NULL,
    tenant_id   TEXT NOT NULL REFERENCES tenants,
    PRIMARY KEY (owner_id, capture_key)
);
