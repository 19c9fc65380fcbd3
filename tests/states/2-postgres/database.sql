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
    published boolean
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
    retry_at double precision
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
INSERT INTO public.imgmean_counters VALUES ('durations', '1.0', 1);
INSERT INTO public.imgmean_counters VALUES ('jobs', 'succeeded', 3);
INSERT INTO public.imgmean_counters VALUES ('records', 'read', 60);
INSERT INTO public.imgmean_counters VALUES ('records', 'reused', 0);
INSERT INTO public.imgmean_counters VALUES ('durations', '0.1', 2);
INSERT INTO public.imgmean_counters VALUES ('durations', 'sum', 0.37256431579589844);
INSERT INTO public.imgmean_counters VALUES ('jobs', 'failed', 3);
INSERT INTO public.imgmean_counters VALUES ('failures', 'bad_record', 3);
INSERT INTO public.imgmean_counters VALUES ('jobs', 'cancelled', 1);
INSERT INTO public.imgmean_format VALUES (2, 'EC4LHyHImECdru9pqE7g399QWT_VPCS4ZD4WRBVzFAU');
INSERT INTO public.imgmean_jobs VALUES (5, '3f73de4ccdff4f939564ed642592934a', NULL, 'failed', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}', '\x2f64617461', 1, 0, NULL, NULL, '{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}', 1798890424.7797976, 1798890425.1422021, 1798890425.2268615, NULL, 0, NULL, '83733d8a8b754a33bda1cc2f994999c1', 'created', NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (1, 'ca874a163b124a7a94ab6ce009bfe278', NULL, 'succeeded', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": "rgb", "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "mean", "cache": true}', '\x2f64617461', 1, 20, 20, '{"count": 20, "skipped": 0, "reused": 0, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "rgb", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "torchvision": {"mean": [0.5067581699346405, 0.4788562091503268, 0.4903202614379085], "std": [0.29275816847546304, 0.2924510497758823, 0.30189950988240954], "order": "rgb", "range": "0-1", "snippet": "Normalize(mean=[0.506758, 0.478856, 0.49032], std=[0.292758, 0.292451, 0.3019])"}, "timm": {"mean": [0.5067581699346405, 0.4788562091503268, 0.4903202614379085], "std": [0.29275816847546304, 0.2924510497758823, 0.30189950988240954], "order": "rgb", "range": "0-1", "snippet": "mean=[0.506758, 0.478856, 0.49032], std=[0.292758, 0.292451, 0.3019]"}, "mmengine": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean=[129.223, 122.108, 125.032], std=[74.6533, 74.575, 76.9844]"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032,)"}}, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "passed_over": 0, "notes": [], "gray_as_color": 0, "alpha_dropped": 0, "skipped_records": [], "source": "/data/train", "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2703702-1798890415168032464-1798890415168032464", "options": {"device": "auto", "resize": null, "color": "native", "axes": null, "channel_order": "rgb", "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false}, "device": "cpu", "seconds": 0.1858, "version": "0.1.0"}', NULL, 1798890422.7683837, 1798890423.0723522, 1798890423.3021626, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (2, '3f3b9305a47343a6ac16a0a2d12ff9ee', NULL, 'failed', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}', '\x2f64617461', 1, 0, NULL, NULL, '{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}', 1798890423.4060442, 1798890423.6982841, 1798890423.724461, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (4, '00267395e71b4cd1bbd77b9610d1ff62', NULL, 'succeeded', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}', '\x2f64617461', 1, 20, 20, '{"count": 20, "skipped": 0, "reused": 0, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "unknown", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032,)"}}, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "passed_over": 0, "notes": [], "gray_as_color": 0, "alpha_dropped": 0, "skipped_records": [], "source": "/data/train", "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2703702-1798890415168032464-1798890415168032464", "options": {"device": "auto", "resize": null, "color": "native", "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false}, "device": "cpu", "seconds": 0.0189, "version": "0.1.0"}', NULL, 1798890424.3424327, 1798890424.5751805, 1798890424.6471293, NULL, 0, NULL, 'bc06c3b7573645c485867a4eda06e614', 'manual', NULL, '{"count": 0, "channel_mean": [0.0, 0.0, 0.0], "channel_std": [0.0, 0.0, 0.0], "max_pixel": 0.0}', false);
INSERT INTO public.imgmean_jobs VALUES (7, 'c731ff9f232d4c7a96cdecb79eae0161', NULL, 'cancelled', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}', '\x2f64617461', 0, 0, NULL, NULL, NULL, 1798890428.0075908, NULL, 1798890428.051346, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (6, 'ad401c99a4d44b0ba3b72231f86f46e9', NULL, 'failed', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}', '\x2f64617461', 1, 0, NULL, NULL, '{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}', 1798890425.9014142, 1798890426.1643476, 1798890426.234306, NULL, 0, NULL, '83733d8a8b754a33bda1cc2f994999c1', 'manual', NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (3, '1dd7532863cb4db9bfa5439702c8b8f5', NULL, 'succeeded', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}', '\x2f64617461', 1, 20, 20, '{"count": 20, "skipped": 0, "reused": 0, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "unknown", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032,)"}}, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "passed_over": 0, "notes": [], "gray_as_color": 0, "alpha_dropped": 0, "skipped_records": [], "source": "/data/train", "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2703702-1798890415168032464-1798890415168032464", "options": {"device": "auto", "resize": null, "color": "native", "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false}, "device": "cpu", "seconds": 0.0198, "version": "0.1.0"}', NULL, 1798890423.8585565, 1798890424.0964065, 1798890424.1672115, NULL, 0, NULL, 'bc06c3b7573645c485867a4eda06e614', 'created', NULL, NULL, true);
INSERT INTO public.imgmean_jobs VALUES (8, 'b4fd3e9614d34d4db02d9f9ca8244215', NULL, 'queued', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "queued", "cache": true}', '\x2f64617461', 0, 0, NULL, NULL, NULL, 1798890428.0834858, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.imgmean_schedules VALUES (1, 'bc06c3b7573645c485867a4eda06e614', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true, "cron": "0 3 1 1 *", "timezone": "Europe/Paris", "on_change": true, "settle_seconds": 60}', '\x2f64617461', 1798890423.8444495, 4, false, 1830304800, NULL, NULL, 'lmdb-1-12288-2703702-1798890415168032464-1798890415168032464', '00267395e71b4cd1bbd77b9610d1ff62', 1798890424.6558065, 'lmdb-1-12288-2703702-1798890415168032464-1798890415168032464', 20, 0, 'null', NULL);
INSERT INTO public.imgmean_schedules VALUES (2, '83733d8a8b754a33bda1cc2f994999c1', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true, "cron": "0 3 1 1 *", "timezone": "Europe/Paris", "on_change": true, "settle_seconds": 60}', '\x2f64617461', 1798890424.7765968, 5, true, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 2, '{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}', 1798890446.2431464);
SELECT pg_catalog.setval('public.imgmean_jobs_number_seq', 8, true);
SELECT pg_catalog.setval('public.imgmean_schedules_number_seq', 2, true);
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
CREATE INDEX ix_imgmean_jobs_schedule ON public.imgmean_jobs USING btree (schedule);
CREATE INDEX ix_imgmean_jobs_status ON public.imgmean_jobs USING btree (status);
