-- A gisrelay of format 1 checks the format only as it connects, but reads `moved_to` before every
-- write, and refuses with "the database was moved to ...; use that".
UPDATE format SET moved_to = coalesce(moved_to, 'a newer format by a newer gisrelay');

ALTER TABLE workers ADD COLUMN trouble TEXT;

ALTER TABLE backlog ADD COLUMN org TEXT;
UPDATE backlog SET org = (SELECT org FROM records WHERE records.record = backlog.record);
CREATE INDEX backlog_parked_by_org ON backlog (org, handler, cursor) WHERE traceback IS NOT NULL;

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

CREATE TABLE comparisons (
    id TEXT PRIMARY KEY,
    org TEXT NOT NULL,
    ordered_at REAL NOT NULL,
    ended_at REAL,
    comparison BLOB NOT NULL
);

CREATE TABLE comparison_parts (
    comparison TEXT NOT NULL,
    house TEXT NOT NULL,
    period TEXT NOT NULL,
    is_done INTEGER NOT NULL,
    awaited TEXT,
    part BLOB NOT NULL,
    PRIMARY KEY (comparison, house, period)
);

CREATE TABLE comparison_lines (
    comparison TEXT NOT NULL,
    state TEXT NOT NULL,
    number INTEGER NOT NULL,
    record TEXT,
    line BLOB NOT NULL,
    PRIMARY KEY (comparison, state, number)
);

CREATE TABLE input_files (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    org TEXT NOT NULL,
    expires_at REAL NOT NULL,
    facts BLOB NOT NULL
);
CREATE INDEX input_files_by_org ON input_files (org, position);
CREATE INDEX input_files_by_expiry ON input_files (expires_at);

CREATE TABLE input_parts (
    file TEXT NOT NULL,
    part TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (file, part)
);

CREATE TABLE input_records (
    file TEXT NOT NULL,
    record TEXT NOT NULL,
    item INTEGER NOT NULL,
    place INTEGER NOT NULL,
    is_new INTEGER NOT NULL,
    cells BLOB,
    PRIMARY KEY (record, file)
);
CREATE INDEX input_records_by_file ON input_records (file, place);

CREATE TABLE input_columns (
    org TEXT NOT NULL,
    operation TEXT NOT NULL,
    meanings BLOB NOT NULL,
    PRIMARY KEY (org, operation)
);

DROP TABLE IF EXISTS hours;
DROP TABLE IF EXISTS incoming;
-- Not dropped: on PostgreSQL, a read that is under way would find the new table empty.
ALTER TABLE records ADD COLUMN input_digest TEXT;
DROP INDEX IF EXISTS records_by_house;
DROP INDEX IF EXISTS records_by_status;
DROP INDEX IF EXISTS work_by_deadline;
DROP INDEX IF EXISTS work_by_rank;

-- The feeds' entries so far keep their positions as their cursors. See domain/cursors.py.
INSERT INTO serials (name, number)
    SELECT 'outcomes of format 1', count(*) FROM stored_events WHERE topic = 'gisrelay:Record.Settled';
INSERT INTO serials (name, number)
    SELECT 'incoming of format 1', count(*) FROM stored_events WHERE topic = 'gisrelay:Incoming.Received';
