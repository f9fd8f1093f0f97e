-- A time in which a sandbox held the same things under the same labels.
CREATE TABLE usage_intervals (
    tenant_id    TEXT    NOT NULL REFERENCES tenants,
    -- Empty for stored bytes whose sandbox the catalog does not know.
    sandbox_id   TEXT    NOT NULL,
    -- compute or storage. The amounts of the other kind are zero.
    kind         TEXT    NOT NULL,
    label_set    TEXT    NOT NULL,
    vcpus        INTEGER NOT NULL,
    memory_mib   INTEGER NOT NULL,
    stored_bytes BIGINT  NOT NULL,
    -- The last measurement, which may differ a little from stored_bytes. Zero once the interval has ended.
    latest_bytes BIGINT  NOT NULL,
    start_millis BIGINT  NOT NULL,
    -- The largest BIGINT while it is open, so the key allows one open interval of each kind.
    end_millis   BIGINT  NOT NULL,
    PRIMARY KEY (tenant_id, sandbox_id, kind, end_millis)
);
-- Has every column that a report reads.
CREATE INDEX usage_intervals_by_end ON usage_intervals
    (tenant_id, end_millis, start_millis, vcpus, memory_mib, stored_bytes, latest_bytes, label_set, sandbox_id);
CREATE INDEX usage_intervals_by_labels ON usage_intervals (tenant_id, label_set);

-- The labels of intervals. A set is named by a digest of its labels, and never changes.
CREATE TABLE usage_labels (
    tenant_id   TEXT NOT NULL REFERENCES tenants,
    label_set   TEXT NOT NULL,
    label_key   TEXT NOT NULL,
    label_value TEXT NOT NULL,
    PRIMARY KEY (tenant_id, label_set, label_key)
);
CREATE INDEX usage_labels_by_label ON usage_labels (tenant_id, label_key, label_value, label_set);

-- When a host last confirmed the VMs that run on it, whoever their tenants are.
CREATE TABLE host_sightings (
    host_id        TEXT   NOT NULL PRIMARY KEY,
    seen_at_millis BIGINT NOT NULL
);

-- Null is no limit.
CREATE TABLE quotas (
    tenant_id    TEXT NOT NULL PRIMARY KEY REFERENCES tenants,
    sandboxes    BIGINT,
    vcpus        BIGINT,
    memory_mib   BIGINT,
    stored_bytes BIGINT
);

-- Its host has been measured since it was saved. Until then its added_bytes count against the quota.
ALTER TABLE snapshots ADD COLUMN measured BOOLEAN NOT NULL DEFAULT FALSE;
UPDATE snapshots SET measured = TRUE WHERE state <> 'saving';
CREATE INDEX snapshots_unmeasured ON snapshots (tenant_id) WHERE NOT measured AND added_bytes > 0;
