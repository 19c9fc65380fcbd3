BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('02268b02-a8da-45a6-b564-7c5f272418c1','1',1798890435000,1798890435000,'imgmean');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE imgmean_format (
	version INTEGER NOT NULL
);
INSERT INTO "imgmean_format" VALUES(1);
CREATE TABLE imgmean_jobs (
	number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	id TEXT NOT NULL, 
	idempotency_key TEXT, 
	status TEXT NOT NULL, 
	request JSON NOT NULL, 
	base BLOB NOT NULL, 
	starts INTEGER NOT NULL, 
	done BIGINT NOT NULL, 
	total BIGINT, 
	result JSON, 
	error JSON, 
	created_at FLOAT NOT NULL, 
	started_at FLOAT, 
	finished_at FLOAT, 
	UNIQUE (id), 
	UNIQUE (idempotency_key)
);
INSERT INTO "imgmean_jobs" VALUES(1,'0fd81f9160f34589b70ddedeb7121099',NULL,'succeeded','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": "rgb", "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "mean", "cache": true}',X'2f64617461',1,20,20,'{"count": 20, "skipped": 0, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "rgb", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "torchvision": {"mean": [0.5067581699346405, 0.4788562091503268, 0.4903202614379085], "std": [0.29275816847546304, 0.2924510497758823, 0.30189950988240954], "order": "rgb", "range": "0-1", "snippet": "Normalize(mean=[0.506758, 0.478856, 0.49032], std=[0.292758, 0.292451, 0.3019])"}, "timm": {"mean": [0.5067581699346405, 0.4788562091503268, 0.4903202614379085], "std": [0.29275816847546304, 0.2924510497758823, 0.30189950988240954], "order": "rgb", "range": "0-1", "snippet": "mean=[0.506758, 0.478856, 0.49032], std=[0.292758, 0.292451, 0.3019]"}, "mmengine": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean=[129.223, 122.108, 125.032], std=[74.6533, 74.575, 76.9844]"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032,)"}}, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "passed_over": 0, "notes": [], "gray_as_color": 0, "alpha_dropped": 0, "skipped_records": [], "source": "/data/train", "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2303282-1798890433028189186", "options": {"device": "auto", "resize": null, "color": "native", "axes": null, "channel_order": "rgb", "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false}, "device": "cpu", "seconds": 0.3957, "version": "0.1.0"}',NULL,1.79889043669465565678e+09,1.79889043708896303173e+09,1.79889043753941035267e+09);
INSERT INTO "imgmean_jobs" VALUES(2,'dee6a3cba9fe497b8471454cab69f5b9',NULL,'failed','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}',X'2f64617461',1,0,NULL,NULL,'{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}',1.79889043761861681935e+09,1.79889043769965600969e+09,1.79889043775412058824e+09);
INSERT INTO "imgmean_jobs" VALUES(3,'7e391c48afeb4550aa57a0545c2f114e',NULL,'running','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "slow", "output": null, "cache": true}',X'2f64617461',1,0,NULL,NULL,NULL,1.7988904377839176655e+09,1.7988904378510520458e+09,NULL);
INSERT INTO "imgmean_jobs" VALUES(4,'8fd494365dbd4b44b647787d443be552',NULL,'queued','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "queued", "cache": true}',X'2f64617461',0,0,NULL,NULL,NULL,1.79889043782661914826e+09,NULL,NULL);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('2A1CB8C5E1F3748967DE20E88BD5A642','jobs',NULL,1,NULL,NULL,1,0,0.5,1798890435000,1798890435831,'imgmean',NULL,NULL,NULL,NULL);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('0fd81f9160f34589b70ddedeb7121099','{"namedArgs":{},"positionalArgs":["0fd81f9160f34589b70ddedeb7121099"]}',1798890436000);
INSERT INTO "workflow_input" VALUES('dee6a3cba9fe497b8471454cab69f5b9','{"namedArgs":{},"positionalArgs":["dee6a3cba9fe497b8471454cab69f5b9"]}',1798890437000);
INSERT INTO "workflow_input" VALUES('7e391c48afeb4550aa57a0545c2f114e','{"namedArgs":{},"positionalArgs":["7e391c48afeb4550aa57a0545c2f114e"]}',1798890437000);
INSERT INTO "workflow_input" VALUES('8fd494365dbd4b44b647787d443be552','{"namedArgs":{},"positionalArgs":["8fd494365dbd4b44b647787d443be552"]}',1798890437000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('0fd81f9160f34589b70ddedeb7121099','null',NULL,1798890437000);
INSERT INTO "workflow_output" VALUES('dee6a3cba9fe497b8471454cab69f5b9','null',NULL,1798890437000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('0fd81f9160f34589b70ddedeb7121099','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798890436000,1798890437000,'1','',NULL,NULL,1,'jobs',NULL,NULL,NULL,1798890437000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798890437000,'null',NULL,NULL,0,'imgmean','434f2efe-7c83-4baf-8a9a-b8a3e4fa3734',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('dee6a3cba9fe497b8471454cab69f5b9','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798890437000,1798890437000,'1','',NULL,NULL,1,'jobs',NULL,NULL,NULL,1798890437000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798890437000,'null',NULL,NULL,0,'imgmean','7b72f97d-39f4-4e03-b2b1-2e420952fae4',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('7e391c48afeb4550aa57a0545c2f114e','PENDING','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798890437000,1798890437000,'1','',NULL,NULL,1,'jobs',NULL,NULL,NULL,1798890437000,NULL,0,NULL,NULL,'4c0759ea-2dec-436b-8396-987554aa37f9',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'imgmean','c66a7872-e601-4fc7-9bce-0adfd08d0cbe',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('8fd494365dbd4b44b647787d443be552','ENQUEUED','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798890437000,1798890437000,'1','',NULL,NULL,0,'jobs',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'imgmean','181c1c16-6337-4679-9320-650dfd7a6241',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX ix_imgmean_jobs_status ON imgmean_jobs (status);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('imgmean_jobs',4);
COMMIT;
