"""The database's schema, one step for each format version. A released step is never edited."""

from __future__ import annotations

_VERSION_1 = """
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
CREATE INDEX runs_by_status ON runs (status, lane, created);
CREATE INDEX runs_by_subject ON runs (subject, created);
CREATE INDEX runs_by_experiment ON runs (experiment, created);

CREATE TABLE journals (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    owner TEXT NOT NULL,
    created REAL NOT NULL,
    UNIQUE (kind, name)
);
CREATE TABLE changes (
    journal TEXT NOT NULL REFERENCES journals (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    author TEXT NOT NULL,
    created REAL NOT NULL,
    description TEXT NOT NULL,
    undoes INTEGER,
    PRIMARY KEY (journal, number)
);
CREATE TABLE entries (
    journal TEXT NOT NULL REFERENCES journals (id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    revision INTEGER NOT NULL,
    change INTEGER NOT NULL,
    body TEXT,
    PRIMARY KEY (journal, kind, key, revision)
);
CREATE INDEX entries_by_change ON entries (journal, change);
CREATE TABLE derived (
    journal TEXT NOT NULL REFERENCES journals (id) ON DELETE CASCADE,
    key TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (journal, key)
);

CREATE TABLE memos (
    shelf TEXT NOT NULL,
    key TEXT NOT NULL,
    owner TEXT NOT NULL,
    updated REAL NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (shelf, key)
)
"""

_VERSION_2 = """
CREATE TABLE sweeps (
    id TEXT PRIMARY KEY,
    experiment TEXT NOT NULL,
    name TEXT NOT NULL,
    owner TEXT NOT NULL,
    created REAL NOT NULL,
    varied TEXT NOT NULL
);
ALTER TABLE runs ADD COLUMN priority INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN options TEXT NOT NULL DEFAULT '{}';
ALTER TABLE runs ADD COLUMN private TEXT NOT NULL DEFAULT '[]';
ALTER TABLE runs ADD COLUMN sweep TEXT REFERENCES sweeps (id);
ALTER TABLE runs ADD COLUMN origin TEXT;
ALTER TABLE runs ADD COLUMN name TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN note TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN tags TEXT NOT NULL DEFAULT '[]';
ALTER TABLE runs ADD COLUMN revision INTEGER NOT NULL DEFAULT 1;
ALTER TABLE runs ADD COLUMN deleted REAL;
ALTER TABLE runs ADD COLUMN seconds REAL NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN due REAL;
ALTER TABLE runs ADD COLUMN size INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN checkpoint_files TEXT;
UPDATE runs SET seconds = finished - started WHERE finished > started;

DROP INDEX runs_by_status;
CREATE INDEX runs_by_status ON runs (status, lane, priority DESC, created);
-- A search reads these from the index: in the row they lie behind the bulky data.
CREATE INDEX runs_by_time ON runs
    (deleted, created, experiment, status, name, note, tags, error, seconds, size);
CREATE INDEX runs_by_sweep ON runs (sweep, status, deleted) WHERE sweep IS NOT NULL;
CREATE INDEX runs_by_tags ON runs (tags) WHERE tags != '[]';

CREATE TABLE logs (
    run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    time REAL NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (run, number)
) WITHOUT ROWID;
CREATE TABLE points (
    run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    curve TEXT NOT NULL,
    arm TEXT NOT NULL,
    step REAL NOT NULL,
    value REAL,
    PRIMARY KEY (run, curve, arm, step)
) WITHOUT ROWID
"""

#: STEPS[n] takes a database from version n to version n + 1.
STEPS: tuple[str, ...] = (_VERSION_1, _VERSION_2)
