BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('a80b71b0-8e4f-454c-8863-4360334ad722','1',1798891798000,1798891798000,'imgmean');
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
INSERT INTO "imgmean_counters" VALUES('durations','0.1',3.0);
INSERT INTO "imgmean_counters" VALUES('durations','sum',1.02632284164428710937e-01);
INSERT INTO "imgmean_counters" VALUES('jobs','failed',3.0);
INSERT INTO "imgmean_counters" VALUES('failures','bad_record',3.0);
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
INSERT INTO "imgmean_jobs" VALUES(1,'4ac80df0c0da406fb20e267e9c8c4a81',NULL,'succeeded','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": "rgb", "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "mean", "cache": true}',X'2f64617461',1,20,20,'{"count": 20, "skipped": 0, "reused": 0, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "rgb", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "torchvision": {"mean": [0.5067581699346405, 0.4788562091503268, 0.4903202614379085], "std": [0.29275816847546304, 0.2924510497758823, 0.30189950988240954], "order": "rgb", "range": "0-1", "snippet": "Normalize(mean=[0.506758, 0.478856, 0.49032], std=[0.292758, 0.292451, 0.3019])"}, "timm": {"mean": [0.5067581699346405, 0.4788562091503268, 0.4903202614379085], "std": [0.29275816847546304, 0.2924510497758823, 0.30189950988240954], "order": "rgb", "range": "0-1", "snippet": "mean=[0.506758, 0.478856, 0.49032], std=[0.292758, 0.292451, 0.3019]"}, "mmengine": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean=[129.223, 122.108, 125.032], std=[74.6533, 74.575, 76.9844]"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032,)"}}, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "passed_over": 0, "notes": [], "gray_as_color": 0, "alpha_dropped": 0, "skipped_records": [], "source": "/data/train", "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2192288-1798891797963063214-1798891797963063214", "options": {"device": "auto", "resize": null, "color": "native", "axes": null, "channel_order": "rgb", "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false}, "device": "cpu", "seconds": 0.0602, "version": "0.1.0"}',NULL,1.79889180006722092632e+09,1798891800.22301,1.79889180029044938092e+09,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(2,'b7fd4fc8969342d9955f2eb8e6b6dc10',NULL,'failed','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}',X'2f64617461',1,0,NULL,NULL,'{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}',1.79889180032026600839e+09,1.79889180033801531792e+09,1.79889180035189080245e+09,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(3,'0d7040f995814bb5b520ee83ead2f65f',NULL,'succeeded','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}',X'2f64617461',1,20,20,'{"count": 20, "skipped": 0, "reused": 0, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "unknown", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032,)"}}, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "passed_over": 0, "notes": [], "gray_as_color": 0, "alpha_dropped": 0, "skipped_records": [], "source": "/data/train", "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2192288-1798891797963063214-1798891797963063214", "options": {"device": "auto", "resize": null, "color": "native", "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false}, "device": "cpu", "seconds": 0.0091, "version": "0.1.0"}',NULL,1.79889180038931798932e+09,1.79889180065955281255e+09,1.79889180067575383181e+09,NULL,0,NULL,'37f25da2441740c6957be2520c928937','created',NULL,NULL,1);
INSERT INTO "imgmean_jobs" VALUES(4,'150de362e9af41bc93ab7dbc238488ba',NULL,'succeeded','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}',X'2f64617461',1,20,20,'{"count": 20, "skipped": 0, "reused": 0, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "unknown", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032,)"}}, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "passed_over": 0, "notes": [], "gray_as_color": 0, "alpha_dropped": 0, "skipped_records": [], "source": "/data/train", "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2192288-1798891797963063214-1798891797963063214", "options": {"device": "auto", "resize": null, "color": "native", "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false}, "device": "cpu", "seconds": 0.0114, "version": "0.1.0"}',NULL,1.79889180073083424565e+09,1.79889180096569824222e+09,1.79889180098469018929e+09,NULL,0,NULL,'37f25da2441740c6957be2520c928937','manual',NULL,'{"count": 0, "channel_mean": [0.0, 0.0, 0.0], "channel_std": [0.0, 0.0, 0.0], "max_pixel": 0.0}',0);
INSERT INTO "imgmean_jobs" VALUES(5,'f03987fd831344e5bd90ac02d57dfc5b',NULL,'failed','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}',X'2f64617461',1,0,NULL,NULL,'{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}',1.79889180105396080016e+09,1.79889180127490973474e+09,1.79889180128681039805e+09,NULL,0,NULL,'95ff7ebd8fe34cefb0f529ad57fea257','created',NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(6,'0769faa71feb4da790a002956fb5ca53',NULL,'failed','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}',X'2f64617461',1,0,NULL,NULL,'{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}',1.79889180132511615753e+09,1.79889180157265949244e+09,1.79889180158329200749e+09,NULL,0,NULL,'95ff7ebd8fe34cefb0f529ad57fea257','manual',NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(7,'4a7fef4893684c728aa2287b85ca2c79',NULL,'cancelled','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}',X'2f64617461',0,0,NULL,NULL,NULL,1.798891802330782175e+09,NULL,1.79889180234777259831e+09,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(8,'04dc0ded9cb54408b2709bd5f871bfaf',NULL,'queued','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "queued", "cache": true}',X'2f64617461',0,0,NULL,NULL,NULL,1798891802.35687,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL);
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
INSERT INTO "imgmean_schedules" VALUES(1,'37f25da2441740c6957be2520c928937','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true, "cron": "0 3 1 1 *", "timezone": "Europe/Paris", "on_change": true, "settle_seconds": 60}',X'2f64617461',1.79889180038347911835e+09,4,0,1830304800.0,NULL,NULL,'lmdb-1-12288-2192288-1798891797963063214-1798891797963063214','150de362e9af41bc93ab7dbc238488ba',1.79889180098662400247e+09,'lmdb-1-12288-2192288-1798891797963063214-1798891797963063214',20,0,'null',NULL);
INSERT INTO "imgmean_schedules" VALUES(2,'95ff7ebd8fe34cefb0f529ad57fea257','{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true, "cron": "0 3 1 1 *", "timezone": "Europe/Paris", "on_change": true, "settle_seconds": 60}',X'2f64617461',1.79889180105151915553e+09,5,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,2,'{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}',1.79889182158412241942e+09);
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
INSERT INTO "operation_outputs" VALUES('4ac80df0c0da406fb20e267e9c8c4a81.b5942669',1,'take_turn','null',NULL,NULL,1798891800219,1798891800297,'portable_json','imgmean',1798891800000);
INSERT INTO "operation_outputs" VALUES('b7fd4fc8969342d9955f2eb8e6b6dc10.c9abd203',1,'take_turn','null',NULL,NULL,1798891800336,1798891800355,'portable_json','imgmean',1798891800000);
INSERT INTO "operation_outputs" VALUES('0d7040f995814bb5b520ee83ead2f65f.1934d563',1,'take_turn','null',NULL,NULL,1798891800657,1798891800681,'portable_json','imgmean',1798891800000);
INSERT INTO "operation_outputs" VALUES('150de362e9af41bc93ab7dbc238488ba.3a05e928',1,'take_turn','null',NULL,NULL,1798891800963,1798891800990,'portable_json','imgmean',1798891800000);
INSERT INTO "operation_outputs" VALUES('f03987fd831344e5bd90ac02d57dfc5b.603f301a',1,'take_turn','null',NULL,NULL,1798891801273,1798891801291,'portable_json','imgmean',1798891801000);
INSERT INTO "operation_outputs" VALUES('0769faa71feb4da790a002956fb5ca53.50ff8eed',1,'take_turn','null',NULL,NULL,1798891801571,1798891801587,'portable_json','imgmean',1798891801000);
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
INSERT INTO "queues" VALUES('817BAFFFFA453498FAA4CA061D1E66CE','jobs',NULL,2,NULL,NULL,1,0,0.25,1798891798000,1798891799965,'imgmean',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('0841A961121FAF1E451965AA1D8F90B9','long',NULL,1,NULL,NULL,1,0,0.25,1798891798000,1798891799972,'imgmean',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('2769B03A5CC5CF642E0B33528F3925AF','cuda',NULL,1,NULL,NULL,1,0,1.0,1798891798000,1798891799979,'imgmean',NULL,NULL,NULL,NULL);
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
INSERT INTO "workflow_input" VALUES('4ac80df0c0da406fb20e267e9c8c4a81.b5942669','{"namedArgs":{},"positionalArgs":["4ac80df0c0da406fb20e267e9c8c4a81","jobs"]}',1798891800000);
INSERT INTO "workflow_input" VALUES('b7fd4fc8969342d9955f2eb8e6b6dc10.c9abd203','{"namedArgs":{},"positionalArgs":["b7fd4fc8969342d9955f2eb8e6b6dc10","jobs"]}',1798891800000);
INSERT INTO "workflow_input" VALUES('0d7040f995814bb5b520ee83ead2f65f.1934d563','{"namedArgs":{},"positionalArgs":["0d7040f995814bb5b520ee83ead2f65f","jobs"]}',1798891800000);
INSERT INTO "workflow_input" VALUES('150de362e9af41bc93ab7dbc238488ba.3a05e928','{"namedArgs":{},"positionalArgs":["150de362e9af41bc93ab7dbc238488ba","jobs"]}',1798891800000);
INSERT INTO "workflow_input" VALUES('f03987fd831344e5bd90ac02d57dfc5b.603f301a','{"namedArgs":{},"positionalArgs":["f03987fd831344e5bd90ac02d57dfc5b","jobs"]}',1798891801000);
INSERT INTO "workflow_input" VALUES('0769faa71feb4da790a002956fb5ca53.50ff8eed','{"namedArgs":{},"positionalArgs":["0769faa71feb4da790a002956fb5ca53","jobs"]}',1798891801000);
INSERT INTO "workflow_input" VALUES('4a7fef4893684c728aa2287b85ca2c79.98bb5ead','{"namedArgs":{},"positionalArgs":["4a7fef4893684c728aa2287b85ca2c79","jobs"]}',1798891802000);
INSERT INTO "workflow_input" VALUES('04dc0ded9cb54408b2709bd5f871bfaf.05c0ea4b','{"namedArgs":{},"positionalArgs":["04dc0ded9cb54408b2709bd5f871bfaf","jobs"]}',1798891802000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('4ac80df0c0da406fb20e267e9c8c4a81.b5942669','null',NULL,1798891800000);
INSERT INTO "workflow_output" VALUES('b7fd4fc8969342d9955f2eb8e6b6dc10.c9abd203','null',NULL,1798891800000);
INSERT INTO "workflow_output" VALUES('0d7040f995814bb5b520ee83ead2f65f.1934d563','null',NULL,1798891800000);
INSERT INTO "workflow_output" VALUES('150de362e9af41bc93ab7dbc238488ba.3a05e928','null',NULL,1798891800000);
INSERT INTO "workflow_output" VALUES('f03987fd831344e5bd90ac02d57dfc5b.603f301a','null',NULL,1798891801000);
INSERT INTO "workflow_output" VALUES('0769faa71feb4da790a002956fb5ca53.50ff8eed','null',NULL,1798891801000);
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
INSERT INTO "workflow_status" VALUES('4ac80df0c0da406fb20e267e9c8c4a81.b5942669','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'83938b7252d6',1798891800000,1798891800000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798891800000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798891800000,'null',NULL,NULL,0,'imgmean','910ad62f-70cc-42fb-a473-4c3a75c93fc8',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('b7fd4fc8969342d9955f2eb8e6b6dc10.c9abd203','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'83938b7252d6',1798891800000,1798891800000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798891800000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798891800000,'null',NULL,NULL,0,'imgmean','0cacd639-3fbb-4502-98cd-cc07a9792a2a',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('0d7040f995814bb5b520ee83ead2f65f.1934d563','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'83938b7252d6',1798891800000,1798891800000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798891800000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798891800000,'null',NULL,NULL,0,'imgmean','19159c77-360b-46b2-b094-e9a41d3d8332',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('150de362e9af41bc93ab7dbc238488ba.3a05e928','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'83938b7252d6',1798891800000,1798891800000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798891800000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798891800000,'null',NULL,NULL,0,'imgmean','4b2c0eaf-8880-4cdf-8388-fa13e050d719',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('f03987fd831344e5bd90ac02d57dfc5b.603f301a','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'83938b7252d6',1798891801000,1798891801000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798891801000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798891801000,'null',NULL,NULL,0,'imgmean','0c81bc5f-bda8-4b9a-9cf4-bf50f841c585',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('0769faa71feb4da790a002956fb5ca53.50ff8eed','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'83938b7252d6',1798891801000,1798891801000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798891801000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798891801000,'null',NULL,NULL,0,'imgmean','c0ff44ee-2a56-4d45-be3f-a2682cd7666e',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('4a7fef4893684c728aa2287b85ca2c79.98bb5ead','ENQUEUED','run_job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798891802000,1798891802000,'1',NULL,NULL,NULL,0,'jobs',NULL,NULL,NULL,NULL,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'imgmean','e945adee-33bf-471c-b0c1-895fcf89d530',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('04dc0ded9cb54408b2709bd5f871bfaf.05c0ea4b','ENQUEUED','run_job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798891802000,1798891802000,'1',NULL,NULL,NULL,0,'jobs',NULL,NULL,NULL,NULL,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'imgmean','02546a5a-96b6-4c3d-8cc1-c27f2dd936b8',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX imgmean_jobs_by_schedule ON imgmean_jobs (schedule, number);
CREATE INDEX imgmean_jobs_by_status ON imgmean_jobs (status, number);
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
