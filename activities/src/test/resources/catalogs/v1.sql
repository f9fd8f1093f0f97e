-- A catalog that release 0.1.0 wrote, dumped by sqlite3, with its signing secret replaced. Never write it again.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE IF NOT EXISTS "flyway_schema_history" (
    "installed_rank" INT NOT NULL PRIMARY KEY,
    "version" VARCHAR(50),
    "description" VARCHAR(200) NOT NULL,
    "type" VARCHAR(20) NOT NULL,
    "script" VARCHAR(1000) NOT NULL,
    "checksum" INT,
    "installed_by" VARCHAR(100) NOT NULL,
    "installed_on" TEXT NOT NULL DEFAULT (strftime('%Y-%m-%d %H:%M:%f','now')),
    "execution_time" INT NOT NULL,
    "success" BOOLEAN NOT NULL
);
INSERT INTO flyway_schema_history VALUES(1,'1','catalog','SQL','V1__catalog.sql',-1297280087,'','2026-12-25 16:28:15.364',7,1);
CREATE TABLE tenants (
    tenant_id         TEXT   NOT NULL PRIMARY KEY,
    created_at_millis BIGINT NOT NULL
);
INSERT INTO tenants VALUES('default',1767225600000);
CREATE TABLE api_keys (
    key_digest        TEXT   NOT NULL PRIMARY KEY,
    tenant_id         TEXT   NOT NULL REFERENCES tenants,
    name              TEXT   NOT NULL,
    created_at_millis BIGINT NOT NULL,
    UNIQUE (tenant_id, name)
);
INSERT INTO api_keys VALUES('53f79fa8c8cfbab6d21d0cc3e13405d0a25f17bc59b35cb563911be76b03bdb5','default','bootstrap',1767225600000);
CREATE TABLE signing_keys (
    key_id            TEXT   NOT NULL PRIMARY KEY,
    tenant_id         TEXT   NOT NULL REFERENCES tenants,
    secret            TEXT   NOT NULL,
    created_at_millis BIGINT NOT NULL
);
INSERT INTO signing_keys VALUES('skeaa7npwxiofyjoc3buw5','default','not-a-secret',1767225600000);
CREATE TABLE operations (
    operation_id       TEXT    NOT NULL PRIMARY KEY,
    tenant_id          TEXT    NOT NULL REFERENCES tenants,
    kind               TEXT    NOT NULL,
    key_digest         TEXT    NOT NULL,
    request_digest     TEXT    NOT NULL,
    workflow_id        TEXT    NOT NULL,
    host_id            TEXT    NOT NULL,
    -- The parent of a fork, or the sandbox to destroy.
    target_id          TEXT,
    -- The sandbox whose token asked for this, if one did.
    requester_id       TEXT,
    sandbox_count      INTEGER NOT NULL,
    state              TEXT    NOT NULL,
    problem_code       TEXT,
    problem_detail     TEXT,
    created_at_millis  BIGINT  NOT NULL,
    finished_at_millis BIGINT,
    UNIQUE (tenant_id, key_digest)
);
INSERT INTO operations VALUES('op4hnbsgdpwhratktggyoa','default','create','edc4aa54555a1a61b51d12e7922c08ae2f61b1c2d2f4b4ca15f4c2f9dda0c844','47a00532e6f818ecd0f43d55405e66d502359138fd1227899af7cb2ddf898bb6','w1','host1',NULL,NULL,1,'succeeded',NULL,NULL,1767225600000,1767225600000);
INSERT INTO operations VALUES('op6nrylfox6twcpb5j76op','default','fork','986fd123ebae165a13375b933319fd6ab829a9fe181df7bc3751ce334d230fd6','7e79f8cfb3e683b841feb0eccf06423f98369083fc4c1ad7bf1735e043eb4c65','w2','host1','sbjftwyyz3slztgwhe2glz',NULL,3,'succeeded',NULL,NULL,1767225600000,1767225600000);
INSERT INTO operations VALUES('op5cnmnbvigksucp4umlc4','default','destroy','5ffa09bdc5b229b5dc1f924b49a0fad68b0e81cce77400acdaa201b30a13cc74','a470a25450d48bfffaba963d8e05ebe50c4478d038cee5550dc3f118b4d82035','w3','host1','sbro7sf542l476xmg5a5o4',NULL,1,'succeeded',NULL,NULL,1767225600000,1767225600000);
INSERT INTO operations VALUES('opb2nmx6asedvgkdf3amb4','default','fork','3d1b652721e0f57c9e798e56c810cd5d686b967e21070808abc5b5df2f4526a4','ebb99e53ed1a88078b723423c682e7c0a17035372c2fb20cb70057eb2d12bb45','w4','host1','sbjftwyyz3slztgwhe2glz',NULL,1,'running',NULL,NULL,1767225600000,NULL);
CREATE TABLE sandboxes (
    sandbox_id        TEXT    NOT NULL PRIMARY KEY,
    tenant_id         TEXT    NOT NULL REFERENCES tenants,
    -- Not a foreign key: a sandbox outlives the operation that made it.
    operation_id      TEXT    NOT NULL,
    name              TEXT,
    state             TEXT    NOT NULL,
    reason            TEXT,
    template          TEXT    NOT NULL,
    parent_id         TEXT    REFERENCES sandboxes,
    host_id           TEXT    NOT NULL,
    vmm               TEXT    NOT NULL,
    vcpus             INTEGER NOT NULL,
    memory_mib        INTEGER NOT NULL,
    disk_mib          INTEGER NOT NULL,
    -- A JSON object. A tombstone keeps none.
    env               TEXT,
    created_at_millis BIGINT  NOT NULL
);
INSERT INTO sandboxes VALUES('sbjftwyyz3slztgwhe2glz','default','op4hnbsgdpwhratktggyoa','work','running',NULL,'base',NULL,'host1','qemu',2,256,4096,'{"A":"1"}',1767225600000);
INSERT INTO sandboxes VALUES('sb2gvpx65ykwj7iypvwnvo','default','op6nrylfox6twcpb5j76op',NULL,'running',NULL,'base','sbjftwyyz3slztgwhe2glz','host1','qemu',2,256,4096,'{"A":"1","B":"2"}',1767225600000);
INSERT INTO sandboxes VALUES('sby2evdf6vplodvewco2qm','default','op6nrylfox6twcpb5j76op',NULL,'failed','the guest panicked','base','sbjftwyyz3slztgwhe2glz','host1','qemu',2,256,4096,'{"A":"1","B":"2"}',1767225600000);
INSERT INTO sandboxes VALUES('sbro7sf542l476xmg5a5o4','default','op6nrylfox6twcpb5j76op',NULL,'destroyed',NULL,'base','sbjftwyyz3slztgwhe2glz','host1','qemu',2,256,4096,NULL,1767225600000);
INSERT INTO sandboxes VALUES('sbyxx6dgid35d4622xdxyu','default','opb2nmx6asedvgkdf3amb4','late','creating',NULL,'base','sbjftwyyz3slztgwhe2glz','host1','qemu',2,256,4096,'{"A":"1"}',1767225600000);
CREATE TABLE sandbox_labels (
    sandbox_id  TEXT NOT NULL REFERENCES sandboxes,
    tenant_id   TEXT NOT NULL REFERENCES tenants,
    label_key   TEXT NOT NULL,
    label_value TEXT NOT NULL,
    PRIMARY KEY (sandbox_id, label_key)
);
INSERT INTO sandbox_labels VALUES('sbjftwyyz3slztgwhe2glz','default','team','x');
INSERT INTO sandbox_labels VALUES('sb2gvpx65ykwj7iypvwnvo','default','team','x');
INSERT INTO sandbox_labels VALUES('sby2evdf6vplodvewco2qm','default','team','x');
INSERT INTO sandbox_labels VALUES('sbro7sf542l476xmg5a5o4','default','team','x');
INSERT INTO sandbox_labels VALUES('sbyxx6dgid35d4622xdxyu','default','team','x');
CREATE INDEX "flyway_schema_history_s_idx" ON "flyway_schema_history" ("success");
CREATE INDEX operations_by_finish ON operations (finished_at_millis);
CREATE UNIQUE INDEX sandboxes_by_live_name ON sandboxes (tenant_id, name) WHERE state <> 'destroyed';
CREATE INDEX sandboxes_live_by_age ON sandboxes (tenant_id, created_at_millis, sandbox_id) WHERE state <> 'destroyed';
CREATE INDEX sandboxes_by_state ON sandboxes (state, tenant_id, created_at_millis, sandbox_id);
CREATE INDEX sandboxes_by_operation ON sandboxes (operation_id, state);
CREATE INDEX sandboxes_by_parent ON sandboxes (parent_id);
COMMIT;
