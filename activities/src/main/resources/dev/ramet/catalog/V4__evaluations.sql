CREATE TABLE evaluations (
    evaluation_id      TEXT    NOT NULL PRIMARY KEY,
    tenant_id          TEXT    NOT NULL REFERENCES tenants,
    -- Null once the evaluation is deleted, which frees the key. The row stays, as a tombstone.
    key_digest         TEXT,
    request_digest     TEXT    NOT NULL,
    -- The version of the JSON in this row and in its candidates' rows.
    format_version     INTEGER NOT NULL,
    workflow_id        TEXT    NOT NULL,
    -- Temporal's first run id, which tells the workflow from a later one under the same id.
    first_execution_id TEXT,
    -- Whether that workflow has been seen to run.
    claimed            BOOLEAN NOT NULL,
    state              TEXT    NOT NULL,
    source_id          TEXT    NOT NULL,
    definition         TEXT    NOT NULL,
    candidate_count    INTEGER NOT NULL,
    finished_count     INTEGER NOT NULL DEFAULT 0,
    capture_id         TEXT,
    -- The capture's git repositories, once a candidate has looked.
    baseline           TEXT,
    leader_index       INTEGER,
    leader_name        TEXT,
    leader_score       DOUBLE PRECISION,
    leader_snapshot_id TEXT,
    -- No candidate's result counts any more.
    stopped            BOOLEAN NOT NULL DEFAULT FALSE,
    timed_out          BOOLEAN NOT NULL DEFAULT FALSE,
    -- The state that follows the clean-up. The first one recorded stands.
    ending             TEXT,
    problem_code       TEXT,
    problem_detail     TEXT,
    created_at_millis  BIGINT  NOT NULL,
    started_at_millis  BIGINT,
    finished_at_millis BIGINT,
    UNIQUE (tenant_id, key_digest)
);

CREATE INDEX evaluations_by_age ON evaluations (tenant_id, created_at_millis, evaluation_id) WHERE key_digest IS NOT NULL;
CREATE INDEX evaluations_unfinished ON evaluations (created_at_millis) WHERE finished_at_millis IS NULL;

CREATE TABLE evaluation_candidates (
    evaluation_id       TEXT    NOT NULL REFERENCES evaluations,
    candidate_index     INTEGER NOT NULL,
    tenant_id           TEXT    NOT NULL REFERENCES tenants,
    name                TEXT    NOT NULL,
    status              TEXT    NOT NULL,
    reason              TEXT,
    score               DOUBLE PRECISION,
    ranking             INTEGER,
    -- The sandboxes that it was started in.
    attempts            INTEGER NOT NULL DEFAULT 0,
    -- The sandboxes that it has lost, or that failed to start. This numbers the next one.
    losses              INTEGER NOT NULL DEFAULT 0,
    sandbox_id          TEXT,
    -- What has been decided for that sandbox: live, paused or released.
    holding             TEXT    NOT NULL DEFAULT 'live',
    -- What this candidate has yet to remove, or has removed: its lost sandbox, and the leader that it beat.
    lost_sandbox_id     TEXT,
    deposed_index       INTEGER,
    -- The large columns come last, so that reading the others does not page through them.
    outputs             TEXT,
    inputs              TEXT    NOT NULL,
    PRIMARY KEY (evaluation_id, candidate_index)
);

CREATE INDEX evaluation_candidates_by_ranking ON evaluation_candidates (evaluation_id, ranking);
CREATE INDEX evaluation_candidates_by_status ON evaluation_candidates (evaluation_id, status);

CREATE TABLE evaluation_events (
    evaluation_id TEXT    NOT NULL REFERENCES evaluations,
    -- From 1, with no gaps.
    sequence      INTEGER NOT NULL,
    tenant_id     TEXT    NOT NULL REFERENCES tenants,
    type          TEXT    NOT NULL,
    at_millis     BIGINT  NOT NULL,
    candidate     TEXT,
    status        TEXT,
    score         DOUBLE PRECISION,
    sandbox_id    TEXT,
    detail        TEXT,
    PRIMARY KEY (evaluation_id, sequence)
);
