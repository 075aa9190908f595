-- The query tables. They hold nothing that the truth does not, and running
-- this file empties them for a rebuild.

DROP VIEW IF EXISTS runs;
DROP TABLE IF EXISTS tree;
DROP TABLE IF EXISTS retired;
DROP TABLE IF EXISTS run_index;
DROP TABLE IF EXISTS series;
DROP TABLE IF EXISTS outlines;
DROP TABLE IF EXISTS test_lists;

-- The Merkle tree's hashes, in the storage order of x/mod's tlog.
CREATE TABLE tree (idx INTEGER PRIMARY KEY, hash BLOB NOT NULL) STRICT;

CREATE TABLE retired (key_id TEXT PRIMARY KEY, idx INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- One row for each receipt. The summary is one JSON column because the driver
-- pays for each column that it reads. clean_commit and clean_branch are NULL
-- for a dirty run, and source for one that was not read from a file.
CREATE TABLE run_index (
  idx          INTEGER PRIMARY KEY,
  id           TEXT NOT NULL UNIQUE,
  series_hash  TEXT NOT NULL,
  clean_commit TEXT,
  clean_branch TEXT,
  source       TEXT,
  summary      TEXT NOT NULL
) STRICT;
CREATE INDEX run_index_series ON run_index (series_hash);
CREATE INDEX run_index_commit ON run_index (clean_commit) WHERE clean_commit IS NOT NULL;
CREATE INDEX run_index_groups ON run_index (idx) WHERE json_extract(summary, '$.groups') IS NOT NULL;
CREATE INDEX run_index_source ON run_index (source) WHERE source IS NOT NULL;

CREATE TABLE series (hash TEXT PRIMARY KEY, suite TEXT NOT NULL, variant TEXT NOT NULL, label TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- A row for each result would slow every append, so a run's outcomes are
-- packed in one row, beside the sorted 8-byte keys that runs share.
CREATE TABLE test_lists (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, keys BLOB NOT NULL) STRICT;
CREATE TABLE outlines (idx INTEGER PRIMARY KEY, list INTEGER NOT NULL, outcomes BLOB NOT NULL) STRICT;

-- For people with the sqlite3 shell.
CREATE VIEW runs AS SELECT
  idx AS log_index,
  id,
  json_extract(summary, '$.recordedAt')     AS recorded_at,
  json_extract(summary, '$.suite')          AS suite,
  json_extract(summary, '$.variant')        AS variant,
  json_extract(summary, '$.label')          AS label,
  json_extract(summary, '$.origin')         AS origin,
  json_extract(summary, '$.verdict')        AS verdict,
  json_extract(summary, '$.fingerprint')    AS fingerprint,
  json_extract(summary, '$.commit')         AS commit_id,
  json_extract(summary, '$.branch')         AS branch,
  json_extract(summary, '$.dirty')          AS dirty,
  json_extract(summary, '$.sandbox')        AS sandbox,
  json_extract(summary, '$.counts.total')   AS total,
  json_extract(summary, '$.counts.passed')  AS passed,
  json_extract(summary, '$.counts.failed')  AS failed,
  json_extract(summary, '$.counts.skipped') AS skipped,
  coalesce(json_extract(summary, '$.private'), 0)  AS private,
  coalesce(json_extract(summary, '$.withheld'), 0) AS withheld,
  coalesce(json_extract(summary, '$.pruned'), 0)   AS pruned
FROM run_index;
