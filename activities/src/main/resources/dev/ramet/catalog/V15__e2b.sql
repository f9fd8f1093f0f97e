-- What E2B's API knows of a sandbox beyond its own row.
CREATE TABLE e2b_sandboxes (
    sandbox_id     TEXT    NOT NULL PRIMARY KEY REFERENCES sandboxes,
    tenant_id      TEXT    NOT NULL REFERENCES tenants,
    -- As the client named it. Null if the sandbox was made through another API.
    template       TEXT,
    -- Calls default to the account "user" and its home.
    is_as_user     BOOLEAN NOT NULL,
    is_public      BOOLEAN NOT NULL,
    -- Its timeout pauses it, and does not destroy it.
    pauses         BOOLEAN NOT NULL,
    timeout_millis BIGINT,
    -- The VM that the two times are for. In another, the timeout starts again.
    timed_vm_id    TEXT    NOT NULL,
    ends_at_millis BIGINT,
    -- The end, or the next try after it.
    due_at_millis  BIGINT
);

-- A client that polls a watch sends no offset.
CREATE TABLE e2b_watchers (
    sandbox_id     TEXT   NOT NULL REFERENCES sandboxes,
    watch_id       TEXT   NOT NULL,
    tenant_id      TEXT   NOT NULL REFERENCES tenants,
    next_offset    BIGINT NOT NULL,
    read_at_millis BIGINT NOT NULL,
    PRIMARY KEY (sandbox_id, watch_id)
);
