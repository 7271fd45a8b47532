-- +goose Up
-- Times are Unix milliseconds, and money is billionths of a dollar.
CREATE TABLE gateway_users (
    name   TEXT PRIMARY KEY,
    plan   TEXT NOT NULL,
    secret TEXT NOT NULL
);

CREATE TABLE gateway_keys (
    hash      TEXT PRIMARY KEY,
    id        TEXT NOT NULL UNIQUE,
    user_name TEXT NOT NULL REFERENCES gateway_users (name),
    created   BIGINT NOT NULL,
    revoked   BIGINT NOT NULL DEFAULT 0
);

-- What a user has spent or has on hold in a period.
CREATE TABLE gateway_meters (
    user_name       TEXT NOT NULL,
    period          TEXT NOT NULL,
    requests        BIGINT NOT NULL,
    tokens          BIGINT NOT NULL,
    cost            BIGINT NOT NULL,
    minute_start    BIGINT NOT NULL,
    minute_requests BIGINT NOT NULL,
    PRIMARY KEY (user_name, period)
);

-- Requests in flight, each with what to charge should its gateway die.
CREATE TABLE gateway_holds (
    id            BIGINT PRIMARY KEY,
    user_name     TEXT NOT NULL,
    period        TEXT NOT NULL,
    started       BIGINT NOT NULL,
    tokens        BIGINT NOT NULL,
    cost          BIGINT NOT NULL,
    prompt_tokens BIGINT NOT NULL,
    prompt_cost   BIGINT NOT NULL
);

CREATE TABLE gateway_usage (
    day           TEXT NOT NULL,
    user_name     TEXT NOT NULL,
    model         TEXT NOT NULL,
    requests      BIGINT NOT NULL,
    input_tokens  BIGINT NOT NULL,
    cached_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost          BIGINT NOT NULL,
    PRIMARY KEY (day, user_name, model)
);
