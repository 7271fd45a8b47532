-- A task notes the lane of its job, and has '' while it has no job. Opening the database replaces each '?' by what River says.
-- +goose Up
ALTER TABLE fleet_tasks ADD COLUMN lane TEXT NOT NULL DEFAULT '';
UPDATE fleet_tasks SET lane = '?' WHERE job <> 0;
CREATE INDEX fleet_tasks_lane ON fleet_tasks (lane, site, id) WHERE lane <> '';
