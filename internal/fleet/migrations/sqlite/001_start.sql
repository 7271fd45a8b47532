-- Times are milliseconds since 1970, and 0 where there is none.
-- +goose Up
CREATE TABLE fleet_tasks (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    key      TEXT NOT NULL,
    type     TEXT NOT NULL,
    pool     TEXT NOT NULL,
    site     TEXT NOT NULL,
    origin   TEXT NOT NULL,
    parent   BIGINT NOT NULL,
    children INTEGER NOT NULL,
    spec     TEXT NOT NULL,
    allow    TEXT NOT NULL,
    pin      TEXT NOT NULL,
    created  BIGINT NOT NULL,
    state    TEXT NOT NULL,
    job      BIGINT NOT NULL DEFAULT 0,
    attempt  TEXT NOT NULL DEFAULT '',
    tries    INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    review   TEXT NOT NULL DEFAULT '',
    pending  TEXT NOT NULL DEFAULT '',
    approved TEXT NOT NULL DEFAULT '',
    verdict  TEXT NOT NULL DEFAULT '',
    note     TEXT NOT NULL DEFAULT '',
    reason   TEXT NOT NULL DEFAULT '',
    result   TEXT NOT NULL DEFAULT '',
    cost     DOUBLE PRECISION NOT NULL DEFAULT 0,
    millis   BIGINT NOT NULL DEFAULT 0,
    due      BIGINT NOT NULL DEFAULT 0,
    started  BIGINT NOT NULL DEFAULT 0,
    finished BIGINT NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX fleet_tasks_key ON fleet_tasks (key) WHERE key <> '';
CREATE INDEX fleet_tasks_state ON fleet_tasks (state, id);
CREATE INDEX fleet_tasks_parent ON fleet_tasks (parent, state) WHERE parent > 0;
CREATE INDEX fleet_tasks_finished ON fleet_tasks (finished) WHERE finished > 0;

CREATE TABLE fleet_counts (pool TEXT NOT NULL, state TEXT NOT NULL, n BIGINT NOT NULL, PRIMARY KEY (pool, state));
CREATE TABLE fleet_pins (hash TEXT PRIMARY KEY, source TEXT NOT NULL);
CREATE TABLE fleet_lanes (name TEXT PRIMARY KEY, pool TEXT NOT NULL, site TEXT NOT NULL, login TEXT NOT NULL);

CREATE TABLE fleet_attempts (
    id       TEXT PRIMARY KEY,
    task     BIGINT NOT NULL REFERENCES fleet_tasks (id),
    number   INTEGER NOT NULL,
    worker   TEXT NOT NULL,
    slot     TEXT NOT NULL,
    site     TEXT NOT NULL,
    dry_run  BOOLEAN NOT NULL,
    exposed  BOOLEAN NOT NULL,
    started  BIGINT NOT NULL,
    seen     BIGINT NOT NULL,
    finished BIGINT NOT NULL DEFAULT 0,
    outcome  TEXT NOT NULL DEFAULT '',
    reason   TEXT NOT NULL DEFAULT '',
    usage    TEXT NOT NULL DEFAULT '',
    cost     DOUBLE PRECISION NOT NULL DEFAULT 0
);
CREATE INDEX fleet_attempts_task ON fleet_attempts (task);
CREATE INDEX fleet_attempts_open ON fleet_attempts (site) WHERE finished = 0;

CREATE TABLE fleet_journal (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    attempt TEXT NOT NULL REFERENCES fleet_attempts (id),
    basis   TEXT NOT NULL,
    entry   TEXT NOT NULL
);
CREATE INDEX fleet_journal_attempt ON fleet_journal (attempt);

CREATE TABLE fleet_events (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    at   BIGINT NOT NULL,
    kind TEXT NOT NULL,
    task BIGINT NOT NULL,
    pool TEXT NOT NULL,
    slot TEXT NOT NULL,
    site TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX fleet_events_kind ON fleet_events (kind, at);

CREATE TABLE fleet_workers (name TEXT PRIMARY KEY, seen BIGINT NOT NULL, slots TEXT NOT NULL);
CREATE TABLE fleet_logins (
    slot    TEXT NOT NULL,
    login   TEXT NOT NULL,
    pool    TEXT NOT NULL,
    site    TEXT NOT NULL,
    health  TEXT NOT NULL,
    strikes INTEGER NOT NULL,
    reason  TEXT NOT NULL,
    alerted BOOLEAN NOT NULL,
    checked BIGINT NOT NULL,
    since   BIGINT NOT NULL,
    PRIMARY KEY (slot, login)
);
CREATE TABLE fleet_halts (site TEXT PRIMARY KEY, reason TEXT NOT NULL, since BIGINT NOT NULL);
CREATE TABLE fleet_rates (site TEXT PRIMARY KEY, started BIGINT NOT NULL);
CREATE TABLE fleet_schedules (name TEXT PRIMARY KEY, cron TEXT NOT NULL, draft TEXT NOT NULL, due BIGINT NOT NULL);
