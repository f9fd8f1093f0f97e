-- The content is a file, named by tenant and id.
CREATE TABLE artifacts (
    tenant_id         TEXT   NOT NULL REFERENCES tenants,
    artifact_id       TEXT   NOT NULL,
    size_bytes        BIGINT NOT NULL,
    -- After this it stays only while something refers to it.
    kept_until_millis BIGINT NOT NULL,
    PRIMARY KEY (tenant_id, artifact_id)
);

CREATE TABLE artifact_references (
    tenant_id   TEXT NOT NULL,
    -- An evaluation or a run.
    owner_id    TEXT NOT NULL,
    artifact_id TEXT NOT NULL,
    PRIMARY KEY (tenant_id, owner_id, artifact_id),
    FOREIGN KEY (tenant_id, artifact_id) REFERENCES artifacts
);
CREATE INDEX artifact_references_by_artifact ON artifact_references (tenant_id, artifact_id);
