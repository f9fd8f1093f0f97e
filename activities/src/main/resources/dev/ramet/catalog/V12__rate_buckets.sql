-- The token buckets that replicas share. With SQLite the one api keeps them in memory, and this stays empty.
CREATE TABLE rate_buckets (
    -- Not a foreign key: these rows change outside the writers' lock, and must lock no other.
    tenant_id           TEXT             NOT NULL,
    -- keys or tokens.
    spender             TEXT             NOT NULL,
    -- The limit under which it was filled. Under another it starts full again.
    requests_per_second DOUBLE PRECISION NOT NULL,
    burst               INTEGER          NOT NULL,
    -- What it held at that time.
    tokens              DOUBLE PRECISION NOT NULL,
    at_micros           BIGINT           NOT NULL,
    PRIMARY KEY (tenant_id, spender)
);
