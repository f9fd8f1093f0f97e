-- Null is no limit.
ALTER TABLE tenants ADD COLUMN requests_per_second DOUBLE PRECISION;
ALTER TABLE tenants ADD COLUMN burst INTEGER;

-- Rebuilt, since a revoked key stays but gives up its name, and SQLite cannot drop a constraint.
CREATE TABLE revocable_api_keys (
    key_digest        TEXT   NOT NULL PRIMARY KEY,
    key_id            TEXT   NOT NULL UNIQUE,
    tenant_id         TEXT   NOT NULL REFERENCES tenants,
    name              TEXT   NOT NULL,
    created_at_millis BIGINT NOT NULL,
    revoked_at_millis BIGINT
);
INSERT INTO revocable_api_keys (key_digest, key_id, tenant_id, name, created_at_millis)
SELECT key_digest, 'ak' || substr(key_digest, 1, 20), tenant_id, name, created_at_millis FROM api_keys;
DROP TABLE api_keys;
ALTER TABLE revocable_api_keys RENAME TO api_keys;
CREATE UNIQUE INDEX api_keys_by_live_name ON api_keys (tenant_id, name) WHERE revoked_at_millis IS NULL;
CREATE INDEX api_keys_by_age ON api_keys (tenant_id, created_at_millis, key_id);

-- api seals the older secrets when it starts.
ALTER TABLE signing_keys ADD COLUMN sealed BOOLEAN NOT NULL DEFAULT FALSE;
-- Set by a rotation: the key signs no more, and verifies until then.
ALTER TABLE signing_keys ADD COLUMN expires_at_millis BIGINT;
CREATE INDEX signing_keys_by_tenant ON signing_keys (tenant_id, expires_at_millis);

-- The answers to mutations that are not operations. They are sealed, since some hold a credential.
CREATE TABLE replies (
    tenant_id         TEXT   NOT NULL REFERENCES tenants,
    key_digest        TEXT   NOT NULL,
    request_digest    TEXT   NOT NULL,
    sealed_reply      TEXT   NOT NULL,
    created_at_millis BIGINT NOT NULL,
    PRIMARY KEY (tenant_id, key_digest)
);
CREATE INDEX replies_by_age ON replies (created_at_millis);

CREATE TABLE audit_events (
    at_micros   BIGINT NOT NULL,
    event_id    TEXT   NOT NULL,
    -- Null if the event concerns no tenant, as when a credential is unknown.
    tenant_id   TEXT,
    actor_kind  TEXT   NOT NULL,
    actor_id    TEXT,
    action      TEXT   NOT NULL,
    target      TEXT,
    -- Separated by spaces.
    created_ids TEXT   NOT NULL,
    outcome     TEXT   NOT NULL,
    request_id  TEXT,
    address     TEXT,
    event_count BIGINT NOT NULL,
    PRIMARY KEY (at_micros, event_id)
);
CREATE INDEX audit_events_by_tenant ON audit_events (tenant_id, at_micros, event_id, actor_kind);
