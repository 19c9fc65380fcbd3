BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('117cb7b6-b2bc-4c01-8ff9-a00a13bc0045','1',1799069083000,1799069083000,'imgmean');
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
INSERT INTO "imgmean_counters" VALUES('durations','sum',3.71279001235961914062e-01);
INSERT INTO "imgmean_counters" VALUES('jobs','failed',3.0);
INSERT INTO "imgmean_counters" VALUES('failures','bad_record',3.0);
INSERT INTO "imgmean_counters" VALUES('durations','0.1',2.0);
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
	waiting TEXT, 
	waiting_since FLOAT, 
	waited FLOAT, 
	retry_at FLOAT, 
	settle_seconds FLOAT, 
	UNIQUE (id), 
	UNIQUE (idempotency_key)
);
INSERT INTO "imgmean_jobs" VALUES(1,'c595184271984b5da1648d257a295b61',NULL,'succeeded','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": "rgb", "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "mean", "cache": true}',X'2f64617461',1,20,20,'{"count": 20, "skipped": 0, "reused": 0, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "rgb", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "torchvision": {"mean": [0.5067581699346405, 0.4788562091503268, 0.4903202614379085], "std": [0.29275816847546304, 0.2924510497758823, 0.30189950988240954], "order": "rgb", "range": "0-1", "snippet": "Normalize(mean=[0.506758, 0.478856, 0.49032], std=[0.292758, 0.292451, 0.3019])"}, "timm": {"mean": [0.5067581699346405, 0.4788562091503268, 0.4903202614379085], "std": [0.29275816847546304, 0.2924510497758823, 0.30189950988240954], "order": "rgb", "range": "0-1", "snippet": "mean=[0.506758, 0.478856, 0.49032], std=[0.292758, 0.292451, 0.3019]"}, "mmengine": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean=[129.223, 122.108, 125.032], std=[74.6533, 74.575, 76.9844]"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032)"}}, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "passed_over": 0, "notes": [], "gray_as_color": 0, "alpha_dropped": 0, "skipped_records": [], "source": "/data/train", "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2208027-1799065481994456291-1799069081994374924", "options": {"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": "native", "axes": null, "channel_order": "rgb", "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false}, "device": "cpu", "gpu_decoded": 0, "seconds": 0.3024, "version": "0.1.0"}',NULL,1.79906908471919846533e+09,1.79906908481049704548e+09,1.79906908515446424482e+09,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(2,'ff412fff95544a8bb4e1f7adf449362a',NULL,'failed','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}',X'2f64617461',1,0,NULL,NULL,'{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}',1.79906908523700785639e+09,1.79906908531280016905e+09,1.79906908532449960709e+09,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(3,'c7d3f5663c05476fa0b7c49b8e177061',NULL,'succeeded','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}',X'2f64617461',1,20,20,'{"count": 20, "skipped": 0, "reused": 0, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "unknown", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032)"}}, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "passed_over": 0, "notes": [], "gray_as_color": 0, "alpha_dropped": 0, "skipped_records": [], "source": "/data/train", "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2208027-1799065481994456291-1799069081994374924", "options": {"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": "native", "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false}, "device": "cpu", "gpu_decoded": 0, "seconds": 0.0051, "version": "0.1.0"}',NULL,1.79906908534658503532e+09,1.79906908536383533482e+09,1.79906908537301135067e+09,NULL,0,NULL,'682bd81e12964aee89af43aa7ad17089','created',NULL,NULL,1,NULL,NULL,NULL,NULL,60.0);
INSERT INTO "imgmean_jobs" VALUES(4,'d1db21b3030541fcbd17c055801af930',NULL,'succeeded','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}',X'2f64617461',1,20,20,'{"count": 20, "skipped": 0, "reused": 0, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "unknown", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032)"}}, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "passed_over": 0, "notes": [], "gray_as_color": 0, "alpha_dropped": 0, "skipped_records": [], "source": "/data/train", "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2208027-1799065481994456291-1799069081994374924", "options": {"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": "native", "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false}, "device": "cpu", "gpu_decoded": 0, "seconds": 0.0082, "version": "0.1.0"}',NULL,1.79906908543994593615e+09,1.79906908546575021738e+09,1.79906908548388600344e+09,NULL,0,NULL,'682bd81e12964aee89af43aa7ad17089','manual',NULL,'{"count": 0, "channel_mean": [0.0, 0.0, 0.0], "channel_std": [0.0, 0.0, 0.0], "max_pixel": 0.0}',0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(5,'25fefa920cc942399786a0612713cc51',NULL,'failed','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}',X'2f64617461',1,0,NULL,NULL,'{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}',1.79906908556822633742e+09,1.79906908563368582725e+09,1.79906908565012836455e+09,NULL,0,NULL,'b6e75a21fddd459e95ddd7af2d8dd34f','created',NULL,NULL,NULL,NULL,NULL,NULL,NULL,60.0);
INSERT INTO "imgmean_jobs" VALUES(6,'0f2a5ff5aa1b4139a7a8f8086bb48ff1',NULL,'failed','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}',X'2f64617461',1,0,NULL,NULL,'{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}',1.79906908568222618106e+09,1.79906908569688510899e+09,1.79906908570312929155e+09,NULL,0,NULL,'b6e75a21fddd459e95ddd7af2d8dd34f','manual',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(7,'d47687d95c7e4f2e95cb2b2847cbcd5a',NULL,'queued','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "settled", "cache": true}',X'2f64617461',0,0,NULL,NULL,NULL,1.79906908574864912034e+09,NULL,NULL,NULL,0,NULL,'991211890ef04a99bbc980c2df28a993','created',NULL,NULL,NULL,'The dataset has just been written, and must hold still for 604800 s.',1.79906908580660367018e+09,NULL,1.79967028199701786043e+09,604800.0);
INSERT INTO "imgmean_jobs" VALUES(8,'3047f037a68a4be29447f65685b4838e',NULL,'cancelled','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}',X'2f64617461',0,0,NULL,NULL,NULL,1.79906908655792713161e+09,NULL,1.79906908659767580029e+09,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "imgmean_jobs" VALUES(9,'6f69d04f741e44e29bde00cac3369523',NULL,'queued','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "queued", "cache": true}',X'2f64617461',0,0,NULL,NULL,NULL,1.79906908663320159917e+09,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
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
	output_path BLOB, 
	UNIQUE (id)
);
INSERT INTO "imgmean_schedules" VALUES(1,'682bd81e12964aee89af43aa7ad17089','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true, "timezone": "Europe/Paris", "cron": "0 3 1 1 *", "on_change": true, "settle_seconds": 60}',X'2f64617461',1.79906908534469509126e+09,4,0,1830304800.0,NULL,NULL,'lmdb-1-12288-2208027-1799065481994456291-1799069081994374924','d1db21b3030541fcbd17c055801af930',1.79906908548483633995e+09,'lmdb-1-12288-2208027-1799065481994456291-1799069081994374924',20,0,'null',NULL,NULL);
INSERT INTO "imgmean_schedules" VALUES(2,'b6e75a21fddd459e95ddd7af2d8dd34f','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true, "timezone": "Europe/Paris", "cron": "0 3 1 1 *", "on_change": true, "settle_seconds": 60}',X'2f64617461',1.79906908556261229507e+09,5,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,2,'{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}',1.79906910570351552961e+09,NULL);
INSERT INTO "imgmean_schedules" VALUES(3,'991211890ef04a99bbc980c2df28a993','{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "settled", "cache": true, "timezone": "UTC", "cron": null, "on_change": true, "settle_seconds": 604800.0}',X'2f64617461',1.79906908574759268762e+09,2,0,NULL,'The dataset has just been written, and must hold still for 604800 s.','d47687d95c7e4f2e95cb2b2847cbcd5a',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,X'2f646174612F736574746C6564');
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
INSERT INTO "operation_outputs" VALUES('c595184271984b5da1648d257a295b61.53c855b7',1,'take_turn','null',NULL,NULL,1799069084804,1799069085172,'portable_json','imgmean',1799069085000);
INSERT INTO "operation_outputs" VALUES('ff412fff95544a8bb4e1f7adf449362a.c157bc3b',1,'take_turn','null',NULL,NULL,1799069085311,1799069085327,'portable_json','imgmean',1799069085000);
INSERT INTO "operation_outputs" VALUES('c7d3f5663c05476fa0b7c49b8e177061.94ea3abb',1,'take_turn','null',NULL,NULL,1799069085362,1799069085376,'portable_json','imgmean',1799069085000);
INSERT INTO "operation_outputs" VALUES('d1db21b3030541fcbd17c055801af930.4e559f39',1,'take_turn','null',NULL,NULL,1799069085464,1799069085488,'portable_json','imgmean',1799069085000);
INSERT INTO "operation_outputs" VALUES('25fefa920cc942399786a0612713cc51.b9443256',1,'take_turn','null',NULL,NULL,1799069085632,1799069085655,'portable_json','imgmean',1799069085000);
INSERT INTO "operation_outputs" VALUES('0f2a5ff5aa1b4139a7a8f8086bb48ff1.4a7cdb7d',1,'take_turn','null',NULL,NULL,1799069085695,1799069085706,'portable_json','imgmean',1799069085000);
INSERT INTO "operation_outputs" VALUES('d47687d95c7e4f2e95cb2b2847cbcd5a.649ae41a',1,'take_turn','null',NULL,NULL,1799069085797,1799069085808,'portable_json','imgmean',1799069085000);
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
INSERT INTO "queues" VALUES('ECE03F8714030AB52DED9F53B9765312','jobs',NULL,2,NULL,NULL,1,0,0.3,1799069083000,1799069084502,'imgmean',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('E7985849DCDAF44AD8156414DDB47858','long',NULL,1,NULL,NULL,1,0,0.3,1799069083000,1799069084509,'imgmean',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('94EDBF863780C3E183A920F89A36144E','cuda',NULL,1,NULL,NULL,1,0,0.3,1799069083000,1799069084533,'imgmean',NULL,NULL,NULL,NULL);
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
INSERT INTO "workflow_input" VALUES('c595184271984b5da1648d257a295b61.53c855b7','{"namedArgs":{},"positionalArgs":["c595184271984b5da1648d257a295b61","jobs"]}',1799069084000);
INSERT INTO "workflow_input" VALUES('ff412fff95544a8bb4e1f7adf449362a.c157bc3b','{"namedArgs":{},"positionalArgs":["ff412fff95544a8bb4e1f7adf449362a","jobs"]}',1799069085000);
INSERT INTO "workflow_input" VALUES('c7d3f5663c05476fa0b7c49b8e177061.94ea3abb','{"namedArgs":{},"positionalArgs":["c7d3f5663c05476fa0b7c49b8e177061","jobs"]}',1799069085000);
INSERT INTO "workflow_input" VALUES('d1db21b3030541fcbd17c055801af930.4e559f39','{"namedArgs":{},"positionalArgs":["d1db21b3030541fcbd17c055801af930","jobs"]}',1799069085000);
INSERT INTO "workflow_input" VALUES('25fefa920cc942399786a0612713cc51.b9443256','{"namedArgs":{},"positionalArgs":["25fefa920cc942399786a0612713cc51","jobs"]}',1799069085000);
INSERT INTO "workflow_input" VALUES('0f2a5ff5aa1b4139a7a8f8086bb48ff1.4a7cdb7d','{"namedArgs":{},"positionalArgs":["0f2a5ff5aa1b4139a7a8f8086bb48ff1","jobs"]}',1799069085000);
INSERT INTO "workflow_input" VALUES('d47687d95c7e4f2e95cb2b2847cbcd5a.649ae41a','{"namedArgs":{},"positionalArgs":["d47687d95c7e4f2e95cb2b2847cbcd5a","jobs"]}',1799069085000);
INSERT INTO "workflow_input" VALUES('3047f037a68a4be29447f65685b4838e.a6ccdfc8','{"namedArgs":{},"positionalArgs":["3047f037a68a4be29447f65685b4838e","jobs"]}',1799069086000);
INSERT INTO "workflow_input" VALUES('6f69d04f741e44e29bde00cac3369523.dd2e7eb5','{"namedArgs":{},"positionalArgs":["6f69d04f741e44e29bde00cac3369523","jobs"]}',1799069086000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('c595184271984b5da1648d257a295b61.53c855b7','null',NULL,1799069085000);
INSERT INTO "workflow_output" VALUES('ff412fff95544a8bb4e1f7adf449362a.c157bc3b','null',NULL,1799069085000);
INSERT INTO "workflow_output" VALUES('c7d3f5663c05476fa0b7c49b8e177061.94ea3abb','null',NULL,1799069085000);
INSERT INTO "workflow_output" VALUES('d1db21b3030541fcbd17c055801af930.4e559f39','null',NULL,1799069085000);
INSERT INTO "workflow_output" VALUES('25fefa920cc942399786a0612713cc51.b9443256','null',NULL,1799069085000);
INSERT INTO "workflow_output" VALUES('0f2a5ff5aa1b4139a7a8f8086bb48ff1.4a7cdb7d','null',NULL,1799069085000);
INSERT INTO "workflow_output" VALUES('d47687d95c7e4f2e95cb2b2847cbcd5a.649ae41a','null',NULL,1799069085000);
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
INSERT INTO "workflow_status" VALUES('c595184271984b5da1648d257a295b61.53c855b7','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'61cd1b3fff31',1799069084000,1799069085000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1799069084000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799069085000,'null',NULL,NULL,0,'imgmean','7654badb-760a-439f-9b6a-0a8907fd1f96',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('ff412fff95544a8bb4e1f7adf449362a.c157bc3b','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'61cd1b3fff31',1799069085000,1799069085000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1799069085000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799069085000,'null',NULL,NULL,0,'imgmean','ef7e1697-a840-428c-9058-0ddf703197b4',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('c7d3f5663c05476fa0b7c49b8e177061.94ea3abb','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'61cd1b3fff31',1799069085000,1799069085000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1799069085000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799069085000,'null',NULL,NULL,0,'imgmean','bf47c759-f1b6-404a-b5c7-1a5abfe60cf3',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('d1db21b3030541fcbd17c055801af930.4e559f39','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'61cd1b3fff31',1799069085000,1799069085000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1799069085000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799069085000,'null',NULL,NULL,0,'imgmean','2f000928-bc4d-459d-b9d3-68e77f1fd253',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('25fefa920cc942399786a0612713cc51.b9443256','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'61cd1b3fff31',1799069085000,1799069085000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1799069085000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799069085000,'null',NULL,NULL,0,'imgmean','b4a98e96-3050-464a-86e9-d450cbf01cca',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('0f2a5ff5aa1b4139a7a8f8086bb48ff1.4a7cdb7d','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'61cd1b3fff31',1799069085000,1799069085000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1799069085000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799069085000,'null',NULL,NULL,0,'imgmean','7aea2ea3-0489-481b-a1c9-1f8c92beda89',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('d47687d95c7e4f2e95cb2b2847cbcd5a.649ae41a','SUCCESS','run_job',NULL,NULL,NULL,NULL,NULL,NULL,'61cd1b3fff31',1799069085000,1799069085000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1799069085000,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1799069085000,'null',NULL,NULL,0,'imgmean','77d8c5ff-a21a-4244-a3e9-e7f0d7804cab',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('3047f037a68a4be29447f65685b4838e.a6ccdfc8','ENQUEUED','run_job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1799069086000,1799069086000,'1',NULL,NULL,NULL,0,'jobs',NULL,NULL,NULL,NULL,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'imgmean','41b9171d-09e9-4bb8-a57c-51d0c714aed0',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('6f69d04f741e44e29bde00cac3369523.dd2e7eb5','ENQUEUED','run_job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1799069086000,1799069086000,'1',NULL,NULL,NULL,0,'jobs',NULL,NULL,NULL,NULL,NULL,1,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'imgmean','38509784-581c-4d13-b4ef-618ee837379c',NULL,NULL,NULL,NULL,NULL);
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
