-- A catalog that the last release before networks wrote, dumped by sqlite3, with its signing secret replaced. Never write it again.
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
INSERT INTO flyway_schema_history VALUES(1,'1','catalog','SQL','V1__catalog.sql',-1297280087,'','2026-12-25 19:47:05.920',58,1);
INSERT INTO flyway_schema_history VALUES(2,'2','snapshots','SQL','V2__snapshots.sql',1665328878,'','2026-12-25 19:47:06.087',55,1);
INSERT INTO flyway_schema_history VALUES(3,'3','artifacts','SQL','V3__artifacts.sql',2068880879,'','2026-12-25 19:47:06.124',13,1);
INSERT INTO flyway_schema_history VALUES(4,'4','evaluations','SQL','V4__evaluations.sql',-2127777911,'','2026-12-25 19:47:06.186',1,1);
INSERT INTO flyway_schema_history VALUES(5,'5','runs','SQL','V5__runs.sql',78603768,'','2026-12-25 19:47:06.259',21,1);
CREATE TABLE tenants (
    tenant_id         TEXT   NOT NULL PRIMARY KEY,
    created_at_millis BIGINT NOT NULL
);
INSERT INTO tenants VALUES('default',1798228026572);
CREATE TABLE api_keys (
    key_digest        TEXT   NOT NULL PRIMARY KEY,
    tenant_id         TEXT   NOT NULL REFERENCES tenants,
    name              TEXT   NOT NULL,
    created_at_millis BIGINT NOT NULL,
    UNIQUE (tenant_id, name)
);
INSERT INTO api_keys VALUES('2bd0e5bed59fbbb319abcb8bdc965f91d2b0da6dc526efc959d9beb23e16eeb3','default','bootstrap',1798228026572);
CREATE TABLE signing_keys (
    key_id            TEXT   NOT NULL PRIMARY KEY,
    tenant_id         TEXT   NOT NULL REFERENCES tenants,
    secret            TEXT   NOT NULL,
    created_at_millis BIGINT NOT NULL
);
INSERT INTO signing_keys VALUES('skoivmuumpvlfq6t7y6jva','default','not-a-real-secret',1798228026572);
CREATE TABLE operations (
    operation_id       TEXT    NOT NULL PRIMARY KEY,
    tenant_id          TEXT    NOT NULL REFERENCES tenants,
    kind               TEXT    NOT NULL,
    key_digest         TEXT    NOT NULL,
    request_digest     TEXT    NOT NULL,
    workflow_id        TEXT    NOT NULL,
    host_id            TEXT    NOT NULL,
    target_id          TEXT,
    requester_id       TEXT,
    sandbox_count      INTEGER NOT NULL,
    state              TEXT    NOT NULL,
    problem_code       TEXT,
    problem_detail     TEXT,
    created_at_millis  BIGINT  NOT NULL,
    finished_at_millis BIGINT, owner_id TEXT, snapshot_id TEXT, snapshot_name TEXT, unlisted BOOLEAN NOT NULL DEFAULT FALSE, disk_only BOOLEAN NOT NULL DEFAULT FALSE, if_idle BOOLEAN NOT NULL DEFAULT FALSE, effective BOOLEAN NOT NULL DEFAULT FALSE, new_vm_id TEXT, old_vm_id TEXT,
    UNIQUE (tenant_id, key_digest)
);
INSERT INTO operations VALUES('opiia3lc4k3qyyalsak2sy','default','create','edc4aa54555a1a61b51d12e7922c08ae2f61b1c2d2f4b4ca15f4c2f9dda0c844','5d0a130f13f1afdf4cbacbe661e053e18d8365ec6cd9775b3cf666259f4a4f06','default/create/1a8dbc2b9753753e99b077b3cec78a71','host1',NULL,NULL,1,'succeeded',NULL,NULL,1798228051205,1798228053479,NULL,NULL,NULL,0,0,0,0,NULL,NULL);
INSERT INTO operations VALUES('opvkdpzrggdyhdrnkkmkqy','default','update','cf43f34a1a8dc69b1d80f3b25b51e2b737ea0a2d099d8681619d7c01c5a8338c','6c1d060b14216c244e25562803e78e1e3290b3cec1ff576fc76c0cd13fc4e737','','host1','sbt3krgdx3k4bao2jpyim2',NULL,1,'succeeded',NULL,NULL,1798228054861,1798228054884,NULL,NULL,NULL,0,0,0,0,NULL,NULL);
INSERT INTO operations VALUES('opqvs5gsj2md3a6whxwobm','default','snapshot','d6695dd8eb10490562de0abe15e6e5166e2c60afb0a5eee720a8d1832eb2b275','f32a5e5181dccabc96841eda715906f0150f3eb9ed690eec9468b7f52f747c2f','default/snapshot/023e9fcd800666fa41de2af91e303a8f','host1','sbt3krgdx3k4bao2jpyim2',NULL,1,'succeeded',NULL,NULL,1798228055289,1798228055626,NULL,NULL,NULL,0,0,0,0,NULL,NULL);
INSERT INTO operations VALUES('op7br6qufo3a6hbkmc24ai','default','restore','0a12ca6819051c36c2dc14bfe981716a7c0a5b33a1ff3d4724d79cb1e4683a13','3f98f5a19717d76fe82655699284a95b1e0d6aa9abcf8b9f5b8f7d605ca4135e','default/restore/298245df88bfa5ac3ad3abdc1e74755d','host1',NULL,NULL,1,'succeeded',NULL,NULL,1798228056327,1798228056601,NULL,'snmzh2yhg57itkoamksgrw',NULL,0,0,0,0,NULL,NULL);
INSERT INTO operations VALUES('opmechf76rzjleldbrc62o','default','pause','2e0a265e5f86a902c96cccbce950e57a4012d332addca9742bf1f25852a49220','72da516200caeb5e2bb3591a212d35b0d7adc1602458570c89eea9fff08e0445','default/pause/392c41bb7e816f5b7c882a8e3a672f7b','host1','sbkpjrlhsdyjga6ilysfih',NULL,1,'succeeded',NULL,NULL,1798228057263,1798228057610,NULL,NULL,NULL,0,0,0,1,NULL,'sbkpjrlhsdyjga6ilysfih');
INSERT INTO operations VALUES('opjwpsg23xd255mh4trq62','default','snapshot','b1604ae0a7b1e77f871a4bf6a78b5dbb6d155d68edcd44d98072e4ef865dab47','','ev7qx6h5arcq36s7nssuji','host1','sbt3krgdx3k4bao2jpyim2',NULL,1,'running',NULL,NULL,1798228059153,NULL,'ev7qx6h5arcq36s7nssuji',NULL,NULL,1,0,0,0,NULL,NULL);
CREATE TABLE sandboxes (
    sandbox_id        TEXT    NOT NULL PRIMARY KEY,
    tenant_id         TEXT    NOT NULL REFERENCES tenants,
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
    env               TEXT,
    created_at_millis BIGINT  NOT NULL
, vm_id TEXT NOT NULL DEFAULT '', next_vm_id TEXT, later_vm_count INTEGER NOT NULL DEFAULT 0, reset_count INTEGER NOT NULL DEFAULT 0, holder_id TEXT, pause_snapshot_id TEXT, dozing BOOLEAN NOT NULL DEFAULT FALSE, snapshot_id TEXT, owner_id TEXT, idle_timeout_millis BIGINT, max_lifetime_millis BIGINT, auto_resume BOOLEAN, ran_millis BIGINT NOT NULL DEFAULT 0, running_since_millis BIGINT);
INSERT INTO sandboxes VALUES('sbt3krgdx3k4bao2jpyim2','default','opiia3lc4k3qyyalsak2sy','work','running',NULL,'base',NULL,'host1','qemu',1,512,4096,'{"A":"1"}',1798228051226,'sbt3krgdx3k4bao2jpyim2',NULL,0,0,'opjwpsg23xd255mh4trq62',NULL,0,NULL,NULL,0,NULL,NULL,0,1798228053458);
INSERT INTO sandboxes VALUES('sbkpjrlhsdyjga6ilysfih','default','op7br6qufo3a6hbkmc24ai','resting','paused',NULL,'base',NULL,'host1','qemu',1,512,4096,'{"A":"1"}',1798228056341,'sbkpjrlhsdyjga6ilysfih',NULL,0,0,NULL,'sncurkonoqqghkmty42zkj',0,'snmzh2yhg57itkoamksgrw',NULL,0,NULL,NULL,947,NULL);
CREATE TABLE sandbox_labels (
    sandbox_id  TEXT NOT NULL REFERENCES sandboxes,
    tenant_id   TEXT NOT NULL REFERENCES tenants,
    label_key   TEXT NOT NULL,
    label_value TEXT NOT NULL,
    PRIMARY KEY (sandbox_id, label_key)
);
INSERT INTO sandbox_labels VALUES('sbt3krgdx3k4bao2jpyim2','default','team','x');
INSERT INTO sandbox_labels VALUES('sbkpjrlhsdyjga6ilysfih','default','team','x');
CREATE TABLE snapshots (
    snapshot_id         TEXT    NOT NULL PRIMARY KEY,
    tenant_id           TEXT    NOT NULL REFERENCES tenants,
    stored_id           TEXT    NOT NULL,
    state               TEXT    NOT NULL,
    listed              BOOLEAN NOT NULL,
    owner_id            TEXT,
    dropped_by          TEXT,
    name                TEXT,
    sandbox_id          TEXT    NOT NULL REFERENCES sandboxes,
    template            TEXT    NOT NULL,
    host_id             TEXT    NOT NULL,
    vmm                 TEXT    NOT NULL,
    vcpus               INTEGER NOT NULL,
    memory_mib          INTEGER NOT NULL,
    disk_mib            INTEGER NOT NULL,
    env                 TEXT,
    labels              TEXT,
    idle_timeout_millis BIGINT,
    max_lifetime_millis BIGINT,
    auto_resume         BOOLEAN,
    added_bytes         BIGINT  NOT NULL,
    created_at_millis   BIGINT  NOT NULL
);
INSERT INTO snapshots VALUES('snmzh2yhg57itkoamksgrw','default','snmzh2yhg57itkoamksgrw','ready',1,NULL,NULL,NULL,'sbt3krgdx3k4bao2jpyim2','base','host1','qemu',1,512,4096,'{"A":"1"}','{"team":"x"}',0,NULL,NULL,4096,1798228055322);
INSERT INTO snapshots VALUES('snq3nx3q4zycwzghq2odfj','default','snmzh2yhg57itkoamksgrw','deleted',0,NULL,NULL,NULL,'sbt3krgdx3k4bao2jpyim2','base','host1','qemu',1,512,4096,NULL,NULL,0,NULL,NULL,0,1798228056328);
INSERT INTO snapshots VALUES('sncurkonoqqghkmty42zkj','default','sncurkonoqqghkmty42zkj','ready',0,NULL,NULL,NULL,'sbkpjrlhsdyjga6ilysfih','base','host1','qemu',1,512,4096,'{"A":"1"}','{"team":"x"}',0,NULL,NULL,4096,1798228057265);
INSERT INTO snapshots VALUES('sntqzs3pt4522zn2gcxi4u','default','sntqzs3pt4522zn2gcxi4u','saving',0,'ev7qx6h5arcq36s7nssuji',NULL,NULL,'sbt3krgdx3k4bao2jpyim2','base','host1','qemu',1,512,4096,'{"A":"1"}','{"team":"x"}',0,NULL,NULL,0,1798228059183);
CREATE TABLE closed_owners (
    tenant_id TEXT NOT NULL REFERENCES tenants,
    owner_id  TEXT NOT NULL,
    PRIMARY KEY (tenant_id, owner_id)
);
CREATE TABLE artifacts (
    tenant_id         TEXT   NOT NULL REFERENCES tenants,
    artifact_id       TEXT   NOT NULL,
    size_bytes        BIGINT NOT NULL,
    kept_until_millis BIGINT NOT NULL,
    PRIMARY KEY (tenant_id, artifact_id)
);
CREATE TABLE artifact_references (
    tenant_id   TEXT NOT NULL,
    owner_id    TEXT NOT NULL,
    artifact_id TEXT NOT NULL,
    PRIMARY KEY (tenant_id, owner_id, artifact_id),
    FOREIGN KEY (tenant_id, artifact_id) REFERENCES artifacts
);
CREATE TABLE evaluations (
    evaluation_id      TEXT    NOT NULL PRIMARY KEY,
    tenant_id          TEXT    NOT NULL REFERENCES tenants,
    key_digest         TEXT,
    request_digest     TEXT    NOT NULL,
    format_version     INTEGER NOT NULL,
    workflow_id        TEXT    NOT NULL,
    first_execution_id TEXT,
    claimed            BOOLEAN NOT NULL,
    state              TEXT    NOT NULL,
    source_id          TEXT    NOT NULL,
    definition         TEXT    NOT NULL,
    candidate_count    INTEGER NOT NULL,
    finished_count     INTEGER NOT NULL DEFAULT 0,
    capture_id         TEXT,
    baseline           TEXT,
    leader_index       INTEGER,
    leader_name        TEXT,
    leader_score       DOUBLE PRECISION,
    leader_snapshot_id TEXT,
    stopped            BOOLEAN NOT NULL DEFAULT FALSE,
    timed_out          BOOLEAN NOT NULL DEFAULT FALSE,
    ending             TEXT,
    problem_code       TEXT,
    problem_detail     TEXT,
    created_at_millis  BIGINT  NOT NULL,
    started_at_millis  BIGINT,
    finished_at_millis BIGINT,
    UNIQUE (tenant_id, key_digest)
);
INSERT INTO evaluations VALUES('ev7qx6h5arcq36s7nssuji','default','c72111f01b7c518874fc8d6b5648621191c9a045208bfa632c30932a13297cc8','78ec5d9c71c6f252c64b3987affad75d93692811896b18f0f92f9372880b3bf6',1,'default/evaluation/ev7qx6h5arcq36s7nssuji','01a2aebe-a0f6-7858-b6e9-077382bbd2f3',1,'starting','sbt3krgdx3k4bao2jpyim2','{"judge":["sh","-c","true"],"score":null,"strategy":"HIGHEST","concurrency":4,"candidate_timeout_millis":null,"total_timeout_millis":null,"collect":[],"keep":"WINNER"}',1,0,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL,NULL,NULL,1798228058221,NULL,NULL);
CREATE TABLE evaluation_candidates (
    evaluation_id       TEXT    NOT NULL REFERENCES evaluations,
    candidate_index     INTEGER NOT NULL,
    tenant_id           TEXT    NOT NULL REFERENCES tenants,
    name                TEXT    NOT NULL,
    status              TEXT    NOT NULL,
    reason              TEXT,
    score               DOUBLE PRECISION,
    ranking             INTEGER,
    attempts            INTEGER NOT NULL DEFAULT 0,
    losses              INTEGER NOT NULL DEFAULT 0,
    sandbox_id          TEXT,
    holding             TEXT    NOT NULL DEFAULT 'live',
    lost_sandbox_id     TEXT,
    deposed_index       INTEGER,
    outputs             TEXT,
    inputs              TEXT    NOT NULL,
    PRIMARY KEY (evaluation_id, candidate_index)
);
INSERT INTO evaluation_candidates VALUES('ev7qx6h5arcq36s7nssuji',0,'default','a','pending',NULL,NULL,NULL,0,0,NULL,'live',NULL,NULL,NULL,'{"files":{},"env":{},"command":null}');
CREATE TABLE evaluation_events (
    evaluation_id TEXT    NOT NULL REFERENCES evaluations,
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
CREATE TABLE runs (
    owner_id             TEXT    NOT NULL PRIMARY KEY,
    tenant_id            TEXT    NOT NULL REFERENCES tenants,
    run_id               TEXT    NOT NULL,
    key_digest           TEXT    NOT NULL,
    request_digest       TEXT    NOT NULL,
    workflow_id          TEXT    NOT NULL,
    first_execution_id   TEXT,
    checkpoint_every     INTEGER NOT NULL,
    keep_checkpoints     INTEGER NOT NULL,
    state                TEXT    NOT NULL,
    ending               TEXT,
    problem_code         TEXT,
    problem_detail       TEXT,
    sandbox_id           TEXT,
    step_count           INTEGER NOT NULL DEFAULT 0,
    done_count           INTEGER NOT NULL DEFAULT 0,
    applied_count        INTEGER NOT NULL DEFAULT 0,
    epoch                INTEGER NOT NULL DEFAULT 0,
    recoveries           INTEGER NOT NULL DEFAULT 0,
    recovering           BOOLEAN NOT NULL DEFAULT FALSE,
    claim_key            TEXT,
    claim_reset_count    INTEGER,
    claimed_at_millis    BIGINT,
    claim_refusal_code   TEXT,
    claim_refusal_detail TEXT,
    no_room_since_millis BIGINT,
    created_at_millis    BIGINT  NOT NULL,
    finished_at_millis   BIGINT,
    deleted_at_millis    BIGINT,
    setup                TEXT,
    UNIQUE (tenant_id, key_digest)
);
INSERT INTO runs VALUES('roof3qyd2tkouxktfztsm6','default','job','4c77fee1e48cc6d55053e55fb661936ed02c385aebcdcf5fd24d4fb29c3f8e23','78e188ecae125f3aa29c98da687d37d0026c9d72003b9c7aee15476200eef764','default/run/roof3qyd2tkouxktfztsm6',NULL,1,100,'starting',NULL,NULL,NULL,NULL,0,0,0,0,0,0,NULL,NULL,NULL,NULL,NULL,NULL,1798228059537,NULL,NULL,'{"format_version":1,"source":"sbt3krgdx3k4bao2jpyim2","template":{"name":null,"vcpus":null,"memory_mib":null,"disk_mib":null},"options":{"env":{"B":"2"},"labels":{"ramet.run":"job"}},"capacity_timeout_millis":60000}');
CREATE TABLE run_steps (
    owner_id       TEXT    NOT NULL REFERENCES runs,
    step_index     INTEGER NOT NULL,
    tenant_id      TEXT    NOT NULL REFERENCES tenants,
    step_key       TEXT    NOT NULL,
    input_digest   TEXT    NOT NULL,
    state          TEXT    NOT NULL,
    attempts       INTEGER NOT NULL DEFAULT 0,
    losses         INTEGER NOT NULL DEFAULT 0,
    snapshot_id    TEXT,
    problem_code   TEXT,
    problem_detail TEXT,
    format_version INTEGER NOT NULL,
    result         TEXT,
    command        TEXT    NOT NULL,
    metadata       TEXT    NOT NULL,
    input          TEXT,
    PRIMARY KEY (owner_id, step_index),
    UNIQUE (owner_id, step_key)
);
CREATE TABLE run_checkpoints (
    owner_id      TEXT    NOT NULL REFERENCES runs,
    sequence      INTEGER NOT NULL,
    tenant_id     TEXT    NOT NULL REFERENCES tenants,
    capture_key   TEXT    NOT NULL,
    snapshot_id   TEXT    NOT NULL,
    applied_count INTEGER NOT NULL,
    of_failure    BOOLEAN NOT NULL,
    usable        BOOLEAN NOT NULL DEFAULT TRUE,
    PRIMARY KEY (owner_id, sequence)
);
CREATE TABLE run_discards (
    owner_id    TEXT NOT NULL,
    capture_key TEXT NOT NULL,
    tenant_id   TEXT NOT NULL REFERENCES tenants,
    PRIMARY KEY (owner_id, capture_key)
);
CREATE INDEX "flyway_schema_history_s_idx" ON "flyway_schema_history" ("success");
CREATE INDEX operations_by_finish ON operations (finished_at_millis);
CREATE UNIQUE INDEX sandboxes_by_live_name ON sandboxes (tenant_id, name) WHERE state <> 'destroyed';
CREATE INDEX sandboxes_live_by_age ON sandboxes (tenant_id, created_at_millis, sandbox_id) WHERE state <> 'destroyed';
CREATE INDEX sandboxes_by_state ON sandboxes (state, tenant_id, created_at_millis, sandbox_id);
CREATE INDEX sandboxes_by_operation ON sandboxes (operation_id, state);
CREATE INDEX sandboxes_by_parent ON sandboxes (parent_id);
CREATE INDEX sandboxes_by_owner ON sandboxes (tenant_id, owner_id) WHERE owner_id IS NOT NULL;
CREATE INDEX operations_running ON operations (operation_id) WHERE state = 'running';
CREATE INDEX operations_running_by_owner ON operations (tenant_id, owner_id) WHERE state = 'running';
CREATE INDEX snapshots_by_copy ON snapshots (stored_id, state);
CREATE INDEX snapshots_ready_by_age ON snapshots (tenant_id, created_at_millis, snapshot_id) WHERE state = 'ready';
CREATE INDEX snapshots_ready_by_sandbox ON snapshots (sandbox_id, created_at_millis, snapshot_id) WHERE state = 'ready';
CREATE INDEX snapshots_by_owner ON snapshots (tenant_id, owner_id, state) WHERE owner_id IS NOT NULL;
CREATE INDEX snapshots_dropping ON snapshots (dropped_by) WHERE state = 'dropping';
CREATE INDEX artifact_references_by_artifact ON artifact_references (tenant_id, artifact_id);
CREATE INDEX evaluations_by_age ON evaluations (tenant_id, created_at_millis, evaluation_id) WHERE key_digest IS NOT NULL;
CREATE INDEX evaluations_unfinished ON evaluations (created_at_millis) WHERE finished_at_millis IS NULL;
CREATE INDEX evaluation_candidates_by_ranking ON evaluation_candidates (evaluation_id, ranking);
CREATE INDEX evaluation_candidates_by_status ON evaluation_candidates (evaluation_id, status);
CREATE UNIQUE INDEX runs_by_id ON runs (tenant_id, run_id) WHERE deleted_at_millis IS NULL;
CREATE INDEX runs_by_age ON runs (tenant_id, created_at_millis, owner_id);
CREATE INDEX runs_by_finish ON runs (finished_at_millis);
CREATE INDEX run_checkpoints_by_kind ON run_checkpoints (owner_id, of_failure, sequence);
COMMIT;
