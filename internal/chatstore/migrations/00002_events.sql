-- +goose Up
CREATE TABLE conversation_events (
    conversation TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
    id           INTEGER NOT NULL, -- from 1, with no gaps
    event        TEXT NOT NULL, -- JSON
    PRIMARY KEY (conversation, id)
);
