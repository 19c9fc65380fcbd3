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
CREATE TABLE public.imgmean_attempts (
    id text NOT NULL,
    job text NOT NULL,
    worker text NOT NULL
);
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
    attempts_since_progress integer NOT NULL,
    done bigint NOT NULL,
    total bigint,
    result json,
    error json,
    created_at double precision NOT NULL,
    started_at double precision,
    finished_at double precision,
    fingerprint text,
    versions_planned integer DEFAULT 0 NOT NULL,
    next_shard integer,
    schedule text,
    trigger text,
    settled_version text,
    change json,
    published boolean,
    waiting text,
    waiting_since double precision,
    waited double precision,
    retry_at double precision,
    settle_seconds double precision,
    phase text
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
    tried_version text,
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
INSERT INTO public.imgmean_counters VALUES ('durations', 'sum', 0.10488724708557129);
INSERT INTO public.imgmean_counters VALUES ('jobs', 'failed', 3);
INSERT INTO public.imgmean_counters VALUES ('failures', 'bad_record', 3);
INSERT INTO public.imgmean_counters VALUES ('jobs', 'cancelled', 1);
INSERT INTO public.imgmean_format VALUES (3, 'wK-4fl61uoZWrHrQlvaralvYwl39FTNv7pAsSmeV7WU');
INSERT INTO public.imgmean_jobs VALUES (3, '734bb3d2ab8d48e99c007932639f4dda', NULL, 'succeeded', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}', '\x2f64617461', 1, 20, 20, '{"count": 20, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "unknown", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "gray_as_color": 0, "alpha_dropped": 0, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "skipped": 0, "skipped_records": [], "passed_over": 0, "reused": 0, "notes": [], "device": "cpu", "gpu_decoded": 0, "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032)"}}, "source": "/data/train", "sources": [], "source_count": 1, "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2157504-1799067187504949808-1799070787504864520", "options": {"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": "native", "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false}, "seconds": 0.0059, "version": "0.1.0"}', NULL, 1799070789.3880858, 1799070789.4045253, 1799070789.4173613, NULL, 0, NULL, 'fb26890e71764505bda90dc3335174d5', 'created', NULL, NULL, true, NULL, NULL, NULL, NULL, 60, NULL);
INSERT INTO public.imgmean_jobs VALUES (1, '03e3cc3cfe584a8cbc6d0e6d88b266c4', NULL, 'succeeded', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": "rgb", "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "mean", "cache": true}', '\x2f64617461', 1, 20, 20, '{"count": 20, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "rgb", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "gray_as_color": 0, "alpha_dropped": 0, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "skipped": 0, "skipped_records": [], "passed_over": 0, "reused": 0, "notes": [], "device": "cpu", "gpu_decoded": 0, "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "torchvision": {"mean": [0.5067581699346405, 0.4788562091503268, 0.4903202614379085], "std": [0.29275816847546304, 0.2924510497758823, 0.30189950988240954], "order": "rgb", "range": "0-1", "snippet": "Normalize(mean=[0.506758, 0.478856, 0.49032], std=[0.292758, 0.292451, 0.3019])"}, "timm": {"mean": [0.5067581699346405, 0.4788562091503268, 0.4903202614379085], "std": [0.29275816847546304, 0.2924510497758823, 0.30189950988240954], "order": "rgb", "range": "0-1", "snippet": "mean=[0.506758, 0.478856, 0.49032], std=[0.292758, 0.292451, 0.3019]"}, "mmengine": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean=[129.223, 122.108, 125.032], std=[74.6533, 74.575, 76.9844]"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "rgb", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032)"}}, "source": "/data/train", "sources": [], "source_count": 1, "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2157504-1799067187504949808-1799070787504864520", "options": {"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": "native", "axes": null, "channel_order": "rgb", "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false}, "seconds": 0.0658, "version": "0.1.0"}', NULL, 1799070789.2206974, 1799070789.2478485, 1799070789.3260884, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (2, 'a9f62842e92c4822a2cab9644144a235', NULL, 'failed', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}', '\x2f64617461', 1, 0, NULL, NULL, '{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass `on_error=\"skip\"` to leave it out."}', 1799070789.3434446, 1799070789.3549042, 1799070789.3632207, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (5, 'fc937df607644f0fb8e6585f84423314', NULL, 'failed', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}', '\x2f64617461', 1, 0, NULL, NULL, '{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass `on_error=\"skip\"` to leave it out."}', 1799070789.5673752, 1799070789.5834768, 1799070789.5922577, NULL, 0, NULL, '0f5de94eb6614ed19a33f9c49c52e408', 'created', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 60, NULL);
INSERT INTO public.imgmean_jobs VALUES (6, '1377755016be4e90b0a3d0564169013f', NULL, 'failed', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true}', '\x2f64617461', 1, 0, NULL, NULL, '{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass `on_error=\"skip\"` to leave it out."}', 1799070789.6094775, 1799070789.625678, 1799070789.6356623, NULL, 0, NULL, '0f5de94eb6614ed19a33f9c49c52e408', 'manual', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (9, '57217eb20f9f4d68b979889316d21013', NULL, 'queued', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "queued", "cache": true}', '\x2f64617461', 0, 0, NULL, NULL, NULL, 1799070790.2751684, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'planning');
INSERT INTO public.imgmean_jobs VALUES (8, '265e53a2a5ad41ea8ff76aae9f574da0', NULL, 'cancelled', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}', '\x2f64617461', 0, 0, NULL, NULL, NULL, 1799070790.2539892, NULL, 1799070790.2672734, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (4, '455091e844c34ec2bb8803c9335c44e3', NULL, 'succeeded', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true}', '\x2f64617461', 1, 20, 20, '{"count": 20, "shape": [3, 6, 5], "no_mean_image": null, "pixel_type": "uint8", "value_max": 255.0, "channel_order": "unknown", "channel_mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "channel_std": [74.65333296124308, 74.57501769285, 76.98437502001444], "gray_as_color": 0, "alpha_dropped": 0, "labels": {"0": 20}, "shapes": {"3x6x5": 20}, "boxes": {}, "skipped": 0, "skipped_records": [], "passed_over": 0, "reused": 0, "notes": [], "device": "cpu", "gpu_decoded": 0, "presets": {"caffe": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean_value: 129.223 mean_value: 122.108 mean_value: 125.032"}, "opencv": {"mean": [129.22333333333333, 122.10833333333333, 125.03166666666667], "std": [74.65333296124308, 74.57501769285, 76.98437502001444], "order": "unknown", "range": "0-255", "snippet": "mean=(129.223, 122.108, 125.032)"}}, "source": "/data/train", "sources": [], "source_count": 1, "format": "lmdb", "layout": "Datum", "base": null, "fingerprint": "lmdb-1-12288-2157504-1799067187504949808-1799070787504864520", "options": {"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": "native", "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false}, "seconds": 0.0063, "version": "0.1.0"}', NULL, 1799070789.4504688, 1799070789.5316725, 1799070789.5454838, NULL, 0, NULL, 'fb26890e71764505bda90dc3335174d5', 'manual', NULL, '{"count": 0, "channel_mean": [0.0, 0.0, 0.0], "channel_std": [0.0, 0.0, 0.0], "max_pixel": 0.0}', false, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.imgmean_jobs VALUES (7, 'de3208e64c844d638a17b782c19a636d', NULL, 'queued', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "settled", "cache": true}', '\x2f64617461', 0, 0, NULL, NULL, NULL, 1799070789.6524618, NULL, NULL, NULL, 0, NULL, 'f414addc46b3420693ae6e751bcbc954', 'created', NULL, NULL, NULL, 'The dataset has just been written, and must hold still for 604800 s.', 1799070789.6712656, NULL, 1799671987.5110552, 604800, 'planning');
INSERT INTO public.imgmean_schedules VALUES (3, 'f414addc46b3420693ae6e751bcbc954', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": "settled", "cache": true, "timezone": "UTC", "cron": null, "on_change": true, "settle_seconds": 604800.0}', '\x2f64617461', 1799070789.6503022, 2, false, NULL, 'The dataset has just been written, and must hold still for 604800 s.', 'de3208e64c844d638a17b782c19a636d', NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, '\x2f646174612f736574746c6564');
INSERT INTO public.imgmean_schedules VALUES (1, 'fb26890e71764505bda90dc3335174d5', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "train", "output": null, "cache": true, "timezone": "Europe/Paris", "cron": "0 3 1 1 *", "on_change": true, "settle_seconds": 60}', '\x2f64617461', 1799070789.3847442, 4, false, 1830304800, NULL, NULL, 'lmdb-1-12288-2157504-1799067187504949808-1799070787504864520', '455091e844c34ec2bb8803c9335c44e3', 1799070789.5477183, 'lmdb-1-12288-2157504-1799067187504949808-1799070787504864520', 20, 0, 'null', NULL, NULL);
INSERT INTO public.imgmean_schedules VALUES (2, '0f5de94eb6614ed19a33f9c49c52e408', '{"device": "auto", "jpeg_decoder": "cpu", "resize": null, "color": null, "axes": null, "channel_order": null, "value_max": null, "on_error": "fail", "root_folder": null, "key": null, "blank": null, "phase": "train", "layer": null, "overwrite": false, "source": "bad", "output": null, "cache": true, "timezone": "Europe/Paris", "cron": "0 3 1 1 *", "on_change": true, "settle_seconds": 60}', '\x2f64617461', 1799070789.5655403, 5, true, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 2, '{"code": "bad_record", "message": "bad: record \"00000001\" is not a Caffe Datum with pixels in it (it starts 6e 6f 20 44 61 74 75 6d).\nMend or remove it, or pass `on_error=\"skip\"` to leave it out."}', 1799070809.636601, NULL);
SELECT pg_catalog.setval('public.imgmean_jobs_number_seq', 9, true);
SELECT pg_catalog.setval('public.imgmean_schedules_number_seq', 3, true);
ALTER TABLE ONLY public.imgmean_attempts
    ADD CONSTRAINT imgmean_attempts_pkey PRIMARY KEY (id);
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
ALTER TABLE ONLY public.imgmean_workers
    ADD CONSTRAINT imgmean_workers_pkey PRIMARY KEY (id);
CREATE INDEX imgmean_jobs_by_schedule ON public.imgmean_jobs USING btree (schedule, number);
CREATE INDEX imgmean_jobs_by_status ON public.imgmean_jobs USING btree (status, number);
CREATE INDEX imgmean_schedules_by_output ON public.imgmean_schedules USING hash (output_path);
