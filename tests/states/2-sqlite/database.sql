BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('22c38fb0-e9b9-4788-925e-30fe7e132cbf','1',1798890407000,1798890407000,'imgmean');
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
CREATE TABLE imgmean_counters (
	name TEXT NOT NULL, 
	label TEXT NOT NULL, 
	value FLOAT NOT NULL, 
	PRIMARY KEY (name, label)
);
INSERT INTO "imgmean_counters" VALUES('jobs','succeeded',3.0);
INSERT INTO "imgmean_counters" VALUES('records','read',60.0);
INSERT INTO "imgmean_counters" VALUES('records','reused',0.0);
INSERT INTO "imgmean_counters" VALUES('durations','1.0',1.0);
INSERT INTO "imgmean_counters" VALUES('durations','sum',2.96056985855102539062e-01);
INSERT INTO "imgmean_counters" VALUES('jobs','failed',3.0);
INSERT INTO "imgmean_counters" VALUES('failures','bad_record',3.0);
INSERT INTO "imgmean_counters" VALUES('durations','0.1',2.0);
INSERT INTO "imgmean_counters" VALUES('jobs','cancelled',1.0);
CREATE TABLE imgmean_format (
	version INTEGER NOT NULL, 
	state_id TEXT
);
INSERT INTO "imgmean_format" VALUES(2,NULL);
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
	fingerprint TEXT, 
	fingerprints INTEGER DEFAULT '0' NOT NULL, 
	next_shard INTEGER, 
	schedule TEXT, 
	"trigger" TEXT, 
	settled TEXT, 
	change JSON, 
	published BOOLEAN, 
	UNIQUE (id), 
	UNIQUE (idempotency_key)
);
INSERT INTO "imgmean_jobs" VALUES(1,'81c7d2934d504d50a3870a0a7bc467de',NULL,'succeeded','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": "rgb", "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "mean", "cache": true}',X'2f64617461',1,20,20,'{"count": 20, "skipped": 0, "reused": 0, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "rgb", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "torchvision": {"mean": [0.5067581699346405, 0.4788562091503268, 0.4903202614379085], "std": [0.29275816847546304, 0.2924510497758823, 0.30189950988240954], "order": "rgb", "range": "0-1", "snippet": "Normalize(mean=[0.506758, 0.478856, 0.49032], std=[0.292758, 0.292451, 0.3019])"}, "timm": {"mean": [0.5067581699346405, 0.4788562091503268, 0.4903202614379085], "std": [0.29275816847546304, 0.2924510497758823, 0.30189950988240954], "order": "rgb", "range": "0-1", "snippet": "mean=[0.506758, 0.478856, 0.49032], std=[0.292758, 0.292451, 0.3019]"}, "mmengine": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean=[129.223, 122.108, 125.032], std=[74.6533, 74.575, 76.9844]"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032,)"}}, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "passed_over": 0, "notes": [], "gray_as_color": 0, "alpha_dropped": 0, "skipped_records": [], "source": "/data/train", "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2703703-1798890404508019595-1798890404508019595", "options": {"device": "auto", "resize": null, "color": "native", "axes": null, "channel_order": "rgb", "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false}, "device": "cpu", "seconds": 0.2001, "version": "0.1.0"}',NULL,1.79889040948505806926e+09,1.79889040978323268889e+09,1.79889041001171207426e+09,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(2,'37d99ce60f9343b0b0dfcf4207d91c54',NULL,'failed','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}',X'2f64617461',1,0,NULL,NULL,'{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}',1.79889041008943724626e+09,1.79889041037356877325e+09,1.79889041041225337981e+09,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(3,'03c6d149b59c4c6bbe5573d7a74c1dcf',NULL,'succeeded','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}',X'2f64617461',1,20,20,'{"count": 20, "skipped": 0, "reused": 0, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "unknown", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032,)"}}, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "passed_over": 0, "notes": [], "gray_as_color": 0, "alpha_dropped": 0, "skipped_records": [], "source": "/data/train", "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2703703-1798890404508019595-1798890404508019595", "options": {"device": "auto", "resize": null, "color": "native", "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false}, "device": "cpu", "seconds": 0.0199, "version": "0.1.0"}',NULL,1.79889041051073646539e+09,1.79889041075598287581e+09,1.79889041080351948743e+09,NULL,0,NULL,'9649dd3edc1a475e878f44018f32bacf','created',NULL,NULL,1);
INSERT INTO "imgmean_jobs" VALUES(4,'85b3fd24903e4f72a3b769a1ed7a41e3',NULL,'succeeded','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}',X'2f64617461',1,20,20,'{"count": 20, "skipped": 0, "reused": 0, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "unknown", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032,)"}}, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "passed_over": 0, "notes": [], "gray_as_color": 0, "alpha_dropped": 0, "skipped_records": [], "source": "/data/train", "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2703703-1798890404508019595-1798890404508019595", "options": {"device": "auto", "resize": null, "color": "native", "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false}, "device": "cpu", "seconds": 0.0097, "version": "0.1.0"}',NULL,1.7988904109429688454e+09,1.7988904111451144218e+09,1.79889041116515541077e+09,NULL,0,NULL,'9649dd3edc1a475e878f44018f32bacf','manual',NULL,'{"count": 0, "channel_mean": [0.0, 0.0, 0.0], "channel_std": [0.0, 0.0, 0.0], "max_pixel": 0.0}',0);
INSERT INTO "imgmean_jobs" VALUES(5,'bb0d0a097a87477a85043be89dfbac57',NULL,'failed','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}',X'2f64617461',1,0,NULL,NULL,'{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}',1.79889041123704671856e+09,1.79889041150649213788e+09,1.798890411575417757e+09,NULL,0,NULL,'49fe4d641f7443c6bf373a05b14c219e','created',NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(6,'6c8beaf8e2a54c7ba8a2b279f07c3981',NULL,'failed','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}',X'2f64617461',1,0,NULL,NULL,'{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}',1.79889041165551662442e+09,1.79889041190308141709e+09,1.79889041193564271927e+09,NULL,0,NULL,'49fe4d641f7443c6bf373a05b14c219e','manual',NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(7,'645a6bfe40304980ad3edb675ed26718',NULL,'cancelled','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}',X'2f64617461',0,0,NULL,NULL,NULL,1.79889041277954554558e+09,NULL,1.79889041280261611933e+09,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(8,'6a43fe6399e74154ac5e7383fb50e82d',NULL,'queued','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "queued", "cache": true}',X'2f64617461',0,0,NULL,NULL,NULL,1.7988904128259885311e+09,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE imgmean_schedules (
	number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	id TEXT NOT NULL, 
	request JSON NOT NULL, 
	base BLOB NOT NULL, 
	created_at FLOAT NOT NULL, 
	revision INTEGER DEFAULT '0' NOT NULL, 
	paused BOOLEAN NOT NULL, 
	next_run_at FLOAT, 
	waiting TEXT, 
	current_job TEXT, 
	tried TEXT, 
	latest_job TEXT, 
	computed_at FLOAT, 
	fingerprint TEXT, 
	records BIGINT, 
	failures INTEGER DEFAULT '0' NOT NULL, 
	error JSON, 
	retry_at FLOAT, 
	UNIQUE (id)
);
INSERT INTO "imgmean_schedules" VALUES(1,'9649dd3edc1a475e878f44018f32bacf','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true, "cron": "0 3 1 1 *", "timezone": "Europe/Paris", "on_change": true, "settle_seconds": 60}',X'2f64617461',1.79889041050236296657e+09,4,0,1830304800.0,NULL,NULL,'lmdb-1-12288-2703703-1798890404508019595-1798890404508019595','85b3fd24903e4f72a3b769a1ed7a41e3',1.79889041116656947134e+09,'lmdb-1-12288-2703703-1798890404508019595-1798890404508019595',20,0,'null',NULL);
INSERT INTO "imgmean_schedules" VALUES(2,'49fe4d641f7443c6bf373a05b14c219e','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true, "cron": "0 3 1 1 *", "timezone": "Europe/Paris", "on_change": true, "settle_seconds": 60}',X'2f64617461',1.79889041123518633844e+09,5,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,2,'{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}',1.79889043193618917461e+09);
CREATE TABLE imgmean_turns (
	id TEXT NOT NULL, 
	job TEXT NOT NULL, 
	worker TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE imgmean_workers (
	id TEXT NOT NULL, 
	about JSON NOT NULL, 
	seen_at FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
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
INSERT INTO "operation_outputs" VALUES('81c7d2934d504d50a3870a0a7bc467de.fa0fc731',1,'take_turn','null',NULL,NULL,1798890409774,1798890410038,'portable_json','imgmean',1798890410000);
INSERT INTO "operation_outputs" VALUES('37d99ce60f9343b0b0dfcf4207d91c54.8f82c41c',1,'take_turn','null',NULL,NULL,1798890410362,1798890410432,'portable_json','imgmean',1798890410000);
INSERT INTO "operation_outputs" VALUES('03c6d149b59c4c6bbe5573d7a74c1dcf.29d61ff1',1,'take_turn','null',NULL,NULL,1798890410754,1798890410826,'portable_json','imgmean',1798890410000);
INSERT INTO "operation_outputs" VALUES('85b3fd24903e4f72a3b769a1ed7a41e3.2b5bae43',1,'take_turn','null',NULL,NULL,1798890411143,1798890411169,'portable_json','imgmean',1798890411000);
INSERT INTO "operation_outputs" VALUES('85b3fd24903e4f72a3b769a1ed7a41e3.243901ea',1,'take_turn','null',NULL,NULL,1798890411498,1798890411524,'portable_json','imgmean',1798890411000);
INSERT INTO "operation_outputs" VALUES('bb0d0a097a87477a85043be89dfbac57.cff6b4f6',1,'take_turn','null',NULL,NULL,1798890411499,1798890411593,'portable_json','imgmean',1798890411000);
INSERT INTO "operation_outputs" VALUES('6c8beaf8e2a54c7ba8a2b279f07c3981.ef7324da',1,'take_turn','null',NULL,NULL,1798890411900,1798890411942,'portable_json','imgmean',1798890411000);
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
INSERT INTO "queues" VALUES('6E7584FC358F50A503B7E8675C810AFC','jobs',NULL,2,NULL,NULL,1,0,0.25,1798890407000,1798890409251,'imgmean',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('2F8893B0FFD229AA559C55A96AE972AE','long',NULL,1,NULL,NULL,1,0,0.25,1798890407000,1798890409295,'imgmean',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('097E75516A58D55E6BDF54A56714458D','cuda',NULL,1,NULL,NULL,1,0,0.25,1798890407000,1798890409312,'imgmean',NULL,NULL,NULL,NULL);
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
INSERT INTO "workflow_input" VALUES('81c7d2934d504d50a3870a0a7bc467de.fa0fc731','{"namedArgs":{},"positionalArgs":["81c7d2934d504d50a3870a0a7bc467de","jobs"]}',1798890409000);
INSERT INTO "workflow_input" VALUES('37d99ce60f9343b0b0dfcf4207d91c54.8f82c41c','{"namedArgs":{},"positionalArgs":["37d99ce60f9343b0b0dfcf4207d91c54","jobs"]}',1798890410000);
INSERT INTO "workflow_input" VALUES('03c6d149b59c4c6bbe5573d7a74c1dcf.29d61ff1','{"namedArgs":{},"positionalArgs":["03c6d149b59c4c6bbe5573d7a74c1dcf","jobs"]}',1798890410000);
INSERT INTO "workflow_input" VALUES('85b3fd24903e4f72a3b769a1ed7a41e3.2b5bae43','{"namedArgs":{},"positionalArgs":["85b3fd24903e4f72a3b769a1ed7a41e3","jobs"]}',1798890410000);
INSERT INTO "workflow_input" VALUES('85b3fd24903e4f72a3b769a1ed7a41e3.243901ea','{"namedArgs":{},"positionalArgs":["85b3fd24903e4f72a3b769a1ed7a41e3","jobs"]}',1798890411000);
INSERT INTO "workflow_input" VALUES('bb0d0a097a87477a85043be89dfbac57.cff6b4f6','{"namedArgs":{},"positionalArgs":["bb0d0a097a87477a85043be89dfbac57","jobs"]}',1798890411000);
INSERT INTO "workflow_input" VALUES('6c8beaf8e2a54c7ba8a2b279f07c3981.ef7324da','{"namedArgs":{},"positionalArgs":["6c8beaf8e2a54c7ba8a2b279f07c3981","jobs"]}',1798890411000);
INSERT INTO "workflow_input" VALUES('645a6bfe40304980ad3edb675ed26718.1ecef2b5','{"namedArgs":{},"positionalArgs":["645a6bfe40304980ad3edb675ed26718","jobs"]}',1798890412000);
INSERT INTO "workflow_input" VALUES('6a43fe6399e74154ac5e7383fb50e82d.59612136','{"namedArgs":{},"positionalArgs":["6a43fe6399e74154ac5e7383fb50e82d","jobs"]}',1798890412000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('81c7d2934d504d50a3870a0a7bc467de.fa0fc731','null',NULL,1798890410000);
INSERT INTO "workflow_output" VALUES('37d99ce60f9343b0b0dfcf4207d91c54.8f82c41c','null',NULL,1798890410000);
INSERT INTO "workflow_output" VALUES('03c6d149b59c4c6bbe5573d7a74c1dcf.29d61ff1','null',NULL,1798890410000);
INSERT INTO "workflow_output" VALUES('85b3fd24903e4f72a3b769a1ed7a41e3.2b5bae43','null',NULL,1798890411000);
INSERT INTO "workflow_output" VALUES('85b3fd24903e4f72a3b769a1ed7a41e3.243901ea','null',NULL,1798890411000);
INSERT INTO "workflow_output" VALUES('bb0d0a097a87477a85043be89dfbac57.cff6b4f6','null',NULL,1798890411000);
INSERT INTO "workflow_output" VALUES('6c8beaf8e2a54c7ba8a2b279f07c3981.ef7324da','null',NULL,1798890411000);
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
INSERT INTO "workflow_status" VALUES('81c7d2934d504d50a3870a0a7bc467de.fa0fc731','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'93f952b3136c',1798890409000,1798890410000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798890409000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798890410000,'null',NULL,NULL,0,'imgmean','c6ade23c-adfd-43d9-b59a-46257565d5f4',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('37d99ce60f9343b0b0dfcf4207d91c54.8f82c41c','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'93f952b3136c',1798890410000,1798890410000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798890410000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798890410000,'null',NULL,NULL,0,'imgmean','992beced-d66d-4520-b78e-b2854791d37e',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('03c6d149b59c4c6bbe5573d7a74c1dcf.29d61ff1','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'93f952b3136c',1798890410000,1798890410000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798890410000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798890410000,'null',NULL,NULL,0,'imgmean','fa122fb8-bf4d-4d00-a859-5e89ea07afde',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('85b3fd24903e4f72a3b769a1ed7a41e3.2b5bae43','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'93f952b3136c',1798890410000,1798890411000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798890411000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798890411000,'null',NULL,NULL,0,'imgmean','75a1b6b9-1049-43c5-b969-d9379d2a8277',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('85b3fd24903e4f72a3b769a1ed7a41e3.243901ea','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'93f952b3136c',1798890411000,1798890411000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798890411000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798890411000,'null',NULL,NULL,0,'imgmean','adbd00ea-2bf4-4932-b129-181b41543fb1',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('bb0d0a097a87477a85043be89dfbac57.cff6b4f6','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'93f952b3136c',1798890411000,1798890411000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798890411000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798890411000,'null',NULL,NULL,0,'imgmean','ade00cdf-cc6f-4dda-a307-12260d3d7417',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('6c8beaf8e2a54c7ba8a2b279f07c3981.ef7324da','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'93f952b3136c',1798890411000,1798890411000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798890411000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798890411000,'null',NULL,NULL,0,'imgmean','24231fbd-8602-4ee5-8de7-73d4ccceb34e',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('645a6bfe40304980ad3edb675ed26718.1ecef2b5','ENQUEUED','run_job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798890412000,1798890412000,'1',NULL,NULL,NULL,0,'jobs',NULL,NULL,NULL,NULL,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'imgmean','0282d2d6-72f6-443c-a17c-c99b0715ab1d',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('6a43fe6399e74154ac5e7383fb50e82d.59612136','ENQUEUED','run_job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798890412000,1798890412000,'1',NULL,NULL,NULL,0,'jobs',NULL,NULL,NULL,NULL,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'imgmean','8b1a2cdc-200b-4f72-82a4-c8beec17a23f',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX ix_imgmean_jobs_schedule ON imgmean_jobs (schedule);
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
INSERT INTO "sqlite_sequence" VALUES('imgmean_jobs',8);
INSERT INTO "sqlite_sequence" VALUES('imgmean_schedules',2);
COMMIT;
