-- Times are milliseconds since 1970, and 0 where there is none.
-- +goose Up
CREATE TABLE watches (
    name     TEXT PRIMARY KEY,
    spec     TEXT NOT NULL,   -- JSON
    source   TEXT NOT NULL,   -- the procedure, as it was when the watch was added
    site     TEXT NOT NULL,
    created  BIGINT NOT NULL,
    due      BIGINT NOT NULL, -- while a daemon checks it, the end of that daemon's lease
    state    TEXT NOT NULL    -- JSON: what the latest check left
);
CREATE INDEX watches_due ON watches (due);

CREATE TABLE watches_history (
    watch  TEXT NOT NULL REFERENCES watches (name) ON DELETE CASCADE,
    number BIGINT NOT NULL,
    entry  TEXT NOT NULL, -- JSON
    PRIMARY KEY (watch, number)
);
