-- +goose Up
-- Times are milliseconds since 1970.
CREATE TABLE outbox_letters (
    id          TEXT PRIMARY KEY,
    destination TEXT NOT NULL,
    thread      TEXT NOT NULL,
    kind        TEXT NOT NULL,
    rank        INTEGER NOT NULL, -- the lowest goes first
    message     TEXT NOT NULL,    -- JSON, redacted
    state       TEXT NOT NULL DEFAULT 'waiting', -- or sent, or dropped
    attempts    INTEGER NOT NULL DEFAULT 0,
    error       TEXT NOT NULL DEFAULT '',
    created_at  BIGINT NOT NULL,
    due_at      BIGINT NOT NULL
);
CREATE INDEX outbox_waiting ON outbox_letters (destination, rank, created_at) WHERE state = 'waiting';
CREATE INDEX outbox_age ON outbox_letters (state, created_at);

-- Work that one daemon at a time does for all, and when it is next due.
CREATE TABLE outbox_turns (name TEXT PRIMARY KEY, due_at BIGINT NOT NULL);
