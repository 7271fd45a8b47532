-- +goose Up
CREATE TABLE backlog_issues (
    repo    TEXT NOT NULL,
    number  BIGINT NOT NULL,
    task    BIGINT NOT NULL, -- 0 while it is refused
    refusal TEXT NOT NULL,   -- a hash of the text and the reason that were last commented on
    PRIMARY KEY (repo, number)
);
