-- Version 2 holds runs and entries of format version 2 beside the older ones.

-- The main branch's line as it was last published or restored, in JSON. The next
-- site's must extend it, even where that site is built in an empty folder.
CREATE TABLE main_line (
  one  INTEGER PRIMARY KEY CHECK (one = 1),
  line BLOB NOT NULL
) STRICT;
