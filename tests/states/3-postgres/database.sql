SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.imgmean_counters (
    name text NOT NULL,
    label text NOT NULL,
    value double precision NOT NULL
);
CREATE TABLE public.imgmean_format (
    version integer NOT NULL,
    state_id text
);
CREATE TABLE public.imgmean_jobs (
    number bigint NOT NULL,
    id text NOT NULL,
    idempotency_key text,
    status text NOT NULL,
    request json NOT NULL,
    base bytea NOT NULL,
    starts integer NOT NULL,
    done bigint NOT NULL,
    total bigint,
    result json,
    error json,
    created_at double precision NOT NULL,
    started_at double precision,
    finished_at double precision,
    fingerprint text,
    fingerprints integer DEFAULT 0 NOT NULL,
    next_shard integer,
    schedule text,
    trigger text,
    settled text,
    change json,
    published boolean,
    waiting text,
    waiting_since double precision,
    waited double precision,
    retry_at double precision,
    settle_seconds double precision
);
CREATE SEQUENCE public.imgmean_jobs_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.imgmean_jobs_number_seq OWNED BY public.imgmean_jobs.number;
CREATE TABLE public.imgmean_schedules (
    number bigint NOT NULL,
    id text NOT NULL,
    request json NOT NULL,
    base bytea NOT NULL,
    created_at double precision NOT NULL,
    revision integer DEFAULT 0 NOT NULL,
    paused boolean NOT NULL,
    next_run_at double precision,
    waiting text,
    current_job text,
    tried text,
    latest_job text,
    computed_at double precision,
    fingerprint text,
    records bigint,
    failures integer DEFAULT 0 NOT NULL,
    error json,
    retry_at double precision,
    output_path bytea
);
CREATE SEQUENCE public.imgmean_schedules_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.imgmean_schedules_number_seq OWNED BY public.imgmean_schedules.number;
CREATE TABLE public.imgmean_turns (
    id text NOT NULL,
    job text NOT NULL,
    worker text NOT NULL
);
CREATE TABLE public.imgmean_workers (
    id text NOT NULL,
    about json NOT NULL,
    seen_at double precision NOT NULL
);
ALTER TABLE ONLY public.imgmean_jobs ALTER COLUMN number SET DEFAULT nextval('public.imgmean_jobs_number_seq'::regclass);
ALTER TABLE ONLY public.imgmean_schedules ALTER COLUMN number SET DEFAULT nextval('public.imgmean_schedules_number_seq'::regclass);
INSERT INTO public.imgmean_counters VALUES ('durations', '0.1', 1);
INSERT INTO public.imgmean_counters VALUES ('jobs', 'succeeded', 3);
INSERT INTO public.imgmean_counters VALUES ('records', 'read', 60);
INSERT INTO public.imgmean_counters VALUES ('records', 'reused', 0);
INSERT INTO public.imgmean_counters VALUES ('durations', '1.0', 2);
INSERT INTO public.imgmean_counters VALUES ('durations', 'sum', 0.30826735496520996);
INSERT INTO public.imgmean_counters VALUES ('jobs', 'failed', 3);
INSERT INTO public.imgmean_counters VALUES ('failures', 'bad_record', 3);
INSERT INTO public.imgmean_counters VALUES ('jobs', 'cancelled', 1);
INSERT INTO public.imgmean_format VALUES (3, 'gq_6nXiUdNDJQKPawjaNEPNJWZbcTT3sUwDtCsPiA84');
INSERT INTO public.imgmean_jobs VALUES (3, '81a163600b234fc4af893f591cb91cea', NULL, 'succeeded', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}', '\x2f64617461', 1, 20, 20, '{"count": 20, "skipped": 0, "reused": 0, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "unknown", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032)"}}, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "passed_over": 0, "notes": [], "gray_as_color": 0, "alpha_dropped": 0, "skipped_records": [], "source": "/data/train", "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2214545-1799065487438462257-1799069087438420844", "options": {"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": "native", "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false}, "device": "cpu", "gpu_decoded": 0, "seconds": 0.0104, "version": "0.1.0"}', NULL, 1799069089.8655202, 1799069089.8931637, 1799069089.9236186, NULL, 0, NULL, '2316febef4fa47719c9ee57b2e9a67eb', 'created', NULL, NULL, true, NULL, NULL, NULL, NULL, 60);
INSERT INTO public.imgmean_jobs VALUES (1, '51891451f3524c6dba3baffc683b99a8', NULL, 'succeeded', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": "rgb", "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "mean", "cache": true}', '\x2f64617461', 1, 20, 20, '{"count": 20, "skipped": 0, "reused": 0, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "rgb", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "torchvision": {"mean": [0.5067581699346405, 0.4788562091503268, 0.4903202614379085], "std": [0.29275816847546304, 0.2924510497758823, 0.30189950988240954], "order": "rgb", "range": "0-1", "snippet": "Normalize(mean=[0.506758, 0.478856, 0.49032], std=[0.292758, 0.292451, 0.3019])"}, "timm": {"mean": [0.5067581699346405, 0.4788562091503268, 0.4903202614379085], "std": [0.29275816847546304, 0.2924510497758823, 0.30189950988240954], "order": "rgb", "range": "0-1", "snippet": "mean=[0.506758, 0.478856, 0.49032], std=[0.292758, 0.292451, 0.3019]"}, "mmengine": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean=[129.223, 122.108, 125.032], std=[74.6533, 74.575, 76.9844]"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032)"}}, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "passed_over": 0, "notes": [], "gray_as_color": 0, "alpha_dropped": 0, "skipped_records": [], "source": "/data/train", "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2214545-1799065487438462257-1799069087438420844", "options": {"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": "native", "axes": null, "channel_order": "rgb", "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false}, "device": "cpu", "gpu_decoded": 0, "seconds": 0.1328, "version": "0.1.0"}', NULL, 1799069089.4015083, 1799069089.4545193, 1799069089.6092002, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (2, 'be6a240f7de049b2b479f1167554988a', NULL, 'failed', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}', '\x2f64617461', 1, 0, NULL, NULL, '{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}', 1799069089.7318068, 1799069089.8035834, 1799069089.825521, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (9, 'f5f394f5af1d42c6b1f56b3fa5da510b', NULL, 'queued', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "queued", "cache": true}', '\x2f64617461', 0, 0, NULL, NULL, NULL, 1799069092.313408, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (5, '950e465b4b314cd496a845693fa24885', NULL, 'failed', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}', '\x2f64617461', 1, 0, NULL, NULL, '{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}', 1799069090.4137533, 1799069090.4807951, 1799069090.5241094, NULL, 0, NULL, 'd9dc2e5b1cde4bb2a162a2951c5fc9db', 'created', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 60);
INSERT INTO public.imgmean_jobs VALUES (6, 'fd49256345ba4c13abe82ee6bdb999bf', NULL, 'failed', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}', '\x2f64617461', 1, 0, NULL, NULL, '{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}', 1799069090.6455529, 1799069090.8488774, 1799069090.8786032, NULL, 0, NULL, 'd9dc2e5b1cde4bb2a162a2951c5fc9db', 'manual', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (7, 'bc35999ac8ac41b78a8404243be14793', NULL, 'queued', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "settled", "cache": true}', '\x2f64617461', 0, 0, NULL, NULL, NULL, 1799069090.9457328, NULL, NULL, NULL, 0, NULL, '8fd4c7761b4446aa98a1fd08ae15433b', 'created', NULL, NULL, NULL, 'The dataset has just been written, and must hold still for 604800 s.', 1799069090.9818208, NULL, 1799670287.448115, 604800);
INSERT INTO public.imgmean_jobs VALUES (4, '2de02646451147ca852275c9fea2cee3', NULL, 'succeeded', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}', '\x2f64617461', 1, 20, 20, '{"count": 20, "skipped": 0, "reused": 0, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "unknown", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032)"}}, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "passed_over": 0, "notes": [], "gray_as_color": 0, "alpha_dropped": 0, "skipped_records": [], "source": "/data/train", "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2214545-1799065487438462257-1799069087438420844", "options": {"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": "native", "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false}, "device": "cpu", "gpu_decoded": 0, "seconds": 0.0398, "version": "0.1.0"}', NULL, 1799069090.012092, 1799069090.1290338, 1799069090.2521653, NULL, 0, NULL, '2316febef4fa47719c9ee57b2e9a67eb', 'manual', NULL, '{"count": 0, "channel_mean": [0.0, 0.0, 0.0], "channel_std": [0.0, 0.0, 0.0], "max_pixel": 0.0}', false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (8, 'e7c7e0a79a174261b25cd10f712e9153', NULL, 'cancelled', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}', '\x2f64617461', 0, 0, NULL, NULL, NULL, 1799069092.2926385, NULL, 1799069092.3060548, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.imgmean_schedules VALUES (3, '8fd4c7761b4446aa98a1fd08ae15433b', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "settled", "cache": true, "timezone": "UTC", "cron": null, "on_change": true, "settle_seconds": 604800.0}', '\x2f64617461', 1799069090.941658, 2, false, NULL, 'The dataset has just been written, and must hold still for 604800 s.', 'bc35999ac8ac41b78a8404243be14793', NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '\x2f646174612f736574746c6564');
INSERT INTO public.imgmean_schedules VALUES (1, '2316febef4fa47719c9ee57b2e9a67eb', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true, "timezone": "Europe/Paris", "cron": "0 3 1 1 *", "on_change": true, "settle_seconds": 60}', '\x2f64617461', 1799069089.8591664, 4, false, 1830304800, NULL, NULL, 'lmdb-1-12288-2214545-1799065487438462257-1799069087438420844', '2de02646451147ca852275c9fea2cee3', 1799069090.2754068, 'lmdb-1-12288-2214545-1799065487438462257-1799069087438420844', 20, 0, 'null', NULL, NULL);
INSERT INTO public.imgmean_schedules VALUES (2, 'd9dc2e5b1cde4bb2a162a2951c5fc9db', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true, "timezone": "Europe/Paris", "cron": "0 3 1 1 *", "on_change": true, "settle_seconds": 60}', '\x2f64617461', 1799069090.4116263, 5, true, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 2, '{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}', 1799069110.879444, NULL);
SELECT pg_catalog.setval('public.imgmean_jobs_number_seq', 9, true);
SELECT pg_catalog.setval('public.imgmean_schedules_number_seq', 3, true);
ALTER TABLE ONLY public.imgmean_counters
    ADD CONSTRAINT imgmean_counters_pkey PRIMARY KEY (name, label);
ALTER TABLE ONLY public.imgmean_jobs
    ADD CONSTRAINT imgmean_jobs_id_key UNIQUE (id);
ALTER TABLE ONLY public.imgmean_jobs
    ADD CONSTRAINT imgmean_jobs_idempotency_key_key UNIQUE (idempotency_key);
ALTER TABLE ONLY public.imgmean_jobs
    ADD CONSTRAINT imgmean_jobs_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.imgmean_schedules
    ADD CONSTRAINT imgmean_schedules_id_key UNIQUE (id);
ALTER TABLE ONLY public.imgmean_schedules
    ADD CONSTRAINT imgmean_schedules_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.imgmean_turns
    ADD CONSTRAINT imgmean_turns_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.imgmean_workers
    ADD CONSTRAINT imgmean_workers_pkey PRIMARY KEY (id);
CREATE INDEX imgmean_jobs_by_schedule ON public.imgmean_jobs USING btree (schedule, number);
CREATE INDEX imgmean_jobs_by_status ON public.imgmean_jobs USING btree (status, number);
CREATE INDEX imgmean_schedules_by_output ON public.imgmean_schedules USING hash (output_path);
