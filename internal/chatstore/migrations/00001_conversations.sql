-- +goose Up
CREATE TABLE conversations (
    id         TEXT PRIMARY KEY,
    title      TEXT NOT NULL,
    created_ms BIGINT NOT NULL,
    updated_ms BIGINT NOT NULL,
    summary    TEXT NOT NULL DEFAULT '',
    summarised INTEGER NOT NULL DEFAULT 0, -- the number of messages that the summary stands for
    redacted   INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE conversation_messages (
    conversation TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    position     INTEGER NOT NULL,
    created_ms   BIGINT NOT NULL,
    message      TEXT NOT NULL, -- JSON
    PRIMARY KEY (conversation, position)
);
