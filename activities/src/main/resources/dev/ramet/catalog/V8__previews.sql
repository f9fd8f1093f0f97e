-- A preview's host label follows from its token, and neither is here in the clear.
CREATE TABLE previews (
    sandbox_id        TEXT    NOT NULL REFERENCES sandboxes,
    port              INTEGER NOT NULL,
    tenant_id         TEXT    NOT NULL REFERENCES tenants,
    label_digest      TEXT    NOT NULL UNIQUE,
    token_digest      TEXT    NOT NULL,
    sealed_token      TEXT    NOT NULL,
    is_public         BOOLEAN NOT NULL,
    wakes             BOOLEAN NOT NULL,
    created_at_millis BIGINT  NOT NULL,
    PRIMARY KEY (sandbox_id, port)
);
