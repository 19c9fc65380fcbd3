BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('cd45092f-7e4d-47e7-8ce8-dccfa09f871a','1',1799070785000,1799070785000,'imgmean');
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
CREATE TABLE imgmean_attempts (
	id TEXT NOT NULL, 
	job TEXT NOT NULL, 
	worker TEXT NOT NULL, 
	PRIMARY KEY (id)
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
INSERT INTO "imgmean_counters" VALUES('durations','0.1',3.0);
INSERT INTO "imgmean_counters" VALUES('durations','sum',8.46621990203857421875e-02);
INSERT INTO "imgmean_counters" VALUES('jobs','failed',3.0);
INSERT INTO "imgmean_counters" VALUES('failures','bad_record',3.0);
INSERT INTO "imgmean_counters" VALUES('jobs','cancelled',1.0);
CREATE TABLE imgmean_format (
	version INTEGER NOT NULL, 
	state_id TEXT
);
INSERT INTO "imgmean_format" VALUES(3,NULL);
CREATE TABLE imgmean_jobs (
	number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	id TEXT NOT NULL, 
	idempotency_key TEXT, 
	status TEXT NOT NULL, 
	request JSON NOT NULL, 
	base BLOB NOT NULL, 
	attempts_since_progress INTEGER NOT NULL, 
	done BIGINT NOT NULL, 
	total BIGINT, 
	result JSON, 
	error JSON, 
	created_at FLOAT NOT NULL, 
	started_at FLOAT, 
	finished_at FLOAT, 
	fingerprint TEXT, 
	versions_planned INTEGER DEFAULT '0' NOT NULL, 
	next_shard INTEGER, 
	schedule TEXT, 
	"trigger" TEXT, 
	settled_version TEXT, 
	change JSON, 
	published BOOLEAN, 
	waiting TEXT, 
	waiting_since FLOAT, 
	waited FLOAT, 
	retry_at FLOAT, 
	settle_seconds FLOAT, 
	phase TEXT, 
	UNIQUE (id), 
	UNIQUE (idempotency_key)
);
INSERT INTO "imgmean_jobs" VALUES(1,'beb1beb486f04f8492b25cc711f2bbe7',NULL,'succeeded','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": "rgb", "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "mean", "cache": true}',X'2f64617461',1,20,20,'{"count": 20, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "rgb", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "gray_as_color": 0, "alpha_dropped": 0, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "skipped": 0, "skipped_records": [], "passed_over": 0, "reused": 0, "notes": [], "device": "cpu", "gpu_decoded": 0, "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "torchvision": {"mean": [0.5067581699346405, 0.4788562091503268, 0.4903202614379085], "std": [0.29275816847546304, 0.2924510497758823, 0.30189950988240954], "order": "rgb", "range": "0-1", "snippet": "Normalize(mean=[0.506758, 0.478856, 0.49032], std=[0.292758, 0.292451, 0.3019])"}, "timm": {"mean": [0.5067581699346405, 0.4788562091503268, 0.4903202614379085], "std": [0.29275816847546304, 0.2924510497758823, 0.30189950988240954], "order": "rgb", "range": "0-1", "snippet": "mean=[0.506758, 0.478856, 0.49032], std=[0.292758, 0.292451, 0.3019]"}, "mmengine": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean=[129.223, 122.108, 125.032], std=[74.6533, 74.575, 76.9844]"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032)"}}, "source": "/data/train", "sources": [], "source_count": 1, "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2157504-1799067184617787599-1799070784617696918", "options": {"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": "native", "axes": null, "channel_order": "rgb", "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false}, "seconds": 0.0535, "version": "0.1.0"}',NULL,1.79907078621028351786e+09,1.79907078645720958703e+09,1.79907078652165269847e+09,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(2,'312b66ec40ae4361ab4d5223f2368a24',NULL,'failed','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}',X'2f64617461',1,0,NULL,NULL,'{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass `on_error=\"skip\"` to leave it out."}',1.79907078654898977283e+09,1.79907078656149268147e+09,1.7990707865698523522e+09,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(3,'80607f2aca6f43d7906c8c36a79e2eb7',NULL,'succeeded','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}',X'2f64617461',1,20,20,'{"count": 20, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "unknown", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "gray_as_color": 0, "alpha_dropped": 0, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "skipped": 0, "skipped_records": [], "passed_over": 0, "reused": 0, "notes": [], "device": "cpu", "gpu_decoded": 0, "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032)"}}, "source": "/data/train", "sources": [], "source_count": 1, "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2157504-1799067184617787599-1799070784617696918", "options": {"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": "native", "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false}, "seconds": 0.0059, "version": "0.1.0"}',NULL,1.7990707866614518165e+09,1.79907078670640969281e+09,1.79907078671657848353e+09,NULL,0,NULL,'9ccf0b4ae3064404bd0b4074a5b38dac','created',NULL,NULL,1,NULL,NULL,NULL,NULL,60.0,NULL);
INSERT INTO "imgmean_jobs" VALUES(4,'81fc0da2f00943a5be3606b45742b8d3',NULL,'succeeded','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}',X'2f64617461',1,20,20,'{"count": 20, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "unknown", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "gray_as_color": 0, "alpha_dropped": 0, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "skipped": 0, "skipped_records": [], "passed_over": 0, "reused": 0, "notes": [], "device": "cpu", "gpu_decoded": 0, "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032)"}}, "source": "/data/train", "sources": [], "source_count": 1, "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2157504-1799067184617787599-1799070784617696918", "options": {"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": "native", "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false}, "seconds": 0.0063, "version": "0.1.0"}',NULL,1.79907078674101448059e+09,1.79907078675226712229e+09,1.79907078676231741909e+09,NULL,0,NULL,'9ccf0b4ae3064404bd0b4074a5b38dac','manual',NULL,'{"count": 0, "channel_mean": [0.0, 0.0, 0.0], "channel_std": [0.0, 0.0, 0.0], "max_pixel": 0.0}',0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(5,'6e3e1fe441a9440aaca8b34c45ed99e8',NULL,'failed','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}',X'2f64617461',1,0,NULL,NULL,'{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass `on_error=\"skip\"` to leave it out."}',1799070786.85965,1.7990707868984479904e+09,1.7990707869059979916e+09,NULL,0,NULL,'53486a904b8e40f5867458250d794ef0','created',NULL,NULL,NULL,NULL,NULL,NULL,NULL,60.0,NULL);
INSERT INTO "imgmean_jobs" VALUES(6,'ad1234d652a44c9ab3391b05ae444562',NULL,'failed','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}',X'2f64617461',1,0,NULL,NULL,'{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass `on_error=\"skip\"` to leave it out."}',1.79907078692105245592e+09,1.79907078695722365377e+09,1.79907078698920154568e+09,NULL,0,NULL,'53486a904b8e40f5867458250d794ef0','manual',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(7,'cc67b017ea204f05b1b07cc31e0b554b',NULL,'queued','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "settled", "cache": true}',X'2f64617461',0,0,NULL,NULL,NULL,1.79907078706425738331e+09,NULL,NULL,NULL,0,NULL,'bef4be16691c479fafc2aafd89dc17e7','created',NULL,NULL,NULL,'The dataset has just been written, and must hold still for 604800 s.',1.79907078711005949975e+09,NULL,1.7996719846196613312e+09,604800.0,'planning');
INSERT INTO "imgmean_jobs" VALUES(8,'cc24454b2a8340c286b1b48af53f3ccf',NULL,'cancelled','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}',X'2f64617461',0,0,NULL,NULL,NULL,1.79907078718883514404e+09,NULL,1.79907078720480132104e+09,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(9,'3c4326f0d0eb4e30a04701486b230cf8',NULL,'queued','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "queued", "cache": true}',X'2f64617461',0,0,NULL,NULL,NULL,1.79907078721119546892e+09,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'planning');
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
	tried_version TEXT, 
	latest_job TEXT, 
	computed_at FLOAT, 
	fingerprint TEXT, 
	records BIGINT, 
	failures INTEGER DEFAULT '0' NOT NULL, 
	error JSON, 
	retry_at FLOAT, 
	output_path BLOB, 
	UNIQUE (id)
);
INSERT INTO "imgmean_schedules" VALUES(1,'9ccf0b4ae3064404bd0b4074a5b38dac','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true, "timezone": "Europe/Paris", "cron": "0 3 1 1 *", "on_change": true, "settle_seconds": 60}',X'2f64617461',1.79907078665953874593e+09,4,0,1830304800.0,NULL,NULL,'lmdb-1-12288-2157504-1799067184617787599-1799070784617696918','81fc0da2f00943a5be3606b45742b8d3',1.79907078676359486572e+09,'lmdb-1-12288-2157504-1799067184617787599-1799070784617696918',20,0,'null',NULL,NULL);
INSERT INTO "imgmean_schedules" VALUES(2,'53486a904b8e40f5867458250d794ef0','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true, "timezone": "Europe/Paris", "cron": "0 3 1 1 *", "on_change": true, "settle_seconds": 60}',X'2f64617461',1.79907078685860514644e+09,5,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,2,'{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass `on_error=\"skip\"` to leave it out."}',1.79907080698985981943e+09,NULL);
INSERT INTO "imgmean_schedules" VALUES(3,'bef4be16691c479fafc2aafd89dc17e7','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "settled", "cache": true, "timezone": "UTC", "cron": null, "on_change": true, "settle_seconds": 604800.0}',X'2f64617461',1.79907078706300806994e+09,2,0,NULL,'The dataset has just been written, and must hold still for 604800 s.','cc67b017ea204f05b1b07cc31e0b554b',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,X'2f646174612F736574746C6564');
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
INSERT INTO "operation_outputs" VALUES('beb1beb486f04f8492b25cc711f2bbe7.9b7c9690',1,'take_turn','null',NULL,NULL,1799070786454,1799070786527,'portable_json','imgmean',1799070786000);
INSERT INTO "operation_outputs" VALUES('312b66ec40ae4361ab4d5223f2368a24.22800c77',1,'take_turn','null',NULL,NULL,1799070786560,1799070786572,'portable_json','imgmean',1799070786000);
INSERT INTO "operation_outputs" VALUES('80607f2aca6f43d7906c8c36a79e2eb7.2288d615',1,'take_turn','null',NULL,NULL,1799070786705,1799070786719,'portable_json','imgmean',1799070786000);
INSERT INTO "operation_outputs" VALUES('81fc0da2f00943a5be3606b45742b8d3.f586845a',1,'take_turn','null',NULL,NULL,1799070786751,1799070786765,'portable_json','imgmean',1799070786000);
INSERT INTO "operation_outputs" VALUES('6e3e1fe441a9440aaca8b34c45ed99e8.2129134d',1,'take_turn','null',NULL,NULL,1799070786897,1799070786908,'portable_json','imgmean',1799070786000);
INSERT INTO "operation_outputs" VALUES('ad1234d652a44c9ab3391b05ae444562.ec3c5db3',1,'take_turn','null',NULL,NULL,1799070786955,1799070786996,'portable_json','imgmean',1799070786000);
INSERT INTO "operation_outputs" VALUES('cc67b017ea204f05b1b07cc31e0b554b.b1613b91',1,'take_turn','null',NULL,NULL,1799070787104,1799070787111,'portable_json','imgmean',1799070787000);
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
INSERT INTO "queues" VALUES('C80B2466F6DA59989D23D14DFCEFA749','jobs',NULL,2,NULL,NULL,1,0,0.3,1799070785000,1799070786147,'imgmean',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('59535DD7BF866402ACE04A84515B423E','long',NULL,1,NULL,NULL,1,0,0.3,1799070785000,1799070786160,'imgmean',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('D73A430679D1A9E6B191C63C4DD2D10F','cuda',NULL,1,NULL,NULL,1,0,0.3,1799070785000,1799070786162,'imgmean',NULL,NULL,NULL,NULL);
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
INSERT INTO "workflow_input" VALUES('beb1beb486f04f8492b25cc711f2bbe7.9b7c9690','{"namedArgs":{},"positionalArgs":["beb1beb486f04f8492b25cc711f2bbe7","jobs"]}',1799070786000);
INSERT INTO "workflow_input" VALUES('312b66ec40ae4361ab4d5223f2368a24.22800c77','{"namedArgs":{},"positionalArgs":["312b66ec40ae4361ab4d5223f2368a24","jobs"]}',1799070786000);
INSERT INTO "workflow_input" VALUES('80607f2aca6f43d7906c8c36a79e2eb7.2288d615','{"namedArgs":{},"positionalArgs":["80607f2aca6f43d7906c8c36a79e2eb7","jobs"]}',1799070786000);
INSERT INTO "workflow_input" VALUES('81fc0da2f00943a5be3606b45742b8d3.f586845a','{"namedArgs":{},"positionalArgs":["81fc0da2f00943a5be3606b45742b8d3","jobs"]}',1799070786000);
INSERT INTO "workflow_input" VALUES('6e3e1fe441a9440aaca8b34c45ed99e8.2129134d','{"namedArgs":{},"positionalArgs":["6e3e1fe441a9440aaca8b34c45ed99e8","jobs"]}',1799070786000);
INSERT INTO "workflow_input" VALUES('ad1234d652a44c9ab3391b05ae444562.ec3c5db3','{"namedArgs":{},"positionalArgs":["ad1234d652a44c9ab3391b05ae444562","jobs"]}',1799070786000);
INSERT INTO "workflow_input" VALUES('cc67b017ea204f05b1b07cc31e0b554b.b1613b91','{"namedArgs":{},"positionalArgs":["cc67b017ea204f05b1b07cc31e0b554b","jobs"]}',1799070787000);
INSERT INTO "workflow_input" VALUES('cc24454b2a8340c286b1b48af53f3ccf.2a7e33d5','{"namedArgs":{},"positionalArgs":["cc24454b2a8340c286b1b48af53f3ccf","jobs"]}',1799070787000);
INSERT INTO "workflow_input" VALUES('3c4326f0d0eb4e30a04701486b230cf8.85bc926a','{"namedArgs":{},"positionalArgs":["3c4326f0d0eb4e30a04701486b230cf8","jobs"]}',1799070787000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('beb1beb486f04f8492b25cc711f2bbe7.9b7c9690','null',NULL,1799070786000);
INSERT INTO "workflow_output" VALUES('312b66ec40ae4361ab4d5223f2368a24.22800c77','null',NULL,1799070786000);
INSERT INTO "workflow_output" VALUES('80607f2aca6f43d7906c8c36a79e2eb7.2288d615','null',NULL,1799070786000);
INSERT INTO "workflow_output" VALUES('81fc0da2f00943a5be3606b45742b8d3.f586845a','null',NULL,1799070786000);
INSERT INTO "workflow_output" VALUES('6e3e1fe441a9440aaca8b34c45ed99e8.2129134d','null',NULL,1799070786000);
INSERT INTO "workflow_output" VALUES('ad1234d652a44c9ab3391b05ae444562.ec3c5db3','null',NULL,1799070787000);
INSERT INTO "workflow_output" VALUES('cc67b017ea204f05b1b07cc31e0b554b.b1613b91','null',NULL,1799070787000);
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
INSERT INTO "workflow_status" VALUES('beb1beb486f04f8492b25cc711f2bbe7.9b7c9690','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'33434a778e3f',1799070786000,1799070786000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1799070786000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799070786000,'null',NULL,NULL,0,'imgmean','26421f13-1888-4e26-8701-1c38b549d1ac',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('312b66ec40ae4361ab4d5223f2368a24.22800c77','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'33434a778e3f',1799070786000,1799070786000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1799070786000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799070786000,'null',NULL,NULL,0,'imgmean','65d2e70c-bab0-4d7c-934a-74ff9aa48f5b',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('80607f2aca6f43d7906c8c36a79e2eb7.2288d615','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'33434a778e3f',1799070786000,1799070786000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1799070786000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799070786000,'null',NULL,NULL,0,'imgmean','a702af8c-c154-421b-91b8-717ec37551a5',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('81fc0da2f00943a5be3606b45742b8d3.f586845a','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'33434a778e3f',1799070786000,1799070786000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1799070786000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799070786000,'null',NULL,NULL,0,'imgmean','9a75174a-8353-43c1-a7b5-43e4907db6d2',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('6e3e1fe441a9440aaca8b34c45ed99e8.2129134d','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'33434a778e3f',1799070786000,1799070786000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1799070786000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799070786000,'null',NULL,NULL,0,'imgmean','30db24af-5a92-4cc0-aa93-ecfe1d7e15b2',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('ad1234d652a44c9ab3391b05ae444562.ec3c5db3','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'33434a778e3f',1799070786000,1799070787000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1799070786000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799070787000,'null',NULL,NULL,0,'imgmean','8012d556-435b-4528-872b-2b83041ffa33',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('cc67b017ea204f05b1b07cc31e0b554b.b1613b91','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'33434a778e3f',1799070787000,1799070787000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1799070787000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799070787000,'null',NULL,NULL,0,'imgmean','6841811c-a2ad-4839-969d-ad2e22f83427',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('cc24454b2a8340c286b1b48af53f3ccf.2a7e33d5','ENQUEUED','run_job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1799070787000,1799070787000,'1',NULL,NULL,NULL,0,'jobs',NULL,NULL,NULL,NULL,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'imgmean','d2927790-3057-4b27-9609-959163137b3c',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('3c4326f0d0eb4e30a04701486b230cf8.85bc926a','ENQUEUED','run_job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1799070787000,1799070787000,'1',NULL,NULL,NULL,0,'jobs',NULL,NULL,NULL,NULL,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'imgmean','dcd46229-a9b3-4a2f-9d0d-96d97db20c44',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX imgmean_jobs_by_schedule ON imgmean_jobs (schedule, number);
CREATE INDEX imgmean_jobs_by_status ON imgmean_jobs (status, number);
CREATE INDEX imgmean_schedules_by_output ON imgmean_schedules (output_path);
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
INSERT INTO "sqlite_sequence" VALUES('imgmean_jobs',9);
INSERT INTO "sqlite_sequence" VALUES('imgmean_schedules',3);
COMMIT;
