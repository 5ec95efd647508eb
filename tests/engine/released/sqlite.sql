PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO alembic_version VALUES('0005');
CREATE TABLE hosts (
	host TEXT NOT NULL, 
	claimed_at DOUBLE DEFAULT '0' NOT NULL, 
	next_at DOUBLE DEFAULT '0' NOT NULL, 
	paused_until DOUBLE DEFAULT '0' NOT NULL, 
	crawl_delay DOUBLE DEFAULT '0' NOT NULL, 
	strikes INTEGER DEFAULT '0' NOT NULL, 
	barred_until DOUBLE DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_hosts PRIMARY KEY (host)
);
INSERT INTO hosts VALUES('manual.test',0.0,0.0,0.0,0.0,0,0.0);
INSERT INTO hosts VALUES('',0.0,0.0,0.0,0.0,0,0.0);
CREATE TABLE jobs (
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	state TEXT NOT NULL, 
	label TEXT NOT NULL, 
	spec JSON NOT NULL, 
	context JSON NOT NULL, 
	private_hosts JSON NOT NULL, 
	pool TEXT NOT NULL, 
	parent_id TEXT, 
	idempotency_key TEXT, 
	request_digest TEXT, 
	scope_key TEXT, 
	trace TEXT, 
	total INTEGER DEFAULT '0' NOT NULL, 
	done INTEGER DEFAULT '0' NOT NULL, 
	failed INTEGER DEFAULT '0' NOT NULL, 
	skipped INTEGER DEFAULT '0' NOT NULL, 
	cancelled INTEGER DEFAULT '0' NOT NULL, 
	pending INTEGER DEFAULT '0' NOT NULL, 
	admitted INTEGER DEFAULT '0' NOT NULL, 
	result JSON, 
	snapshot_id TEXT, 
	error_code TEXT, 
	error_message TEXT, 
	warnings JSON NOT NULL, 
	created_at DOUBLE NOT NULL, 
	started_at DOUBLE, 
	finished_at DOUBLE, deleted BOOLEAN, 
	CONSTRAINT pk_jobs PRIMARY KEY (id), 
	CONSTRAINT ck_jobs_finished CHECK ((finished_at IS NULL) = (state IN ('queued', 'running'))), 
	CONSTRAINT ck_jobs_state CHECK (state IN ('queued', 'running', 'succeeded', 'failed', 'cancelled')), 
	CONSTRAINT ck_jobs_counts CHECK (pending >= 0 AND done + failed + skipped + cancelled <= total), 
	CONSTRAINT uq_jobs_idempotency_key UNIQUE (idempotency_key)
);
INSERT INTO jobs VALUES('5c357301382182474d3d1ba0','crawl','succeeded','http://manual.test/docs/','{"url":"http://manual.test/docs/"}','{"max_pages":100,"scope":{"url":"http://manual.test/docs/","max_depth":null,"exclude_path":null,"include":[],"exclude":[],"same_domain_only":true},"earlier":[]}','[]','7d71458ccdc9fbb5',NULL,NULL,NULL,'82958355894b970540170907a690ad49',NULL,5,4,0,1,0,0,4,'{"scope":"http://manual.test/docs/","stopped_by":"complete","not_followed":{"out_of_scope":1},"changes":{"new":4}}',NULL,NULL,NULL,'[]',1798274404.4215214252,1798274404.4398577213,1798274404.4986803531,NULL);
INSERT INTO jobs VALUES('20b74a600ca90ef1be406375','crawl','succeeded','http://manual.test/docs/','{"url":"http://manual.test/docs/"}','{"max_pages":100,"scope":{"url":"http://manual.test/docs/","max_depth":null,"exclude_path":null,"include":[],"exclude":[],"same_domain_only":true},"earlier":["5c357301382182474d3d1ba0"]}','[]','7d71458ccdc9fbb5',NULL,NULL,NULL,'82958355894b970540170907a690ad49',NULL,6,4,0,2,0,0,5,'{"scope":"http://manual.test/docs/","stopped_by":"complete","not_followed":{"out_of_scope":1},"changes":{"changed":1,"new":1,"removed":1,"unchanged":2,"previous_job_id":"5c357301382182474d3d1ba0"}}',NULL,NULL,NULL,'[]',1798274404.5064964294,1798274404.5267539024,1798274404.5639107227,NULL);
INSERT INTO jobs VALUES('7b903796082951071b7f2c3b','fetch','succeeded','http://manual.test/moved','{"url":"http://manual.test/moved"}','{}','[]','7d71458ccdc9fbb5',NULL,'once','7a84e061283ce750fc457ea04b62e527',NULL,NULL,1,1,0,0,0,0,0,'{"url":"http://manual.test/moved","attempts":[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0055}]}','1a2b181d0fd933cc31863bc',NULL,NULL,'[]',1798274404.5782158374,1798274404.5950319767,1798274404.6062653064,NULL);
INSERT INTO jobs VALUES('ce845745e3ee9537590e4d8a','fetch','succeeded','http://manual.test/moved','{"url":"http://manual.test/moved"}','{}','[]','7d71458ccdc9fbb5',NULL,NULL,NULL,NULL,NULL,1,1,0,0,0,0,0,'{"url":"http://manual.test/moved","cached":true}','1a2b181d0fd933cc31863bc',NULL,NULL,'[]',1798274404.6162102221,1798274404.6162102221,1798274404.6162102221,NULL);
INSERT INTO jobs VALUES('ad991847c864d54d1e0fb473','fetch','succeeded','http://manual.test/single','{"url":"http://manual.test/single","target_selector":"main p"}','{}','[]','7d71458ccdc9fbb5',NULL,NULL,NULL,NULL,NULL,1,1,0,0,0,0,0,'{"url":"http://manual.test/single","attempts":[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0016}]}','1a2b181d11ecd61ae890ff9',NULL,NULL,'[]',1798274404.6207003593,1798274404.6343083382,1798274404.6386339664,NULL);
INSERT INTO jobs VALUES('4357070d2bc40b9c2d9c5308','fetch','failed','http://manual.test/missing','{"url":"http://manual.test/missing"}','{}','[]','7d71458ccdc9fbb5',NULL,NULL,NULL,NULL,NULL,1,0,1,0,0,0,0,NULL,NULL,'not_found','The server answered 404 Not Found. Check the address, or try the archive.','[]',1798274404.6440098285,1798274404.6550228595,1798274404.6582746505,NULL);
INSERT INTO jobs VALUES('be6cb1490a386a8775bd87f0','search','succeeded','turbine governor','{"source":"library","content":"highlights","query":["turbine governor"]}','{}','[]','7d71458ccdc9fbb5',NULL,NULL,NULL,NULL,NULL,1,1,0,0,0,0,0,'{"job_id":"","warnings":[],"results":[{"url":"http://manual.test/docs/governor","title":"Governor","score":1.0,"relevance":null,"snippet":"Governor A centrifugal governor keeps the turbine at a steady speed. Gr\u00f6\u00dfe and \u6c34\u8eca are kept as written.","ref":1,"published":null,"engines":[],"snapshot_id":"1a2b181d085404d490263de","passages":[{"text":"# Governor\n\nA centrifugal governor keeps the turbine at a steady speed. Gr\u00f6\u00dfe and \u6c34\u8eca are kept as written.","snapshot_id":"1a2b181d085404d490263de","start":0,"end":105,"heading":"Governor","fenced":null}],"markdown":null,"error":null}],"ranker":"bm25","queries":["turbine governor"],"cached":false,"answers":[],"infoboxes":[],"corrections":[],"suggestions":[]}',NULL,NULL,NULL,'[]',1798274404.6680364609,1798274404.6831157206,1798274404.7234225273,NULL);
INSERT INTO jobs VALUES('d9fb19961828fd3ae2f23cde','summarize','succeeded','How often must the bearings be greased?','{"source":"library","job_id":"20b74a600ca90ef1be406375","query":["How often must the bearings be greased?"]}','{}','[]','7d71458ccdc9fbb5',NULL,NULL,NULL,NULL,NULL,1,1,0,0,0,0,0,'{"job_id":"","warnings":[],"answer":"--- summarization unavailable (not_configured: no language model; set OLLAMA_URL, LLM_BASE_URL or FETCHYARD_LLM_LOCAL_MODEL) ---\n\n**Bearings**: The bearings must be greased every 300 hours of running. [1]","mode":"extractive","citations":[{"n":1,"url":"http://manual.test/docs/bearings","title":"Bearings","snapshot_id":"1a2b181d0c36519b1f1f4d2","start":12,"end":68,"quote":"The bearings must be greased every 300 hours of running.","heading":"Bearings"}],"unsupported":[],"sources":[{"n":1,"url":"http://manual.test/docs/bearings","title":"Bearings","snapshot_id":"1a2b181d0c36519b1f1f4d2","start":0,"end":68,"quote":"# Bearings\n\nThe bearings must be greased every 300 hours of running.","heading":"Bearings"}],"ranker":"bm25","model":null}',NULL,NULL,NULL,'[]',1798274404.7381949425,1798274404.7433941364,1798274404.757258892,NULL);
INSERT INTO jobs VALUES('ce598e50cd119a049a6c70b0','batch','succeeded','6 items','{}','{}','[]','7d71458ccdc9fbb5',NULL,NULL,NULL,NULL,NULL,6,5,1,0,0,0,0,'{}',NULL,NULL,NULL,'[]',1798274404.7671961784,1798274404.7804775237,1798274404.799530983,NULL);
INSERT INTO jobs VALUES('906bec99e20ca03e6e9045dc','crawl','running','http://manual.test/blog/','{"url":"http://manual.test/blog/"}','{"max_pages":100,"scope":{"url":"http://manual.test/blog/","max_depth":null,"exclude_path":null,"include":[],"exclude":[],"same_domain_only":true},"earlier":[]}','[]','7d71458ccdc9fbb5',NULL,NULL,NULL,'a608cb2e3608c2e4ff268db7bb0b1e09',NULL,3,2,0,0,0,1,3,NULL,NULL,NULL,NULL,'[]',1798274404.8077747822,1798274404.8211574554,NULL,NULL);
INSERT INTO jobs VALUES('498c5cdcfcd221d85f3bb56e','batch','running','4 items','{}','{}','[]','7d71458ccdc9fbb5',NULL,NULL,NULL,NULL,NULL,4,1,0,0,0,4,0,NULL,NULL,NULL,NULL,'[]',1798274404.8117804526,1798274404.8211574554,NULL,NULL);
INSERT INTO jobs VALUES('b276cd8945da1004222ed8c3','summarize','running','What is the tailrace?','{"source":"web","urls":["http://manual.test/late/summary"],"query":["What is the tailrace?"]}','{}','[]','7d71458ccdc9fbb5',NULL,NULL,NULL,NULL,NULL,1,0,0,0,0,2,0,NULL,NULL,NULL,NULL,'[]',1798274404.814433813,1798274404.8308982849,NULL,NULL);
INSERT INTO jobs VALUES('614849108b89200c9e45194b','crawl','running','http://manual.test/news/','{"url":"http://manual.test/news/"}','{"max_pages":100,"scope":{"url":"http://manual.test/news/","max_depth":null,"exclude_path":null,"include":[],"exclude":[],"same_domain_only":true},"earlier":[]}','[]','7d71458ccdc9fbb5','498c5cdcfcd221d85f3bb56e','498c5cdcfcd221d85f3bb56e:row:2',NULL,'d3dc0e56a56fea912744d62b8a15075b',NULL,2,1,0,0,0,1,2,NULL,NULL,NULL,NULL,'[]',1798274404.8263993262,1798274404.9198429584,NULL,NULL);
INSERT INTO jobs VALUES('d1b7cb0763b383aa08704304','search','queued','sluice gate','{"source":"library","query":["sluice gate"]}','{}','[]','7d71458ccdc9fbb5',NULL,NULL,NULL,NULL,NULL,1,0,0,0,0,1,0,NULL,NULL,NULL,NULL,'[]',1798274407.9923942089,NULL,NULL,NULL);
INSERT INTO jobs VALUES('3b44ac1ed476f139070838c3','crawl','cancelled','http://manual.test/row','{"url":"http://manual.test/row"}','{"max_pages":100}','[]','7d71458ccdc9fbb5',NULL,NULL,NULL,NULL,NULL,1,0,0,0,1,0,1,'{"scope":"http://manual.test/row","stopped_by":"cancelled","not_followed":{},"changes":{"new":0}}',NULL,NULL,NULL,'[]',1798274407.9968192577,NULL,1798274408.0003957748,NULL);
CREATE TABLE texts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	digest TEXT NOT NULL, 
	body BLOB NOT NULL, 
	CONSTRAINT uq_texts_digest UNIQUE (digest)
);
INSERT INTO texts VALUES(1,'626e13377d104cfa57f7c1aa030c9749',X'28b52ffd20521d020042040e14c0a703c048e62d8db56f91b4a9be0fa9621c9f8502bef0667a2e3ecdd4b098d0497bf5125f8dbb01a615eea5d631d24b8828e570de4381020083ca0bcfa613');
INSERT INTO texts VALUES(2,'21fa6622e150a93463bc6e9e2bd3baef',X'28b52ffd206f2d030082461721a027e9fe9f736b9f2ffe5bf7fe7fdbdbb5cddb116b5fe8dbef8f2f6e31bfde1a01ca355321e265e7d3e6a2ad78441a0cc8e9ec2e224784cb4a6a9f752259736da7dd530284f216f2f5b4cdcc06632082c2bc0e0e24093a873d38cb8001006f36c7');
INSERT INTO texts VALUES(3,'2cbfbeb553e98b02df10b5b51542e19a',X'28b52ffd20501d020032040e14c0a703c0ec884d0c2b6f91b459eecda9611c9f85c2d18e69eaea31a569be3f7452a2d549b9065683a72caabeda29a43e4494e21f361408020081caeb1ee618');
INSERT INTO texts VALUES(4,'5cd8a496a2ea2f2d6fcf3e0ba4787b03',X'28b52ffd2044210200232042656172696e67730a0a5468652062656172696e6773206d75737420626520677265617365642065766572792035303020686f757273206f662072756e6e696e672e');
INSERT INTO texts VALUES(6,'1a4369733d90f9df513f0d4233232cf6',X'28b52ffd205235020042c40e16b0351d00d8edb30983e53d92f6a177f0e4c5fb583901435ee5a1e9ddbc84a6984d4327e1551ff07b9c2b6442c3bdb58e93de1051ca0b80b86810020083ca0bcfa613');
INSERT INTO texts VALUES(7,'35498144c9dd176955345eec01e5b4e6',X'28b52ffd2044210200232042656172696e67730a0a5468652062656172696e6773206d75737420626520677265617365642065766572792033303020686f757273206f662072756e6e696e672e');
INSERT INTO texts VALUES(8,'93afe0f875e9703cd72367a61009b41f',X'28b52ffd2044ed010042440e15a0371d844696bfa3dbad847e585bd549f454491c01c1916d17d93db96a4e2db68f3afc4ecca7aa46f1cacb0e5d2291b42e0ea5342195c24000');
INSERT INTO texts VALUES(9,'618535c205b49a1fa0aa96c2e7453aae',X'28b52ffd203ad1010054686520736c756963652067617465206973206f70656e656420627920612068616e6420776865656c206265736964652074686520776569722e');
INSERT INTO texts VALUES(10,'3f7135a4c1b6f066645b42e70f223d15',X'28b52ffd204c15020012c40d14b0a70d70e48c654b124b21f2000c1b59d98e3906c2d18e59ace4e36671debf6336d1ac07a90bc9c1370bb29ecd9061bd43105235180802007de66aad3906');
INSERT INTO texts VALUES(11,'f2673bd2b58f47075665d97b01433542',X'28b52ffd204c15020012c40d14c0a703c4ece08d1ef216499bd5fd9c1ac6f15908c2d18e36cdea31d9d4ef0f9d64b466525903abc1938b6a5eedd4d13c44948278281002007de66aad3906');
INSERT INTO texts VALUES(12,'743c3351162748b2338291955dd01991',X'28b52ffd204e1d020022040e14c0a703c0ece04db4dda548da2cf7e6d4308ecf42c2d18e36cdea31d9d4efd1b964b466525903abc1938b6aa2da15d2448728e57c0c050202007fe692db3906');
INSERT INTO texts VALUES(13,'742b1778ffc650e8a51a4f306b4bcfca',X'28b52ffd204e1d020022040e14c0a703c4ec888d31e42d92360bf47f378ce3b310c2d18e69eaea31a569be3f7452a2d549b9065683a72caabedaa9a33e449462c486020102007fe692db3906');
INSERT INTO texts VALUES(14,'7767a93fc6f8b5f7261ee81051a1c396',X'28b52ffd205a45020082440f16a0b5398048f26093f188b8f44ebe42e5be18a98a0103c3cf7e589aee4f6129be47c7283c6b2e678f73852b34dc4435e3d444a720e489a90b1030d12002008bca0bc2504f');
CREATE TABLE workers (
	id TEXT NOT NULL, 
	role TEXT NOT NULL, 
	pool TEXT, 
	capabilities JSON NOT NULL, 
	started_at DOUBLE NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	alive_until DOUBLE NOT NULL, disk_full BOOLEAN, 
	CONSTRAINT pk_workers PRIMARY KEY (id)
);
INSERT INTO workers VALUES('research-0d1ab45b@vm','research',NULL,'[{"name":"searxng","state":"off","detail":"Set SEARXNG_URL to search the web."},{"name":"ddgs","state":"off","detail":"Set FETCHYARD_DDGS_ENGINES=duckduckgo,mojeek,brave to search the web without SearXNG."},{"name":"reranker","state":"off","detail":"BM25 ranks alone; unset FETCHYARD_RERANKER_MODEL to rerank."},{"name":"language_model","state":"off","detail":"Answers quote their sources; set OLLAMA_URL, LLM_BASE_URL or FETCHYARD_LLM_LOCAL_MODEL to have them written."},{"name":"opentelemetry","state":"off","detail":"Set OTEL_EXPORTER_OTLP_ENDPOINT."},{"name":"nats","state":"off","detail":"Set NATS_URL to publish events."}]',1798274404.3371787071,1798274407.4306447506,1798274413.4306447506,NULL);
INSERT INTO workers VALUES('fetch-ecbd3fe3@vm','fetch',NULL,'[{"name":"http","state":"on","detail":""},{"name":"browser","state":"off","detail":"Add it to FETCHYARD_TIERS."},{"name":"firecrawl","state":"off","detail":"Add it to FETCHYARD_TIERS."},{"name":"solver","state":"off","detail":"Add it to FETCHYARD_TIERS."},{"name":"wayback","state":"off","detail":"Add it to FETCHYARD_TIERS."},{"name":"kiwix","state":"off","detail":"Set KIWIX_URL."},{"name":"hister","state":"off","detail":"Set HISTER_URL."},{"name":"github","state":"on","detail":"60 API requests an hour; GITHUB_TOKEN raises that."},{"name":"llms_txt","state":"off","detail":"List domains under llms_txt in FETCHYARD_DOMAINS_FILE."},{"name":"youtube","state":"off","detail":"Only where robots.txt allows; see YOUTUBE_IGNORE_ROBOTS."},{"name":"reddit","state":"off","detail":"Only where robots.txt allows; see REDDIT_IGNORE_ROBOTS."},{"name":"adblock","state":"off","detail":"Set ADBLOCK_FILTERS_URL, for the local browser."},{"name":"opentelemetry","state":"off","detail":"Set OTEL_EXPORTER_OTLP_ENDPOINT."},{"name":"nats","state":"off","detail":"Set NATS_URL to publish events."}]',1798274404.406623125,1798274407.6632616519,1798274413.6632616519,NULL);
CREATE TABLE cited (
	job_id TEXT NOT NULL, 
	snapshot_id TEXT NOT NULL, 
	CONSTRAINT pk_cited PRIMARY KEY (job_id, snapshot_id), 
	CONSTRAINT fk_cited_job_id FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO cited VALUES('be6cb1490a386a8775bd87f0','1a2b181d085404d490263de');
INSERT INTO cited VALUES('d9fb19961828fd3ae2f23cde','1a2b181d0c36519b1f1f4d2');
INSERT INTO cited VALUES('ce598e50cd119a049a6c70b0','1a2b181d0c36519b1f1f4d2');
CREATE TABLE queues (
	job_id TEXT NOT NULL, 
	lane TEXT NOT NULL, 
	host TEXT NOT NULL, 
	due_at DOUBLE NOT NULL, 
	CONSTRAINT pk_queues PRIMARY KEY (job_id, lane, host), 
	CONSTRAINT fk_queues_job_id FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO queues VALUES('498c5cdcfcd221d85f3bb56e','fetch_bulk','',1798274408.1837768554);
INSERT INTO queues VALUES('d1b7cb0763b383aa08704304','research','',1798274407.9923942089);
CREATE TABLE skipped_links (
	job_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	url TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	CONSTRAINT pk_skipped_links PRIMARY KEY (job_id, "key"), 
	CONSTRAINT fk_skipped_links_job_id FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO skipped_links VALUES('5c357301382182474d3d1ba0','bf6003ac4c1cb36410d945e2a666faa3','http://manual.test/outside','out_of_scope');
INSERT INTO skipped_links VALUES('20b74a600ca90ef1be406375','bf6003ac4c1cb36410d945e2a666faa3','http://manual.test/outside','out_of_scope');
CREATE TABLE snapshots (
	id TEXT NOT NULL, 
	text_id BIGINT NOT NULL, 
	url TEXT NOT NULL, 
	final_url TEXT NOT NULL, 
	title TEXT NOT NULL, 
	byline TEXT, 
	published TEXT, 
	language TEXT, 
	tier TEXT NOT NULL, 
	fetched_at DOUBLE NOT NULL, 
	archived_at DOUBLE, 
	attempts JSON NOT NULL, 
	warnings JSON NOT NULL, 
	links BLOB NOT NULL, 
	screenshot BLOB, 
	library_key TEXT, 
	CONSTRAINT pk_snapshots PRIMARY KEY (id), 
	CONSTRAINT fk_snapshots_text_id FOREIGN KEY(text_id) REFERENCES texts (id)
);
INSERT INTO snapshots VALUES('1a2b181d07074a728a9c8e6',1,'http://manual.test/docs/','http://manual.test/docs/','Manual',NULL,NULL,'en','http',1798274404.4682693481,NULL,'[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0039}]','[]',X'28b52ffd602e002d0500024b231f60356e0300410bf672ab8b1fdb9d892972021c1f311da1d0c7ffd9300852780864b466ebb233bef52dfbf6db31cb5bcd7301f29be293c0fb6d02cfeeb9a07376cc007a1a003ca103611dd8911c88085b8a554005231c485b2b4990340c0ce8a9699e2a4f0894cd71bfcdc6857b9c6e7851f760269ed0b3fae46217c56c9b6ace361a7c8a044a0538dd0c5294070083e60e70d3cccea546d59ba81b0391fb2cea09',NULL,'0aa32646446bb29334d5b136f90512ee');
INSERT INTO snapshots VALUES('1a2b181d083df9c7d4a7afc',4,'http://manual.test/docs/bearings','http://manual.test/docs/bearings','Bearings',NULL,NULL,'en','http',1798274404.4867956638,NULL,'[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0034}]','[]',X'28b52ffd2076350300e286171a80c53a00b1b10b2b8306b242840c67cc2804d17fee3fb48599d2c819222fccb30f9bcb9e8df2948a177a09fbb752b7e3d77d20a7e032f2d2baeeab04ce5163476725673483509776c104b2a7a0d255ca0084b69714e78861261f21c7110100134e0b',NULL,'546caaf6c49ffaf2e1b21fdf2e0e86ce');
INSERT INTO snapshots VALUES('1a2b181d085404d490263de',2,'http://manual.test/docs/governor','http://manual.test/docs/governor','Governor',NULL,NULL,'en','http',1798274404.4867956638,NULL,'[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0063}]','[]',X'28b52ffd20b075040042ca201e60b5d5016083b2bbe5f17e9a61d334a4a2e8885dd822dbfdc804010087070863c0ef2691c052bdcb157e546b7b612203d5d644eca0facfad87d04462800df72fd2054ebfd2ea551f262ccef505d672f9158e0b183fb04858d1c47c495cf86600e34340878f7957a61c4b377c35a6d6401914118ea7b496be23191f4599d0077138040200744a88134e0b',NULL,'3ad01b0c30f6e3361576ffb850253a78');
INSERT INTO snapshots VALUES('1a2b181d086ace661f8f01b',3,'http://manual.test/docs/belts','http://manual.test/docs/belts','Belts',NULL,NULL,'en','http',1798274404.4867956638,NULL,'[{"tier":"http","outcome":"ok","reason":null,"seconds":0.005}]','[]',X'28b52ffd20856503006247181a70376ef06616b7d9e27f9f9a281000743e9922d8a2bb95fe97178701f46aaf63677cef73ecaedfada03cb77a3e201f59fce15e74f07e2ef1dcae0a1acead40303f88f831582455829556ae442941144aa2d0c05aa9992453e66759defe1c861102001850394e382d',NULL,'1c57e652a14842182b42c1d6728d55d6');
INSERT INTO snapshots VALUES('1a2b181d0b48ead56ee0d0c',1,'http://manual.test/docs/','http://manual.test/docs/','Manual',NULL,NULL,'en','http',1798274404.5328660011,NULL,'[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0018}]','[]',X'28b52ffd602f003d050032cb231f60356e0300a3057bb9d5c58fedcec41439018e8f988e50e8e3f8d930085278093468cdd665677ceb5bf6edb75b94b79ae702e437c52781f75b059edd53c1e6ec9601f44400784288c242300331100fb616cb800b56308eb616821c79201cd013c33c4d9e12289be37e9b8d8f739a7c187c5851e7602a9e90b3eae4b38a62b64d35670f187c8a044a0534dd0b4a92070083e60e71d3cccea546d5bba85b0386fb2cea09',NULL,'0aa32646446bb29334d5b136f90512ee');
INSERT INTO snapshots VALUES('1a2b181d0c07911598ea341',6,'http://manual.test/docs/valves','http://manual.test/docs/valves','Valves',NULL,NULL,'en','http',1798274404.5482320785,NULL,'[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0032}]','[]',X'28b52ffd20867d03007207191b80b73a00d4102171bbf66437c40691a2828df8f8422d349a9229d0ca01f4b65eb8cefade08d761bf1fb344b8ed9c503e5b3de28668b4f08ed0a0e7f7b6e8e1fc18c2394a83a383b8953265a683152e8d8063ca158a650a1492871ae7a869e21e29491202005950394e382d',NULL,'c3c4a36383cf525b05fa31a544d9abb2');
INSERT INTO snapshots VALUES('1a2b181d0c36519b1f1f4d2',7,'http://manual.test/docs/bearings','http://manual.test/docs/bearings','Bearings',NULL,NULL,'en','http',1798274404.5482320785,NULL,'[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0011}]','[]',X'28b52ffd2076350300e286171a70c73a80a8163d91df90863f616f55456d91086e076fabfa7f2fc60124708170460f1acb381bc5292d1fe20df7bb3c1e13dfb92027c132814b3cee7c45708c086674d8d5ed5542fed5b5db5840bdd710554534dd758c18664223a328020100134e0b',NULL,'546caaf6c49ffaf2e1b21fdf2e0e86ce');
INSERT INTO snapshots VALUES('1a2b181d0fd933cc31863bc',8,'http://manual.test/moved','http://manual.test/single','Single',NULL,NULL,'en','http',1798274404.6062653064,NULL,'[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0055}]','[]',X'28b52ffd20783503000287171a70b73ae8c001ba9055378b1af80b0017823a61597defaafffb02870120e4173f26fe93f5cef38f8b1fdde875c2f99dfe6070957eb2051f91caac7e24189f62f9189804ae2194d6b2a502ec210ab1f6012b203a5cd58ccf9c0af5390c230100134e0b',NULL,'e29cf3520e97d1e1b2cf5b22372a8ed7');
INSERT INTO snapshots VALUES('1a2b181d11ecd61ae890ff9',9,'http://manual.test/single','http://manual.test/single','Single',NULL,NULL,'en','http',1798274404.6386339664,NULL,'[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0016}]','[]',X'28b52ffd20782d0300024717197057c7707ba8261849d470e36f38fd1c1b65d1ad7752f5ff5e4e220cf051ff9edec179d6f8bfa84efad53db0bacb17089db07f3ce81b84e2ec5f20552dab2add465602f8d114c62e2c30cc246c15475bc85a0c2555c508c92aa769020100134e0b',NULL,NULL);
INSERT INTO snapshots VALUES('1a2b181d1b1ed272cc4f3f4',11,'http://manual.test/row','http://manual.test/row','Row',NULL,NULL,'en','http',1798274404.7951123714,NULL,'[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0025}]','[]',X'28b52ffd20836d03004287181a70b73a71664c24a686c7f62bfc0501bd486cdbcceb34b6f43fbc8701f4c25e462edb7b2723e77ec74599bcf032d1e4dfb62b8209efc9ae5dc643a51d2ee35230d7c5aee62485500a148e0d9e5a4bb182a544a0dc790eb17512733518e65e0fc308020096cf1c279c16',NULL,'72e9f95cece301143a66d35731738aa7');
INSERT INTO snapshots VALUES('1a2b181d1b6d3db6e0c0ab2',10,'http://manual.test/odd/a//b;v=1?','http://manual.test/odd/a//b;v=1?','Odd',NULL,NULL,'en','http',1798274404.7951123714,NULL,'[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0034}]','[]',X'28b52ffd20835d03004207181980253bb0218a65060bc03f02c20dd5c43afc0605886cc89a06050134c3e6e94ef7cd75bacf7ecbc3a893e16961e91fefcb7b81779d6d4fe5a1b184537908c8cb622f449987ce890383273595d65a435ccdb8b40a19161179190c2abf140411020096cf1c279c16',NULL,'d964e50dc2e91341d6fa5f7302c14320');
INSERT INTO snapshots VALUES('1a2b181d1b778c25af1fa3e',10,'http://manual.test/odd/caf%C3%A9%20menu?b=2&a=1','http://manual.test/odd/caf%C3%A9%20menu?b=2&a=1','Odd',NULL,NULL,'en','http',1798274404.7951123714,NULL,'[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0077}]','[]',X'28b52ffd20835d03004207181980253bb0218a65060bc03f02c20dd5c43afc0605886cc89a06050134c3e6e94ef7cd75bacf7ecbc3a893e16961e91fefcb7b81779d6d4fe5a1b184537908c8cb622f449987ce890383273595d65a435ccdb8b40a19161179190c2abf140411020096cf1c279c16',NULL,'61e2cf74a1fa6af0d246022988e3def5');
INSERT INTO snapshots VALUES('1a2b181d1b8256d66ec0e5d',10,'http://manual.test/odd/%7euser/a%2fb?q=a+b%20c&utm_source=x','http://manual.test/odd/%7euser/a%2fb?q=a+b%20c&utm_source=x','Odd',NULL,NULL,'en','http',1798274404.7951123714,NULL,'[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0061}]','[]',X'28b52ffd20835d03004207181980253bb0218a65060bc03f02c20dd5c43afc0605886cc89a06050134c3e6e94ef7cd75bacf7ecbc3a893e16961e91fefcb7b81779d6d4fe5a1b184537908c8cb622f449987ce890383273595d65a435ccdb8b40a19161179190c2abf140411020096cf1c279c16',NULL,'a02c22978ea91e8eb1aadfdbdc69fa4e');
INSERT INTO snapshots VALUES('1a2b181d1dd1bdb21ee34f5',12,'http://manual.test/blog/','http://manual.test/blog/','Blog',NULL,NULL,'en','http',1798274404.8618023395,NULL,'[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0032}]','[]',X'28b52ffd20c36d0400c2c91f1d60a5aa03809547ecad36b68f35c44507c9acfa233b7ff52d2c2908823c8a0e0d5dc3c85cee1bcec83cf6fb71de8cd05d462bdfc07d7a9109ef1997bd7ceede42978f53d027e478d2d5da0a348d61b4d508843162418a8310ac6530c6b0e2d027e6099327455d2f3f69c401ebd48bbca896ae07de091740a901d4ed6892040300d7cf1c77d91959d413',NULL,'ddd0f5ad2af9572689a5066c4f158204');
INSERT INTO snapshots VALUES('1a2b181d241a72f0cc87ebb',13,'http://manual.test/news/','http://manual.test/news/','News',NULL,NULL,'en','http',1798274404.9626157283,NULL,'[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0024}]','[]',X'28b52ffd20a21d040042091e1c6027541d801b1bb5f4364b3292e36067101f82419bf06f21a12008f20a127ab517b673be37c276d8ef8659225c3d1f24bf60f3891f1d7847c8f2dc5c9774ce0d43809e90f584b2b9c60a760c01ae48c2484407e368ce216b110ca058e8e9bdb8c99382b4f3297e7455b3b6f0326e1a2825e074332849020200d7cf1c79e69e',NULL,'d9f8339c3db35e5af1cbd9ac0a54505d');
INSERT INTO snapshots VALUES('1a2b181d243d6c4cb4aa33e',14,'http://manual.test/blog/early','http://manual.test/blog/early','Early post',NULL,NULL,'en','http',1798274404.9626157283,NULL,'[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0064}]','[]',X'28b52ffd208a8d0300b287191b70c73a704de8406412f8a536673a810ba4da825e5174b7d2fff2020802b4bed675e77c6b5cf7ed37b32871f59d9fe413349f9ad7f9d31452f08e9be499f953d23933cb003d0ded09ad463895aa1894f19e5a01068bc480cb41a2255b8ca1a7a689fa841c4702005d51394e382d',NULL,'8092b03059714bf317c249f71dd647d6');
CREATE TABLE steps (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	job_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	handler TEXT NOT NULL, 
	lane TEXT NOT NULL, 
	host TEXT NOT NULL, 
	resource TEXT, 
	payload JSON NOT NULL, 
	saved JSON, 
	is_item BOOLEAN NOT NULL, 
	priority INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	run_at DOUBLE NOT NULL, 
	attempts INTEGER DEFAULT '0' NOT NULL, 
	losses INTEGER DEFAULT '0' NOT NULL, 
	worker TEXT, 
	token TEXT, 
	lease_until DOUBLE, 
	result JSON, 
	error_code TEXT, 
	error_message TEXT, 
	title TEXT, 
	snippet TEXT, 
	snapshot_id TEXT, 
	landed_key TEXT, 
	identity TEXT, 
	is_canonical BOOLEAN, 
	change TEXT, 
	finished_at DOUBLE, 
	CONSTRAINT ck_steps_lease CHECK ((state = 'running') = (token IS NOT NULL AND lease_until IS NOT NULL)), 
	CONSTRAINT ck_steps_state CHECK (state IN ('held', 'queued', 'running', 'waiting', 'done', 'failed', 'skipped', 'cancelled')), 
	CONSTRAINT fk_steps_job_id FOREIGN KEY(job_id) REFERENCES jobs (id), 
	CONSTRAINT uq_steps_job_id_key UNIQUE (job_id, "key")
);
INSERT INTO steps VALUES(1,'5c357301382182474d3d1ba0','0aa32646446bb29334d5b136f90512ee','crawl','fetch_bulk','manual.test','0aa32646446bb29334d5b136f90512ee','{"url":"http://manual.test/docs/","depth":0,"start":true}',NULL,1,0,'done',1798274404.4682693481,0,0,NULL,NULL,NULL,NULL,NULL,NULL,'Manual','This page is about Manual, and says enough about it to count as content.','1a2b181d07074a728a9c8e6','0aa32646446bb29334d5b136f90512ee','766340e63f254f0f9f97c28a4719690c',1,NULL,1798274404.4682693481);
INSERT INTO steps VALUES(2,'5c357301382182474d3d1ba0','432d0bad262e05d1de670af4b63f6df8','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/docs/sitemap.xml","guessed":true}',NULL,0,0,'skipped',1798274404.4867956638,0,0,NULL,NULL,NULL,NULL,'not_found','The server answered 404 Not Found. Check the address, or try the archive.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274404.4867956638);
INSERT INTO steps VALUES(3,'5c357301382182474d3d1ba0','6c08688320c8ad8479b04594680a8fd3','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/sitemap.xml","guessed":true}',NULL,0,1,'skipped',1798274404.4867956638,0,0,NULL,NULL,NULL,NULL,'not_found','The server answered 404 Not Found. Check the address, or try the archive.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274404.4867956638);
INSERT INTO steps VALUES(4,'5c357301382182474d3d1ba0','efa78943b3aa832325bce57a0d9e664e','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/sitemap_index.xml","guessed":true}',NULL,0,1,'skipped',1798274404.4867956638,0,0,NULL,NULL,NULL,NULL,'not_found','The server answered 404 Not Found. Check the address, or try the archive.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274404.4867956638);
INSERT INTO steps VALUES(5,'5c357301382182474d3d1ba0','172ff44d24d1a8a83357f65727c1e730','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/docs/llms.txt","guessed":true}',NULL,0,1000000000,'skipped',1798274404.4952878951,0,0,NULL,NULL,NULL,NULL,'not_found','The server answered 404 Not Found. Check the address, or try the archive.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274404.4952878951);
INSERT INTO steps VALUES(6,'5c357301382182474d3d1ba0','909ab52f491e904b8fa0958540447dc8','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/llms.txt","guessed":true}',NULL,0,1000000000,'skipped',1798274404.4952878951,0,0,NULL,NULL,NULL,NULL,'not_found','The server answered 404 Not Found. Check the address, or try the archive.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274404.4952878951);
INSERT INTO steps VALUES(7,'5c357301382182474d3d1ba0','revisit','revisit','fetch_bulk','',NULL,'{}',NULL,0,1000000001,'done',1798274404.4986803531,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274404.4986803531);
INSERT INTO steps VALUES(8,'5c357301382182474d3d1ba0','3ad01b0c30f6e3361576ffb850253a78','crawl','fetch_bulk','manual.test','3ad01b0c30f6e3361576ffb850253a78','{"url":"http://manual.test/docs/governor","depth":1}',NULL,1,1,'done',1798274404.4867956638,0,0,NULL,NULL,NULL,NULL,NULL,NULL,'Governor','A centrifugal governor keeps the turbine at a steady speed. Größe and 水車 are kept as written.','1a2b181d085404d490263de','3ad01b0c30f6e3361576ffb850253a78','60706dea1af40f101bfb611f76851240',1,NULL,1798274404.4867956638);
INSERT INTO steps VALUES(9,'5c357301382182474d3d1ba0','546caaf6c49ffaf2e1b21fdf2e0e86ce','crawl','fetch_bulk','manual.test','546caaf6c49ffaf2e1b21fdf2e0e86ce','{"url":"http://manual.test/docs/bearings","depth":1}',NULL,1,1,'done',1798274404.4867956638,0,0,NULL,NULL,NULL,NULL,NULL,NULL,'Bearings','The bearings must be greased every 500 hours of running.','1a2b181d083df9c7d4a7afc','546caaf6c49ffaf2e1b21fdf2e0e86ce','104b943f493b224de9f39e063f3d3cf5',1,NULL,1798274404.4867956638);
INSERT INTO steps VALUES(10,'5c357301382182474d3d1ba0','1c57e652a14842182b42c1d6728d55d6','crawl','fetch_bulk','manual.test','1c57e652a14842182b42c1d6728d55d6','{"url":"http://manual.test/docs/belts","depth":1}',NULL,1,1,'done',1798274404.4867956638,0,0,NULL,NULL,NULL,NULL,NULL,NULL,'Belts','This page is about Belts, and says enough about it to count as content.','1a2b181d086ace661f8f01b','1c57e652a14842182b42c1d6728d55d6','0a6c5e299f125813567fc84b0a4d532b',1,NULL,1798274404.4867956638);
INSERT INTO steps VALUES(11,'5c357301382182474d3d1ba0','595253ea551ce76baa6ac47552cbc751','crawl','fetch_bulk','manual.test','595253ea551ce76baa6ac47552cbc751','{"url":"http://manual.test/docs/private","depth":1}',NULL,1,1,'skipped',1798274404.4682693481,0,0,NULL,NULL,NULL,NULL,'robots_disallowed','The site''s robots.txt disallows it.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274404.4682693481);
INSERT INTO steps VALUES(12,'20b74a600ca90ef1be406375','0aa32646446bb29334d5b136f90512ee','crawl','fetch_bulk','manual.test','0aa32646446bb29334d5b136f90512ee','{"url":"http://manual.test/docs/","depth":0,"start":true}',NULL,1,0,'done',1798274404.5328660011,0,0,NULL,NULL,NULL,NULL,NULL,NULL,'Manual','This page is about Manual, and says enough about it to count as content.','1a2b181d0b48ead56ee0d0c','0aa32646446bb29334d5b136f90512ee','766340e63f254f0f9f97c28a4719690c',1,'unchanged',1798274404.5328660011);
INSERT INTO steps VALUES(13,'20b74a600ca90ef1be406375','432d0bad262e05d1de670af4b63f6df8','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/docs/sitemap.xml","guessed":true}',NULL,0,0,'skipped',1798274404.5482320785,0,0,NULL,NULL,NULL,NULL,'not_found','The server answered 404 Not Found. Check the address, or try the archive.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274404.5482320785);
INSERT INTO steps VALUES(14,'20b74a600ca90ef1be406375','6c08688320c8ad8479b04594680a8fd3','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/sitemap.xml","guessed":true}',NULL,0,1,'skipped',1798274404.5482320785,0,0,NULL,NULL,NULL,NULL,'not_found','The server answered 404 Not Found. Check the address, or try the archive.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274404.5482320785);
INSERT INTO steps VALUES(15,'20b74a600ca90ef1be406375','efa78943b3aa832325bce57a0d9e664e','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/sitemap_index.xml","guessed":true}',NULL,0,1,'skipped',1798274404.5482320785,0,0,NULL,NULL,NULL,NULL,'not_found','The server answered 404 Not Found. Check the address, or try the archive.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274404.5482320785);
INSERT INTO steps VALUES(16,'20b74a600ca90ef1be406375','172ff44d24d1a8a83357f65727c1e730','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/docs/llms.txt","guessed":true}',NULL,0,1000000000,'skipped',1798274404.5549592971,0,0,NULL,NULL,NULL,NULL,'not_found','The server answered 404 Not Found. Check the address, or try the archive.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274404.5549592971);
INSERT INTO steps VALUES(17,'20b74a600ca90ef1be406375','909ab52f491e904b8fa0958540447dc8','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/llms.txt","guessed":true}',NULL,0,1000000000,'skipped',1798274404.5549592971,0,0,NULL,NULL,NULL,NULL,'not_found','The server answered 404 Not Found. Check the address, or try the archive.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274404.5549592971);
INSERT INTO steps VALUES(18,'20b74a600ca90ef1be406375','revisit','revisit','fetch_bulk','',NULL,'{}',NULL,0,1000000001,'done',1798274404.5639107227,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274404.5639107227);
INSERT INTO steps VALUES(19,'20b74a600ca90ef1be406375','3ad01b0c30f6e3361576ffb850253a78','crawl','fetch_bulk','manual.test','3ad01b0c30f6e3361576ffb850253a78','{"url":"http://manual.test/docs/governor","depth":1}',NULL,1,1,'done',1798274404.5482320785,0,0,NULL,NULL,NULL,NULL,NULL,NULL,'Governor','A centrifugal governor keeps the turbine at a steady speed. Größe and 水車 are kept as written.','1a2b181d085404d490263de','3ad01b0c30f6e3361576ffb850253a78','60706dea1af40f101bfb611f76851240',1,'unchanged',1798274404.5482320785);
INSERT INTO steps VALUES(20,'20b74a600ca90ef1be406375','546caaf6c49ffaf2e1b21fdf2e0e86ce','crawl','fetch_bulk','manual.test','546caaf6c49ffaf2e1b21fdf2e0e86ce','{"url":"http://manual.test/docs/bearings","depth":1}',NULL,1,1,'done',1798274404.5482320785,0,0,NULL,NULL,NULL,NULL,NULL,NULL,'Bearings','The bearings must be greased every 300 hours of running.','1a2b181d0c36519b1f1f4d2','546caaf6c49ffaf2e1b21fdf2e0e86ce','7f375dcbf00980e485875a0e12ad4eb6',1,'changed',1798274404.5482320785);
INSERT INTO steps VALUES(21,'20b74a600ca90ef1be406375','c3c4a36383cf525b05fa31a544d9abb2','crawl','fetch_bulk','manual.test','c3c4a36383cf525b05fa31a544d9abb2','{"url":"http://manual.test/docs/valves","depth":1}',NULL,1,1,'done',1798274404.5482320785,0,0,NULL,NULL,NULL,NULL,NULL,NULL,'Valves','This page is about Valves, and says enough about it to count as content.','1a2b181d0c07911598ea341','c3c4a36383cf525b05fa31a544d9abb2','9101b6bdf03395fdf20140f808399545',1,'new',1798274404.5482320785);
INSERT INTO steps VALUES(22,'20b74a600ca90ef1be406375','595253ea551ce76baa6ac47552cbc751','crawl','fetch_bulk','manual.test','595253ea551ce76baa6ac47552cbc751','{"url":"http://manual.test/docs/private","depth":1}',NULL,1,1,'skipped',1798274404.5328660011,0,0,NULL,NULL,NULL,NULL,'robots_disallowed','The site''s robots.txt disallows it.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274404.5328660011);
INSERT INTO steps VALUES(23,'20b74a600ca90ef1be406375','1c57e652a14842182b42c1d6728d55d6','crawl','fetch_bulk','manual.test','1c57e652a14842182b42c1d6728d55d6','{"url":"http://manual.test/docs/belts","depth":1,"revisit":true}',NULL,1,1,'skipped',1798274404.5639107227,0,0,NULL,NULL,NULL,NULL,'not_found','The server answered 404 Not Found. Check the address, or try the archive.',NULL,NULL,NULL,NULL,NULL,NULL,'removed',1798274404.5639107227);
INSERT INTO steps VALUES(24,'7b903796082951071b7f2c3b','row:0','fetch','fetch','manual.test','f76fb4d412a107dd4b96f08781eedaac','{"kind":"fetch","input":"http://manual.test/moved","spec":{"url":"http://manual.test/moved"}}',NULL,1,1,'done',1798274404.6062653064,0,0,NULL,NULL,NULL,'{"url":"http://manual.test/moved","attempts":[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0055}]}',NULL,NULL,'Single','The sluice gate is opened by a hand wheel beside the weir.','1a2b181d0fd933cc31863bc',NULL,NULL,NULL,NULL,1798274404.6062653064);
INSERT INTO steps VALUES(25,'ad991847c864d54d1e0fb473','row:0','fetch','fetch','manual.test','b02aa8fa62e31701e678d5ce9862c970','{"kind":"fetch","input":"http://manual.test/single","spec":{"url":"http://manual.test/single","target_selector":"main p"}}',NULL,1,1,'done',1798274404.6386339664,0,0,NULL,NULL,NULL,'{"url":"http://manual.test/single","attempts":[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0016}]}',NULL,NULL,'Single','The sluice gate is opened by a hand wheel beside the weir.','1a2b181d11ecd61ae890ff9',NULL,NULL,NULL,NULL,1798274404.6386339664);
INSERT INTO steps VALUES(26,'4357070d2bc40b9c2d9c5308','row:0','fetch','fetch','manual.test','f0f87a90b3bcd45d09ce667f88afab15','{"kind":"fetch","input":"http://manual.test/missing","spec":{"url":"http://manual.test/missing"}}',NULL,1,1,'failed',1798274404.6582746505,0,0,NULL,NULL,NULL,NULL,'not_found','The server answered 404 Not Found. Check the address, or try the archive.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274404.6582746505);
INSERT INTO steps VALUES(27,'be6cb1490a386a8775bd87f0','row:0','search','research','',NULL,'{"kind":"search","input":"turbine governor","spec":{"source":"library","content":"highlights","query":["turbine governor"]}}',NULL,1,0,'done',1798274404.7234225273,0,0,NULL,NULL,NULL,'{"job_id":"","warnings":[],"results":[{"url":"http://manual.test/docs/governor","title":"Governor","score":1.0,"relevance":null,"snippet":"Governor A centrifugal governor keeps the turbine at a steady speed. Gr\u00f6\u00dfe and \u6c34\u8eca are kept as written.","ref":1,"published":null,"engines":[],"snapshot_id":"1a2b181d085404d490263de","passages":[{"text":"# Governor\n\nA centrifugal governor keeps the turbine at a steady speed. Gr\u00f6\u00dfe and \u6c34\u8eca are kept as written.","snapshot_id":"1a2b181d085404d490263de","start":0,"end":105,"heading":"Governor","fenced":null}],"markdown":null,"error":null}],"ranker":"bm25","queries":["turbine governor"],"cached":false,"answers":[],"infoboxes":[],"corrections":[],"suggestions":[]}',NULL,NULL,'Governor','Governor A centrifugal governor keeps the turbine at a steady speed. Größe and 水車 are kept as written.',NULL,NULL,NULL,NULL,NULL,1798274404.7234225273);
INSERT INTO steps VALUES(28,'d9fb19961828fd3ae2f23cde','row:0','summarize','research','',NULL,'{"kind":"summarize","input":"How often must the bearings be greased?","spec":{"source":"library","job_id":"20b74a600ca90ef1be406375","query":["How often must the bearings be greased?"]}}',NULL,1,0,'done',1798274404.757258892,0,0,NULL,NULL,NULL,'{"job_id":"","warnings":[],"answer":"--- summarization unavailable (not_configured: no language model; set OLLAMA_URL, LLM_BASE_URL or FETCHYARD_LLM_LOCAL_MODEL) ---\n\n**Bearings**: The bearings must be greased every 300 hours of running. [1]","mode":"extractive","citations":[{"n":1,"url":"http://manual.test/docs/bearings","title":"Bearings","snapshot_id":"1a2b181d0c36519b1f1f4d2","start":12,"end":68,"quote":"The bearings must be greased every 300 hours of running.","heading":"Bearings"}],"unsupported":[],"sources":[{"n":1,"url":"http://manual.test/docs/bearings","title":"Bearings","snapshot_id":"1a2b181d0c36519b1f1f4d2","start":0,"end":68,"quote":"# Bearings\n\nThe bearings must be greased every 300 hours of running.","heading":"Bearings"}],"ranker":"bm25","model":null}',NULL,NULL,'Bearings','Bearings: The bearings must be greased every 300 hours of running. [1]',NULL,NULL,NULL,NULL,NULL,1798274404.757258892);
INSERT INTO steps VALUES(29,'ce598e50cd119a049a6c70b0','row:0','fetch','fetch_bulk','manual.test','72e9f95cece301143a66d35731738aa7','{"kind":"fetch","input":"http://manual.test/row","line":2,"columns":{"Name":"Zo\u00eb"},"spec":{"url":"http://manual.test/row"}}',NULL,1,1,'done',1798274404.7951123714,0,0,NULL,NULL,NULL,'{"url":"http://manual.test/row","attempts":[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0025}]}',NULL,NULL,'Row','This page is about Row, and says enough about it to count as content.','1a2b181d1b1ed272cc4f3f4',NULL,NULL,NULL,NULL,1798274404.7951123714);
INSERT INTO steps VALUES(30,'ce598e50cd119a049a6c70b0','row:1','summarize','research_bulk','',NULL,'{"kind":"summarize","input":"How often must the bearings be greased?","spec":{"source":"library","query":["How often must the bearings be greased?"]}}',NULL,1,0,'done',1798274404.799530983,0,0,NULL,NULL,NULL,'{"job_id":"","warnings":[],"answer":"--- summarization unavailable (not_configured: no language model; set OLLAMA_URL, LLM_BASE_URL or FETCHYARD_LLM_LOCAL_MODEL) ---\n\n**Bearings**: The bearings must be greased every 300 hours of running. [1]","mode":"extractive","citations":[{"n":1,"url":"http://manual.test/docs/bearings","title":"Bearings","snapshot_id":"1a2b181d0c36519b1f1f4d2","start":12,"end":68,"quote":"The bearings must be greased every 300 hours of running.","heading":"Bearings"}],"unsupported":[],"sources":[{"n":1,"url":"http://manual.test/docs/bearings","title":"Bearings","snapshot_id":"1a2b181d0c36519b1f1f4d2","start":0,"end":68,"quote":"# Bearings\n\nThe bearings must be greased every 300 hours of running.","heading":"Bearings"}],"ranker":"bm25","model":null}',NULL,NULL,'Bearings','Bearings: The bearings must be greased every 300 hours of running. [1]',NULL,NULL,NULL,NULL,NULL,1798274404.799530983);
INSERT INTO steps VALUES(31,'ce598e50cd119a049a6c70b0','row:2','invalid','fetch_bulk','',NULL,'{"kind":"fetch","input":"ftp://manual.test/"}',NULL,1,0,'failed',1798274404.7671961784,0,0,NULL,NULL,NULL,NULL,'invalid_request','Item 3: url: ''ftp://manual.test/'' is not a web address: it must start with http:// or https:// and name a host. Write it like https://example.org/page.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274404.7671961784);
INSERT INTO steps VALUES(32,'ce598e50cd119a049a6c70b0','row:3','fetch','fetch_bulk','manual.test','61e2cf74a1fa6af0d246022988e3def5','{"kind":"fetch","input":"http://manual.test/odd/caf\u00e9 menu?b=2&a=1","spec":{"url":"http://manual.test/odd/caf%C3%A9%20menu?b=2&a=1"}}',NULL,1,1,'done',1798274404.7951123714,0,0,NULL,NULL,NULL,'{"url":"http://manual.test/odd/caf%C3%A9%20menu?b=2&a=1","attempts":[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0077}]}',NULL,NULL,'Odd','This page is about Odd, and says enough about it to count as content.','1a2b181d1b778c25af1fa3e',NULL,NULL,NULL,NULL,1798274404.7951123714);
INSERT INTO steps VALUES(33,'ce598e50cd119a049a6c70b0','row:4','fetch','fetch_bulk','manual.test','a02c22978ea91e8eb1aadfdbdc69fa4e','{"kind":"fetch","input":"http://manual.test/odd/%7euser/./x/../a%2fb?q=a+b%20c&utm_source=x#part","spec":{"url":"http://manual.test/odd/%7euser/a%2fb?q=a+b%20c&utm_source=x"}}',NULL,1,1,'done',1798274404.7951123714,0,0,NULL,NULL,NULL,'{"url":"http://manual.test/odd/%7euser/a%2fb?q=a+b%20c&utm_source=x","attempts":[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0061}]}',NULL,NULL,'Odd','This page is about Odd, and says enough about it to count as content.','1a2b181d1b8256d66ec0e5d',NULL,NULL,NULL,NULL,1798274404.7951123714);
INSERT INTO steps VALUES(34,'ce598e50cd119a049a6c70b0','row:5','fetch','fetch_bulk','manual.test','d964e50dc2e91341d6fa5f7302c14320','{"kind":"fetch","input":"http://manual.test/odd/a//b;v=1?","spec":{"url":"http://manual.test/odd/a//b;v=1?"}}',NULL,1,1,'done',1798274404.7951123714,0,0,NULL,NULL,NULL,'{"url":"http://manual.test/odd/a//b;v=1?","attempts":[{"tier":"http","outcome":"ok","reason":null,"seconds":0.0034}]}',NULL,NULL,'Odd','This page is about Odd, and says enough about it to count as content.','1a2b181d1b6d3db6e0c0ab2',NULL,NULL,NULL,NULL,1798274404.7951123714);
INSERT INTO steps VALUES(35,'906bec99e20ca03e6e9045dc','ddd0f5ad2af9572689a5066c4f158204','crawl','fetch_bulk','manual.test','ddd0f5ad2af9572689a5066c4f158204','{"url":"http://manual.test/blog/","depth":0,"start":true}',NULL,1,0,'done',1798274404.8618023395,0,0,NULL,NULL,NULL,NULL,NULL,NULL,'Blog','This page is about Blog, and says enough about it to count as content.','1a2b181d1dd1bdb21ee34f5','ddd0f5ad2af9572689a5066c4f158204','950ee4e18833f74cf5f59dfa183938eb',1,NULL,1798274404.8618023395);
INSERT INTO steps VALUES(36,'498c5cdcfcd221d85f3bb56e','row:0','fetch','fetch_bulk','manual.test','72e9f95cece301143a66d35731738aa7','{"kind":"fetch","input":"http://manual.test/row","spec":{"url":"http://manual.test/row"}}',NULL,1,1,'done',1798274404.8618023395,0,0,NULL,NULL,NULL,'{"url":"http://manual.test/row","cached":true}',NULL,NULL,'Row','This page is about Row, and says enough about it to count as content.','1a2b181d1b1ed272cc4f3f4',NULL,NULL,NULL,NULL,1798274404.8618023395);
INSERT INTO steps VALUES(37,'498c5cdcfcd221d85f3bb56e','row:1','fetch','fetch_bulk','manual.test','4e8eabee96c10ecea73d23fdd91287ec','{"kind":"fetch","input":"http://manual.test/late/row","spec":{"url":"http://manual.test/late/row"}}',NULL,1,1,'running',1798274404.8117804526,0,0,'fetch-ecbd3fe3@vm','f979fb8bf8b6a333',1798274422.6630721092,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO steps VALUES(38,'498c5cdcfcd221d85f3bb56e','row:2','child_crawl','fetch_bulk','',NULL,'{"kind":"crawl","input":"http://manual.test/news/","spec":{"url":"http://manual.test/news/"}}','{"kind":"crawl","input":"http://manual.test/news/","spec":{"url":"http://manual.test/news/"},"child":"614849108b89200c9e45194b"}',1,0,'queued',1798274408.1837768554,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO steps VALUES(39,'498c5cdcfcd221d85f3bb56e','row:3','summarize','research_bulk','',NULL,'{"kind":"summarize","input":"When is the penstock inspected?","spec":{"source":"web","urls":["http://manual.test/late/question"],"query":["When is the penstock inspected?"]}}','{"kind":"summarize","input":"When is the penstock inspected?","spec":{"source":"web","urls":["http://manual.test/late/question"],"query":["When is the penstock inspected?"]},"queries":["When is the penstock inspected?"],"asked":1,"warnings":[]}',1,0,'waiting',1798274404.8435475826,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO steps VALUES(40,'b276cd8945da1004222ed8c3','row:0','summarize','research','',NULL,'{"kind":"summarize","input":"What is the tailrace?","spec":{"source":"web","urls":["http://manual.test/late/summary"],"query":["What is the tailrace?"]}}','{"kind":"summarize","input":"What is the tailrace?","spec":{"source":"web","urls":["http://manual.test/late/summary"],"query":["What is the tailrace?"]},"queries":["What is the tailrace?"],"asked":1,"warnings":[]}',1,0,'waiting',1798274404.8401885032,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO steps VALUES(41,'614849108b89200c9e45194b','d9f8339c3db35e5af1cbd9ac0a54505d','crawl','fetch_bulk','manual.test','d9f8339c3db35e5af1cbd9ac0a54505d','{"url":"http://manual.test/news/","depth":0,"start":true}',NULL,1,0,'done',1798274404.9626157283,0,0,NULL,NULL,NULL,NULL,NULL,NULL,'News','This page is about News, and says enough about it to count as content.','1a2b181d241a72f0cc87ebb','d9f8339c3db35e5af1cbd9ac0a54505d','e5e06a591c059d675d1af0954a2cbe9b',1,NULL,1798274404.9626157283);
INSERT INTO steps VALUES(42,'b276cd8945da1004222ed8c3','06a153fc2500338c422447bbe9df3ffd','fetch','fetch','manual.test','06a153fc2500338c422447bbe9df3ffd','{"spec":{"url":"http://manual.test/late/summary"}}',NULL,0,0,'running',1798274404.8401885032,0,0,'fetch-ecbd3fe3@vm','37a155c8f25b5011',1798274422.6630721092,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO steps VALUES(43,'498c5cdcfcd221d85f3bb56e','a29586085652d2d7be736515cc25e68c','fetch','fetch_bulk','manual.test','a29586085652d2d7be736515cc25e68c','{"spec":{"url":"http://manual.test/late/question"}}',NULL,0,0,'running',1798274404.8435475826,0,0,'fetch-ecbd3fe3@vm','7e81be065a70c378',1798274422.6630721092,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO steps VALUES(44,'906bec99e20ca03e6e9045dc','7d219918a6005db879f4923642a34815','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/blog/sitemap.xml","guessed":true}',NULL,0,0,'skipped',1798274404.9626157283,0,0,NULL,NULL,NULL,NULL,'not_found','The server answered 404 Not Found. Check the address, or try the archive.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274404.9626157283);
INSERT INTO steps VALUES(45,'906bec99e20ca03e6e9045dc','6c08688320c8ad8479b04594680a8fd3','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/sitemap.xml","guessed":true}',NULL,0,1,'skipped',1798274404.9626157283,0,0,NULL,NULL,NULL,NULL,'not_found','The server answered 404 Not Found. Check the address, or try the archive.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274404.9626157283);
INSERT INTO steps VALUES(46,'906bec99e20ca03e6e9045dc','efa78943b3aa832325bce57a0d9e664e','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/sitemap_index.xml","guessed":true}',NULL,0,1,'skipped',1798274404.9626157283,0,0,NULL,NULL,NULL,NULL,'not_found','The server answered 404 Not Found. Check the address, or try the archive.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274404.9626157283);
INSERT INTO steps VALUES(47,'906bec99e20ca03e6e9045dc','fff959977a5e88202ece099053d392b0','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/blog/llms.txt","guessed":true}',NULL,0,1000000000,'held',1798274404.8618023395,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO steps VALUES(48,'906bec99e20ca03e6e9045dc','909ab52f491e904b8fa0958540447dc8','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/llms.txt","guessed":true}',NULL,0,1000000000,'held',1798274404.8618023395,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO steps VALUES(49,'906bec99e20ca03e6e9045dc','revisit','revisit','fetch_bulk','',NULL,'{}',NULL,0,1000000001,'held',1798274404.8618023395,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO steps VALUES(50,'906bec99e20ca03e6e9045dc','8092b03059714bf317c249f71dd647d6','crawl','fetch_bulk','manual.test','8092b03059714bf317c249f71dd647d6','{"url":"http://manual.test/blog/early","depth":1}',NULL,1,1,'done',1798274404.9626157283,0,0,NULL,NULL,NULL,NULL,NULL,NULL,'Early post','This page is about Early post, and says enough about it to count as content.','1a2b181d243d6c4cb4aa33e','8092b03059714bf317c249f71dd647d6','f7b9ca2ac7908393681d58d3c3bbca64',1,NULL,1798274404.9626157283);
INSERT INTO steps VALUES(51,'906bec99e20ca03e6e9045dc','f106a475bc8dc6826d7367ea8c9fdd51','crawl','fetch_bulk','manual.test','f106a475bc8dc6826d7367ea8c9fdd51','{"url":"http://manual.test/blog/late","depth":1}',NULL,1,1,'running',1798274404.8618023395,0,0,'fetch-ecbd3fe3@vm','7e81be065a70c378',1798274422.6630721092,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO steps VALUES(52,'614849108b89200c9e45194b','300e57aa7f1ec8d156a38ed273ec8df1','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/news/sitemap.xml","guessed":true}',NULL,0,0,'skipped',1798274405.0040664672,0,0,NULL,NULL,NULL,NULL,'not_found','The server answered 404 Not Found. Check the address, or try the archive.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274405.0040664672);
INSERT INTO steps VALUES(53,'614849108b89200c9e45194b','6c08688320c8ad8479b04594680a8fd3','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/sitemap.xml","guessed":true}',NULL,0,1,'skipped',1798274405.0040664672,0,0,NULL,NULL,NULL,NULL,'not_found','The server answered 404 Not Found. Check the address, or try the archive.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274405.0040664672);
INSERT INTO steps VALUES(54,'614849108b89200c9e45194b','efa78943b3aa832325bce57a0d9e664e','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/sitemap_index.xml","guessed":true}',NULL,0,1,'skipped',1798274405.0040664672,0,0,NULL,NULL,NULL,NULL,'not_found','The server answered 404 Not Found. Check the address, or try the archive.',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274405.0040664672);
INSERT INTO steps VALUES(55,'614849108b89200c9e45194b','6eb8e8178cceef6d8261d8f9d7b932d7','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/news/llms.txt","guessed":true}',NULL,0,1000000000,'held',1798274404.9626157283,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO steps VALUES(56,'614849108b89200c9e45194b','909ab52f491e904b8fa0958540447dc8','url_list','fetch_bulk','manual.test',NULL,'{"url":"http://manual.test/llms.txt","guessed":true}',NULL,0,1000000000,'held',1798274404.9626157283,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO steps VALUES(57,'614849108b89200c9e45194b','revisit','revisit','fetch_bulk','',NULL,'{}',NULL,0,1000000001,'held',1798274404.9626157283,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO steps VALUES(58,'614849108b89200c9e45194b','f62185f873a44af8cee810c62affa2c9','crawl','fetch_bulk','manual.test','f62185f873a44af8cee810c62affa2c9','{"url":"http://manual.test/news/late","depth":1}',NULL,1,1,'running',1798274404.9626157283,0,0,'fetch-ecbd3fe3@vm','a4302926a91692ae',1798274422.6630721092,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO steps VALUES(59,'d1b7cb0763b383aa08704304','row:0','search','research','',NULL,'{"kind":"search","input":"sluice gate","spec":{"source":"library","query":["sluice gate"]}}',NULL,1,0,'queued',1798274407.9923942089,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO steps VALUES(60,'3b44ac1ed476f139070838c3','72e9f95cece301143a66d35731738aa7','crawl','fetch_bulk','manual.test','72e9f95cece301143a66d35731738aa7','{"url":"http://manual.test/row","depth":0,"start":true}',NULL,1,0,'cancelled',1798274407.9968192577,0,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798274408.0003957748);
CREATE TABLE waits (
	job_id TEXT NOT NULL, 
	awaited_key TEXT NOT NULL, 
	step_id BIGINT NOT NULL, 
	CONSTRAINT pk_waits PRIMARY KEY (job_id, awaited_key, step_id), 
	CONSTRAINT fk_waits_job_id FOREIGN KEY(job_id) REFERENCES jobs (id)
);
INSERT INTO waits VALUES('b276cd8945da1004222ed8c3','06a153fc2500338c422447bbe9df3ffd',40);
INSERT INTO waits VALUES('498c5cdcfcd221d85f3bb56e','a29586085652d2d7be736515cc25e68c',39);
CREATE TABLE library (
	url_key TEXT NOT NULL, 
	snapshot_id TEXT NOT NULL, 
	CONSTRAINT pk_library PRIMARY KEY (url_key), 
	CONSTRAINT fk_library_snapshot_id FOREIGN KEY(snapshot_id) REFERENCES snapshots (id)
);
INSERT INTO library VALUES('0aa32646446bb29334d5b136f90512ee','1a2b181d0b48ead56ee0d0c');
INSERT INTO library VALUES('1c57e652a14842182b42c1d6728d55d6','1a2b181d086ace661f8f01b');
INSERT INTO library VALUES('3ad01b0c30f6e3361576ffb850253a78','1a2b181d085404d490263de');
INSERT INTO library VALUES('546caaf6c49ffaf2e1b21fdf2e0e86ce','1a2b181d0c36519b1f1f4d2');
INSERT INTO library VALUES('c3c4a36383cf525b05fa31a544d9abb2','1a2b181d0c07911598ea341');
INSERT INTO library VALUES('e29cf3520e97d1e1b2cf5b22372a8ed7','1a2b181d0fd933cc31863bc');
INSERT INTO library VALUES('61e2cf74a1fa6af0d246022988e3def5','1a2b181d1b778c25af1fa3e');
INSERT INTO library VALUES('72e9f95cece301143a66d35731738aa7','1a2b181d1b1ed272cc4f3f4');
INSERT INTO library VALUES('a02c22978ea91e8eb1aadfdbdc69fa4e','1a2b181d1b8256d66ec0e5d');
INSERT INTO library VALUES('d964e50dc2e91341d6fa5f7302c14320','1a2b181d1b6d3db6e0c0ab2');
INSERT INTO library VALUES('ddd0f5ad2af9572689a5066c4f158204','1a2b181d1dd1bdb21ee34f5');
INSERT INTO library VALUES('8092b03059714bf317c249f71dd647d6','1a2b181d243d6c4cb4aa33e');
INSERT INTO library VALUES('d9f8339c3db35e5af1cbd9ac0a54505d','1a2b181d241a72f0cc87ebb');
CREATE TABLE pages (
	"key" TEXT NOT NULL, 
	snapshot_id TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	etag TEXT, 
	last_modified TEXT, 
	address TEXT, 
	checked_at DOUBLE NOT NULL, 
	stale BOOLEAN NOT NULL, 
	CONSTRAINT pk_pages PRIMARY KEY ("key"), 
	CONSTRAINT fk_pages_snapshot_id FOREIGN KEY(snapshot_id) REFERENCES snapshots (id)
);
INSERT INTO pages VALUES('0aa32646446bb29334d5b136f90512ee','1a2b181d0b48ead56ee0d0c','db153a5509668186b038db092cad94b1',NULL,NULL,NULL,1798274404.5328660011,0);
INSERT INTO pages VALUES('1c57e652a14842182b42c1d6728d55d6','1a2b181d086ace661f8f01b','f5c7c155255cd6a0d2aa5590850b6be0',NULL,NULL,NULL,1798274404.4867956638,0);
INSERT INTO pages VALUES('3ad01b0c30f6e3361576ffb850253a78','1a2b181d085404d490263de','f244733705bf5022618077b4e2f830c4','"v1"',NULL,NULL,1798274404.5482320785,0);
INSERT INTO pages VALUES('546caaf6c49ffaf2e1b21fdf2e0e86ce','1a2b181d0c36519b1f1f4d2','6aba34eb2b76c382ac438fad94ff9dc3',NULL,NULL,NULL,1798274404.5482320785,0);
INSERT INTO pages VALUES('c3c4a36383cf525b05fa31a544d9abb2','1a2b181d0c07911598ea341','a67d492e0b7b83441549229ae9f8ae3a',NULL,NULL,NULL,1798274404.5482320785,0);
INSERT INTO pages VALUES('f76fb4d412a107dd4b96f08781eedaac','1a2b181d0fd933cc31863bc','34b3419d14220d3f9efbb5a4042a6104',NULL,NULL,NULL,1798274404.6062653064,0);
INSERT INTO pages VALUES('b02aa8fa62e31701e678d5ce9862c970','1a2b181d11ecd61ae890ff9','b4dad58309709deac9f023bcca1ccff7',NULL,NULL,NULL,1798274404.6386339664,0);
INSERT INTO pages VALUES('61e2cf74a1fa6af0d246022988e3def5','1a2b181d1b778c25af1fa3e','3ba19538fb9962240840a69e5d8eac6c',NULL,NULL,NULL,1798274404.7951123714,0);
INSERT INTO pages VALUES('72e9f95cece301143a66d35731738aa7','1a2b181d1b1ed272cc4f3f4','10121a04373a37c96967fdadca0e49a5',NULL,NULL,NULL,1798274404.7951123714,0);
INSERT INTO pages VALUES('a02c22978ea91e8eb1aadfdbdc69fa4e','1a2b181d1b8256d66ec0e5d','50827d03ed057452dd667513e24b5764',NULL,NULL,NULL,1798274404.7951123714,0);
INSERT INTO pages VALUES('d964e50dc2e91341d6fa5f7302c14320','1a2b181d1b6d3db6e0c0ab2','fa2c277983f6c8b3b52801c2ca39d664',NULL,NULL,NULL,1798274404.7951123714,0);
INSERT INTO pages VALUES('ddd0f5ad2af9572689a5066c4f158204','1a2b181d1dd1bdb21ee34f5','0d9dc4a5728e758810a7cda41c7a7dfe',NULL,NULL,NULL,1798274404.8618023395,0);
INSERT INTO pages VALUES('8092b03059714bf317c249f71dd647d6','1a2b181d243d6c4cb4aa33e','98c9fb04e8f4c921cbcd5e9046fecf82',NULL,NULL,NULL,1798274404.9626157283,0);
INSERT INTO pages VALUES('d9f8339c3db35e5af1cbd9ac0a54505d','1a2b181d241a72f0cc87ebb','49612ad33f4374a4de86336cdc606ba6',NULL,NULL,NULL,1798274404.9626157283,0);
CREATE TABLE domain_counts (
	hostname TEXT NOT NULL, 
	port INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	day INTEGER NOT NULL, 
	ok BIGINT NOT NULL, 
	"fail" BIGINT NOT NULL, 
	seconds DOUBLE NOT NULL, 
	last_at DOUBLE NOT NULL, 
	last_ok BOOLEAN NOT NULL, 
	CONSTRAINT pk_domain_counts PRIMARY KEY (hostname, port, name, day)
);
INSERT INTO domain_counts VALUES('manual.test',0,'robots.txt',20813,1,0,0.0,1798274404.4579162597,1);
INSERT INTO domain_counts VALUES('manual.test',0,'http',20813,17,0,0.064299999999999996047,1798274404.9626157283,1);
INSERT INTO domain_counts VALUES('manual.test',0,'http/excused',20813,0,2,0.001900000000000000213,1798274404.6582746505,0);
CREATE TABLE robots_files (
	origin TEXT NOT NULL, 
	body BLOB NOT NULL, 
	fetched_at DOUBLE NOT NULL, 
	CONSTRAINT pk_robots_files PRIMARY KEY (origin)
);
INSERT INTO robots_files VALUES('http://manual.test',X'28b52ffd2026310100557365722d6167656e743a202a0a446973616c6c6f773a202f646f63732f707269766174650a',1798274404.4579162597);
CREATE TABLE passage_sets (
	text_id INTEGER NOT NULL, 
	passages INTEGER DEFAULT '0' NOT NULL, 
	body BLOB NOT NULL, 
	CONSTRAINT pk_passage_sets PRIMARY KEY (text_id)
);
INSERT INTO passage_sets VALUES(1,1,X'28b52ffd206045020062440e14c0a703c0c8e04dc4da7dcba6cddf2b757fc798273773bb52746f79a5f73ea19367a689b185b97d1ee162aa39468a09bd47194ef35081504004003f7355d4b895bc6a285f');
INSERT INTO passage_sets VALUES(2,1,X'28b52ffd20853d03003246151db0271d4872118124e3aaad9124fd3e10dbbd5b6ea329c2027f3ee60622e73fe1a169fd3252a315b16828128c9eb3662a443df6caa6637ed67aeb250126af0befb291a28490f0e741ada8a03ab441050ac01cc50405002b2144254038cbb79480445902');
INSERT INTO passage_sets VALUES(3,1,X'28b52ffd20593d020092840e14a0a56d8024adb798d259acad622dbc8bfbc1a006473b26b1968f9bc479ff4cd94473a0d40396fdcd51d6b3950258cfdcf46383f4c70412018903003db30acaaeb4050c');
INSERT INTO passage_sets VALUES(4,1,X'28b52ffd2076950200a2c40f16a0a56d005eba02e2a190f6285443c232b6aef1df4c0d76889bc64d03904d73d1f118826d7079c16d4a9ec62f4eba01ff24979d93bc941abc242f8a186a04060028e2c13552863f93d330798455c2');
INSERT INTO passage_sets VALUES(6,1,X'28b52ffd205a550200a2440f15b0a53900844c6f451b224cec762146112da0a9508b3ffbe168ba3f84a3f8de1482f0ac036703e7f608016e9a1ab1a069ca5be938555a3a2e6a204a0803003db30acaeeb4050c');
INSERT INTO passage_sets VALUES(7,1,X'28b52ffd2076950200a2c40f16a0a56d005eba02e2a190f6285443c2c2b6cef4af410d76889bc64d03904d73d1f118826d7079c16d4a9ec62f4eba01ff24979d93bc941abc242f8a186a04060028e2c13552863f93d330798455c2');
INSERT INTO passage_sets VALUES(8,1,X'28b52ffd204e710200300936380953696e676c650973696e676c090973696e676c2074686520736c7569632067617465206973206f70656e20627920612068616e6420776865656c206265736964207468652077656972');
INSERT INTO passage_sets VALUES(9,1,X'28b52ffd2042e5010022040e14a0356d045f5ad93e251190a4e97f1be70bffcdd4c7fdf8b62ea727c6df8e4b96b91c20ce1b85f5fc2d63e200a8be2d119a3c251a040a0200');
INSERT INTO passage_sets VALUES(10,1,X'28b52ffd20542d020092840e14b0a53970c8f4d6db2edbb469400300a8c0ec508bb771b3e0156fc7823e6f0a39b6c1421d6bc5d6fcf1a0788683148167ca49ada915102040430200e6990facf205');
INSERT INTO passage_sets VALUES(11,1,X'28b52ffd205435020092c40e14b037077448926fde76797b03e400800566875a04c77234695e8fcaa47e8f8e51c6d2e3b2055e9753af4c5c13b598339ae8bcb69c6c79b04030200200e6990facf205');
INSERT INTO passage_sets VALUES(12,1,X'28b52ffd20584d020082040f15b0a53970c8f456fe6c61db5b27844214c0b1a01601c77234695a8fc9a47e7fcc256369c0b2055acf68f4c9c39aa7e50cd03ce61d7546440d4205010300ef999fd2006bf102');
INSERT INTO passage_sets VALUES(13,1,X'28b52ffd20583d020032040e14a0356d1f11020b06492e9b2cbe227a94a0e24c0db7dd489ad5fb2029be3f530eda1aa8ace1ea0f16d5bc5aa9a379e63525c0081a040a0204003d53d9d938450082e205');
INSERT INTO passage_sets VALUES(14,1,X'28b52ffd2070650200d2440f14b0b50d7028c9a92c4a63b14de3b8c0059a402a02cf7b2af19a9f4a89f53e9aa234cfcbd6439aaf54302ffa8a212f9a1b4fb2135f455e275920062046040043652528c32f06f45098');
CREATE TABLE search_cache (
	"key" TEXT NOT NULL, 
	reply JSON NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	CONSTRAINT pk_search_cache PRIMARY KEY ("key")
);
CREATE TABLE refs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	url_key TEXT NOT NULL, 
	url TEXT NOT NULL, 
	CONSTRAINT uq_refs_url_key UNIQUE (url_key)
);
INSERT INTO refs VALUES(1,'3ad01b0c30f6e3361576ffb850253a78','http://manual.test/docs/governor');
PRAGMA writable_schema=ON;
INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table','passage_index','passage_index',0,'CREATE VIRTUAL TABLE passage_index USING fts5(terms, content='''', detail=none, columnsize=0, tokenize="ascii tokenchars ''_.+#*^''")');
CREATE TABLE IF NOT EXISTS 'passage_index_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO passage_index_data VALUES(1,X'0d8141');
INSERT INTO passage_index_data VALUES(10,X'000000010108080008010101020101030101040101050101060101070101080101');
INSERT INTO passage_index_data VALUES(137438953473,X'0000007e08305e6d616e75616cc08000010561626f7574c0800002026e64c08000020173c080000107636f6e74656e74c080000303756e74c080000106656e6f756768c0800001026973c08000020174c0800001066d616e75616cc08000010470616765c080000103736179c08000010474686973c0800002016fc08000040c0a07060c080b07060b090809');
INSERT INTO passage_index_data VALUES(274877906945,X'000001c304303530308280800001055e62656172828080000602692a8280800004026c7481c080000208676f7665726e6f7281808000010161818080000204626f757481c0800002026e6481808000c08000020272658180800002017381808000c0800002017481808000010262658280800003026172828080000502692a8280800003026c7481c08000010963656e7472696675678180800002066f6e74656e7481c080000303756e7481c080000106656e6f75676881c08000020476657269828080000502792a828080000108676f7665726e6f72818080000204726561738280800006012a8280800003036f7373818080000104686f7572828080000502732a828080000102697381c0800002017481c0800001046b65657081808000030270748180800001046d7573748280800001026f668280800001047061676581c08000010372756e8280800004036e692a82808000010373617981c08000020470656564818080000205746561646981808000010374686581808000818080000302697381c0800002016f81c080000205757262696e8180800001077772697474656e818080000103e6b0b4818080000403e8bb8a818080000103e8bb8a8180800004090b08080e070a0b080a07080808080f0c090c0a080e0a07090a0808070a080a080a0909090a0b0d08070b0d0909');
INSERT INTO passage_index_data VALUES(412316860417,X'0000011c043033303083c0800001055e6265617283c080000602692a83c08000020476616c7683808000010561626f75748380800002026e6483808000020173838080000102626583c080000302617283c080000502692a83c080000107636f6e74656e74838080000303756e74838080000106656e6f7567688380800002047665726983c080000502792a83c080000105677265617383c0800006012a83c080000104686f757283c080000502732a83c0800001026973838080000201748380800001046d75737483c0800001026f6683c0800001047061676583808000010372756e83c0800004036e692a83c08000010373617983808000010374686583c08000030269738380800002016f83808000010476616c768380800004090b080a0b08070808080d090c0a080b070a0808070a080a090909090807');
INSERT INTO passage_index_data VALUES(549755813889,X'0000008107305e73696e676c848080000101618480800001056265736964848080000201798480800001046761746584808000010468616e6484808000010269738480800001046f70656e84808000010573696e676c8480800002046c756963848080000103746865848080000104776569728480800002046865656c84808000040c070b070a0a080a0b0a090a');
INSERT INTO passage_index_data VALUES(687194767361,X'0000008107305e73696e676c84c0800001016184c080000105626573696484c0800002017984c0800001046761746584c08000010468616e6484c080000102697384c0800001046f70656e84c08000010573696e676c84c0800002046c75696384c08000010374686584c0800001047765697284c0800002046865656c84c08000040c070b070a0a080a0b0a090a');
INSERT INTO passage_index_data VALUES(824633720833,X'000000bc05305e6f6464858080000203726f7785c08000010561626f757485808000c0800002026e6485808000c0800002017385808000c080000107636f6e74656e7485808000c080000303756e7485808000c080000106656e6f75676885808000c080000102697385808000c0800002017485808000c0800001036f64648580800001047061676585808000c080000103726f7785c08000010373617985808000c0800001047468697385808000c0800002016f85808000c08000040a090e0b0a100c0f0b0a090d090c0d');
INSERT INTO passage_index_data VALUES(962072674305,X'0000008806305e626c6f6786808000010561626f75748680800002026e6486808000020173868080000104626c6f67868080000107636f6e74656e74868080000303756e74868080000106656e6f75676886808000010269738680800002017486808000010470616765868080000103736179868080000104746869738680800002016f86808000040b0b08070a0d090c08070a090a');
INSERT INTO passage_index_data VALUES(1099511627777,X'000000d407305e6561726c698780800002046e65777386c080000204706f737487808000010561626f757486c08000c0800002026e6486c08000c0800002017386c08000c080000107636f6e74656e7486c08000c080000303756e7486c08000c0800001056561726c698780800002056e6f75676886c08000c080000102697386c08000c0800002017486c08000c0800001046e65777386c0800001047061676586c08000c0800002036f737487808000010373617986c08000c0800001047468697386c08000c0800002016f86c08000c08000040c0a0a0e0b0a100c0b0e0b0a0a0d090c0d');
CREATE TABLE IF NOT EXISTS 'passage_index_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
INSERT INTO passage_index_idx VALUES(1,X'',2);
INSERT INTO passage_index_idx VALUES(2,X'',2);
INSERT INTO passage_index_idx VALUES(3,X'',2);
INSERT INTO passage_index_idx VALUES(4,X'',2);
INSERT INTO passage_index_idx VALUES(5,X'',2);
INSERT INTO passage_index_idx VALUES(6,X'',2);
INSERT INTO passage_index_idx VALUES(7,X'',2);
INSERT INTO passage_index_idx VALUES(8,X'',2);
CREATE TABLE IF NOT EXISTS 'passage_index_config'(k PRIMARY KEY, v) WITHOUT ROWID;
INSERT INTO passage_index_config VALUES('automerge',8);
INSERT INTO passage_index_config VALUES('version',4);
CREATE TABLE metric_totals (
	name TEXT NOT NULL, 
	labels TEXT NOT NULL, 
	part TEXT NOT NULL, 
	value DOUBLE NOT NULL, 
	CONSTRAINT pk_metric_totals PRIMARY KEY (name, labels, part)
);
INSERT INTO metric_totals VALUES('cache_requests','page hit','',2.0);
INSERT INTO metric_totals VALUES('jobs_finished','fetch succeeded','',3.0);
INSERT INTO metric_totals VALUES('jobs_submitted','batch','',2.0);
INSERT INTO metric_totals VALUES('jobs_submitted','crawl','',3.0);
INSERT INTO metric_totals VALUES('jobs_submitted','fetch','',4.0);
INSERT INTO metric_totals VALUES('jobs_submitted','search','',1.0);
INSERT INTO metric_totals VALUES('jobs_submitted','summarize','',2.0);
INSERT INTO metric_totals VALUES('cache_requests','page miss','',6.0);
INSERT INTO metric_totals VALUES('failures','not_found','',1.0);
INSERT INTO metric_totals VALUES('job_duration_seconds','crawl','0.1',2.0);
INSERT INTO metric_totals VALUES('job_duration_seconds','crawl','sum',0.13457322120666503906);
INSERT INTO metric_totals VALUES('job_duration_seconds','fetch','0.025',2.0);
INSERT INTO metric_totals VALUES('job_duration_seconds','fetch','0.05',1.0);
INSERT INTO metric_totals VALUES('job_duration_seconds','fetch','sum',0.060247898101806640625);
INSERT INTO metric_totals VALUES('job_wait_seconds','crawl','0.025',2.0);
INSERT INTO metric_totals VALUES('job_wait_seconds','crawl','sum',0.038593769073486328125);
INSERT INTO metric_totals VALUES('job_wait_seconds','fetch','0.025',3.0);
INSERT INTO metric_totals VALUES('job_wait_seconds','fetch','sum',0.0414371490478515625);
INSERT INTO metric_totals VALUES('jobs_finished','crawl succeeded','',2.0);
INSERT INTO metric_totals VALUES('jobs_finished','fetch failed','',1.0);
INSERT INTO metric_totals VALUES('step_duration_seconds','child_crawl','0.01',3.0);
INSERT INTO metric_totals VALUES('step_duration_seconds','child_crawl','sum',0.013953900999979396146);
INSERT INTO metric_totals VALUES('step_duration_seconds','crawl','0.01',11.0);
INSERT INTO metric_totals VALUES('step_duration_seconds','crawl','0.025',1.0);
INSERT INTO metric_totals VALUES('step_duration_seconds','crawl','sum',0.070240673000057540775);
INSERT INTO metric_totals VALUES('step_duration_seconds','fetch','0.01',8.0);
INSERT INTO metric_totals VALUES('step_duration_seconds','fetch','sum',0.037130704000105652085);
INSERT INTO metric_totals VALUES('step_duration_seconds','revisit','0.01',3.0);
INSERT INTO metric_totals VALUES('step_duration_seconds','revisit','sum',0.002111045000049216469);
INSERT INTO metric_totals VALUES('step_duration_seconds','url_list','0.01',16.0);
INSERT INTO metric_totals VALUES('step_duration_seconds','url_list','sum',0.043593686000065190455);
INSERT INTO metric_totals VALUES('steps','child_crawl snoozed','',3.0);
INSERT INTO metric_totals VALUES('steps','crawl done','',11.0);
INSERT INTO metric_totals VALUES('steps','crawl skipped','',1.0);
INSERT INTO metric_totals VALUES('steps','fetch done','',7.0);
INSERT INTO metric_totals VALUES('steps','fetch failed','',1.0);
INSERT INTO metric_totals VALUES('steps','revisit done','',2.0);
INSERT INTO metric_totals VALUES('steps','revisit snoozed','',1.0);
INSERT INTO metric_totals VALUES('steps','url_list skipped','',16.0);
INSERT INTO metric_totals VALUES('tier_attempts','http excused','',2.0);
INSERT INTO metric_totals VALUES('tier_attempts','http ok','',17.0);
INSERT INTO metric_totals VALUES('tier_duration_seconds','http','0.01',19.0);
INSERT INTO metric_totals VALUES('tier_duration_seconds','http','sum',0.066199999999999994959);
INSERT INTO metric_totals VALUES('job_duration_seconds','batch','0.05',1.0);
INSERT INTO metric_totals VALUES('job_duration_seconds','batch','sum',0.032334804534912109375);
INSERT INTO metric_totals VALUES('job_duration_seconds','search','0.1',1.0);
INSERT INTO metric_totals VALUES('job_duration_seconds','search','sum',0.055386066436767578125);
INSERT INTO metric_totals VALUES('job_duration_seconds','summarize','0.025',1.0);
INSERT INTO metric_totals VALUES('job_duration_seconds','summarize','sum',0.0190639495849609375);
INSERT INTO metric_totals VALUES('job_wait_seconds','batch','0.025',1.0);
INSERT INTO metric_totals VALUES('job_wait_seconds','batch','sum',0.013281345367431640625);
INSERT INTO metric_totals VALUES('job_wait_seconds','search','0.025',1.0);
INSERT INTO metric_totals VALUES('job_wait_seconds','search','sum',0.015079259872436523437);
INSERT INTO metric_totals VALUES('job_wait_seconds','summarize','0.01',1.0);
INSERT INTO metric_totals VALUES('job_wait_seconds','summarize','sum',0.0051991939544677734375);
INSERT INTO metric_totals VALUES('jobs_finished','batch succeeded','',1.0);
INSERT INTO metric_totals VALUES('jobs_finished','search succeeded','',1.0);
INSERT INTO metric_totals VALUES('jobs_finished','summarize succeeded','',1.0);
INSERT INTO metric_totals VALUES('step_duration_seconds','search','0.025',1.0);
INSERT INTO metric_totals VALUES('step_duration_seconds','search','sum',0.022006919000034486089);
INSERT INTO metric_totals VALUES('step_duration_seconds','summarize','0.01',3.0);
INSERT INTO metric_totals VALUES('step_duration_seconds','summarize','0.025',1.0);
INSERT INTO metric_totals VALUES('step_duration_seconds','summarize','sum',0.025721233000069787522);
INSERT INTO metric_totals VALUES('steps','search done','',1.0);
INSERT INTO metric_totals VALUES('steps','summarize done','',2.0);
INSERT INTO metric_totals VALUES('steps','summarize snoozed','',2.0);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('steps',60);
INSERT INTO sqlite_sequence VALUES('texts',14);
INSERT INTO sqlite_sequence VALUES('refs',1);
CREATE INDEX ix_jobs_finished ON jobs (finished_at);
CREATE INDEX ix_jobs_newest ON jobs (created_at, id);
CREATE INDEX ix_jobs_parent ON jobs (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX ix_jobs_pending ON jobs (created_at) WHERE pending > 0;
CREATE INDEX ix_jobs_scope ON jobs (scope_key, finished_at) WHERE scope_key IS NOT NULL;
CREATE INDEX ix_jobs_snapshot ON jobs (snapshot_id) WHERE snapshot_id IS NOT NULL;
CREATE INDEX ix_cited_snapshot ON cited (snapshot_id);
CREATE INDEX ix_queues_due ON queues (job_id, lane, due_at);
CREATE INDEX ix_queues_host ON queues (lane, host);
CREATE INDEX ix_snapshots_library ON snapshots (library_key);
CREATE INDEX ix_snapshots_text ON snapshots (text_id);
CREATE INDEX ix_steps_held ON steps (job_id, priority) WHERE state = 'held';
CREATE INDEX ix_steps_queued ON steps (job_id, lane, host, priority, id) WHERE state = 'queued';
CREATE INDEX ix_steps_running ON steps (host) WHERE state = 'running';
CREATE INDEX ix_steps_snapshot ON steps (snapshot_id, job_id) WHERE snapshot_id IS NOT NULL;
CREATE INDEX ix_waits_step ON waits (step_id);
CREATE INDEX ix_library_snapshot ON library (snapshot_id);
CREATE INDEX ix_pages_snapshot ON pages (snapshot_id);
CREATE INDEX ix_search_cache_expiry ON search_cache (expires_at);
CREATE INDEX ix_jobs_deleted ON jobs (id) WHERE deleted IS NOT NULL;
CREATE INDEX ix_steps_order ON steps (job_id, id) WHERE is_item = 1;
PRAGMA writable_schema=OFF;
COMMIT;
