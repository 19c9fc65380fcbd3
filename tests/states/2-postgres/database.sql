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
INSERT INTO public.imgmean_counters VALUES ('jobs', 'succeeded', 3);
INSERT INTO public.imgmean_counters VALUES ('records', 'read', 60);
INSERT INTO public.imgmean_counters VALUES ('records', 'reused', 0);
INSERT INTO public.imgmean_counters VALUES ('durations', '0.1', 3);
INSERT INTO public.imgmean_counters VALUES ('durations', 'sum', 0.12488174438476562);
INSERT INTO public.imgmean_counters VALUES ('jobs', 'failed', 3);
INSERT INTO public.imgmean_counters VALUES ('failures', 'bad_record', 3);
INSERT INTO public.imgmean_counters VALUES ('jobs', 'cancelled', 1);
INSERT INTO public.imgmean_format VALUES (2, '4xArf6UvtG9ZOeLgXGuGK-EgdEmLOUjokNZD9vwf2GE');
INSERT INTO public.imgmean_jobs VALUES (6, '58dd30a6260a4cb78af1ea48cd4f61e6', NULL, 'failed', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}', '\x2f64617461', 1, 0, NULL, NULL, '{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}', 1798891807.7819762, 1798891808.0457032, 1798891808.0620828, NULL, 0, NULL, 'aa6a7b5160144e3aa98e2ea1506a3e80', 'manual', NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (1, 'ee6edce225e7402bad6aa888ba0cec86', NULL, 'succeeded', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": "rgb", "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "mean", "cache": true}', '\x2f64617461', 1, 20, 20, '{"count": 20, "skipped": 0, "reused": 0, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "rgb", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "torchvision": {"mean": [0.5067581699346405, 0.4788562091503268, 0.4903202614379085], "std": [0.29275816847546304, 0.2924510497758823, 0.30189950988240954], "order": "rgb", "range": "0-1", "snippet": "Normalize(mean=[0.506758, 0.478856, 0.49032], std=[0.292758, 0.292451, 0.3019])"}, "timm": {"mean": [0.5067581699346405, 0.4788562091503268, 0.4903202614379085], "std": [0.29275816847546304, 0.2924510497758823, 0.30189950988240954], "order": "rgb", "range": "0-1", "snippet": "mean=[0.506758, 0.478856, 0.49032], std=[0.292758, 0.292451, 0.3019]"}, "mmengine": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean=[129.223, 122.108, 125.032], std=[74.6533, 74.575, 76.9844]"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032,)"}}, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "passed_over": 0, "notes": [], "gray_as_color": 0, "alpha_dropped": 0, "skipped_records": [], "source": "/data/train", "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2192288-1798891803028630603-1798891803028630603", "options": {"device": "auto", "resize": null, "color": "native", "axes": null, "channel_order": "rgb", "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false}, "device": "cpu", "seconds": 0.0786, "version": "0.1.0"}', NULL, 1798891806.128472, 1798891806.3169384, 1798891806.4075668, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (2, 'cb03b7dee2e64dd688c2e46565825eaa', NULL, 'failed', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}', '\x2f64617461', 1, 0, NULL, NULL, '{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}', 1798891806.473692, 1798891806.7272666, 1798891806.7474313, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (4, '13b7caf02f1940cda35dd52559f95787', NULL, 'succeeded', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}', '\x2f64617461', 1, 20, 20, '{"count": 20, "skipped": 0, "reused": 0, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "unknown", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032,)"}}, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "passed_over": 0, "notes": [], "gray_as_color": 0, "alpha_dropped": 0, "skipped_records": [], "source": "/data/train", "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2192288-1798891803028630603-1798891803028630603", "options": {"device": "auto", "resize": null, "color": "native", "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false}, "device": "cpu", "seconds": 0.0069, "version": "0.1.0"}', NULL, 1798891807.120833, 1798891807.382541, 1798891807.397402, NULL, 0, NULL, '8e5a9fc16e3c47eca7f5b3b87dcb338f', 'manual', NULL, '{"count": 0, "channel_mean": [0.0, 0.0, 0.0], "channel_std": [0.0, 0.0, 0.0], "max_pixel": 0.0}', false);
INSERT INTO public.imgmean_jobs VALUES (7, 'dfa43b1d11504ade9db90df4f6bb65c8', NULL, 'cancelled', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}', '\x2f64617461', 0, 0, NULL, NULL, NULL, 1798891809.6121874, NULL, 1798891809.6444979, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (3, '6aae4bb0964d49258227895129cac5dd', NULL, 'succeeded', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}', '\x2f64617461', 1, 20, 20, '{"count": 20, "skipped": 0, "reused": 0, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "unknown", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032,)"}}, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "passed_over": 0, "notes": [], "gray_as_color": 0, "alpha_dropped": 0, "skipped_records": [], "source": "/data/train", "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2192288-1798891803028630603-1798891803028630603", "options": {"device": "auto", "resize": null, "color": "native", "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false}, "device": "cpu", "seconds": 0.0077, "version": "0.1.0"}', NULL, 1798891806.8236918, 1798891807.0570145, 1798891807.0764067, NULL, 0, NULL, '8e5a9fc16e3c47eca7f5b3b87dcb338f', 'created', NULL, NULL, true);
INSERT INTO public.imgmean_jobs VALUES (5, '0ecb28a597a24c6493669b2356e37c19', NULL, 'failed', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}', '\x2f64617461', 1, 0, NULL, NULL, '{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}', 1798891807.474068, 1798891807.7131958, 1798891807.7248535, NULL, 0, NULL, 'aa6a7b5160144e3aa98e2ea1506a3e80', 'created', NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (8, 'dc461c7b40124a53aef2e505a7b4b99f', NULL, 'queued', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "queued", "cache": true}', '\x2f64617461', 0, 0, NULL, NULL, NULL, 1798891809.6626682, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.imgmean_schedules VALUES (1, '8e5a9fc16e3c47eca7f5b3b87dcb338f', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true, "cron": "0 3 1 1 *", "timezone": "Europe/Paris", "on_change": true, "settle_seconds": 60}', '\x2f64617461', 1798891806.8153963, 4, false, 1830304800, NULL, NULL, 'lmdb-1-12288-2192288-1798891803028630603-1798891803028630603', '13b7caf02f1940cda35dd52559f95787', 1798891807.3996305, 'lmdb-1-12288-2192288-1798891803028630603-1798891803028630603', 20, 0, 'null', NULL);
INSERT INTO public.imgmean_schedules VALUES (2, 'aa6a7b5160144e3aa98e2ea1506a3e80', '{"device": "auto", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true, "cron": "0 3 1 1 *", "timezone": "Europe/Paris", "on_change": true, "settle_seconds": 60}', '\x2f64617461', 1798891807.4715676, 5, true, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 2, '{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass --on-error skip to leave it out."}', 1798891828.063809);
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
CREATE INDEX imgmean_jobs_by_schedule ON public.imgmean_jobs USING btree (schedule, number);
CREATE INDEX imgmean_jobs_by_status ON public.imgmean_jobs USING btree (status, number);
