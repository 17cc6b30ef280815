-- A gisrelay of format 1 checks the format only as it connects, but reads `moved_to` before every
-- write, and refuses with "the database was moved to ...; use that".
UPDATE format SET moved_to = coalesce(moved_to, 'a newer format by a newer gisrelay');

ALTER TABLE workers ADD COLUMN trouble TEXT;

CREATE TABLE clock (
    name TEXT PRIMARY KEY,
    host TEXT NOT NULL,
    shown REAL NOT NULL,
    monotonic REAL NOT NULL
);

CREATE TABLE receipts (
    id TEXT PRIMARY KEY,
    stored_at REAL NOT NULL,
    receipt BLOB NOT NULL
);

DROP TABLE IF EXISTS hours;
DROP INDEX IF EXISTS records_by_house;
DROP INDEX IF EXISTS records_by_status;
DROP INDEX IF EXISTS work_by_deadline;
