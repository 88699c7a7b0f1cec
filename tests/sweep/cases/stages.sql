-- Queries in stages, with every kind of exchange. suite.h describes the format.

-- setup
COPY (SELECT i AS id, CASE WHEN i % 5 > 0 THEN i % 7 END AS k,
             'a text too long to be inline ' || i % 11 AS s
      FROM range(40) AS r(i)) TO 'store/a.parquet' (ROW_GROUP_SIZE 10);

-- session
SET partitions = 2;
SET partition_min_rows = 0;

-- case stages-group-sort
SELECT s, count(*), avg(id) FROM a GROUP BY s
ORDER BY s;

-- case stages-join-share
WITH t AS (SELECT k, max(s) AS s FROM a GROUP BY k)
SELECT t.s, x FROM t JOIN (VALUES (1), (2)) AS v(x) ON k = x + 1
UNION ALL SELECT s, 0 FROM a WHERE k < (SELECT max(k) FROM t);

-- case stages-explain
EXPLAIN (PARTITIONS 2) SELECT id FROM a QUALIFY rank() OVER (PARTITION BY k ORDER BY s) = 1;
