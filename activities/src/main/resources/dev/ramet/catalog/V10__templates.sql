-- A tenant's own templates. Each holds an unlisted snapshot.
CREATE TABLE templates (
    tenant_id   TEXT NOT NULL REFERENCES tenants,
    name        TEXT NOT NULL,
    snapshot_id TEXT NOT NULL REFERENCES snapshots,
    -- Null if a snapshot was given the name.
    build_id    TEXT,
    PRIMARY KEY (tenant_id, name)
);

CREATE TABLE template_builds (
    build_id           TEXT    NOT NULL PRIMARY KEY,
    tenant_id          TEXT    NOT NULL REFERENCES tenants,
    key_digest         TEXT    NOT NULL,
    request_digest     TEXT    NOT NULL,
    -- Of the definition, which is JSON.
    format_version     INTEGER NOT NULL,
    definition         TEXT    NOT NULL,
    workflow_id        TEXT    NOT NULL,
    first_execution_id TEXT,
    attempts           INTEGER NOT NULL DEFAULT 0,
    -- succeeded, failed or cancelled. The build has finished once it has also cleaned up.
    ending             TEXT,
    problem_code       TEXT,
    problem_detail     TEXT,
    created_at_millis  BIGINT  NOT NULL,
    finished_at_millis BIGINT,
    UNIQUE (tenant_id, key_digest)
);
CREATE INDEX template_builds_by_age ON template_builds (tenant_id, created_at_millis, build_id);
CREATE INDEX template_builds_by_finish ON template_builds (finished_at_millis);

CREATE TABLE template_build_logs (
    build_id  TEXT    NOT NULL REFERENCES template_builds ON DELETE CASCADE,
    sequence  INTEGER NOT NULL,
    at_millis BIGINT  NOT NULL,
    text      TEXT    NOT NULL,
    PRIMARY KEY (build_id, sequence)
);

-- The build cache: the snapshot after each step, by a digest of the snapshot before it and of its inputs.
CREATE TABLE template_steps (
    tenant_id      TEXT   NOT NULL REFERENCES tenants,
    step_digest    TEXT   NOT NULL,
    snapshot_id    TEXT   NOT NULL REFERENCES snapshots,
    build_id       TEXT   NOT NULL,
    used_at_millis BIGINT NOT NULL,
    PRIMARY KEY (tenant_id, step_digest)
);
