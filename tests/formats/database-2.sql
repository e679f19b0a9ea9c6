PRAGMA application_id = 1296843074;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE changes (
    journal TEXT NOT NULL REFERENCES journals (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    author TEXT NOT NULL,
    created REAL NOT NULL,
    description TEXT NOT NULL,
    undoes INTEGER,
    PRIMARY KEY (journal, number)
);
INSERT INTO "changes" VALUES('c4a23e2294bb',1,'example',1.79820963618013739582e+09,'Created the study',NULL);
INSERT INTO "changes" VALUES('c4a23e2294bb',2,'example',1.79820963679211044314e+09,'Imported the table: 4 trials added',NULL);
INSERT INTO "changes" VALUES('c4a23e2294bb',3,'example',1.79820963681716680529e+09,'Trial 1: set picture',NULL);
INSERT INTO "changes" VALUES('c4a23e2294bb',4,'example',1.79820963682301330566e+09,'Preferred trial 1 to trial 2',NULL);
INSERT INTO "changes" VALUES('c4a23e2294bb',5,'example',1.79820963682717847821e+09,'Preferred trial 3 to trial 2',NULL);
INSERT INTO "changes" VALUES('c4a23e2294bb',6,'example',1.79820963683151507374e+09,'Undid change 5: Preferred trial 3 to trial 2',5);
CREATE TABLE derived (
    journal TEXT NOT NULL REFERENCES journals (id) ON DELETE CASCADE,
    key TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (journal, key)
);
INSERT INTO "derived" VALUES('c4a23e2294bb','readings','{}');
INSERT INTO "derived" VALUES('c4a23e2294bb','analysis','{"digest":"722967101807e9b1606918d8","words_digest":"d291431721f0959d51eb01f5","labelling":{"judge":"the built-in judge (MiniLM and rules)","reader":"MiniLM and rules","labels":[],"ratings":{},"readings":{},"wishes":[],"said":{},"understood":{},"summary":"","parameters":[],"checks":{},"notices":[]},"labels":[{"winner":"1","loser":"2","votes_for":5,"votes_against":0,"source":"person","reason":"You chose it."}],"standings":{"1":{"rank":1,"rank_low":1,"rank_high":3,"chance_best":0.441,"utility":1.7478276668440886,"utility_sd":2.4322140667830747},"4":{"rank":2,"rank_low":1,"rank_high":4,"chance_best":0.205,"utility":1.0902219333654244,"utility_sd":2.0270558224297295},"3":{"rank":3,"rank_low":1,"rank_high":4,"chance_best":0.299,"utility":0.22308678450797753,"utility_sd":3.6517674256417205},"2":{"rank":4,"rank_low":1,"rank_high":4,"chance_best":0.055,"utility":-1.7478276668440884,"utility_sd":2.751219311956801}},"informed":true,"doubtful_pairs":[["1","3"],["1","4"],["4","3"],["4","2"],["3","2"]],"notices":[]}');
CREATE TABLE entries (
    journal TEXT NOT NULL REFERENCES journals (id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    revision INTEGER NOT NULL,
    change INTEGER NOT NULL,
    body TEXT,
    PRIMARY KEY (journal, kind, key, revision)
);
INSERT INTO "entries" VALUES('c4a23e2294bb','study','spec',1,1,'{"parameters":[{"name":"a","low":0.0,"high":10.0},{"name":"b","low":0.0,"high":10.0}],"outcomes":[{"name":"gain","unit":"kg"},{"name":"cost","unit":"\u20ac"}]}');
INSERT INTO "entries" VALUES('c4a23e2294bb','study','options',1,1,'{"judge":"builtin-light","seed":0,"form":"pairwise","pairs":24,"votes":2,"questions":2,"paper":false,"instrument":""}');
INSERT INTO "entries" VALUES('c4a23e2294bb','trial','1',1,2,'{"parameters":{"a":6.37,"b":2.698},"outcomes":{"gain":99.5119,"cost":20.438}}');
INSERT INTO "entries" VALUES('c4a23e2294bb','trial','2',1,2,'{"parameters":{"a":0.41,"b":0.165},"outcomes":{"gain":48.5347,"cost":5.985}}');
INSERT INTO "entries" VALUES('c4a23e2294bb','trial','3',1,2,'{"parameters":{"a":8.133,"b":9.128},"outcomes":{"gain":61.1639,"cost":30.394}}');
INSERT INTO "entries" VALUES('c4a23e2294bb','trial','4',1,2,'{"parameters":{"a":6.066,"b":7.295},"outcomes":{"gain":80.6806,"cost":24.427}}');
INSERT INTO "entries" VALUES('c4a23e2294bb','trial','1',2,3,'{"parameters":{"a":6.37,"b":2.698},"outcomes":{"gain":99.5119,"cost":20.438},"picture":"be21aef17f0baf04b1bf148f8a23bda4e879b346a64637fdd711bea012e646a8"}');
INSERT INTO "entries" VALUES('c4a23e2294bb','verdict','1',1,4,'{"winner":"1","loser":"2"}');
INSERT INTO "entries" VALUES('c4a23e2294bb','verdict','2',1,5,'{"winner":"3","loser":"2"}');
INSERT INTO "entries" VALUES('c4a23e2294bb','verdict','2',2,6,NULL);
CREATE TABLE journals (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    owner TEXT NOT NULL,
    created REAL NOT NULL,
    UNIQUE (kind, name)
);
INSERT INTO "journals" VALUES('c4a23e2294bb','study','kept','example',1.79820963617862343789e+09);
CREATE TABLE logs (
    run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    time REAL NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (run, number)
) WITHOUT ROWID;
INSERT INTO "logs" VALUES('1775017b03de',1,1.79820963595483136179e+09,'Attempt 1 started.');
INSERT INTO "logs" VALUES('1775017b03de',2,1.79820963599169826507e+09,'Succeeded.');
INSERT INTO "logs" VALUES('2ea8ae5cc621',1,1.79820963616046690944e+09,'Attempt 1 started.');
INSERT INTO "logs" VALUES('2ea8ae5cc621',2,1.79820963616713643071e+09,'Succeeded.');
INSERT INTO "logs" VALUES('5837d32b6b76',1,1798209636.03232,'Attempt 1 started.');
INSERT INTO "logs" VALUES('5837d32b6b76',2,1.79820963604146361351e+09,'Succeeded.');
INSERT INTO "logs" VALUES('60ad16a6ac69',1,1.79820963613656902317e+09,'Attempt 1 started.');
INSERT INTO "logs" VALUES('60ad16a6ac69',2,1.798209636151361227e+09,'pid 29715');
INSERT INTO "logs" VALUES('98de21122a14',1,1.79820963609593987468e+09,'Attempt 1 started.');
INSERT INTO "logs" VALUES('98de21122a14',2,1.79820963611388015754e+09,'pid 29715');
INSERT INTO "logs" VALUES('98de21122a14',3,1.7982096361138813496e+09,'Succeeded.');
INSERT INTO "logs" VALUES('baac6c5b7bbe',1,1.79820963605349564556e+09,'Attempt 1 started.');
INSERT INTO "logs" VALUES('baac6c5b7bbe',2,1.7982096360653562545e+09,'Succeeded.');
INSERT INTO "logs" VALUES('d19254ba41e0',1,1.79820963600834631923e+09,'Attempt 1 started.');
INSERT INTO "logs" VALUES('d19254ba41e0',2,1.79820963601967716218e+09,'Succeeded.');
CREATE TABLE memos (
    shelf TEXT NOT NULL,
    key TEXT NOT NULL,
    owner TEXT NOT NULL,
    updated REAL NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (shelf, key)
);
CREATE TABLE points (
    run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    curve TEXT NOT NULL,
    arm TEXT NOT NULL,
    step REAL NOT NULL,
    value REAL,
    PRIMARY KEY (run, curve, arm, step)
) WITHOUT ROWID
;
INSERT INTO "points" VALUES('1775017b03de','height','ours',0.0,8.44421851525048117181e-01);
INSERT INTO "points" VALUES('1775017b03de','height','ours',1.0,1.75795440294030247407e+00);
INSERT INTO "points" VALUES('2ea8ae5cc621','height','ours',0.0,8.44421851525048117181e-01);
INSERT INTO "points" VALUES('5837d32b6b76','height','ours',0.0,1.34364244112401221009e-01);
INSERT INTO "points" VALUES('5837d32b6b76','height','ours',1.0,1.84743373693723267336e+00);
INSERT INTO "points" VALUES('60ad16a6ac69','loss','',1.0,1.0);
INSERT INTO "points" VALUES('98de21122a14','loss','',1.0,1.0);
INSERT INTO "points" VALUES('baac6c5b7bbe','height','ours',0.0,1.34364244112401221009e-01);
INSERT INTO "points" VALUES('baac6c5b7bbe','height','ours',1.0,2.84743373693723267336e+00);
INSERT INTO "points" VALUES('d19254ba41e0','height','ours',0.0,8.44421851525048117181e-01);
INSERT INTO "points" VALUES('d19254ba41e0','height','ours',1.0,2.75795440294030225203e+00);
CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    experiment TEXT NOT NULL,
    owner TEXT NOT NULL,
    lane TEXT NOT NULL,
    subject TEXT,
    status TEXT NOT NULL,
    attempt INTEGER NOT NULL,
    losses INTEGER NOT NULL DEFAULT 0,
    seed INTEGER NOT NULL,
    settings TEXT NOT NULL,
    inputs TEXT NOT NULL,
    created REAL NOT NULL,
    started REAL,
    finished REAL,
    heartbeat REAL,
    progress REAL,
    message TEXT NOT NULL DEFAULT '',
    checkpoint TEXT,
    question TEXT,
    answer TEXT,
    metrics TEXT NOT NULL DEFAULT '{}',
    data TEXT NOT NULL DEFAULT '{}',
    artifacts TEXT NOT NULL DEFAULT '{}',
    warnings TEXT NOT NULL DEFAULT '[]',
    provenance TEXT NOT NULL DEFAULT '{}',
    error TEXT
, priority INTEGER NOT NULL DEFAULT 0, options TEXT NOT NULL DEFAULT '{}', private TEXT NOT NULL DEFAULT '[]', sweep TEXT REFERENCES sweeps (id), origin TEXT, name TEXT NOT NULL DEFAULT '', note TEXT NOT NULL DEFAULT '', tags TEXT NOT NULL DEFAULT '[]', revision INTEGER NOT NULL DEFAULT 1, deleted REAL, seconds REAL NOT NULL DEFAULT 0, due REAL, size INTEGER NOT NULL DEFAULT 0, checkpoint_files TEXT);
INSERT INTO "runs" VALUES('1775017b03de','toy.line','example','inline',NULL,'succeeded',1,0,0,'{"slope":1.0,"shape":"straight","steps":2}','{}',1.79820963594662380216e+09,1.79820963595456767081e+09,1.79820963599026298522e+09,1.79820963599145388603e+09,1.0,'',NULL,NULL,NULL,'{"ours":{"height":{"value":1.0,"low":0.0,"high":2.0}},"flat.v2":{"height":{"value":0.0,"low":null,"high":null}}}','{}','{}','[]','{"versions":{"python":"3.11.7","methodlab":"0.1.0","torch":"2.13.0+cpu","transformers":"5.27.1","sentence-transformers":"6.3.0","botorch":"0.18.1","numpy":"2.4.6","scipy":"1.17.1","commit":"8051d93-dirty"},"device":"cpu","hardware":"x86_64, 2 cores","threads":null,"models":{},"usage":{}}',NULL,0,'{}','[]','9a8c38a1f670',NULL,'','','[]',1,NULL,3.6889553070068359375e-02,NULL,0,NULL);
INSERT INTO "runs" VALUES('d19254ba41e0','toy.line','example','inline',NULL,'succeeded',1,0,0,'{"slope":2.0,"shape":"straight","steps":2}','{}',1.79820963594684743881e+09,1.79820963600809478758e+09,1.79820963601718521122e+09,1.79820963601936149598e+09,1.0,'',NULL,NULL,NULL,'{"ours":{"height":{"value":2.0,"low":1.0,"high":3.0}},"flat.v2":{"height":{"value":0.0,"low":null,"high":null}}}','{}','{}','[]','{"versions":{"python":"3.11.7","methodlab":"0.1.0","torch":"2.13.0+cpu","transformers":"5.27.1","sentence-transformers":"6.3.0","botorch":"0.18.1","numpy":"2.4.6","scipy":"1.17.1","commit":"8051d93-dirty"},"device":"cpu","hardware":"x86_64, 2 cores","threads":null,"models":{},"usage":{}}',NULL,0,'{}','[]','9a8c38a1f670',NULL,'','','[]',1,NULL,1.12717151641845703125e-02,NULL,0,NULL);
INSERT INTO "runs" VALUES('5837d32b6b76','toy.line','example','inline',NULL,'succeeded',1,0,1,'{"slope":1.0,"shape":"straight","steps":2}','{}',1.79820963594693803786e+09,1.79820963603203940392e+09,1.79820963603994178779e+09,1.79820963604116034503e+09,1.0,'',NULL,NULL,NULL,'{"ours":{"height":{"value":2.0,"low":1.0,"high":3.0}},"flat.v2":{"height":{"value":0.0,"low":null,"high":null}}}','{}','{}','[]','{"versions":{"python":"3.11.7","methodlab":"0.1.0","torch":"2.13.0+cpu","transformers":"5.27.1","sentence-transformers":"6.3.0","botorch":"0.18.1","numpy":"2.4.6","scipy":"1.17.1","commit":"8051d93-dirty"},"device":"cpu","hardware":"x86_64, 2 cores","threads":null,"models":{},"usage":{}}',NULL,0,'{}','[]','9a8c38a1f670',NULL,'','','[]',1,NULL,9.1259479522705078125e-03,NULL,0,NULL);
INSERT INTO "runs" VALUES('baac6c5b7bbe','toy.line','example','inline',NULL,'succeeded',1,0,1,'{"slope":2.0,"shape":"straight","steps":2}','{}',1.79820963594702672963e+09,1.79820963605316829683e+09,1.79820963606290984155e+09,1.79820963606505608558e+09,1.0,'',NULL,NULL,NULL,'{"ours":{"height":{"value":3.0,"low":2.0,"high":4.0}},"flat.v2":{"height":{"value":0.0,"low":null,"high":null}}}','{}','{}','[]','{"versions":{"python":"3.11.7","methodlab":"0.1.0","torch":"2.13.0+cpu","transformers":"5.27.1","sentence-transformers":"6.3.0","botorch":"0.18.1","numpy":"2.4.6","scipy":"1.17.1","commit":"8051d93-dirty"},"device":"cpu","hardware":"x86_64, 2 cores","threads":null,"models":{},"usage":{}}',NULL,0,'{}','[]','9a8c38a1f670',NULL,'','','[]',1,NULL,1.1892795562744140625e-02,NULL,0,NULL);
INSERT INTO "runs" VALUES('98de21122a14','toy.play','example','inline',NULL,'succeeded',1,0,7,'{"file":"in.txt","seconds":0.0,"then":"","gate":"","weight":0}','{"file":[{"in.txt":"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"}]}',1.79820963608902692791e+09,1.79820963609566569331e+09,1.79820963611224865909e+09,1.79820963611356210713e+09,1.0,'',NULL,NULL,NULL,'{"toy":{"seed":{"value":7.0,"low":null,"high":null}}}','{"attempts":1,"answer":null,"pid":29715,"diary":"1","METHODLAB_HOME":"home","CUDA_VISIBLE_DEVICES":null}','{"copy":"runs/98de21122a14/1-5276d3/folder"}','[]','{"versions":{"python":"3.11.7","methodlab":"0.1.0","torch":"2.13.0+cpu","transformers":"5.27.1","sentence-transformers":"6.3.0","botorch":"0.18.1","numpy":"2.4.6","scipy":"1.17.1","commit":"8051d93-dirty"},"device":"cpu","hardware":"x86_64, 2 cores","threads":null,"models":{},"usage":{}}',NULL,2,'{"time_limit":60.0}','[]',NULL,NULL,'Kept','A note.','["a","b"]',2,NULL,1.79045200347900390625e-02,NULL,3,NULL);
INSERT INTO "runs" VALUES('60ad16a6ac69','toy.play','example','inline',NULL,'waiting',1,0,0,'{"file":null,"seconds":0.0,"then":"ask","gate":"","weight":0}','{}',1.79820963613207840921e+09,1.79820963613626766202e+09,NULL,1798209636.15119,0.5,'pid 29715','1','"Which?"',NULL,'{}','{}','{}','[]','{"versions":{"python":"3.11.7","methodlab":"0.1.0","torch":"2.13.0+cpu","transformers":"5.27.1","sentence-transformers":"6.3.0","botorch":"0.18.1","numpy":"2.4.6","scipy":"1.17.1","commit":"8051d93-dirty"},"device":"cpu","hardware":"x86_64, 2 cores","threads":null,"models":{},"usage":{}}',NULL,0,'{}','[]',NULL,NULL,'','','[]',1,NULL,1.49309635162353515625e-02,NULL,0,'runs/60ad16a6ac69/1-1465cf/diary.txt');
INSERT INTO "runs" VALUES('2ea8ae5cc621','toy.line','example','inline',NULL,'succeeded',1,0,0,'{"slope":1.0,"shape":"straight","steps":1}','{}',1.79820963615590572359e+09,1.79820963616017389296e+09,1.79820963616567111014e+09,1.79820963616686248774e+09,1.0,'',NULL,NULL,NULL,'{"ours":{"height":{"value":1.0,"low":0.0,"high":2.0}},"flat.v2":{"height":{"value":0.0,"low":null,"high":null}}}','{}','{}','[]','{"versions":{"python":"3.11.7","methodlab":"0.1.0","torch":"2.13.0+cpu","transformers":"5.27.1","sentence-transformers":"6.3.0","botorch":"0.18.1","numpy":"2.4.6","scipy":"1.17.1","commit":"8051d93-dirty"},"device":"cpu","hardware":"x86_64, 2 cores","threads":null,"models":{},"usage":{}}',NULL,0,'{}','[]',NULL,NULL,'','','[]',1,1.79820963617578172678e+09,6.6912174224853515625e-03,NULL,0,NULL);
CREATE TABLE sweeps (
    id TEXT PRIMARY KEY,
    experiment TEXT NOT NULL,
    name TEXT NOT NULL,
    owner TEXT NOT NULL,
    created REAL NOT NULL,
    varied TEXT NOT NULL
);
INSERT INTO "sweeps" VALUES('9a8c38a1f670','toy.line','Slopes','example',1.79820963594649529462e+09,'["slope"]');
CREATE INDEX runs_by_subject ON runs (subject, created);
CREATE INDEX runs_by_experiment ON runs (experiment, created);
CREATE INDEX entries_by_change ON entries (journal, change);
CREATE INDEX runs_by_status ON runs (status, lane, priority DESC, created);
CREATE INDEX runs_by_time ON runs
    (deleted, created, experiment, status, name, note, tags, error, seconds, size);
CREATE INDEX runs_by_sweep ON runs (sweep, status, deleted) WHERE sweep IS NOT NULL;
CREATE INDEX runs_by_tags ON runs (tags) WHERE tags != '[]';
COMMIT;
