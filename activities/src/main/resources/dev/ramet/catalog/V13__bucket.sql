-- An artifact's content in the bucket. A name is never used twice, so a late deletion cannot hit a later upload.
CREATE TABLE artifact_objects (
    object_name         TEXT   NOT NULL PRIMARY KEY,
    tenant_id           TEXT   NOT NULL,
    artifact_id         TEXT   NOT NULL,
    -- Null while this is the artifact's content. Set while it is uploaded, and once it is replaced or pruned.
    delete_after_millis BIGINT
);
CREATE INDEX artifact_objects_by_artifact ON artifact_objects (tenant_id, artifact_id);
CREATE INDEX artifact_objects_by_deletion ON artifact_objects (delete_after_millis);

-- When each bucket was last collected, which the replicas of api share.
CREATE TABLE bucket_collections (
    bucket             TEXT   NOT NULL PRIMARY KEY,
    finished_at_millis BIGINT NOT NULL
);
