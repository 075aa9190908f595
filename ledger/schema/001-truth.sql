-- The truth: signed bytes, kept as they were signed. A later change of these
-- tables is a new numbered file, and its number becomes PRAGMA user_version.

CREATE TABLE head (
  one        INTEGER PRIMARY KEY CHECK (one = 1),
  checkpoint BLOB NOT NULL,
  log_key    TEXT NOT NULL
) STRICT;

CREATE TABLE entries (
  idx  INTEGER PRIMARY KEY,
  leaf BLOB NOT NULL
) STRICT;

CREATE TABLE signers (
  id   TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  key  TEXT NOT NULL
) STRICT;

CREATE TABLE signed_runs (
  id     TEXT NOT NULL UNIQUE,
  header BLOB NOT NULL,
  bundle BLOB NOT NULL
) STRICT;

-- The parts of a blob, joined in order, are one gzip stream.
CREATE TABLE blobs (
  digest TEXT NOT NULL,
  part   INTEGER NOT NULL,
  data   BLOB NOT NULL,
  UNIQUE (digest, part)
) STRICT;

CREATE TABLE pruned (
  id TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

-- These triggers catch accidental edits. Deliberate ones are caught by the signatures.
CREATE TRIGGER entries_keep BEFORE UPDATE ON entries
BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER entries_stay BEFORE DELETE ON entries
BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER signed_runs_keep BEFORE UPDATE ON signed_runs
BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER signed_runs_stay BEFORE DELETE ON signed_runs WHEN old.id NOT IN pruned
BEGIN SELECT RAISE(ABORT, 'the ledger is append-only: use asrun prune'); END;
CREATE TRIGGER blobs_keep BEFORE UPDATE ON blobs
BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER pruned_stay BEFORE DELETE ON pruned
BEGIN SELECT RAISE(ABORT, 'what was pruned stays pruned'); END;
