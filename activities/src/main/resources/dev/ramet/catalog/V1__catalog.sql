-- Written for both SQLite and PostgreSQL. Times are milliseconds since the Unix epoch.

CREATE TABLE tenants (
    tenant_id         TEXT   NOT NULL PRIMARY KEY,
    created_at_millis BIGINT NOT NULL
);

CREATE TABLE api_keys (
    key_digest        TEXT   NOT NULL PRIMARY KEY,
    tenant_id         TEXT   NOT NULL REFERENCES tenants,
    name              TEXT   NOT NULL,
    created_at_millis BIGINT NOT NULL,
    UNIQUE (tenant_id, name)
);

CREATE TABLE signing_keys (
    key_id            TEXT   NOT NULL PRIMARY KEY,
    tenant_id         TEXT   NOT NULL REFERENCES tenants,
    secret            TEXT   NOT NULL,
    created_at_millis BIGINT NOT NULL
);

CREATE TABLE operations (
    operation_id       TEXT    NOT NULL PRIMARY KEY,
    tenant_id          TEXT    NOT NULL REFERENCES tenants,
    kind               TEXT    NOT NULL,
    key_digest         TEXT    NOT NULL,
    request_digest     TEXT    NOT NULL,
    workflow_id        TEXT    NOT NULL,
    host_id            TEXT    NOT NULL,
    -- The parent of a fork, or the sandbox to destroy.
    target_id          TEXT,
    -- The sandbox whose token asked for this, if one did.
    requester_id       TEXT,
    sandbox_count      INTEGER NOT NULL,
    state              TEXT    NOT NULL,
    problem_code       TEXT,
    problem_detail     TEXT,
    created_at_millis  BIGINT  NOT NULL,
    finished_at_millis BIGINT,
    UNIQUE (tenant_id, key_digest)
);
CREATE INDEX operations_by_finish ON operations (finished_at_millis);

CREATE TABLE sandboxes (
    sandbox_id        TEXT    NOT NULL PRIMARY KEY,
    tenant_id         TEXT    NOT NULL REFERENCES tenants,
    -- Not a foreign key: a sandbox outlives the operation that made it.
    operation_id      TEXT    NOT NULL,
    name              TEXT,
    state             TEXT    NOT NULL,
    reason            TEXT,
    template          TEXT    NOT NULL,
    parent_id         TEXT    REFERENCES sandboxes,
    host_id           TEXT    NOT NULL,
    vmm               TEXT    NOT NULL,
    vcpus             INTEGER NOT NULL,
    memory_mib        INTEGER NOT NULL,
    disk_mib          INTEGER NOT NULL,
    -- A JSON object. A tombstone keeps none.
    env               TEXT,
    created_at_millis BIGINT  NOT NULL
);
CREATE UNIQUE INDEX sandboxes_by_live_name ON sandboxes (tenant_id, name) WHERE state <> 'destroyed';
CREATE INDEX sandboxes_live_by_age ON sandboxes (tenant_id, created_at_millis, sandbox_id) WHERE state <> 'destroyed';
CREATE INDEX sandboxes_by_state ON sandboxes (state, tenant_id, created_at_millis, sandbox_id);
CREATE INDEX sandboxes_by_operation ON sandboxes (operation_id, state);
CREATE INDEX sandboxes_by_parent ON sandboxes (parent_id);

CREATE TABLE sandbox_labels (
    sandbox_id  TEXT NOT NULL REFERENCES sandboxes,
    tenant_id   TEXT NOT NULL REFERENCES tenants,
    label_key   TEXT NOT NULL,
    label_value TEXT NOT NULL,
    PRIMARY KEY (sandbox_id, label_key)
);
