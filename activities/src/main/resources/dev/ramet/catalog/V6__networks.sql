-- A JSON list of the rules that open the network, or null if it is open. What was made before had no network.
ALTER TABLE sandboxes ADD COLUMN egress_allow TEXT DEFAULT '[]';
-- A JSON object of {secret_id, hosts} by variable, or null if there is none.
ALTER TABLE sandboxes ADD COLUMN secrets TEXT;
ALTER TABLE sandboxes ADD COLUMN api_access BOOLEAN NOT NULL DEFAULT FALSE;
-- Grows with each change to those three. It is 1 for a new sandbox, so 0 marks one that was made before.
ALTER TABLE sandboxes ADD COLUMN network_revision BIGINT NOT NULL DEFAULT 0;
CREATE INDEX sandboxes_with_secrets ON sandboxes (state) WHERE secrets IS NOT NULL;

ALTER TABLE snapshots ADD COLUMN egress_allow TEXT DEFAULT '[]';
ALTER TABLE snapshots ADD COLUMN secrets TEXT;
ALTER TABLE snapshots ADD COLUMN api_access BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX snapshots_with_secrets ON snapshots (state) WHERE secrets IS NOT NULL;

-- The settings that a fork was given, as JSON. Its children take the others from their parent until it commits.
ALTER TABLE operations ADD COLUMN network_change TEXT;

CREATE TABLE secrets (
    secret_id         TEXT    NOT NULL PRIMARY KEY,
    tenant_id         TEXT    NOT NULL REFERENCES tenants,
    -- A JSON list.
    hosts             TEXT    NOT NULL,
    -- Sealed with the server's secrets key, and bound to the other three columns.
    sealed_value      TEXT    NOT NULL,
    -- It was stored by itself, for later requests, and did not come inside one.
    reusable          BOOLEAN NOT NULL,
    -- From then on it is erased as soon as nothing refers to it.
    keep_until_millis BIGINT  NOT NULL
);
CREATE INDEX secrets_by_tenant ON secrets (tenant_id, reusable);

-- The secrets that an evaluation or a run has been given, for the sandboxes that it has yet to make.
CREATE TABLE secret_holds (
    tenant_id TEXT NOT NULL REFERENCES tenants,
    owner_id  TEXT NOT NULL,
    secret_id TEXT NOT NULL REFERENCES secrets,
    PRIMARY KEY (tenant_id, owner_id, secret_id)
);

-- What a tenant's guests trust for their secrets' hosts. A tenant has one for each secrets key that it has used.
CREATE TABLE certificate_authorities (
    tenant_id       TEXT NOT NULL REFERENCES tenants,
    -- Tells the secrets keys apart, and says nothing else of them.
    key_check       TEXT NOT NULL,
    certificate_pem TEXT NOT NULL,
    sealed_key      TEXT NOT NULL,
    PRIMARY KEY (tenant_id, key_check)
);
