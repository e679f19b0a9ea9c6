PRAGMA application_id = 1296843074;
PRAGMA user_version = 1;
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
INSERT INTO "changes" VALUES('347089e63e2a',1,'example',1.7981921236725850105e+09,'Created the study',NULL);
INSERT INTO "changes" VALUES('347089e63e2a',2,'example',1.79819212428078556063e+09,'Imported the table: 4 trials added',NULL);
INSERT INTO "changes" VALUES('347089e63e2a',3,'example',1.79819212428889513019e+09,'Said “Keep the cost under 25.”',NULL);
INSERT INTO "changes" VALUES('347089e63e2a',4,'example',1.79819212430603718759e+09,'Set: the wish on gain',NULL);
INSERT INTO "changes" VALUES('347089e63e2a',5,'example',1.79819212431662440307e+09,'Preferred trial 1 to trial 2',NULL);
INSERT INTO "changes" VALUES('347089e63e2a',6,'example',1.79819213046425890921e+09,'Proposed 2 trials for round 1',NULL);
INSERT INTO "changes" VALUES('347089e63e2a',7,'example',1.79819213047085738185e+09,'Trial 5: set gain, a, note',NULL);
INSERT INTO "changes" VALUES('347089e63e2a',8,'example',1.79819213047857451434e+09,'Marked trial 6 as failed',NULL);
INSERT INTO "changes" VALUES('347089e63e2a',9,'example',1.7981921304843325615e+09,'Reworded remark 1',NULL);
INSERT INTO "changes" VALUES('347089e63e2a',10,'example',1.79819213048902606967e+09,'Removed trial 4',NULL);
INSERT INTO "changes" VALUES('347089e63e2a',11,'example',1.79819213049405765537e+09,'Undid change 10: Removed trial 4',10);
CREATE TABLE derived (
    journal TEXT NOT NULL REFERENCES journals (id) ON DELETE CASCADE,
    key TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (journal, key)
);
INSERT INTO "derived" VALUES('347089e63e2a','outcomes','{"digest":"9aa6e521753b7272279dc02d","models":{"gain":{"trials":["1","2","3","4"],"lengthscale":[0.23740779093019948,0.43526128948524895],"scale":499.8015868225,"offset":71.06934071937205,"noise":3.3543239485418783},"cost":{"trials":["1","2","3","4"],"lengthscale":[0.5894942480226839,1.0341450612541654],"scale":107.95291666666665,"offset":18.14100094504355,"noise":0.6780714620400535}}}');
INSERT INTO "derived" VALUES('347089e63e2a','readings','{"1d266358b08a1ec5994a120e":{"wishes":[{"target":"cost","relation":"at_most","value":25.0,"upper":null,"choice":null,"priority":"normal","hard":false,"confirmed":true,"quote":"Keep the cost under 25"}],"emphases":[],"complaints":[],"conceded":[],"exclusive":false,"verdicts":[],"notes":[]},"81bef7bc2c4afbe4f615fb52":{"wishes":[{"target":"cost","relation":"at_most","value":22.0,"upper":null,"choice":null,"priority":"normal","hard":false,"confirmed":true,"quote":"Keep the cost under 22"}],"emphases":[],"complaints":[],"conceded":[],"exclusive":false,"verdicts":[],"notes":[]}}');
INSERT INTO "derived" VALUES('347089e63e2a','analysis','{"digest":"c4ec75f6414e10333a976fd9","words_digest":"5a2c09b51b37474986760e30","labelling":{"judge":"the built-in judge (MiniLM and rules)","reader":"MiniLM and rules","labels":[{"winner":"1","loser":"2","votes_for":1,"votes_against":0,"source":"wishes","reason":"Better on \u201cgain at least 40 kg\u201d (99.512 kg against 48.535 kg, both meet it), which outweighs \u201ccost at most 22 \u20ac\u201d (20.438 \u20ac against 5.985 \u20ac, both meet it)."},{"winner":"1","loser":"5","votes_for":1,"votes_against":0,"source":"wishes","reason":"Better on \u201ccost at most 22 \u20ac\u201d (20.438 \u20ac against not measured)."},{"winner":"1","loser":"4","votes_for":1,"votes_against":0,"source":"wishes","reason":"Better on \u201ccost at most 22 \u20ac\u201d (20.438 \u20ac against 24.427 \u20ac)."},{"winner":"1","loser":"3","votes_for":1,"votes_against":0,"source":"wishes","reason":"Better on \u201ccost at most 22 \u20ac\u201d (20.438 \u20ac against 30.394 \u20ac)."},{"winner":"2","loser":"5","votes_for":1,"votes_against":0,"source":"wishes","reason":"Better on \u201ccost at most 22 \u20ac\u201d (5.985 \u20ac against not measured), which outweighs \u201cgain at least 40 kg\u201d (48.535 kg against 80 kg, both meet it)."},{"winner":"2","loser":"4","votes_for":1,"votes_against":0,"source":"wishes","reason":"Better on \u201ccost at most 22 \u20ac\u201d (5.985 \u20ac against 24.427 \u20ac), which outweighs \u201cgain at least 40 kg\u201d (48.535 kg against 80.681 kg, both meet it)."},{"winner":"2","loser":"3","votes_for":1,"votes_against":0,"source":"wishes","reason":"Better on \u201ccost at most 22 \u20ac\u201d (5.985 \u20ac against 30.394 \u20ac), which outweighs \u201cgain at least 40 kg\u201d (48.535 kg against 61.164 kg, both meet it)."},{"winner":"5","loser":"4","votes_for":1,"votes_against":0,"source":"wishes","reason":"Better on \u201ccost at most 22 \u20ac\u201d (not measured against 24.427 \u20ac, both miss it)."},{"winner":"5","loser":"3","votes_for":1,"votes_against":0,"source":"wishes","reason":"Better on \u201ccost at most 22 \u20ac\u201d (not measured against 30.394 \u20ac, both miss it)."},{"winner":"4","loser":"3","votes_for":1,"votes_against":0,"source":"wishes","reason":"Better on \u201ccost at most 22 \u20ac\u201d (24.427 \u20ac against 30.394 \u20ac, both miss it)."}],"ratings":{},"readings":{"1":{"wishes":[{"target":"cost","relation":"at_most","value":22.0,"upper":null,"choice":null,"priority":"normal","hard":false,"confirmed":true,"quote":"Keep the cost under 22"}],"emphases":[],"complaints":[],"conceded":[],"exclusive":false,"verdicts":[],"notes":[]}},"wishes":[{"target":"gain","relation":"at_least","value":40.0,"upper":null,"choice":null,"priority":"normal","hard":true,"confirmed":true,"quote":""},{"target":"cost","relation":"at_most","value":22.0,"upper":null,"choice":null,"priority":"normal","hard":false,"confirmed":true,"quote":"Keep the cost under 22"}],"said":{"1":"Keep the cost under 22."},"understood":{"1":["cost at most 22 \u20ac"]},"summary":"gain at least 40 kg; cost at most 22 \u20ac","parameters":[],"checks":{},"notices":[]},"labels":[{"winner":"1","loser":"2","votes_for":5,"votes_against":0,"source":"person","reason":"You chose it."},{"winner":"1","loser":"5","votes_for":1,"votes_against":0,"source":"wishes","reason":"Better on \u201ccost at most 22 \u20ac\u201d (20.438 \u20ac against not measured)."},{"winner":"1","loser":"4","votes_for":1,"votes_against":0,"source":"wishes","reason":"Better on \u201ccost at most 22 \u20ac\u201d (20.438 \u20ac against 24.427 \u20ac)."},{"winner":"1","loser":"3","votes_for":1,"votes_against":0,"source":"wishes","reason":"Better on \u201ccost at most 22 \u20ac\u201d (20.438 \u20ac against 30.394 \u20ac)."},{"winner":"2","loser":"5","votes_for":1,"votes_against":0,"source":"wishes","reason":"Better on \u201ccost at most 22 \u20ac\u201d (5.985 \u20ac against not measured), which outweighs \u201cgain at least 40 kg\u201d (48.535 kg against 80 kg, both meet it)."},{"winner":"2","loser":"4","votes_for":1,"votes_against":0,"source":"wishes","reason":"Better on \u201ccost at most 22 \u20ac\u201d (5.985 \u20ac against 24.427 \u20ac), which outweighs \u201cgain at least 40 kg\u201d (48.535 kg against 80.681 kg, both meet it)."},{"winner":"2","loser":"3","votes_for":1,"votes_against":0,"source":"wishes","reason":"Better on \u201ccost at most 22 \u20ac\u201d (5.985 \u20ac against 30.394 \u20ac), which outweighs \u201cgain at least 40 kg\u201d (48.535 kg against 61.164 kg, both meet it)."},{"winner":"5","loser":"4","votes_for":1,"votes_against":0,"source":"wishes","reason":"Better on \u201ccost at most 22 \u20ac\u201d (not measured against 24.427 \u20ac, both miss it)."},{"winner":"5","loser":"3","votes_for":1,"votes_against":0,"source":"wishes","reason":"Better on \u201ccost at most 22 \u20ac\u201d (not measured against 30.394 \u20ac, both miss it)."},{"winner":"4","loser":"3","votes_for":1,"votes_against":0,"source":"wishes","reason":"Better on \u201ccost at most 22 \u20ac\u201d (24.427 \u20ac against 30.394 \u20ac, both miss it)."}],"standings":{"1":{"rank":1,"rank_low":1,"rank_high":2,"chance_best":0.71,"utility":11.531906615009214,"utility_sd":2.917013518687371},"2":{"rank":2,"rank_low":1,"rank_high":2,"chance_best":0.29,"utility":8.531103204156747,"utility_sd":2.4262692597736826},"5":{"rank":3,"rank_low":3,"rank_high":3,"chance_best":0.0,"utility":2.502708335446447,"utility_sd":0.35079467401069026},"4":{"rank":4,"rank_low":4,"rank_high":4,"chance_best":0.0,"utility":-2.946548015098431,"utility_sd":1.1454987125099865},"3":{"rank":5,"rank_low":5,"rank_high":5,"chance_best":0.0,"utility":-12.821155323171421,"utility_sd":3.6924932813586957}},"informed":true,"doubtful_pairs":[["1","5"],["1","4"],["1","3"],["2","5"],["2","4"],["2","3"],["5","3"],["5","4"],["4","3"]],"notices":[]}');
CREATE TABLE entries (
    journal TEXT NOT NULL REFERENCES journals (id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    revision INTEGER NOT NULL,
    change INTEGER NOT NULL,
    body TEXT,
    PRIMARY KEY (journal, kind, key, revision)
);
INSERT INTO "entries" VALUES('347089e63e2a','study','spec',1,1,'{"parameters":[{"name":"a","low":0.0,"high":10.0},{"name":"b","low":0.0,"high":10.0}],"outcomes":[{"name":"gain","unit":"kg"},{"name":"cost","unit":"\u20ac"}],"constraints":["a + b <= 18"]}');
INSERT INTO "entries" VALUES('347089e63e2a','study','options',1,1,'{"judge":"builtin-light","seed":3,"form":"pairwise","pairs":24,"votes":2,"questions":2,"paper":false,"instrument":""}');
INSERT INTO "entries" VALUES('347089e63e2a','trial','1',1,2,'{"parameters":{"a":6.37,"b":2.698},"outcomes":{"gain":99.5119,"cost":20.438}}');
INSERT INTO "entries" VALUES('347089e63e2a','trial','2',1,2,'{"parameters":{"a":0.41,"b":0.165},"outcomes":{"gain":48.5347,"cost":5.985}}');
INSERT INTO "entries" VALUES('347089e63e2a','trial','3',1,2,'{"parameters":{"a":8.133,"b":9.128},"outcomes":{"gain":61.1639,"cost":30.394}}');
INSERT INTO "entries" VALUES('347089e63e2a','trial','4',1,2,'{"parameters":{"a":6.066,"b":7.295},"outcomes":{"gain":80.6806,"cost":24.427}}');
INSERT INTO "entries" VALUES('347089e63e2a','remark','1',1,3,'{"text":"Keep the cost under 25.","trials_then":4}');
INSERT INTO "entries" VALUES('347089e63e2a','wishes','gain',1,4,'{"wishes":[{"target":"gain","relation":"at_least","value":40.0,"hard":true}],"made":4}');
INSERT INTO "entries" VALUES('347089e63e2a','verdict','1',1,5,'{"winner":"1","loser":"2"}');
INSERT INTO "entries" VALUES('347089e63e2a','trial','5',1,6,'{"round":1,"parameters":{"a":7.28,"b":0.0},"proposed":{"a":7.28,"b":0.0},"reason":"Explores settings unlike any tried; about 40% likely to beat trial 1, the best so far.","predicted":{"gain":{"value":93.77889058676774,"low":67.95271064443952,"high":119.60507052909597},"cost":{"value":19.827583522050606,"low":15.512010531937467,"high":24.143156512163745}},"chances":{"gain at least 40 kg":0.999977616093568,"cost at most 25 \u20ac":0.9905918844408493}}');
INSERT INTO "entries" VALUES('347089e63e2a','trial','6',1,6,'{"round":1,"parameters":{"a":0.0,"b":4.82},"proposed":{"a":0.0,"b":4.82},"reason":"Explores settings unlike any tried; about 35% likely to beat trial 1, the best so far.","predicted":{"gain":{"value":58.85425977176379,"low":22.233867785466934,"high":95.47465175806065},"cost":{"value":8.449692690772977,"low":1.2420853570843864,"high":15.657300024461568}},"chances":{"gain at least 40 kg":0.843541320090979,"cost at most 25 \u20ac":0.999996612003176}}');
INSERT INTO "entries" VALUES('347089e63e2a','trial','5',2,7,'{"round":1,"parameters":{"a":5.0,"b":0.0},"outcomes":{"gain":80.0},"note":"Ran warm.","proposed":{"a":7.28,"b":0.0},"reason":"Explores settings unlike any tried; about 40% likely to beat trial 1, the best so far.","predicted":{"gain":{"value":93.77889058676774,"low":67.95271064443952,"high":119.60507052909597},"cost":{"value":19.827583522050606,"low":15.512010531937467,"high":24.143156512163745}},"chances":{"gain at least 40 kg":0.999977616093568,"cost at most 25 \u20ac":0.9905918844408493}}');
INSERT INTO "entries" VALUES('347089e63e2a','trial','6',2,8,'{"round":1,"parameters":{"a":0.0,"b":4.82},"failed":true,"proposed":{"a":0.0,"b":4.82},"reason":"Explores settings unlike any tried; about 35% likely to beat trial 1, the best so far.","predicted":{"gain":{"value":58.85425977176379,"low":22.233867785466934,"high":95.47465175806065},"cost":{"value":8.449692690772977,"low":1.2420853570843864,"high":15.657300024461568}},"chances":{"gain at least 40 kg":0.843541320090979,"cost at most 25 \u20ac":0.999996612003176}}');
INSERT INTO "entries" VALUES('347089e63e2a','remark','1',2,9,'{"text":"Keep the cost under 22.","trials_then":4}');
INSERT INTO "entries" VALUES('347089e63e2a','trial','4',2,10,NULL);
INSERT INTO "entries" VALUES('347089e63e2a','trial','4',3,11,'{"parameters":{"a":6.066,"b":7.295},"outcomes":{"gain":80.6806,"cost":24.427}}');
CREATE TABLE journals (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    owner TEXT NOT NULL,
    created REAL NOT NULL,
    UNIQUE (kind, name)
);
INSERT INTO "journals" VALUES('347089e63e2a','study','kept','example',1.79819212366035723689e+09);
CREATE TABLE memos (
    shelf TEXT NOT NULL,
    key TEXT NOT NULL,
    owner TEXT NOT NULL,
    updated REAL NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (shelf, key)
);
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
);
INSERT INTO "runs" VALUES('49ad90a0a48a','lilo.benchmark','example','batch',NULL,'queued',1,0,0,'{"problem":"vehicle-piecewise","methods":["lilo","preferential","true-utility","random"],"judge":"oracle","speaker":"scripted","model":"","rounds":2,"replicates":2,"batch":0,"feedback":2,"goal":true,"pairs":64,"votes":5,"form":"pairwise","paper":false}','{}',1.79819213062979912755e+09,NULL,NULL,1.79819213062979984282e+09,NULL,'',NULL,NULL,NULL,'{}','{}','{}','[]','{}',NULL);
CREATE INDEX runs_by_status ON runs (status, lane, created);
CREATE INDEX runs_by_subject ON runs (subject, created);
CREATE INDEX runs_by_experiment ON runs (experiment, created);
CREATE INDEX entries_by_change ON entries (journal, change);
COMMIT;
