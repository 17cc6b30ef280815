-- The log is eventsourcing's own table, stored_events. The log and the vault are the truth.
-- The tables before `workers` are derived from them, except leases, failures, sleep and the timing
-- of probes. The types are SQLite's: postgres.py translates them.
-- A change here needs a new format, with its file in migrations/.

CREATE TABLE format (
    version INTEGER NOT NULL,
    identity TEXT NOT NULL,  -- tells this database from another
    moved_to TEXT,
    scrub_owed INTEGER NOT NULL DEFAULT 0  -- erased content may linger in the files
);

CREATE TABLE vault (
    ref TEXT PRIMARY KEY,  -- made of a hash of secret and the unpacked content
    stream TEXT NOT NULL,
    kind TEXT NOT NULL,
    secret BLOB NOT NULL,
    content BLOB NOT NULL
);
CREATE INDEX vault_by_stream ON vault (stream);

CREATE TABLE labels (  -- what `records` and `claims` hold for an organisation, operation or house
    label TEXT PRIMARY KEY,
    meaning TEXT NOT NULL UNIQUE
) WITHOUT ROWID;

CREATE TABLE records (
    position INTEGER PRIMARY KEY,
    record TEXT NOT NULL UNIQUE,
    org TEXT NOT NULL,
    operation TEXT NOT NULL,
    key TEXT NOT NULL,
    house TEXT NOT NULL,
    item INTEGER NOT NULL,
    status TEXT NOT NULL,
    phase TEXT NOT NULL,
    gis_id TEXT,
    message TEXT,
    finding TEXT,
    errors TEXT,
    basis TEXT,
    waiting INTEGER,
    overtaken INTEGER NOT NULL,
    export TEXT,
    blocked INTEGER NOT NULL,
    ids TEXT,
    due REAL,
    since REAL NOT NULL,
    cause TEXT,  -- set while it needs attention
    input_digest TEXT,  -- set while that input again would change nothing
    UNIQUE (key, org, operation)
);
CREATE INDEX records_by_status ON records (status, org, operation, since, position);
CREATE INDEX records_by_house ON records (house, org, operation, position);
-- Every row meets the condition, and only the search states it: that keeps other queries away.
CREATE INDEX records_by_org_and_key ON records (org, key, operation) WHERE item > 0;
CREATE INDEX records_by_due_date ON records (org, operation, due, position) WHERE due IS NOT NULL;
CREATE INDEX records_by_cause ON records (cause, operation, org, position) WHERE cause IS NOT NULL;

CREATE TABLE tallies (
    org TEXT NOT NULL,
    operation TEXT NOT NULL,
    status TEXT NOT NULL,
    records INTEGER NOT NULL,
    PRIMARY KEY (org, operation, status)
) WITHOUT ROWID;

CREATE TABLE causes (
    org TEXT NOT NULL,
    operation TEXT NOT NULL,
    cause TEXT NOT NULL,
    records INTEGER NOT NULL,
    PRIMARY KEY (org, operation, cause)
) WITHOUT ROWID;

CREATE TABLE dues (
    org TEXT NOT NULL,
    operation TEXT NOT NULL,
    due REAL NOT NULL,
    records INTEGER NOT NULL,
    PRIMARY KEY (org, operation, due)
) WITHOUT ROWID;

CREATE TABLE hours (  -- settled records, by their status and the hour in which they got it
    org TEXT NOT NULL,  -- empty in the totals of all organisations
    began INTEGER NOT NULL,
    status TEXT NOT NULL,
    items INTEGER NOT NULL,
    PRIMARY KEY (org, began, status)
) WITHOUT ROWID;

CREATE TABLE claims (
    record TEXT NOT NULL,
    claim TEXT NOT NULL,
    org TEXT NOT NULL,
    operation TEXT NOT NULL,
    PRIMARY KEY (record, claim)
) WITHOUT ROWID;
CREATE INDEX claims_by_claim ON claims (claim, org, operation);

CREATE TABLE houses (
    org TEXT NOT NULL,
    house TEXT NOT NULL,
    records INTEGER NOT NULL,
    PRIMARY KEY (org, house)
) WITHOUT ROWID;

CREATE TABLE house_index (  -- application/ports/house_index.py explains the columns
    record TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    period TEXT NOT NULL,
    own_place INTEGER NOT NULL,
    has_house INTEGER NOT NULL,
    parent_name INTEGER,
    packed_names BLOB NOT NULL,
    is_void INTEGER NOT NULL,
    due REAL,
    accepted_at REAL,
    shown_due REAL,
    added_in TEXT,
    first_month TEXT,
    last_month TEXT,
    place INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX house_index_by_place ON house_index (place, kind, period);
CREATE INDEX house_index_by_parent ON house_index (parent_name, period)
    WHERE parent_name IS NOT NULL;

CREATE TABLE parent_names (
    name INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (name, record)
) WITHOUT ROWID;

CREATE TABLE settlements (
    position INTEGER PRIMARY KEY,
    record TEXT NOT NULL,
    settled BLOB NOT NULL
);

CREATE TABLE aliases (
    message TEXT NOT NULL,
    guid TEXT NOT NULL,  -- GIS's GUID for it, or a TransportGUID in it, or the stem of all those
    PRIMARY KEY (message, guid)
) WITHOUT ROWID;
CREATE INDEX aliases_by_guid ON aliases (guid);

CREATE TABLE endings (  -- messages that are over, and whose raw XML is still kept
    message TEXT PRIMARY KEY,
    is_import INTEGER NOT NULL,
    ended_at REAL NOT NULL
);
CREATE INDEX endings_by_time ON endings (is_import, ended_at);

CREATE TABLE exports (
    position INTEGER PRIMARY KEY,
    stream TEXT NOT NULL UNIQUE,
    org TEXT NOT NULL,
    operation TEXT NOT NULL,
    purpose TEXT NOT NULL,
    name TEXT NOT NULL,  -- of a book or a feed
    ended_at REAL,
    complete INTEGER NOT NULL,
    kept INTEGER NOT NULL
);
CREATE INDEX exports_by_name ON exports (purpose, name, position);
CREATE INDEX exports_of_feeds ON exports (name, org, complete, position) WHERE purpose = 'incoming';
CREATE INDEX exports_kept ON exports (purpose, ended_at) WHERE kept = 1;

CREATE TABLE incoming (
    position INTEGER PRIMARY KEY,
    stream TEXT NOT NULL UNIQUE,
    org TEXT NOT NULL,
    feed TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    gis_id TEXT NOT NULL,
    received_at REAL NOT NULL,
    due REAL,
    page TEXT,
    dated REAL NOT NULL,  -- the day of the reading, payment or request
    is_answered INTEGER NOT NULL,
    UNIQUE (fingerprint, org, feed)
);
CREATE INDEX incoming_by_date ON incoming (feed, org, dated, position) WHERE page IS NOT NULL;
CREATE INDEX incoming_by_arrival ON incoming (feed, org, received_at, position)
    WHERE page IS NOT NULL;
CREATE INDEX incoming_by_due_date ON incoming (due) WHERE due IS NOT NULL;
CREATE INDEX incoming_by_id ON incoming (gis_id) WHERE due IS NOT NULL;

CREATE TABLE work (
    position INTEGER PRIMARY KEY,
    subject TEXT NOT NULL UNIQUE,  -- the stream that the job is for
    org TEXT NOT NULL,
    house TEXT NOT NULL,
    operation TEXT NOT NULL,
    due_at REAL NOT NULL,
    urgency INTEGER NOT NULL,
    needs TEXT,
    batch_limit INTEGER,
    batch TEXT NOT NULL DEFAULT '',
    deadline REAL,
    awaited TEXT,  -- set while the job sleeps
    worker TEXT,
    leased_until REAL,
    arrival BLOB,
    failures INTEGER NOT NULL DEFAULT 0,
    traceback TEXT,  -- set while the job is parked
    holdup TEXT,  -- a JobSuspension; these three are set while the job sleeps or is parked
    held_operation TEXT,
    hold INTEGER  -- from `serials`, to tell a later suspension from an earlier one
);
CREATE INDEX work_by_due_time ON work (org, due_at, position)
    WHERE traceback IS NULL AND awaited IS NULL;
-- The expression is a job's rank: begun work goes before new reading. work.py repeats it exactly.
CREATE INDEX work_by_rank ON work (org,
    (CASE WHEN urgency = 2 THEN 2 WHEN needs IS NULL THEN 0
          WHEN needs IN ('link', 'read', 'export') THEN 3 WHEN needs = 'compare' THEN 4 ELSE 1 END),
    due_at, needs, position)
    WHERE traceback IS NULL AND awaited IS NULL;
CREATE INDEX work_by_deadline ON work (org,
    (CASE WHEN urgency = 2 THEN 2 WHEN needs IS NULL THEN 0
          WHEN needs IN ('link', 'read', 'export') THEN 3 WHEN needs = 'compare' THEN 4 ELSE 1 END),
    deadline, due_at, needs, position)
    WHERE deadline IS NOT NULL AND traceback IS NULL AND awaited IS NULL;
CREATE INDEX work_by_batch ON work
    (org, house, needs, batch, (deadline IS NULL), deadline, due_at, position)
    WHERE needs IS NOT NULL AND awaited IS NULL;
CREATE INDEX work_asleep ON work (org, awaited) WHERE awaited IS NOT NULL;
CREATE INDEX work_leased ON work (leased_until) WHERE leased_until IS NOT NULL;
CREATE INDEX work_parked ON work (position) WHERE traceback IS NOT NULL;
CREATE INDEX work_by_holdup ON work (holdup, held_operation, org, position) WHERE holdup IS NOT NULL;

CREATE TABLE holdups (
    org TEXT NOT NULL,
    operation TEXT NOT NULL,
    holdup TEXT NOT NULL,
    jobs INTEGER NOT NULL,
    PRIMARY KEY (org, operation, holdup)
) WITHOUT ROWID;

CREATE TABLE organisations (
    org TEXT PRIMARY KEY,
    stream TEXT NOT NULL
);

CREATE TABLE stream_states (  -- of the journal and of each organisation, which never end
    stream TEXT PRIMARY KEY,
    state BLOB NOT NULL
);

CREATE TABLE pauses (
    org TEXT NOT NULL,  -- '' here and in the next two means any
    house TEXT NOT NULL,
    operation TEXT NOT NULL,
    cause TEXT NOT NULL,
    paused BLOB NOT NULL,
    since REAL NOT NULL,
    probe_at REAL,
    probes INTEGER NOT NULL,
    probe TEXT,
    PRIMARY KEY (org, house, operation, cause)
);

CREATE TABLE workers (
    worker TEXT PRIMARY KEY,
    place TEXT NOT NULL,
    seen_at REAL NOT NULL,
    running INTEGER NOT NULL,
    trouble TEXT  -- why the worker cannot write, if it cannot
);

CREATE TABLE clock (  -- one row: what the clock and a machine's monotonic clock last showed together
    name TEXT PRIMARY KEY,
    host TEXT NOT NULL,
    shown REAL NOT NULL,
    monotonic REAL NOT NULL
);

CREATE TABLE pace (  -- the waits that all workers keep to, such as the rate limit
    name TEXT PRIMARY KEY,
    booked_until REAL NOT NULL
);

CREATE TABLE serials (  -- numbers that only grow, even across a rebuild
    name TEXT PRIMARY KEY,
    number INTEGER NOT NULL
);

CREATE TABLE receipts (  -- what came of each action that was confirmed in the console
    id TEXT PRIMARY KEY,
    stored_at REAL NOT NULL,
    receipt BLOB NOT NULL
);

CREATE TABLE input_files (  -- the files of records that operators hand in through the console
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    org TEXT NOT NULL,
    expires_at REAL NOT NULL,
    facts BLOB NOT NULL
);
CREATE INDEX input_files_by_org ON input_files (org, position);
CREATE INDEX input_files_by_expiry ON input_files (expires_at);

CREATE TABLE input_parts (  -- an input file's bytes, report and refused rows
    file TEXT NOT NULL,
    part TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (file, part)
);

CREATE TABLE input_records (  -- the records of a confirmed file
    file TEXT NOT NULL,
    record TEXT NOT NULL,
    item INTEGER NOT NULL,
    place INTEGER NOT NULL,
    is_new INTEGER NOT NULL,
    cells BLOB,  -- its rows as they were written, until it is erased
    PRIMARY KEY (record, file)
);
CREATE INDEX input_records_by_file ON input_records (file, place);

CREATE TABLE input_columns (  -- what operators have said that their own headings mean
    org TEXT NOT NULL,
    operation TEXT NOT NULL,
    meanings BLOB NOT NULL,
    PRIMARY KEY (org, operation)
);

CREATE TABLE comparisons (  -- the diffs that were ordered from a worker in the last days
    id TEXT PRIMARY KEY,
    org TEXT NOT NULL,
    ordered_at REAL NOT NULL,
    ended_at REAL,
    comparison BLOB NOT NULL
);

CREATE TABLE comparison_parts (  -- the houses and months of a comparison that is under way
    comparison TEXT NOT NULL,
    house TEXT NOT NULL,
    period TEXT NOT NULL,
    is_done INTEGER NOT NULL,
    awaited TEXT,  -- an export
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

CREATE TABLE handlers (
    name TEXT PRIMARY KEY,
    cursor INTEGER NOT NULL,  -- the last outcome that it has taken, or that is in the backlog
    worker TEXT,
    leased_until REAL
);

CREATE TABLE backlog (  -- outcomes that a handler failed on, and those of the same record since
    handler TEXT NOT NULL,
    cursor INTEGER NOT NULL,
    record TEXT NOT NULL,
    failures INTEGER NOT NULL,
    due_at REAL,  -- not set while it is parked, or waits behind another
    traceback TEXT,
    org TEXT,  -- the record's
    PRIMARY KEY (handler, cursor)
);
CREATE INDEX backlog_by_record ON backlog (record, handler, cursor);
CREATE INDEX backlog_parked ON backlog (handler, cursor) WHERE traceback IS NOT NULL;
CREATE INDEX backlog_parked_by_org ON backlog (org, handler, cursor) WHERE traceback IS NOT NULL;
CREATE INDEX backlog_by_due_time ON backlog (handler, due_at) WHERE due_at IS NOT NULL;

CREATE TABLE outbox (  -- written by the host, in its own transactions
    position INTEGER PRIMARY KEY,
    org TEXT NOT NULL,
    operation TEXT NOT NULL,
    key TEXT NOT NULL,
    submission BLOB NOT NULL,
    refusal TEXT
);
CREATE INDEX outbox_waiting ON outbox (org, position) WHERE refusal IS NULL;
CREATE INDEX outbox_refused ON outbox (key) WHERE refusal IS NOT NULL;
