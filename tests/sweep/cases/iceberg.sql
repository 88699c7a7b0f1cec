-- Other engines' Iceberg tables: each kind of delete, evolution, and files that the scan opens.

-- link ../../iceberg/clickhouse-positions
-- link ../../iceberg/hand-made
-- link ../../iceberg/sail-equalities
-- link ../../iceberg/sail-variant
-- link ../../iceberg/sail-vectors

-- setup
CREATE TABLE own AS SELECT 1 AS id;

-- case positions
FROM iceberg_scan('clickhouse-positions', allow_moved_paths = true);

-- case equalities
FROM iceberg_scan('sail-equalities', allow_moved_paths = true);

-- case vectors
FROM iceberg_scan('sail-vectors', allow_moved_paths = true, branch = 'main') WHERE p = 1;

-- case variant
FROM iceberg_scan('sail-variant', allow_moved_paths = true);

-- case evolution
FROM iceberg_scan('hand-made', allow_moved_paths = true)
WHERE day BETWEEN '1970-02-01' AND '1970-03-31' AND id IN (2, 3, 4);

-- case snapshots
FROM iceberg_snapshots('sail-vectors');

-- case opened-by-the-scan
SELECT pg_prewarm('own');
