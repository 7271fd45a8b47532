-- +goose Up
CREATE TABLE watch_cursors (
    destination TEXT PRIMARY KEY,
    event       BIGINT NOT NULL, -- the last of fleet_events that it has been told of
    summary     BIGINT NOT NULL  -- the end of the last day that it has had a summary of
);
CREATE INDEX watch_unacknowledged ON fleet_tasks (finished) WHERE state = 'failed' AND verdict = '' AND children = 0;
