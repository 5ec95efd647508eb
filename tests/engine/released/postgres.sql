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
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.cited (
    job_id text NOT NULL,
    snapshot_id text NOT NULL
);
CREATE TABLE public.domain_counts (
    hostname text NOT NULL,
    port integer NOT NULL,
    name text NOT NULL,
    day integer NOT NULL,
    ok bigint NOT NULL,
    fail bigint NOT NULL,
    seconds double precision NOT NULL,
    last_at double precision NOT NULL,
    last_ok boolean NOT NULL
);
CREATE TABLE public.hosts (
    host text NOT NULL,
    claimed_at double precision DEFAULT '0'::double precision NOT NULL,
    next_at double precision DEFAULT '0'::double precision NOT NULL,
    paused_until double precision DEFAULT '0'::double precision NOT NULL,
    crawl_delay double precision DEFAULT '0'::double precision NOT NULL,
    strikes integer DEFAULT 0 NOT NULL,
    barred_until double precision DEFAULT '0'::double precision NOT NULL
);
CREATE TABLE public.jobs (
    id text NOT NULL,
    kind text NOT NULL,
    state text NOT NULL,
    label text NOT NULL,
    spec json NOT NULL,
    context json NOT NULL,
    private_hosts json NOT NULL,
    pool text NOT NULL,
    parent_id text,
    idempotency_key text,
    request_digest text,
    scope_key text,
    trace text,
    total integer DEFAULT 0 NOT NULL,
    done integer DEFAULT 0 NOT NULL,
    failed integer DEFAULT 0 NOT NULL,
    skipped integer DEFAULT 0 NOT NULL,
    cancelled integer DEFAULT 0 NOT NULL,
    pending integer DEFAULT 0 NOT NULL,
    admitted integer DEFAULT 0 NOT NULL,
    result json,
    snapshot_id text,
    error_code text,
    error_message text,
    warnings json NOT NULL,
    created_at double precision NOT NULL,
    started_at double precision,
    finished_at double precision,
    deleted boolean,
    CONSTRAINT ck_jobs_counts CHECK (((pending >= 0) AND ((((done + failed) + skipped) + cancelled) <= total))),
    CONSTRAINT ck_jobs_finished CHECK (((finished_at IS NULL) = (state = ANY (ARRAY['queued'::text, 'running'::text])))),
    CONSTRAINT ck_jobs_state CHECK ((state = ANY (ARRAY['queued'::text, 'running'::text, 'succeeded'::text, 'failed'::text, 'cancelled'::text])))
);
CREATE TABLE public.library (
    url_key text NOT NULL,
    snapshot_id text NOT NULL
);
CREATE TABLE public.metric_totals (
    name text NOT NULL,
    labels text NOT NULL,
    part text NOT NULL,
    value double precision NOT NULL
);
CREATE TABLE public.pages (
    key text NOT NULL,
    snapshot_id text NOT NULL,
    digest text NOT NULL,
    etag text,
    last_modified text,
    address text,
    checked_at double precision NOT NULL,
    stale boolean NOT NULL
);
CREATE TABLE public.passage_index (
    id bigint NOT NULL,
    terms tsvector NOT NULL
);
ALTER TABLE ONLY public.passage_index ALTER COLUMN terms SET STATISTICS 0;
CREATE TABLE public.passage_sets (
    text_id bigint NOT NULL,
    passages integer DEFAULT 0 NOT NULL,
    body bytea NOT NULL
);
CREATE TABLE public.queues (
    job_id text NOT NULL,
    lane text NOT NULL,
    host text NOT NULL,
    due_at double precision NOT NULL
);
CREATE TABLE public.refs (
    id bigint NOT NULL,
    url_key text NOT NULL,
    url text NOT NULL
);
CREATE SEQUENCE public.refs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.refs_id_seq OWNED BY public.refs.id;
CREATE TABLE public.robots_files (
    origin text NOT NULL,
    body bytea NOT NULL,
    fetched_at double precision NOT NULL
);
CREATE TABLE public.search_cache (
    key text NOT NULL,
    reply json NOT NULL,
    expires_at double precision NOT NULL
);
CREATE TABLE public.skipped_links (
    job_id text NOT NULL,
    key text NOT NULL,
    url text NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.snapshots (
    id text NOT NULL,
    text_id bigint NOT NULL,
    url text NOT NULL,
    final_url text NOT NULL,
    title text NOT NULL,
    byline text,
    published text,
    language text,
    tier text NOT NULL,
    fetched_at double precision NOT NULL,
    archived_at double precision,
    attempts json NOT NULL,
    warnings json NOT NULL,
    links bytea NOT NULL,
    screenshot bytea,
    library_key text
);
CREATE TABLE public.steps (
    id bigint NOT NULL,
    job_id text NOT NULL,
    key text NOT NULL,
    handler text NOT NULL,
    lane text NOT NULL,
    host text NOT NULL,
    resource text,
    payload json NOT NULL,
    saved json,
    is_item boolean NOT NULL,
    priority integer NOT NULL,
    state text NOT NULL,
    run_at double precision NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    losses integer DEFAULT 0 NOT NULL,
    worker text,
    token text,
    lease_until double precision,
    result json,
    error_code text,
    error_message text,
    title text,
    snippet text,
    snapshot_id text,
    landed_key text,
    identity text,
    is_canonical boolean,
    change text,
    finished_at double precision,
    CONSTRAINT ck_steps_lease CHECK (((state = 'running'::text) = ((token IS NOT NULL) AND (lease_until IS NOT NULL)))),
    CONSTRAINT ck_steps_state CHECK ((state = ANY (ARRAY['held'::text, 'queued'::text, 'running'::text, 'waiting'::text, 'done'::text, 'failed'::text, 'skipped'::text, 'cancelled'::text])))
);
CREATE SEQUENCE public.steps_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.steps_id_seq OWNED BY public.steps.id;
CREATE TABLE public.texts (
    id bigint NOT NULL,
    digest text NOT NULL,
    body bytea NOT NULL
);
CREATE SEQUENCE public.texts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.texts_id_seq OWNED BY public.texts.id;
CREATE TABLE public.waits (
    job_id text NOT NULL,
    awaited_key text NOT NULL,
    step_id bigint NOT NULL
);
CREATE TABLE public.workers (
    id text NOT NULL,
    role text NOT NULL,
    pool text,
    capabilities json NOT NULL,
    started_at double precision NOT NULL,
    seen_at double precision NOT NULL,
    alive_until double precision NOT NULL,
    disk_full boolean
);
ALTER TABLE ONLY public.refs ALTER COLUMN id SET DEFAULT nextval('public.refs_id_seq'::regclass);
ALTER TABLE ONLY public.steps ALTER COLUMN id SET DEFAULT nextval('public.steps_id_seq'::regclass);
ALTER TABLE ONLY public.texts ALTER COLUMN id SET DEFAULT nextval('public.texts_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('0005');
INSERT INTO public.cited VALUES ('487e6bb7a1378aa6c6b9f4f2', '1a2b181e98bd4435f7b937d');
INSERT INTO public.cited VALUES ('49f4f55482ee4dd0195f6053', '1a2b181e9eb9aa4a20c8b0c');
INSERT INTO public.cited VALUES ('89ff07db332ec17328107ce4', '1a2b181e9eb9aa4a20c8b0c');
INSERT INTO public.domain_counts VALUES ('manual.test', 0, 'robots.txt', 20813, 1, 0, 0, 1798274410.849479, true);
INSERT INTO public.domain_counts VALUES ('manual.test', 0, 'http/excused', 20813, 0, 2, 0.0024000000000000002, 1798274411.149398, false);
INSERT INTO public.domain_counts VALUES ('manual.test', 0, 'http', 20813, 17, 0, 0.0633, 1798274411.529352, true);
INSERT INTO public.hosts VALUES ('manual.test', 0, 0, 0, 0, 0, 0);
INSERT INTO public.hosts VALUES ('', 0, 0, 0, 0, 0, 0);
INSERT INTO public.jobs VALUES ('8cb9bffb656877e11a0aa771', 'fetch', 'succeeded', 'http://manual.test/single', '{"url":"http://manual.test/single","target_selector":"main p"}', '{}', '[]', 'b6647c73df02a2cb', NULL, NULL, NULL, NULL, NULL, 1, 1, 0, 0, 0, 0, 0, '{"url":"http://manual.test/single","attempts":[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0016}]}', '1a2b181ea63d7d383b0d55f', NULL, NULL, '[]', 1798274411.087199, 1798274411.101354, 1798274411.108389, NULL);
INSERT INTO public.jobs VALUES ('a0e75f44bc0ca3e7e5fa00af', 'crawl', 'succeeded', 'http://manual.test/docs/', '{"url":"http://manual.test/docs/"}', '{"max_pages":100,"scope":{"url":"http://manual.test/docs/","max_depth":null,"exclude_path":null,"include":[],"exclude":[],"same_domain_only":true},"earlier":[]}', '[]', 'b6647c73df02a2cb', NULL, NULL, NULL, '82958355894b970540170907a690ad49', NULL, 5, 4, 0, 1, 0, 0, 4, '{"scope":"http://manual.test/docs/","stopped_by":"complete","not_followed":{"out_of_scope":1},"changes":{"new":4}}', NULL, NULL, NULL, '[]', 1798274410.788787, 1798274410.818857, 1798274410.925786, NULL);
INSERT INTO public.jobs VALUES ('e406cb4291513843b127d9c7', 'crawl', 'succeeded', 'http://manual.test/docs/', '{"url":"http://manual.test/docs/"}', '{"max_pages":100,"scope":{"url":"http://manual.test/docs/","max_depth":null,"exclude_path":null,"include":[],"exclude":[],"same_domain_only":true},"earlier":["a0e75f44bc0ca3e7e5fa00af"]}', '[]', 'b6647c73df02a2cb', NULL, NULL, NULL, '82958355894b970540170907a690ad49', NULL, 6, 4, 0, 2, 0, 0, 5, '{"scope":"http://manual.test/docs/","stopped_by":"complete","not_followed":{"out_of_scope":1},"changes":{"changed":1,"new":1,"removed":1,"unchanged":2,"previous_job_id":"a0e75f44bc0ca3e7e5fa00af"}}', NULL, NULL, NULL, '[]', 1798274410.943942, 1798274410.952856, 1798274411.027707, NULL);
INSERT INTO public.jobs VALUES ('9de9c70ed37d5f968775b1e6', 'fetch', 'succeeded', 'http://manual.test/moved', '{"url":"http://manual.test/moved"}', '{}', '[]', 'b6647c73df02a2cb', NULL, 'once', '7a84e061283ce750fc457ea04b62e527', NULL, NULL, 1, 1, 0, 0, 0, 0, 0, '{"url":"http://manual.test/moved","attempts":[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0027}]}', '1a2b181ea3e65f61af2daee', NULL, NULL, '[]', 1798274411.047323, 1798274411.061323, 1798274411.071253, NULL);
INSERT INTO public.jobs VALUES ('3b04d090caa1f9e4c5087779', 'fetch', 'succeeded', 'http://manual.test/moved', '{"url":"http://manual.test/moved"}', '{}', '[]', 'b6647c73df02a2cb', NULL, NULL, NULL, NULL, NULL, 1, 1, 0, 0, 0, 0, 0, '{"url":"http://manual.test/moved","cached":true}', '1a2b181ea3e65f61af2daee', NULL, NULL, '[]', 1798274411.08298, 1798274411.08298, 1798274411.08298, NULL);
INSERT INTO public.jobs VALUES ('8c7ca655d534812b6f6be0cf', 'fetch', 'failed', 'http://manual.test/missing', '{"url":"http://manual.test/missing"}', '{}', '[]', 'b6647c73df02a2cb', NULL, NULL, NULL, NULL, NULL, 1, 0, 1, 0, 0, 0, 0, NULL, NULL, 'not_found', 'The server answered 404 Not Found. Check the address, or try the archive.', '[]', 1798274411.119046, 1798274411.14369, 1798274411.149398, NULL);
INSERT INTO public.jobs VALUES ('89ff07db332ec17328107ce4', 'batch', 'succeeded', '6 items', '{}', '{}', '[]', 'b6647c73df02a2cb', NULL, NULL, NULL, NULL, NULL, 6, 5, 1, 0, 0, 0, 0, '{}', NULL, NULL, NULL, '[]', 1798274411.297926, 1798274411.31467, 1798274411.330348, NULL);
INSERT INTO public.jobs VALUES ('487e6bb7a1378aa6c6b9f4f2', 'search', 'succeeded', 'turbine governor', '{"source":"library","content":"highlights","query":["turbine governor"]}', '{}', '[]', 'b6647c73df02a2cb', NULL, NULL, NULL, NULL, NULL, 1, 1, 0, 0, 0, 0, 0, '{"job_id":"","warnings":[],"results":[{"url":"http://manual.test/docs/governor","title":"Governor","score":1.0,"relevance":null,"snippet":"Governor A centrifugal governor keeps the turbine at a steady speed. Gr\u00f6\u00dfe and \u6c34\u8eca are kept as written.","ref":1,"published":null,"engines":[],"snapshot_id":"1a2b181e98bd4435f7b937d","passages":[{"text":"# Governor\n\nA centrifugal governor keeps the turbine at a steady speed. Gr\u00f6\u00dfe and \u6c34\u8eca are kept as written.","snapshot_id":"1a2b181e98bd4435f7b937d","start":0,"end":105,"heading":"Governor","fenced":null}],"markdown":null,"error":null}],"ranker":"bm25","queries":["turbine governor"],"cached":false,"answers":[],"infoboxes":[],"corrections":[],"suggestions":[]}', NULL, NULL, NULL, '[]', 1798274411.156971, 1798274411.181348, 1798274411.233036, NULL);
INSERT INTO public.jobs VALUES ('49f4f55482ee4dd0195f6053', 'summarize', 'succeeded', 'How often must the bearings be greased?', '{"source":"library","job_id":"e406cb4291513843b127d9c7","query":["How often must the bearings be greased?"]}', '{}', '[]', 'b6647c73df02a2cb', NULL, NULL, NULL, NULL, NULL, 1, 1, 0, 0, 0, 0, 0, '{"job_id":"","warnings":[],"answer":"--- summarization unavailable (not_configured: no language model; set OLLAMA_URL, LLM_BASE_URL or FETCHYARD_LLM_LOCAL_MODEL) ---\n\n**Bearings**: The bearings must be greased every 300 hours of running. [1]","mode":"extractive","citations":[{"n":1,"url":"http://manual.test/docs/bearings","title":"Bearings","snapshot_id":"1a2b181e9eb9aa4a20c8b0c","start":12,"end":68,"quote":"The bearings must be greased every 300 hours of running.","heading":"Bearings"}],"unsupported":[],"sources":[{"n":1,"url":"http://manual.test/docs/bearings","title":"Bearings","snapshot_id":"1a2b181e9eb9aa4a20c8b0c","start":0,"end":68,"quote":"# Bearings\n\nThe bearings must be greased every 300 hours of running.","heading":"Bearings"}],"ranker":"bm25","model":null}', NULL, NULL, NULL, '[]', 1798274411.24666, 1798274411.267265, 1798274411.289895, NULL);
INSERT INTO public.jobs VALUES ('71522a15dc3ad478e2e89779', 'crawl', 'running', 'http://manual.test/blog/', '{"url":"http://manual.test/blog/"}', '{"max_pages":100,"scope":{"url":"http://manual.test/blog/","max_depth":null,"exclude_path":null,"include":[],"exclude":[],"same_domain_only":true},"earlier":[]}', '[]', 'b6647c73df02a2cb', NULL, NULL, NULL, 'a608cb2e3608c2e4ff268db7bb0b1e09', NULL, 3, 2, 0, 0, 0, 1, 3, NULL, NULL, NULL, NULL, '[]', 1798274411.34465, 1798274411.357544, NULL, NULL);
INSERT INTO public.jobs VALUES ('362441c680c875d42c53cd0e', 'summarize', 'running', 'What is the tailrace?', '{"source":"web","urls":["http://manual.test/late/summary"],"query":["What is the tailrace?"]}', '{}', '[]', 'b6647c73df02a2cb', NULL, NULL, NULL, NULL, NULL, 1, 0, 0, 0, 0, 2, 0, NULL, NULL, NULL, NULL, '[]', 1798274411.357574, 1798274411.386452, NULL, NULL);
INSERT INTO public.jobs VALUES ('346ed7ea26cd3a2e10b78552', 'crawl', 'running', 'http://manual.test/news/', '{"url":"http://manual.test/news/"}', '{"max_pages":100,"scope":{"url":"http://manual.test/news/","max_depth":null,"exclude_path":null,"include":[],"exclude":[],"same_domain_only":true},"earlier":[]}', '[]', 'b6647c73df02a2cb', '921a8201fa454253bb695cbe', '921a8201fa454253bb695cbe:row:2', NULL, 'd3dc0e56a56fea912744d62b8a15075b', NULL, 2, 1, 0, 0, 0, 1, 2, NULL, NULL, NULL, NULL, '[]', 1798274411.366841, 1798274411.477602, NULL, NULL);
INSERT INTO public.jobs VALUES ('28c0698dd33499270c249943', 'crawl', 'cancelled', 'http://manual.test/row', '{"url":"http://manual.test/row"}', '{"max_pages":100}', '[]', 'b6647c73df02a2cb', NULL, NULL, NULL, NULL, NULL, 1, 0, 0, 0, 1, 0, 1, '{"scope":"http://manual.test/row","stopped_by":"cancelled","not_followed":{},"changes":{"new":0}}', NULL, NULL, NULL, '[]', 1798274414.589949, NULL, 1798274414.595521, NULL);
INSERT INTO public.jobs VALUES ('921a8201fa454253bb695cbe', 'batch', 'running', '4 items', '{}', '{}', '[]', 'b6647c73df02a2cb', NULL, NULL, NULL, NULL, NULL, 4, 1, 0, 0, 0, 4, 0, NULL, NULL, NULL, NULL, '[]', 1798274411.351557, 1798274411.357544, NULL, NULL);
INSERT INTO public.jobs VALUES ('26929573624ac3eaeaa24c75', 'search', 'queued', 'sluice gate', '{"source":"library","query":["sluice gate"]}', '{}', '[]', 'b6647c73df02a2cb', NULL, NULL, NULL, NULL, NULL, 1, 0, 0, 0, 0, 1, 0, NULL, NULL, NULL, NULL, '[]', 1798274414.581107, NULL, NULL, NULL);
INSERT INTO public.library VALUES ('1c57e652a14842182b42c1d6728d55d6', '1a2b181e98baf3827b81aae');
INSERT INTO public.library VALUES ('0aa32646446bb29334d5b136f90512ee', '1a2b181e9d254aa065de4b4');
INSERT INTO public.library VALUES ('3ad01b0c30f6e3361576ffb850253a78', '1a2b181e98bd4435f7b937d');
INSERT INTO public.library VALUES ('546caaf6c49ffaf2e1b21fdf2e0e86ce', '1a2b181e9eb9aa4a20c8b0c');
INSERT INTO public.library VALUES ('c3c4a36383cf525b05fa31a544d9abb2', '1a2b181e9ebd702ece9ba6b');
INSERT INTO public.library VALUES ('e29cf3520e97d1e1b2cf5b22372a8ed7', '1a2b181ea3e65f61af2daee');
INSERT INTO public.library VALUES ('61e2cf74a1fa6af0d246022988e3def5', '1a2b181eb3ecf83cf6faaca');
INSERT INTO public.library VALUES ('72e9f95cece301143a66d35731738aa7', '1a2b181eb3c280f165e4026');
INSERT INTO public.library VALUES ('a02c22978ea91e8eb1aadfdbdc69fa4e', '1a2b181eb40c1370ff0b581');
INSERT INTO public.library VALUES ('d964e50dc2e91341d6fa5f7302c14320', '1a2b181eb3f171edff96e8f');
INSERT INTO public.library VALUES ('ddd0f5ad2af9572689a5066c4f158204', '1a2b181eb6c904c055e20c7');
INSERT INTO public.library VALUES ('8092b03059714bf317c249f71dd647d6', '1a2b181ebe9aa2c12b99e9d');
INSERT INTO public.library VALUES ('d9f8339c3db35e5af1cbd9ac0a54505d', '1a2b181ebe7ff0f2215d738');
INSERT INTO public.metric_totals VALUES ('jobs_submitted', 'batch', '', 2);
INSERT INTO public.metric_totals VALUES ('jobs_submitted', 'crawl', '', 3);
INSERT INTO public.metric_totals VALUES ('jobs_submitted', 'fetch', '', 4);
INSERT INTO public.metric_totals VALUES ('jobs_submitted', 'search', '', 1);
INSERT INTO public.metric_totals VALUES ('jobs_submitted', 'summarize', '', 2);
INSERT INTO public.metric_totals VALUES ('cache_requests', 'page hit', '', 2);
INSERT INTO public.metric_totals VALUES ('cache_requests', 'page miss', '', 6);
INSERT INTO public.metric_totals VALUES ('failures', 'not_found', '', 1);
INSERT INTO public.metric_totals VALUES ('job_duration_seconds', 'batch', '0.05', 1);
INSERT INTO public.metric_totals VALUES ('job_duration_seconds', 'batch', 'sum', 0.03242206573486328);
INSERT INTO public.metric_totals VALUES ('job_duration_seconds', 'crawl', '0.1', 1);
INSERT INTO public.metric_totals VALUES ('job_duration_seconds', 'crawl', '0.25', 1);
INSERT INTO public.metric_totals VALUES ('job_duration_seconds', 'crawl', 'sum', 0.22076416015625);
INSERT INTO public.metric_totals VALUES ('job_duration_seconds', 'fetch', '0.025', 2);
INSERT INTO public.metric_totals VALUES ('job_duration_seconds', 'fetch', '0.05', 1);
INSERT INTO public.metric_totals VALUES ('job_duration_seconds', 'fetch', 'sum', 0.07547211647033691);
INSERT INTO public.metric_totals VALUES ('job_wait_seconds', 'batch', '0.025', 1);
INSERT INTO public.metric_totals VALUES ('job_wait_seconds', 'batch', 'sum', 0.016744136810302734);
INSERT INTO public.metric_totals VALUES ('job_wait_seconds', 'crawl', '0.01', 1);
INSERT INTO public.metric_totals VALUES ('job_wait_seconds', 'crawl', '0.05', 1);
INSERT INTO public.metric_totals VALUES ('job_wait_seconds', 'crawl', 'sum', 0.038984060287475586);
INSERT INTO public.metric_totals VALUES ('job_wait_seconds', 'fetch', '0.025', 3);
INSERT INTO public.metric_totals VALUES ('job_wait_seconds', 'fetch', 'sum', 0.05279898643493652);
INSERT INTO public.metric_totals VALUES ('jobs_finished', 'batch succeeded', '', 1);
INSERT INTO public.metric_totals VALUES ('jobs_finished', 'crawl succeeded', '', 2);
INSERT INTO public.metric_totals VALUES ('jobs_finished', 'fetch failed', '', 1);
INSERT INTO public.metric_totals VALUES ('jobs_finished', 'fetch succeeded', '', 3);
INSERT INTO public.metric_totals VALUES ('step_duration_seconds', 'child_crawl', '0.025', 1);
INSERT INTO public.metric_totals VALUES ('step_duration_seconds', 'crawl', '0.01', 11);
INSERT INTO public.metric_totals VALUES ('step_duration_seconds', 'crawl', '0.025', 1);
INSERT INTO public.metric_totals VALUES ('step_duration_seconds', 'crawl', 'sum', 0.0800204599999006);
INSERT INTO public.metric_totals VALUES ('step_duration_seconds', 'fetch', '0.01', 8);
INSERT INTO public.metric_totals VALUES ('step_duration_seconds', 'fetch', 'sum', 0.03149956199990811);
INSERT INTO public.metric_totals VALUES ('step_duration_seconds', 'revisit', '0.01', 3);
INSERT INTO public.metric_totals VALUES ('step_duration_seconds', 'revisit', 'sum', 0.0033058550000077958);
INSERT INTO public.metric_totals VALUES ('step_duration_seconds', 'url_list', '0.01', 16);
INSERT INTO public.metric_totals VALUES ('step_duration_seconds', 'url_list', 'sum', 0.043693376999783595);
INSERT INTO public.metric_totals VALUES ('steps', 'crawl done', '', 11);
INSERT INTO public.metric_totals VALUES ('steps', 'crawl skipped', '', 1);
INSERT INTO public.metric_totals VALUES ('steps', 'fetch done', '', 7);
INSERT INTO public.metric_totals VALUES ('steps', 'fetch failed', '', 1);
INSERT INTO public.metric_totals VALUES ('steps', 'revisit done', '', 2);
INSERT INTO public.metric_totals VALUES ('steps', 'revisit snoozed', '', 1);
INSERT INTO public.metric_totals VALUES ('steps', 'url_list skipped', '', 16);
INSERT INTO public.metric_totals VALUES ('tier_attempts', 'http excused', '', 2);
INSERT INTO public.metric_totals VALUES ('tier_attempts', 'http ok', '', 17);
INSERT INTO public.metric_totals VALUES ('tier_duration_seconds', 'http', '0.01', 19);
INSERT INTO public.metric_totals VALUES ('tier_duration_seconds', 'http', 'sum', 0.0657);
INSERT INTO public.metric_totals VALUES ('job_duration_seconds', 'search', '0.1', 1);
INSERT INTO public.metric_totals VALUES ('job_duration_seconds', 'search', 'sum', 0.0760650634765625);
INSERT INTO public.metric_totals VALUES ('job_duration_seconds', 'summarize', '0.05', 1);
INSERT INTO public.metric_totals VALUES ('job_duration_seconds', 'summarize', 'sum', 0.043235063552856445);
INSERT INTO public.metric_totals VALUES ('job_wait_seconds', 'search', '0.025', 1);
INSERT INTO public.metric_totals VALUES ('job_wait_seconds', 'search', 'sum', 0.024377107620239258);
INSERT INTO public.metric_totals VALUES ('job_wait_seconds', 'summarize', '0.025', 1);
INSERT INTO public.metric_totals VALUES ('job_wait_seconds', 'summarize', 'sum', 0.020605087280273438);
INSERT INTO public.metric_totals VALUES ('jobs_finished', 'search succeeded', '', 1);
INSERT INTO public.metric_totals VALUES ('jobs_finished', 'summarize succeeded', '', 1);
INSERT INTO public.metric_totals VALUES ('step_duration_seconds', 'search', '0.05', 1);
INSERT INTO public.metric_totals VALUES ('step_duration_seconds', 'search', 'sum', 0.03163514400000622);
INSERT INTO public.metric_totals VALUES ('step_duration_seconds', 'summarize', '0.01', 3);
INSERT INTO public.metric_totals VALUES ('step_duration_seconds', 'summarize', '0.025', 1);
INSERT INTO public.metric_totals VALUES ('step_duration_seconds', 'summarize', 'sum', 0.039640220999956455);
INSERT INTO public.metric_totals VALUES ('steps', 'search done', '', 1);
INSERT INTO public.metric_totals VALUES ('steps', 'summarize done', '', 2);
INSERT INTO public.metric_totals VALUES ('steps', 'summarize snoozed', '', 2);
INSERT INTO public.metric_totals VALUES ('step_duration_seconds', 'child_crawl', '0.01', 2);
INSERT INTO public.metric_totals VALUES ('step_duration_seconds', 'child_crawl', 'sum', 0.02204234099997393);
INSERT INTO public.metric_totals VALUES ('steps', 'child_crawl snoozed', '', 3);
INSERT INTO public.pages VALUES ('1c57e652a14842182b42c1d6728d55d6', '1a2b181e98baf3827b81aae', 'f5c7c155255cd6a0d2aa5590850b6be0', NULL, NULL, NULL, 1798274410.892049, false);
INSERT INTO public.pages VALUES ('0aa32646446bb29334d5b136f90512ee', '1a2b181e9d254aa065de4b4', 'db153a5509668186b038db092cad94b1', NULL, NULL, NULL, 1798274410.962975, false);
INSERT INTO public.pages VALUES ('3ad01b0c30f6e3361576ffb850253a78', '1a2b181e98bd4435f7b937d', 'f244733705bf5022618077b4e2f830c4', '"v1"', NULL, NULL, 1798274410.987789, false);
INSERT INTO public.pages VALUES ('546caaf6c49ffaf2e1b21fdf2e0e86ce', '1a2b181e9eb9aa4a20c8b0c', '6aba34eb2b76c382ac438fad94ff9dc3', NULL, NULL, NULL, 1798274410.987789, false);
INSERT INTO public.pages VALUES ('c3c4a36383cf525b05fa31a544d9abb2', '1a2b181e9ebd702ece9ba6b', 'a67d492e0b7b83441549229ae9f8ae3a', NULL, NULL, NULL, 1798274410.987789, false);
INSERT INTO public.pages VALUES ('f76fb4d412a107dd4b96f08781eedaac', '1a2b181ea3e65f61af2daee', '34b3419d14220d3f9efbb5a4042a6104', NULL, NULL, NULL, 1798274411.071253, false);
INSERT INTO public.pages VALUES ('b02aa8fa62e31701e678d5ce9862c970', '1a2b181ea63d7d383b0d55f', 'b4dad58309709deac9f023bcca1ccff7', NULL, NULL, NULL, 1798274411.108389, false);
INSERT INTO public.pages VALUES ('61e2cf74a1fa6af0d246022988e3def5', '1a2b181eb3ecf83cf6faaca', '3ba19538fb9962240840a69e5d8eac6c', NULL, NULL, NULL, 1798274411.330348, false);
INSERT INTO public.pages VALUES ('72e9f95cece301143a66d35731738aa7', '1a2b181eb3c280f165e4026', '10121a04373a37c96967fdadca0e49a5', NULL, NULL, NULL, 1798274411.330348, false);
INSERT INTO public.pages VALUES ('a02c22978ea91e8eb1aadfdbdc69fa4e', '1a2b181eb40c1370ff0b581', '50827d03ed057452dd667513e24b5764', NULL, NULL, NULL, 1798274411.330348, false);
INSERT INTO public.pages VALUES ('d964e50dc2e91341d6fa5f7302c14320', '1a2b181eb3f171edff96e8f', 'fa2c277983f6c8b3b52801c2ca39d664', NULL, NULL, NULL, 1798274411.330348, false);
INSERT INTO public.pages VALUES ('ddd0f5ad2af9572689a5066c4f158204', '1a2b181eb6c904c055e20c7', '0d9dc4a5728e758810a7cda41c7a7dfe', NULL, NULL, NULL, 1798274411.411604, false);
INSERT INTO public.pages VALUES ('8092b03059714bf317c249f71dd647d6', '1a2b181ebe9aa2c12b99e9d', '98c9fb04e8f4c921cbcd5e9046fecf82', NULL, NULL, NULL, 1798274411.529352, false);
INSERT INTO public.pages VALUES ('d9f8339c3db35e5af1cbd9ac0a54505d', '1a2b181ebe7ff0f2215d738', '49612ad33f4374a4de86336cdc606ba6', NULL, NULL, NULL, 1798274411.529352, false);
INSERT INTO public.passage_index VALUES (1048576, '''^manual'' ''about'' ''and'' ''as'' ''content'' ''count'' ''enough'' ''is'' ''it'' ''manual'' ''page'' ''say'' ''this'' ''to''');
INSERT INTO public.passage_index VALUES (2097152, '''^governor'' ''a'' ''and'' ''are'' ''as'' ''at'' ''centrifug'' ''governor'' ''gross'' ''keep'' ''kept'' ''speed'' ''steadi'' ''the'' ''turbin'' ''written'' ''水'' ''水車'' ''車''');
INSERT INTO public.passage_index VALUES (3145728, '''^belt'' ''about'' ''and'' ''as'' ''belt'' ''content'' ''count'' ''enough'' ''is'' ''it'' ''page'' ''say'' ''this'' ''to''');
INSERT INTO public.passage_index VALUES (4194304, '''500'' ''^bear'' ''^beari*'' ''be'' ''bear'' ''beari*'' ''everi'' ''every*'' ''greas'' ''greas*'' ''hour'' ''hours*'' ''must'' ''of'' ''run'' ''runni*'' ''the''');
INSERT INTO public.passage_index VALUES (6291456, '''^valv'' ''about'' ''and'' ''as'' ''content'' ''count'' ''enough'' ''is'' ''it'' ''page'' ''say'' ''this'' ''to'' ''valv''');
INSERT INTO public.passage_index VALUES (7340032, '''300'' ''^bear'' ''^beari*'' ''be'' ''bear'' ''beari*'' ''everi'' ''every*'' ''greas'' ''greas*'' ''hour'' ''hours*'' ''must'' ''of'' ''run'' ''runni*'' ''the''');
INSERT INTO public.passage_index VALUES (8388608, '''^singl'' ''a'' ''besid'' ''by'' ''gate'' ''hand'' ''is'' ''open'' ''singl'' ''sluic'' ''the'' ''weir'' ''wheel''');
INSERT INTO public.passage_index VALUES (9437184, '''^singl'' ''a'' ''besid'' ''by'' ''gate'' ''hand'' ''is'' ''open'' ''singl'' ''sluic'' ''the'' ''weir'' ''wheel''');
INSERT INTO public.passage_index VALUES (10485760, '''^odd'' ''about'' ''and'' ''as'' ''content'' ''count'' ''enough'' ''is'' ''it'' ''odd'' ''page'' ''say'' ''this'' ''to''');
INSERT INTO public.passage_index VALUES (11534336, '''^row'' ''about'' ''and'' ''as'' ''content'' ''count'' ''enough'' ''is'' ''it'' ''page'' ''row'' ''say'' ''this'' ''to''');
INSERT INTO public.passage_index VALUES (12582912, '''^blog'' ''about'' ''and'' ''as'' ''blog'' ''content'' ''count'' ''enough'' ''is'' ''it'' ''page'' ''say'' ''this'' ''to''');
INSERT INTO public.passage_index VALUES (13631488, '''^news'' ''about'' ''and'' ''as'' ''content'' ''count'' ''enough'' ''is'' ''it'' ''news'' ''page'' ''say'' ''this'' ''to''');
INSERT INTO public.passage_index VALUES (14680064, '''^earli'' ''^post'' ''about'' ''and'' ''as'' ''content'' ''count'' ''earli'' ''enough'' ''is'' ''it'' ''page'' ''post'' ''say'' ''this'' ''to''');
INSERT INTO public.passage_sets VALUES (1, 1, '\x28b52ffd206045020062440e14c0a703c0c8e04dc4da7dcba6cddf2b757fc798273773bb52746f79a5f73ea19367a689b185b97d1ee162aa39468a09bd47194ef35081504004003f7355d4b895bc6a285f');
INSERT INTO public.passage_sets VALUES (2, 1, '\x28b52ffd20853d03003246151db0271d4872118124e3aaad9124fd3e10dbbd5b6ea329c2027f3ee60622e73fe1a169fd3252a315b16828128c9eb3662a443df6caa6637ed67aeb250126af0befb291a28490f0e741ada8a03ab441050ac01cc50405002b2144254038cbb79480445902');
INSERT INTO public.passage_sets VALUES (3, 1, '\x28b52ffd20593d020092840e14a0a56d8024adb798d259acad622dbc8bfbc1a006473b26b1968f9bc479ff4cd94473a0d40396fdcd51d6b3950258cfdcf46383f4c70412018903003db30acaaeb4050c');
INSERT INTO public.passage_sets VALUES (4, 1, '\x28b52ffd2076950200a2c40f16a0a56d005eba02e2a190f6285443c232b6aef1df4c0d76889bc64d03904d73d1f118826d7079c16d4a9ec62f4eba01ff24979d93bc941abc242f8a186a04060028e2c13552863f93d330798455c2');
INSERT INTO public.passage_sets VALUES (6, 1, '\x28b52ffd205a550200a2440f15b0a53900844c6f451b224cec762146112da0a9508b3ffbe168ba3f84a3f8de1482f0ac036703e7f608016e9a1ab1a069ca5be938555a3a2e6a204a0803003db30acaeeb4050c');
INSERT INTO public.passage_sets VALUES (7, 1, '\x28b52ffd2076950200a2c40f16a0a56d005eba02e2a190f6285443c2c2b6cef4af410d76889bc64d03904d73d1f118826d7079c16d4a9ec62f4eba01ff24979d93bc941abc242f8a186a04060028e2c13552863f93d330798455c2');
INSERT INTO public.passage_sets VALUES (8, 1, '\x28b52ffd204e710200300936380953696e676c650973696e676c090973696e676c2074686520736c7569632067617465206973206f70656e20627920612068616e6420776865656c206265736964207468652077656972');
INSERT INTO public.passage_sets VALUES (9, 1, '\x28b52ffd2042e5010022040e14a0356d045f5ad93e251190a4e97f1be70bffcdd4c7fdf8b62ea727c6df8e4b96b91c20ce1b85f5fc2d63e200a8be2d119a3c251a040a0200');
INSERT INTO public.passage_sets VALUES (10, 1, '\x28b52ffd20542d020092840e14b0a53970c8f4d6db2edbb469400300a8c0ec508bb771b3e0156fc7823e6f0a39b6c1421d6bc5d6fcf1a0788683148167ca49ada915102040430200e6990facf205');
INSERT INTO public.passage_sets VALUES (11, 1, '\x28b52ffd205435020092c40e14b037077448926fde76797b03e400800566875a04c77234695e8fcaa47e8f8e51c6d2e3b2055e9753af4c5c13b598339ae8bcb69c6c79b04030200200e6990facf205');
INSERT INTO public.passage_sets VALUES (12, 1, '\x28b52ffd20584d020082040f15b0a53970c8f456fe6c61db5b27844214c0b1a01601c77234695a8fc9a47e7fcc256369c0b2055acf68f4c9c39aa7e50cd03ce61d7546440d4205010300ef999fd2006bf102');
INSERT INTO public.passage_sets VALUES (13, 1, '\x28b52ffd20583d020032040e14a0356d1f11020b06492e9b2cbe227a94a0e24c0db7dd489ad5fb2029be3f530eda1aa8ace1ea0f16d5bc5aa9a379e63525c0081a040a0204003d53d9d938450082e205');
INSERT INTO public.passage_sets VALUES (14, 1, '\x28b52ffd2070650200d2440f14b0b50d7028c9a92c4a63b14de3b8c0059a402a02cf7b2af19a9f4a89f53e9aa234cfcbd6439aaf54302ffa8a212f9a1b4fb2135f455e275920062046040043652528c32f06f45098');
INSERT INTO public.queues VALUES ('921a8201fa454253bb695cbe', 'fetch_bulk', '', 1798274414.741944);
INSERT INTO public.queues VALUES ('26929573624ac3eaeaa24c75', 'research', '', 1798274414.581107);
INSERT INTO public.refs VALUES (1, '3ad01b0c30f6e3361576ffb850253a78', 'http://manual.test/docs/governor');
INSERT INTO public.robots_files VALUES ('http://manual.test', '\x28b52ffd2026310100557365722d6167656e743a202a0a446973616c6c6f773a202f646f63732f707269766174650a', 1798274410.849479);
INSERT INTO public.skipped_links VALUES ('a0e75f44bc0ca3e7e5fa00af', 'bf6003ac4c1cb36410d945e2a666faa3', 'http://manual.test/outside', 'out_of_scope');
INSERT INTO public.skipped_links VALUES ('e406cb4291513843b127d9c7', 'bf6003ac4c1cb36410d945e2a666faa3', 'http://manual.test/outside', 'out_of_scope');
INSERT INTO public.snapshots VALUES ('1a2b181e96757cecb5ce11a', 1, 'http://manual.test/docs/', 'http://manual.test/docs/', 'Manual', NULL, NULL, 'en', 'http', 1798274410.858173, NULL, '[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0028}]', '[]', '\x28b52ffd602e002d0500024b231f60356e0300410bf672ab8b1fdb9d892972021c1f311da1d0c7ffd9300852780864b466ebb233bef52dfbf6db31cb5bcd7301f29be293c0fb6d02cfeeb9a07376cc007a1a003ca103611dd8911c88085b8a554005231c485b2b4990340c0ce8a9699e2a4f0894cd71bfcdc6857b9c6e7851f760269ed0b3fae46217c56c9b6ace361a7c8a044a0538dd0c5294070083e60e70d3cccea546d59ba81b0391fb2cea09', NULL, '0aa32646446bb29334d5b136f90512ee');
INSERT INTO public.snapshots VALUES ('1a2b181e98acb1e05f56bbd', 4, 'http://manual.test/docs/bearings', 'http://manual.test/docs/bearings', 'Bearings', NULL, NULL, 'en', 'http', 1798274410.892049, NULL, '[{"tier":"http","outcome":"ok","reason":null,"seconds":0.004}]', '[]', '\x28b52ffd2076350300e286171a80c53a00b1b10b2b8306b242840c67cc2804d17fee3fb48599d2c819222fccb30f9bcb9e8df2948a177a09fbb752b7e3d77d20a7e032f2d2baeeab04ce5163476725673483509776c104b2a7a0d255ca0084b69714e78861261f21c7110100134e0b', NULL, '546caaf6c49ffaf2e1b21fdf2e0e86ce');
INSERT INTO public.snapshots VALUES ('1a2b181e98baf3827b81aae', 3, 'http://manual.test/docs/belts', 'http://manual.test/docs/belts', 'Belts', NULL, NULL, 'en', 'http', 1798274410.892049, NULL, '[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0053}]', '[]', '\x28b52ffd20856503006247181a70376ef06616b7d9e27f9f9a281000743e9922d8a2bb95fe97178701f46aaf63677cef73ecaedfada03cb77a3e201f59fce15e74f07e2ef1dcae0a1acead40303f88f831582455829556ae442941144aa2d0c05aa9992453e66759defe1c861102001850394e382d', NULL, '1c57e652a14842182b42c1d6728d55d6');
INSERT INTO public.snapshots VALUES ('1a2b181e98bd4435f7b937d', 2, 'http://manual.test/docs/governor', 'http://manual.test/docs/governor', 'Governor', NULL, NULL, 'en', 'http', 1798274410.892049, NULL, '[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0063}]', '[]', '\x28b52ffd20b075040042ca201e60b5d5016083b2bbe5f17e9a61d334a4a2e8885dd822dbfdc804010087070863c0ef2691c052bdcb157e546b7b612203d5d644eca0facfad87d04462800df72fd2054ebfd2ea551f262ccef505d672f9158e0b183fb04858d1c47c495cf86600e34340878f7957a61c4b377c35a6d6401914118ea7b496be23191f4599d0077138040200744a88134e0b', NULL, '3ad01b0c30f6e3361576ffb850253a78');
INSERT INTO public.snapshots VALUES ('1a2b181e9d254aa065de4b4', 1, 'http://manual.test/docs/', 'http://manual.test/docs/', 'Manual', NULL, NULL, 'en', 'http', 1798274410.962975, NULL, '[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0018}]', '[]', '\x28b52ffd602f003d050032cb231f60356e0300a3057bb9d5c58fedcec41439018e8f988e50e8e3f8d930085278093468cdd665677ceb5bf6edb75b94b79ae702e437c52781f75b059edd53c1e6ec9601f44400784288c242300331100fb616cb800b56308eb616821c79201cd013c33c4d9e12289be37e9b8d8f739a7c187c5851e7602a9e90b3eae4b38a62b64d35670f187c8a044a0534dd0b4a92070083e60e71d3cccea546d5bba85b0386fb2cea09', NULL, '0aa32646446bb29334d5b136f90512ee');
INSERT INTO public.snapshots VALUES ('1a2b181e9ebd702ece9ba6b', 6, 'http://manual.test/docs/valves', 'http://manual.test/docs/valves', 'Valves', NULL, NULL, 'en', 'http', 1798274410.987789, NULL, '[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0017}]', '[]', '\x28b52ffd20867d03007207191b80b73a00d4102171bbf66437c40691a2828df8f8422d349a9229d0ca01f4b65eb8cefade08d761bf1fb344b8ed9c503e5b3de28668b4f08ed0a0e7f7b6e8e1fc18c2394a83a383b8953265a683152e8d8063ca158a650a1492871ae7a869e21e29491202005950394e382d', NULL, 'c3c4a36383cf525b05fa31a544d9abb2');
INSERT INTO public.snapshots VALUES ('1a2b181e9eb9aa4a20c8b0c', 7, 'http://manual.test/docs/bearings', 'http://manual.test/docs/bearings', 'Bearings', NULL, NULL, 'en', 'http', 1798274410.987789, NULL, '[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0041}]', '[]', '\x28b52ffd2076350300e286171a70c73a80a8163d91df90863f616f55456d91086e076fabfa7f2fc60124708170460f1acb381bc5292d1fe20df7bb3c1e13dfb92027c132814b3cee7c45708c086674d8d5ed5542fed5b5db5840bdd710554534dd758c18664223a328020100134e0b', NULL, '546caaf6c49ffaf2e1b21fdf2e0e86ce');
INSERT INTO public.snapshots VALUES ('1a2b181ea3e65f61af2daee', 8, 'http://manual.test/moved', 'http://manual.test/single', 'Single', NULL, NULL, 'en', 'http', 1798274411.071253, NULL, '[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0027}]', '[]', '\x28b52ffd20783503000287171a70b73ae8c001ba9055378b1af80b0017823a61597defaafffb02870120e4173f26fe93f5cef38f8b1fdde875c2f99dfe6070957eb2051f91caac7e24189f62f9189804ae2194d6b2a502ec210ab1f6012b203a5cd58ccf9c0af5390c230100134e0b', NULL, 'e29cf3520e97d1e1b2cf5b22372a8ed7');
INSERT INTO public.snapshots VALUES ('1a2b181ea63d7d383b0d55f', 9, 'http://manual.test/single', 'http://manual.test/single', 'Single', NULL, NULL, 'en', 'http', 1798274411.108389, NULL, '[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0016}]', '[]', '\x28b52ffd20782d0300024717197057c7707ba8261849d470e36f38fd1c1b65d1ad7752f5ff5e4e220cf051ff9edec179d6f8bfa84efad53db0bacb17089db07f3ce81b84e2ec5f20552dab2add465602f8d114c62e2c30cc246c15475bc85a0c2555c508c92aa769020100134e0b', NULL, NULL);
INSERT INTO public.snapshots VALUES ('1a2b181eb3c280f165e4026', 11, 'http://manual.test/row', 'http://manual.test/row', 'Row', NULL, NULL, 'en', 'http', 1798274411.330348, NULL, '[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0029}]', '[]', '\x28b52ffd20836d03004287181a70b73a71664c24a686c7f62bfc0501bd486cdbcceb34b6f43fbc8701f4c25e462edb7b2723e77ec74599bcf032d1e4dfb62b8209efc9ae5dc643a51d2ee35230d7c5aee62485500a148e0d9e5a4bb182a544a0dc790eb17512733518e65e0fc308020096cf1c279c16', NULL, '72e9f95cece301143a66d35731738aa7');
INSERT INTO public.snapshots VALUES ('1a2b181eb3ecf83cf6faaca', 10, 'http://manual.test/odd/caf%C3%A9%20menu?b=2&a=1', 'http://manual.test/odd/caf%C3%A9%20menu?b=2&a=1', 'Odd', NULL, NULL, 'en', 'http', 1798274411.330348, NULL, '[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0048}]', '[]', '\x28b52ffd20835d03004207181980253bb0218a65060bc03f02c20dd5c43afc0605886cc89a06050134c3e6e94ef7cd75bacf7ecbc3a893e16961e91fefcb7b81779d6d4fe5a1b184537908c8cb622f449987ce890383273595d65a435ccdb8b40a19161179190c2abf140411020096cf1c279c16', NULL, '61e2cf74a1fa6af0d246022988e3def5');
INSERT INTO public.snapshots VALUES ('1a2b181eb3f171edff96e8f', 10, 'http://manual.test/odd/a//b;v=1?', 'http://manual.test/odd/a//b;v=1?', 'Odd', NULL, NULL, 'en', 'http', 1798274411.330348, NULL, '[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0029}]', '[]', '\x28b52ffd20835d03004207181980253bb0218a65060bc03f02c20dd5c43afc0605886cc89a06050134c3e6e94ef7cd75bacf7ecbc3a893e16961e91fefcb7b81779d6d4fe5a1b184537908c8cb622f449987ce890383273595d65a435ccdb8b40a19161179190c2abf140411020096cf1c279c16', NULL, 'd964e50dc2e91341d6fa5f7302c14320');
INSERT INTO public.snapshots VALUES ('1a2b181eb40c1370ff0b581', 10, 'http://manual.test/odd/%7euser/a%2fb?q=a+b%20c&utm_source=x', 'http://manual.test/odd/%7euser/a%2fb?q=a+b%20c&utm_source=x', 'Odd', NULL, NULL, 'en', 'http', 1798274411.330348, NULL, '[{"tier":"http","outcome":"ok","reason":null,"seconds":0.005}]', '[]', '\x28b52ffd20835d03004207181980253bb0218a65060bc03f02c20dd5c43afc0605886cc89a06050134c3e6e94ef7cd75bacf7ecbc3a893e16961e91fefcb7b81779d6d4fe5a1b184537908c8cb622f449987ce890383273595d65a435ccdb8b40a19161179190c2abf140411020096cf1c279c16', NULL, 'a02c22978ea91e8eb1aadfdbdc69fa4e');
INSERT INTO public.snapshots VALUES ('1a2b181eb6c904c055e20c7', 12, 'http://manual.test/blog/', 'http://manual.test/blog/', 'Blog', NULL, NULL, 'en', 'http', 1798274411.411604, NULL, '[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0041}]', '[]', '\x28b52ffd20c36d0400c2c91f1d60a5aa03809547ecad36b68f35c44507c9acfa233b7ff52d2c2908823c8a0e0d5dc3c85cee1bcec83cf6fb71de8cd05d462bdfc07d7a9109ef1997bd7ceede42978f53d027e478d2d5da0a348d61b4d508843162418a8310ac6530c6b0e2d027e6099327455d2f3f69c401ebd48bbca896ae07de091740a901d4ed6892040300d7cf1c77d91959d413', NULL, 'ddd0f5ad2af9572689a5066c4f158204');
INSERT INTO public.snapshots VALUES ('1a2b181ebe7ff0f2215d738', 13, 'http://manual.test/news/', 'http://manual.test/news/', 'News', NULL, NULL, 'en', 'http', 1798274411.529352, NULL, '[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0058}]', '[]', '\x28b52ffd20a21d040042091e1c6027541d801b1bb5f4364b3292e36067101f82419bf06f21a12008f20a127ab517b673be37c276d8ef8659225c3d1f24bf60f3891f1d7847c8f2dc5c9774ce0d43809e90f584b2b9c60a760c01ae48c2484407e368ce216b110ca058e8e9bdb8c99382b4f3297e7455b3b6f0326e1a2825e074332849020200d7cf1c79e69e', NULL, 'd9f8339c3db35e5af1cbd9ac0a54505d');
INSERT INTO public.snapshots VALUES ('1a2b181ebe9aa2c12b99e9d', 14, 'http://manual.test/blog/early', 'http://manual.test/blog/early', 'Early post', NULL, NULL, 'en', 'http', 1798274411.529352, NULL, '[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0062}]', '[]', '\x28b52ffd208a8d0300b287191b70c73a704de8406412f8a536673a810ba4da825e5174b7d2fff2020802b4bed675e77c6b5cf7ed37b32871f59d9fe413349f9ad7f9d31452f08e9be499f953d23933cb003d0ded09ad463895aa1894f19e5a01068bc480cb41a2255b8ca1a7a689fa841c4702005d51394e382d', NULL, '8092b03059714bf317c249f71dd647d6');
INSERT INTO public.steps VALUES (1, 'a0e75f44bc0ca3e7e5fa00af', '0aa32646446bb29334d5b136f90512ee', 'crawl', 'fetch_bulk', 'manual.test', '0aa32646446bb29334d5b136f90512ee', '{"url":"http://manual.test/docs/","depth":0,"start":true}', NULL, true, 0, 'done', 1798274410.858173, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, 'Manual', 'This page is about Manual, and says enough about it to count as content.', '1a2b181e96757cecb5ce11a', '0aa32646446bb29334d5b136f90512ee', '766340e63f254f0f9f97c28a4719690c', true, NULL, 1798274410.858173);
INSERT INTO public.steps VALUES (11, 'a0e75f44bc0ca3e7e5fa00af', '595253ea551ce76baa6ac47552cbc751', 'crawl', 'fetch_bulk', 'manual.test', '595253ea551ce76baa6ac47552cbc751', '{"url":"http://manual.test/docs/private","depth":1}', NULL, true, 1, 'skipped', 1798274410.858173, 0, 0, NULL, NULL, NULL, NULL, 'robots_disallowed', 'The site''s robots.txt disallows it.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274410.858173);
INSERT INTO public.steps VALUES (2, 'a0e75f44bc0ca3e7e5fa00af', '432d0bad262e05d1de670af4b63f6df8', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/docs/sitemap.xml","guessed":true}', NULL, false, 0, 'skipped', 1798274410.892049, 0, 0, NULL, NULL, NULL, NULL, 'not_found', 'The server answered 404 Not Found. Check the address, or try the archive.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274410.892049);
INSERT INTO public.steps VALUES (3, 'a0e75f44bc0ca3e7e5fa00af', '6c08688320c8ad8479b04594680a8fd3', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/sitemap.xml","guessed":true}', NULL, false, 1, 'skipped', 1798274410.892049, 0, 0, NULL, NULL, NULL, NULL, 'not_found', 'The server answered 404 Not Found. Check the address, or try the archive.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274410.892049);
INSERT INTO public.steps VALUES (4, 'a0e75f44bc0ca3e7e5fa00af', 'efa78943b3aa832325bce57a0d9e664e', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/sitemap_index.xml","guessed":true}', NULL, false, 1, 'skipped', 1798274410.892049, 0, 0, NULL, NULL, NULL, NULL, 'not_found', 'The server answered 404 Not Found. Check the address, or try the archive.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274410.892049);
INSERT INTO public.steps VALUES (9, 'a0e75f44bc0ca3e7e5fa00af', '546caaf6c49ffaf2e1b21fdf2e0e86ce', 'crawl', 'fetch_bulk', 'manual.test', '546caaf6c49ffaf2e1b21fdf2e0e86ce', '{"url":"http://manual.test/docs/bearings","depth":1}', NULL, true, 1, 'done', 1798274410.892049, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, 'Bearings', 'The bearings must be greased every 500 hours of running.', '1a2b181e98acb1e05f56bbd', '546caaf6c49ffaf2e1b21fdf2e0e86ce', '104b943f493b224de9f39e063f3d3cf5', true, NULL, 1798274410.892049);
INSERT INTO public.steps VALUES (10, 'a0e75f44bc0ca3e7e5fa00af', '1c57e652a14842182b42c1d6728d55d6', 'crawl', 'fetch_bulk', 'manual.test', '1c57e652a14842182b42c1d6728d55d6', '{"url":"http://manual.test/docs/belts","depth":1}', NULL, true, 1, 'done', 1798274410.892049, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, 'Belts', 'This page is about Belts, and says enough about it to count as content.', '1a2b181e98baf3827b81aae', '1c57e652a14842182b42c1d6728d55d6', '0a6c5e299f125813567fc84b0a4d532b', true, NULL, 1798274410.892049);
INSERT INTO public.steps VALUES (8, 'a0e75f44bc0ca3e7e5fa00af', '3ad01b0c30f6e3361576ffb850253a78', 'crawl', 'fetch_bulk', 'manual.test', '3ad01b0c30f6e3361576ffb850253a78', '{"url":"http://manual.test/docs/governor","depth":1}', NULL, true, 1, 'done', 1798274410.892049, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, 'Governor', 'A centrifugal governor keeps the turbine at a steady speed. Größe and 水車 are kept as written.', '1a2b181e98bd4435f7b937d', '3ad01b0c30f6e3361576ffb850253a78', '60706dea1af40f101bfb611f76851240', true, NULL, 1798274410.892049);
INSERT INTO public.steps VALUES (6, 'a0e75f44bc0ca3e7e5fa00af', '909ab52f491e904b8fa0958540447dc8', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/llms.txt","guessed":true}', NULL, false, 1000000000, 'skipped', 1798274410.914265, 0, 0, NULL, NULL, NULL, NULL, 'not_found', 'The server answered 404 Not Found. Check the address, or try the archive.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274410.914265);
INSERT INTO public.steps VALUES (5, 'a0e75f44bc0ca3e7e5fa00af', '172ff44d24d1a8a83357f65727c1e730', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/docs/llms.txt","guessed":true}', NULL, false, 1000000000, 'skipped', 1798274410.914265, 0, 0, NULL, NULL, NULL, NULL, 'not_found', 'The server answered 404 Not Found. Check the address, or try the archive.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274410.914265);
INSERT INTO public.steps VALUES (7, 'a0e75f44bc0ca3e7e5fa00af', 'revisit', 'revisit', 'fetch_bulk', '', NULL, '{}', NULL, false, 1000000001, 'done', 1798274410.925786, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274410.925786);
INSERT INTO public.steps VALUES (12, 'e406cb4291513843b127d9c7', '0aa32646446bb29334d5b136f90512ee', 'crawl', 'fetch_bulk', 'manual.test', '0aa32646446bb29334d5b136f90512ee', '{"url":"http://manual.test/docs/","depth":0,"start":true}', NULL, true, 0, 'done', 1798274410.962975, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, 'Manual', 'This page is about Manual, and says enough about it to count as content.', '1a2b181e9d254aa065de4b4', '0aa32646446bb29334d5b136f90512ee', '766340e63f254f0f9f97c28a4719690c', true, 'unchanged', 1798274410.962975);
INSERT INTO public.steps VALUES (15, 'e406cb4291513843b127d9c7', 'efa78943b3aa832325bce57a0d9e664e', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/sitemap_index.xml","guessed":true}', NULL, false, 1, 'skipped', 1798274410.987789, 0, 0, NULL, NULL, NULL, NULL, 'not_found', 'The server answered 404 Not Found. Check the address, or try the archive.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274410.987789);
INSERT INTO public.steps VALUES (14, 'e406cb4291513843b127d9c7', '6c08688320c8ad8479b04594680a8fd3', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/sitemap.xml","guessed":true}', NULL, false, 1, 'skipped', 1798274410.987789, 0, 0, NULL, NULL, NULL, NULL, 'not_found', 'The server answered 404 Not Found. Check the address, or try the archive.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274410.987789);
INSERT INTO public.steps VALUES (13, 'e406cb4291513843b127d9c7', '432d0bad262e05d1de670af4b63f6df8', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/docs/sitemap.xml","guessed":true}', NULL, false, 0, 'skipped', 1798274410.987789, 0, 0, NULL, NULL, NULL, NULL, 'not_found', 'The server answered 404 Not Found. Check the address, or try the archive.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274410.987789);
INSERT INTO public.steps VALUES (19, 'e406cb4291513843b127d9c7', '3ad01b0c30f6e3361576ffb850253a78', 'crawl', 'fetch_bulk', 'manual.test', '3ad01b0c30f6e3361576ffb850253a78', '{"url":"http://manual.test/docs/governor","depth":1}', NULL, true, 1, 'done', 1798274410.987789, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, 'Governor', 'A centrifugal governor keeps the turbine at a steady speed. Größe and 水車 are kept as written.', '1a2b181e98bd4435f7b937d', '3ad01b0c30f6e3361576ffb850253a78', '60706dea1af40f101bfb611f76851240', true, 'unchanged', 1798274410.987789);
INSERT INTO public.steps VALUES (16, 'e406cb4291513843b127d9c7', '172ff44d24d1a8a83357f65727c1e730', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/docs/llms.txt","guessed":true}', NULL, false, 1000000000, 'skipped', 1798274411.002757, 0, 0, NULL, NULL, NULL, NULL, 'not_found', 'The server answered 404 Not Found. Check the address, or try the archive.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274411.002757);
INSERT INTO public.steps VALUES (18, 'e406cb4291513843b127d9c7', 'revisit', 'revisit', 'fetch_bulk', '', NULL, '{}', NULL, false, 1000000001, 'done', 1798274411.027707, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274411.027707);
INSERT INTO public.steps VALUES (24, '9de9c70ed37d5f968775b1e6', 'row:0', 'fetch', 'fetch', 'manual.test', 'f76fb4d412a107dd4b96f08781eedaac', '{"kind":"fetch","input":"http://manual.test/moved","spec":{"url":"http://manual.test/moved"}}', NULL, true, 1, 'done', 1798274411.071253, 0, 0, NULL, NULL, NULL, '{"url":"http://manual.test/moved","attempts":[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0027}]}', NULL, NULL, 'Single', 'The sluice gate is opened by a hand wheel beside the weir.', '1a2b181ea3e65f61af2daee', NULL, NULL, NULL, NULL, 1798274411.071253);
INSERT INTO public.steps VALUES (25, '8cb9bffb656877e11a0aa771', 'row:0', 'fetch', 'fetch', 'manual.test', 'b02aa8fa62e31701e678d5ce9862c970', '{"kind":"fetch","input":"http://manual.test/single","spec":{"url":"http://manual.test/single","target_selector":"main p"}}', NULL, true, 1, 'done', 1798274411.108389, 0, 0, NULL, NULL, NULL, '{"url":"http://manual.test/single","attempts":[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0016}]}', NULL, NULL, 'Single', 'The sluice gate is opened by a hand wheel beside the weir.', '1a2b181ea63d7d383b0d55f', NULL, NULL, NULL, NULL, 1798274411.108389);
INSERT INTO public.steps VALUES (26, '8c7ca655d534812b6f6be0cf', 'row:0', 'fetch', 'fetch', 'manual.test', 'f0f87a90b3bcd45d09ce667f88afab15', '{"kind":"fetch","input":"http://manual.test/missing","spec":{"url":"http://manual.test/missing"}}', NULL, true, 1, 'failed', 1798274411.149398, 0, 0, NULL, NULL, NULL, NULL, 'not_found', 'The server answered 404 Not Found. Check the address, or try the archive.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274411.149398);
INSERT INTO public.steps VALUES (22, 'e406cb4291513843b127d9c7', '595253ea551ce76baa6ac47552cbc751', 'crawl', 'fetch_bulk', 'manual.test', '595253ea551ce76baa6ac47552cbc751', '{"url":"http://manual.test/docs/private","depth":1}', NULL, true, 1, 'skipped', 1798274410.962975, 0, 0, NULL, NULL, NULL, NULL, 'robots_disallowed', 'The site''s robots.txt disallows it.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274410.962975);
INSERT INTO public.steps VALUES (21, 'e406cb4291513843b127d9c7', 'c3c4a36383cf525b05fa31a544d9abb2', 'crawl', 'fetch_bulk', 'manual.test', 'c3c4a36383cf525b05fa31a544d9abb2', '{"url":"http://manual.test/docs/valves","depth":1}', NULL, true, 1, 'done', 1798274410.987789, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, 'Valves', 'This page is about Valves, and says enough about it to count as content.', '1a2b181e9ebd702ece9ba6b', 'c3c4a36383cf525b05fa31a544d9abb2', '9101b6bdf03395fdf20140f808399545', true, 'new', 1798274410.987789);
INSERT INTO public.steps VALUES (47, '71522a15dc3ad478e2e89779', 'fff959977a5e88202ece099053d392b0', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/blog/llms.txt","guessed":true}', NULL, false, 1000000000, 'held', 1798274411.411604, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.steps VALUES (48, '71522a15dc3ad478e2e89779', '909ab52f491e904b8fa0958540447dc8', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/llms.txt","guessed":true}', NULL, false, 1000000000, 'held', 1798274411.411604, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.steps VALUES (49, '71522a15dc3ad478e2e89779', 'revisit', 'revisit', 'fetch_bulk', '', NULL, '{}', NULL, false, 1000000001, 'held', 1798274411.411604, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.steps VALUES (41, '346ed7ea26cd3a2e10b78552', 'd9f8339c3db35e5af1cbd9ac0a54505d', 'crawl', 'fetch_bulk', 'manual.test', 'd9f8339c3db35e5af1cbd9ac0a54505d', '{"url":"http://manual.test/news/","depth":0,"start":true}', NULL, true, 0, 'done', 1798274411.529352, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, 'News', 'This page is about News, and says enough about it to count as content.', '1a2b181ebe7ff0f2215d738', 'd9f8339c3db35e5af1cbd9ac0a54505d', 'e5e06a591c059d675d1af0954a2cbe9b', true, NULL, 1798274411.529352);
INSERT INTO public.steps VALUES (46, '71522a15dc3ad478e2e89779', 'efa78943b3aa832325bce57a0d9e664e', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/sitemap_index.xml","guessed":true}', NULL, false, 1, 'skipped', 1798274411.529352, 0, 0, NULL, NULL, NULL, NULL, 'not_found', 'The server answered 404 Not Found. Check the address, or try the archive.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274411.529352);
INSERT INTO public.steps VALUES (44, '71522a15dc3ad478e2e89779', '7d219918a6005db879f4923642a34815', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/blog/sitemap.xml","guessed":true}', NULL, false, 0, 'skipped', 1798274411.529352, 0, 0, NULL, NULL, NULL, NULL, 'not_found', 'The server answered 404 Not Found. Check the address, or try the archive.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274411.529352);
INSERT INTO public.steps VALUES (50, '71522a15dc3ad478e2e89779', '8092b03059714bf317c249f71dd647d6', 'crawl', 'fetch_bulk', 'manual.test', '8092b03059714bf317c249f71dd647d6', '{"url":"http://manual.test/blog/early","depth":1}', NULL, true, 1, 'done', 1798274411.529352, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, 'Early post', 'This page is about Early post, and says enough about it to count as content.', '1a2b181ebe9aa2c12b99e9d', '8092b03059714bf317c249f71dd647d6', 'f7b9ca2ac7908393681d58d3c3bbca64', true, NULL, 1798274411.529352);
INSERT INTO public.steps VALUES (45, '71522a15dc3ad478e2e89779', '6c08688320c8ad8479b04594680a8fd3', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/sitemap.xml","guessed":true}', NULL, false, 1, 'skipped', 1798274411.529352, 0, 0, NULL, NULL, NULL, NULL, 'not_found', 'The server answered 404 Not Found. Check the address, or try the archive.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274411.529352);
INSERT INTO public.steps VALUES (51, '71522a15dc3ad478e2e89779', 'f106a475bc8dc6826d7367ea8c9fdd51', 'crawl', 'fetch_bulk', 'manual.test', 'f106a475bc8dc6826d7367ea8c9fdd51', '{"url":"http://manual.test/blog/late","depth":1}', NULL, true, 1, 'running', 1798274411.411604, 0, 0, 'fetch-1235b9b2@vm', '0ae4ad9a94b13ad9', 1798274429.122733, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.steps VALUES (20, 'e406cb4291513843b127d9c7', '546caaf6c49ffaf2e1b21fdf2e0e86ce', 'crawl', 'fetch_bulk', 'manual.test', '546caaf6c49ffaf2e1b21fdf2e0e86ce', '{"url":"http://manual.test/docs/bearings","depth":1}', NULL, true, 1, 'done', 1798274410.987789, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, 'Bearings', 'The bearings must be greased every 300 hours of running.', '1a2b181e9eb9aa4a20c8b0c', '546caaf6c49ffaf2e1b21fdf2e0e86ce', '7f375dcbf00980e485875a0e12ad4eb6', true, 'changed', 1798274410.987789);
INSERT INTO public.steps VALUES (17, 'e406cb4291513843b127d9c7', '909ab52f491e904b8fa0958540447dc8', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/llms.txt","guessed":true}', NULL, false, 1000000000, 'skipped', 1798274411.002757, 0, 0, NULL, NULL, NULL, NULL, 'not_found', 'The server answered 404 Not Found. Check the address, or try the archive.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274411.002757);
INSERT INTO public.steps VALUES (23, 'e406cb4291513843b127d9c7', '1c57e652a14842182b42c1d6728d55d6', 'crawl', 'fetch_bulk', 'manual.test', '1c57e652a14842182b42c1d6728d55d6', '{"url":"http://manual.test/docs/belts","depth":1,"revisit":true}', NULL, true, 1, 'skipped', 1798274411.027707, 0, 0, NULL, NULL, NULL, NULL, 'not_found', 'The server answered 404 Not Found. Check the address, or try the archive.', NULL, NULL, NULL, NULL, NULL, NULL, 'removed', 1798274411.027707);
INSERT INTO public.steps VALUES (55, '346ed7ea26cd3a2e10b78552', '6eb8e8178cceef6d8261d8f9d7b932d7', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/news/llms.txt","guessed":true}', NULL, false, 1000000000, 'held', 1798274411.529352, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.steps VALUES (56, '346ed7ea26cd3a2e10b78552', '909ab52f491e904b8fa0958540447dc8', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/llms.txt","guessed":true}', NULL, false, 1000000000, 'held', 1798274411.529352, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.steps VALUES (57, '346ed7ea26cd3a2e10b78552', 'revisit', 'revisit', 'fetch_bulk', '', NULL, '{}', NULL, false, 1000000001, 'held', 1798274411.529352, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.steps VALUES (52, '346ed7ea26cd3a2e10b78552', '300e57aa7f1ec8d156a38ed273ec8df1', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/news/sitemap.xml","guessed":true}', NULL, false, 0, 'skipped', 1798274411.582338, 0, 0, NULL, NULL, NULL, NULL, 'not_found', 'The server answered 404 Not Found. Check the address, or try the archive.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274411.582338);
INSERT INTO public.steps VALUES (53, '346ed7ea26cd3a2e10b78552', '6c08688320c8ad8479b04594680a8fd3', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/sitemap.xml","guessed":true}', NULL, false, 1, 'skipped', 1798274411.582338, 0, 0, NULL, NULL, NULL, NULL, 'not_found', 'The server answered 404 Not Found. Check the address, or try the archive.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274411.582338);
INSERT INTO public.steps VALUES (54, '346ed7ea26cd3a2e10b78552', 'efa78943b3aa832325bce57a0d9e664e', 'url_list', 'fetch_bulk', 'manual.test', NULL, '{"url":"http://manual.test/sitemap_index.xml","guessed":true}', NULL, false, 1, 'skipped', 1798274411.582338, 0, 0, NULL, NULL, NULL, NULL, 'not_found', 'The server answered 404 Not Found. Check the address, or try the archive.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274411.582338);
INSERT INTO public.steps VALUES (58, '346ed7ea26cd3a2e10b78552', 'f62185f873a44af8cee810c62affa2c9', 'crawl', 'fetch_bulk', 'manual.test', 'f62185f873a44af8cee810c62affa2c9', '{"url":"http://manual.test/news/late","depth":1}', NULL, true, 1, 'running', 1798274411.529352, 0, 0, 'fetch-1235b9b2@vm', '3812b6922f1b2931', 1798274429.122733, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.steps VALUES (30, '89ff07db332ec17328107ce4', 'row:1', 'summarize', 'research_bulk', '', NULL, '{"kind":"summarize","input":"How often must the bearings be greased?","spec":{"source":"library","query":["How often must the bearings be greased?"]}}', NULL, true, 0, 'done', 1798274411.331619, 0, 0, NULL, NULL, NULL, '{"job_id":"","warnings":[],"answer":"--- summarization unavailable (not_configured: no language model; set OLLAMA_URL, LLM_BASE_URL or FETCHYARD_LLM_LOCAL_MODEL) ---\n\n**Bearings**: The bearings must be greased every 300 hours of running. [1]","mode":"extractive","citations":[{"n":1,"url":"http://manual.test/docs/bearings","title":"Bearings","snapshot_id":"1a2b181e9eb9aa4a20c8b0c","start":12,"end":68,"quote":"The bearings must be greased every 300 hours of running.","heading":"Bearings"}],"unsupported":[],"sources":[{"n":1,"url":"http://manual.test/docs/bearings","title":"Bearings","snapshot_id":"1a2b181e9eb9aa4a20c8b0c","start":0,"end":68,"quote":"# Bearings\n\nThe bearings must be greased every 300 hours of running.","heading":"Bearings"}],"ranker":"bm25","model":null}', NULL, NULL, 'Bearings', 'Bearings: The bearings must be greased every 300 hours of running. [1]', NULL, NULL, NULL, NULL, NULL, 1798274411.331619);
INSERT INTO public.steps VALUES (27, '487e6bb7a1378aa6c6b9f4f2', 'row:0', 'search', 'research', '', NULL, '{"kind":"search","input":"turbine governor","spec":{"source":"library","content":"highlights","query":["turbine governor"]}}', NULL, true, 0, 'done', 1798274411.233036, 0, 0, NULL, NULL, NULL, '{"job_id":"","warnings":[],"results":[{"url":"http://manual.test/docs/governor","title":"Governor","score":1.0,"relevance":null,"snippet":"Governor A centrifugal governor keeps the turbine at a steady speed. Gr\u00f6\u00dfe and \u6c34\u8eca are kept as written.","ref":1,"published":null,"engines":[],"snapshot_id":"1a2b181e98bd4435f7b937d","passages":[{"text":"# Governor\n\nA centrifugal governor keeps the turbine at a steady speed. Gr\u00f6\u00dfe and \u6c34\u8eca are kept as written.","snapshot_id":"1a2b181e98bd4435f7b937d","start":0,"end":105,"heading":"Governor","fenced":null}],"markdown":null,"error":null}],"ranker":"bm25","queries":["turbine governor"],"cached":false,"answers":[],"infoboxes":[],"corrections":[],"suggestions":[]}', NULL, NULL, 'Governor', 'Governor A centrifugal governor keeps the turbine at a steady speed. Größe and 水車 are kept as written.', NULL, NULL, NULL, NULL, NULL, 1798274411.233036);
INSERT INTO public.steps VALUES (28, '49f4f55482ee4dd0195f6053', 'row:0', 'summarize', 'research', '', NULL, '{"kind":"summarize","input":"How often must the bearings be greased?","spec":{"source":"library","job_id":"e406cb4291513843b127d9c7","query":["How often must the bearings be greased?"]}}', NULL, true, 0, 'done', 1798274411.289895, 0, 0, NULL, NULL, NULL, '{"job_id":"","warnings":[],"answer":"--- summarization unavailable (not_configured: no language model; set OLLAMA_URL, LLM_BASE_URL or FETCHYARD_LLM_LOCAL_MODEL) ---\n\n**Bearings**: The bearings must be greased every 300 hours of running. [1]","mode":"extractive","citations":[{"n":1,"url":"http://manual.test/docs/bearings","title":"Bearings","snapshot_id":"1a2b181e9eb9aa4a20c8b0c","start":12,"end":68,"quote":"The bearings must be greased every 300 hours of running.","heading":"Bearings"}],"unsupported":[],"sources":[{"n":1,"url":"http://manual.test/docs/bearings","title":"Bearings","snapshot_id":"1a2b181e9eb9aa4a20c8b0c","start":0,"end":68,"quote":"# Bearings\n\nThe bearings must be greased every 300 hours of running.","heading":"Bearings"}],"ranker":"bm25","model":null}', NULL, NULL, 'Bearings', 'Bearings: The bearings must be greased every 300 hours of running. [1]', NULL, NULL, NULL, NULL, NULL, 1798274411.289895);
INSERT INTO public.steps VALUES (31, '89ff07db332ec17328107ce4', 'row:2', 'invalid', 'fetch_bulk', '', NULL, '{"kind":"fetch","input":"ftp://manual.test/"}', NULL, true, 0, 'failed', 1798274411.297926, 0, 0, NULL, NULL, NULL, NULL, 'invalid_request', 'Item 3: url: ''ftp://manual.test/'' is not a web address: it must start with http:// or https:// and name a host. Write it like https://example.org/page.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274411.297926);
INSERT INTO public.steps VALUES (29, '89ff07db332ec17328107ce4', 'row:0', 'fetch', 'fetch_bulk', 'manual.test', '72e9f95cece301143a66d35731738aa7', '{"kind":"fetch","input":"http://manual.test/row","line":2,"columns":{"Name":"Zo\u00eb"},"spec":{"url":"http://manual.test/row"}}', NULL, true, 1, 'done', 1798274411.330348, 0, 0, NULL, NULL, NULL, '{"url":"http://manual.test/row","attempts":[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0029}]}', NULL, NULL, 'Row', 'This page is about Row, and says enough about it to count as content.', '1a2b181eb3c280f165e4026', NULL, NULL, NULL, NULL, 1798274411.330348);
INSERT INTO public.steps VALUES (32, '89ff07db332ec17328107ce4', 'row:3', 'fetch', 'fetch_bulk', 'manual.test', '61e2cf74a1fa6af0d246022988e3def5', '{"kind":"fetch","input":"http://manual.test/odd/caf\u00e9 menu?b=2&a=1","spec":{"url":"http://manual.test/odd/caf%C3%A9%20menu?b=2&a=1"}}', NULL, true, 1, 'done', 1798274411.330348, 0, 0, NULL, NULL, NULL, '{"url":"http://manual.test/odd/caf%C3%A9%20menu?b=2&a=1","attempts":[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0048}]}', NULL, NULL, 'Odd', 'This page is about Odd, and says enough about it to count as content.', '1a2b181eb3ecf83cf6faaca', NULL, NULL, NULL, NULL, 1798274411.330348);
INSERT INTO public.steps VALUES (34, '89ff07db332ec17328107ce4', 'row:5', 'fetch', 'fetch_bulk', 'manual.test', 'd964e50dc2e91341d6fa5f7302c14320', '{"kind":"fetch","input":"http://manual.test/odd/a//b;v=1?","spec":{"url":"http://manual.test/odd/a//b;v=1?"}}', NULL, true, 1, 'done', 1798274411.330348, 0, 0, NULL, NULL, NULL, '{"url":"http://manual.test/odd/a//b;v=1?","attempts":[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0029}]}', NULL, NULL, 'Odd', 'This page is about Odd, and says enough about it to count as content.', '1a2b181eb3f171edff96e8f', NULL, NULL, NULL, NULL, 1798274411.330348);
INSERT INTO public.steps VALUES (33, '89ff07db332ec17328107ce4', 'row:4', 'fetch', 'fetch_bulk', 'manual.test', 'a02c22978ea91e8eb1aadfdbdc69fa4e', '{"kind":"fetch","input":"http://manual.test/odd/%7euser/./x/../a%2fb?q=a+b%20c&utm_source=x#part","spec":{"url":"http://manual.test/odd/%7euser/a%2fb?q=a+b%20c&utm_source=x"}}', NULL, true, 1, 'done', 1798274411.330348, 0, 0, NULL, NULL, NULL, '{"url":"http://manual.test/odd/%7euser/a%2fb?q=a+b%20c&utm_source=x","attempts":[{"tier":"http","outcome":"ok","reason":null,"seconds":0.005}]}', NULL, NULL, 'Odd', 'This page is about Odd, and says enough about it to count as content.', '1a2b181eb40c1370ff0b581', NULL, NULL, NULL, NULL, 1798274411.330348);
INSERT INTO public.steps VALUES (35, '71522a15dc3ad478e2e89779', 'ddd0f5ad2af9572689a5066c4f158204', 'crawl', 'fetch_bulk', 'manual.test', 'ddd0f5ad2af9572689a5066c4f158204', '{"url":"http://manual.test/blog/","depth":0,"start":true}', NULL, true, 0, 'done', 1798274411.411604, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, 'Blog', 'This page is about Blog, and says enough about it to count as content.', '1a2b181eb6c904c055e20c7', 'ddd0f5ad2af9572689a5066c4f158204', '950ee4e18833f74cf5f59dfa183938eb', true, NULL, 1798274411.411604);
INSERT INTO public.steps VALUES (39, '921a8201fa454253bb695cbe', 'row:3', 'summarize', 'research_bulk', '', NULL, '{"kind":"summarize","input":"When is the penstock inspected?","spec":{"source":"web","urls":["http://manual.test/late/question"],"query":["When is the penstock inspected?"]}}', '{"kind":"summarize","input":"When is the penstock inspected?","spec":{"source":"web","urls":["http://manual.test/late/question"],"query":["When is the penstock inspected?"]},"queries":["When is the penstock inspected?"],"asked":1,"warnings":[]}', true, 0, 'waiting', 1798274411.389137, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.steps VALUES (40, '362441c680c875d42c53cd0e', 'row:0', 'summarize', 'research', '', NULL, '{"kind":"summarize","input":"What is the tailrace?","spec":{"source":"web","urls":["http://manual.test/late/summary"],"query":["What is the tailrace?"]}}', '{"kind":"summarize","input":"What is the tailrace?","spec":{"source":"web","urls":["http://manual.test/late/summary"],"query":["What is the tailrace?"]},"queries":["What is the tailrace?"],"asked":1,"warnings":[]}', true, 0, 'waiting', 1798274411.402576, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.steps VALUES (36, '921a8201fa454253bb695cbe', 'row:0', 'fetch', 'fetch_bulk', 'manual.test', '72e9f95cece301143a66d35731738aa7', '{"kind":"fetch","input":"http://manual.test/row","spec":{"url":"http://manual.test/row"}}', NULL, true, 1, 'done', 1798274411.411604, 0, 0, NULL, NULL, NULL, '{"url":"http://manual.test/row","cached":true}', NULL, NULL, 'Row', 'This page is about Row, and says enough about it to count as content.', '1a2b181eb3c280f165e4026', NULL, NULL, NULL, NULL, 1798274411.411604);
INSERT INTO public.steps VALUES (38, '921a8201fa454253bb695cbe', 'row:2', 'child_crawl', 'fetch_bulk', '', NULL, '{"kind":"crawl","input":"http://manual.test/news/","spec":{"url":"http://manual.test/news/"}}', '{"kind":"crawl","input":"http://manual.test/news/","spec":{"url":"http://manual.test/news/"},"child":"346ed7ea26cd3a2e10b78552"}', true, 0, 'queued', 1798274414.741944, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.steps VALUES (42, '921a8201fa454253bb695cbe', 'a29586085652d2d7be736515cc25e68c', 'fetch', 'fetch_bulk', 'manual.test', 'a29586085652d2d7be736515cc25e68c', '{"spec":{"url":"http://manual.test/late/question"}}', NULL, false, 0, 'running', 1798274411.389137, 0, 0, 'fetch-1235b9b2@vm', '0ae4ad9a94b13ad9', 1798274429.122733, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.steps VALUES (43, '362441c680c875d42c53cd0e', '06a153fc2500338c422447bbe9df3ffd', 'fetch', 'fetch', 'manual.test', '06a153fc2500338c422447bbe9df3ffd', '{"spec":{"url":"http://manual.test/late/summary"}}', NULL, false, 0, 'running', 1798274411.402576, 0, 0, 'fetch-1235b9b2@vm', 'd304066c82e2a507', 1798274429.122733, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.steps VALUES (37, '921a8201fa454253bb695cbe', 'row:1', 'fetch', 'fetch_bulk', 'manual.test', '4e8eabee96c10ecea73d23fdd91287ec', '{"kind":"fetch","input":"http://manual.test/late/row","spec":{"url":"http://manual.test/late/row"}}', NULL, true, 1, 'running', 1798274411.351557, 0, 0, 'fetch-1235b9b2@vm', '9de2aa78fd794172', 1798274429.122733, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.steps VALUES (59, '26929573624ac3eaeaa24c75', 'row:0', 'search', 'research', '', NULL, '{"kind":"search","input":"sluice gate","spec":{"source":"library","query":["sluice gate"]}}', NULL, true, 0, 'queued', 1798274414.581107, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.steps VALUES (60, '28c0698dd33499270c249943', '72e9f95cece301143a66d35731738aa7', 'crawl', 'fetch_bulk', 'manual.test', '72e9f95cece301143a66d35731738aa7', '{"url":"http://manual.test/row","depth":0,"start":true}', NULL, true, 0, 'cancelled', 1798274414.589949, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1798274414.595521);
INSERT INTO public.texts VALUES (1, '626e13377d104cfa57f7c1aa030c9749', '\x28b52ffd20521d020042040e14c0a703c048e62d8db56f91b4a9be0fa9621c9f8502bef0667a2e3ecdd4b098d0497bf5125f8dbb01a615eea5d631d24b8828e570de4381020083ca0bcfa613');
INSERT INTO public.texts VALUES (2, '21fa6622e150a93463bc6e9e2bd3baef', '\x28b52ffd206f2d030082461721a027e9fe9f736b9f2ffe5bf7fe7fdbdbb5cddb116b5fe8dbef8f2f6e31bfde1a01ca355321e265e7d3e6a2ad78441a0cc8e9ec2e224784cb4a6a9f752259736da7dd530284f216f2f5b4cdcc06632082c2bc0e0e24093a873d38cb8001006f36c7');
INSERT INTO public.texts VALUES (3, '2cbfbeb553e98b02df10b5b51542e19a', '\x28b52ffd20501d020032040e14c0a703c0ec884d0c2b6f91b459eecda9611c9f85c2d18e69eaea31a569be3f7452a2d549b9065683a72caabeda29a43e4494e21f361408020081caeb1ee618');
INSERT INTO public.texts VALUES (4, '5cd8a496a2ea2f2d6fcf3e0ba4787b03', '\x28b52ffd2044210200232042656172696e67730a0a5468652062656172696e6773206d75737420626520677265617365642065766572792035303020686f757273206f662072756e6e696e672e');
INSERT INTO public.texts VALUES (6, '1a4369733d90f9df513f0d4233232cf6', '\x28b52ffd205235020042c40e16b0351d00d8edb30983e53d92f6a177f0e4c5fb583901435ee5a1e9ddbc84a6984d4327e1551ff07b9c2b6442c3bdb58e93de1051ca0b80b86810020083ca0bcfa613');
INSERT INTO public.texts VALUES (7, '35498144c9dd176955345eec01e5b4e6', '\x28b52ffd2044210200232042656172696e67730a0a5468652062656172696e6773206d75737420626520677265617365642065766572792033303020686f757273206f662072756e6e696e672e');
INSERT INTO public.texts VALUES (8, '93afe0f875e9703cd72367a61009b41f', '\x28b52ffd2044ed010042440e15a0371d844696bfa3dbad847e585bd549f454491c01c1916d17d93db96a4e2db68f3afc4ecca7aa46f1cacb0e5d2291b42e0ea5342195c24000');
INSERT INTO public.texts VALUES (9, '618535c205b49a1fa0aa96c2e7453aae', '\x28b52ffd203ad1010054686520736c756963652067617465206973206f70656e656420627920612068616e6420776865656c206265736964652074686520776569722e');
INSERT INTO public.texts VALUES (10, '3f7135a4c1b6f066645b42e70f223d15', '\x28b52ffd204c15020012c40d14b0a70d70e48c654b124b21f2000c1b59d98e3906c2d18e59ace4e36671debf6336d1ac07a90bc9c1370bb29ecd9061bd43105235180802007de66aad3906');
INSERT INTO public.texts VALUES (11, 'f2673bd2b58f47075665d97b01433542', '\x28b52ffd204c15020012c40d14c0a703c4ece08d1ef216499bd5fd9c1ac6f15908c2d18e36cdea31d9d4ef0f9d64b466525903abc1938b6a5eedd4d13c44948278281002007de66aad3906');
INSERT INTO public.texts VALUES (12, '743c3351162748b2338291955dd01991', '\x28b52ffd204e1d020022040e14c0a703c0ece04db4dda548da2cf7e6d4308ecf42c2d18e36cdea31d9d4efd1b964b466525903abc1938b6aa2da15d2448728e57c0c050202007fe692db3906');
INSERT INTO public.texts VALUES (13, '742b1778ffc650e8a51a4f306b4bcfca', '\x28b52ffd204e1d020022040e14c0a703c4ec888d31e42d92360bf47f378ce3b310c2d18e69eaea31a569be3f7452a2d549b9065683a72caabedaa9a33e449462c486020102007fe692db3906');
INSERT INTO public.texts VALUES (14, '7767a93fc6f8b5f7261ee81051a1c396', '\x28b52ffd205a45020082440f16a0b5398048f26093f188b8f44ebe42e5be18a98a0103c3cf7e589aee4f6129be47c7283c6b2e678f73852b34dc4435e3d444a720e489a90b1030d12002008bca0bc2504f');
INSERT INTO public.waits VALUES ('921a8201fa454253bb695cbe', 'a29586085652d2d7be736515cc25e68c', 39);
INSERT INTO public.waits VALUES ('362441c680c875d42c53cd0e', '06a153fc2500338c422447bbe9df3ffd', 40);
INSERT INTO public.workers VALUES ('fetch-1235b9b2@vm', 'fetch', NULL, '[{"name":"http","state":"on","detail":""},{"name":"browser","state":"off","detail":"Add it to FETCHYARD_TIERS."},{"name":"firecrawl","state":"off","detail":"Add it to FETCHYARD_TIERS."},{"name":"solver","state":"off","detail":"Add it to FETCHYARD_TIERS."},{"name":"wayback","state":"off","detail":"Add it to FETCHYARD_TIERS."},{"name":"kiwix","state":"off","detail":"Set KIWIX_URL."},{"name":"hister","state":"off","detail":"Set HISTER_URL."},{"name":"github","state":"on","detail":"60 API requests an hour; GITHUB_TOKEN raises that."},{"name":"llms_txt","state":"off","detail":"List domains under llms_txt in FETCHYARD_DOMAINS_FILE."},{"name":"youtube","state":"off","detail":"Only where robots.txt allows; see YOUTUBE_IGNORE_ROBOTS."},{"name":"reddit","state":"off","detail":"Only where robots.txt allows; see REDDIT_IGNORE_ROBOTS."},{"name":"adblock","state":"off","detail":"Set ADBLOCK_FILTERS_URL, for the local browser."},{"name":"opentelemetry","state":"off","detail":"Set OTEL_EXPORTER_OTLP_ENDPOINT."},{"name":"nats","state":"off","detail":"Set NATS_URL to publish events."}]', 1798274410.575923, 1798274414.120841, 1798274420.120841, NULL);
INSERT INTO public.workers VALUES ('research-542040b3@vm', 'research', NULL, '[{"name":"searxng","state":"off","detail":"Set SEARXNG_URL to search the web."},{"name":"ddgs","state":"off","detail":"Set FETCHYARD_DDGS_ENGINES=duckduckgo,mojeek,brave to search the web without SearXNG."},{"name":"reranker","state":"off","detail":"BM25 ranks alone; unset FETCHYARD_RERANKER_MODEL to rerank."},{"name":"language_model","state":"off","detail":"Answers quote their sources; set OLLAMA_URL, LLM_BASE_URL or FETCHYARD_LLM_LOCAL_MODEL to have them written."},{"name":"opentelemetry","state":"off","detail":"Set OTEL_EXPORTER_OTLP_ENDPOINT."},{"name":"nats","state":"off","detail":"Set NATS_URL to publish events."}]', 1798274410.775972, 1798274413.852523, 1798274419.852523, NULL);
SELECT pg_catalog.setval('public.refs_id_seq', 1, true);
SELECT pg_catalog.setval('public.steps_id_seq', 60, true);
SELECT pg_catalog.setval('public.texts_id_seq', 14, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.passage_index
    ADD CONSTRAINT passage_index_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.cited
    ADD CONSTRAINT pk_cited PRIMARY KEY (job_id, snapshot_id);
ALTER TABLE ONLY public.domain_counts
    ADD CONSTRAINT pk_domain_counts PRIMARY KEY (hostname, port, name, day);
ALTER TABLE ONLY public.hosts
    ADD CONSTRAINT pk_hosts PRIMARY KEY (host);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT pk_jobs PRIMARY KEY (id);
ALTER TABLE ONLY public.library
    ADD CONSTRAINT pk_library PRIMARY KEY (url_key);
ALTER TABLE ONLY public.metric_totals
    ADD CONSTRAINT pk_metric_totals PRIMARY KEY (name, labels, part);
ALTER TABLE ONLY public.pages
    ADD CONSTRAINT pk_pages PRIMARY KEY (key);
ALTER TABLE ONLY public.passage_sets
    ADD CONSTRAINT pk_passage_sets PRIMARY KEY (text_id);
ALTER TABLE ONLY public.queues
    ADD CONSTRAINT pk_queues PRIMARY KEY (job_id, lane, host);
ALTER TABLE ONLY public.refs
    ADD CONSTRAINT pk_refs PRIMARY KEY (id);
ALTER TABLE ONLY public.robots_files
    ADD CONSTRAINT pk_robots_files PRIMARY KEY (origin);
ALTER TABLE ONLY public.search_cache
    ADD CONSTRAINT pk_search_cache PRIMARY KEY (key);
ALTER TABLE ONLY public.skipped_links
    ADD CONSTRAINT pk_skipped_links PRIMARY KEY (job_id, key);
ALTER TABLE ONLY public.snapshots
    ADD CONSTRAINT pk_snapshots PRIMARY KEY (id);
ALTER TABLE ONLY public.steps
    ADD CONSTRAINT pk_steps PRIMARY KEY (id);
ALTER TABLE ONLY public.texts
    ADD CONSTRAINT pk_texts PRIMARY KEY (id);
ALTER TABLE ONLY public.waits
    ADD CONSTRAINT pk_waits PRIMARY KEY (job_id, awaited_key, step_id);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT pk_workers PRIMARY KEY (id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT uq_jobs_idempotency_key UNIQUE (idempotency_key);
ALTER TABLE ONLY public.refs
    ADD CONSTRAINT uq_refs_url_key UNIQUE (url_key);
ALTER TABLE ONLY public.steps
    ADD CONSTRAINT uq_steps_job_id_key UNIQUE (job_id, key);
ALTER TABLE ONLY public.texts
    ADD CONSTRAINT uq_texts_digest UNIQUE (digest);
CREATE INDEX ix_cited_snapshot ON public.cited USING btree (snapshot_id);
CREATE INDEX ix_jobs_deleted ON public.jobs USING btree (id) WHERE (deleted IS NOT NULL);
CREATE INDEX ix_jobs_finished ON public.jobs USING btree (finished_at);
CREATE INDEX ix_jobs_newest ON public.jobs USING btree (created_at, id);
CREATE INDEX ix_jobs_parent ON public.jobs USING btree (parent_id) WHERE (parent_id IS NOT NULL);
CREATE INDEX ix_jobs_pending ON public.jobs USING btree (created_at) WHERE (pending > 0);
CREATE INDEX ix_jobs_scope ON public.jobs USING btree (scope_key, finished_at) WHERE (scope_key IS NOT NULL);
CREATE INDEX ix_jobs_snapshot ON public.jobs USING btree (snapshot_id) WHERE (snapshot_id IS NOT NULL);
CREATE INDEX ix_library_snapshot ON public.library USING btree (snapshot_id);
CREATE INDEX ix_pages_snapshot ON public.pages USING btree (snapshot_id);
CREATE INDEX ix_queues_due ON public.queues USING btree (job_id, lane, due_at);
CREATE INDEX ix_queues_host ON public.queues USING btree (lane, host);
CREATE INDEX ix_search_cache_expiry ON public.search_cache USING btree (expires_at);
CREATE INDEX ix_snapshots_library ON public.snapshots USING btree (library_key);
CREATE INDEX ix_snapshots_text ON public.snapshots USING btree (text_id);
CREATE INDEX ix_steps_held ON public.steps USING btree (job_id, priority) WHERE (state = 'held'::text);
CREATE INDEX ix_steps_order ON public.steps USING btree (job_id, id) WHERE is_item;
CREATE INDEX ix_steps_queued ON public.steps USING btree (job_id, lane, host, priority, id) WHERE (state = 'queued'::text);
CREATE INDEX ix_steps_running ON public.steps USING btree (host) WHERE (state = 'running'::text);
CREATE INDEX ix_steps_snapshot ON public.steps USING btree (snapshot_id, job_id) WHERE (snapshot_id IS NOT NULL);
CREATE INDEX ix_waits_step ON public.waits USING btree (step_id);
CREATE INDEX passage_index_terms ON public.passage_index USING gin (terms) WITH (gin_pending_list_limit='2048');
ALTER TABLE ONLY public.cited
    ADD CONSTRAINT fk_cited_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id);
ALTER TABLE ONLY public.library
    ADD CONSTRAINT fk_library_snapshot_id FOREIGN KEY (snapshot_id) REFERENCES public.snapshots(id);
ALTER TABLE ONLY public.pages
    ADD CONSTRAINT fk_pages_snapshot_id FOREIGN KEY (snapshot_id) REFERENCES public.snapshots(id);
ALTER TABLE ONLY public.queues
    ADD CONSTRAINT fk_queues_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id);
ALTER TABLE ONLY public.skipped_links
    ADD CONSTRAINT fk_skipped_links_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id);
ALTER TABLE ONLY public.snapshots
    ADD CONSTRAINT fk_snapshots_text_id FOREIGN KEY (text_id) REFERENCES public.texts(id);
ALTER TABLE ONLY public.steps
    ADD CONSTRAINT fk_steps_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id);
ALTER TABLE ONLY public.waits
    ADD CONSTRAINT fk_waits_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id);
