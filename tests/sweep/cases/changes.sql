-- Changes to rows, in stored and temporary tables.

-- file rows.csv
7,1,from a file

-- setup
CREATE TABLE t (id integer NOT NULL, k integer, s text DEFAULT 'a text too long to be inline')
PARTITIONED BY (k) SORTED BY (id);
INSERT INTO t (id, k) VALUES (1, 0), (2, 1), (3, 1);

-- case read-table
FROM t WHERE k = 1; SELECT count(*) FROM t AT (VERSION => 1); SELECT operation FROM system.snapshots;

-- case insert-values
INSERT INTO t VALUES (4, 1, DEFAULT);
-- state
FROM t;

-- case insert-query
INSERT INTO t SELECT id + 10, k + 1, s FROM t RETURNING *;
-- state
FROM t;

-- case update
UPDATE t SET s = s || id WHERE id = 2;
-- state
FROM t;

-- case explain-update
EXPLAIN UPDATE t SET s = s || id WHERE id = 2;

-- case delete
DELETE FROM t WHERE k = 0;
-- state
FROM t;

-- case merge
MERGE INTO t USING (VALUES (2), (9)) AS v(id) ON t.id = v.id
WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id, k) VALUES (v.id, 1);
-- state
FROM t;

-- case copy-from-file
COPY t FROM 'rows.csv' (FORMAT csv);
-- state
FROM t;

-- case copy-from-stdin
COPY t FROM STDIN;
-- stdin
8	1	from the client
-- state
FROM t;

-- case transaction
BEGIN; INSERT INTO t VALUES (4, 1); SAVEPOINT s; TRUNCATE t; ROLLBACK TO s; INSERT INTO t VALUES (5, 1); COMMIT;
-- state
FROM t;

-- case compact
INSERT INTO t VALUES (4, 1); COMPACT t;
-- state
FROM t;

-- case temporary-table
INSERT INTO m VALUES (3, 'three'); UPDATE m SET s = repeat(s, 9) WHERE id > 1; DELETE FROM m WHERE id = 0;
-- session
CREATE TEMP TABLE m AS SELECT i AS id, 'row ' || i AS s FROM range(3) AS r(i);
-- state
FROM m;
