-- The operators that spill, with too little memory for their rows.

-- setup
COPY (SELECT i AS id, i * 1000000007 AS wide, i % 2 AS k, repeat('spilled ', 50) || i AS s
      FROM range(200) AS r(i)) TO 'store/a.parquet';

-- session
SET operator_memory = '1kB'; SET batch_rows = 100;

-- case group
SELECT count(*), sum(n), max(last) FROM (SELECT s, count(*) AS n, max(s || k) AS last FROM a GROUP BY s);

-- case group-with-growing-states
SELECT k, md5(string_agg(s, '' ORDER BY wide)), median(id), count(DISTINCT s) FROM a GROUP BY k;

-- case join
SELECT count(*), max(a.s), min(b.s) FROM a FULL JOIN a AS b ON a.wide = b.wide + 1000000007;

-- case join-on-one-key
SELECT count(*), max(b.s) FROM (FROM a WHERE id < 3) AS a LEFT JOIN a AS b ON a.k = b.k AND a.s < b.s;

-- case join-mark
SELECT count(*) FROM a WHERE id < 3 OR s NOT IN (SELECT s FROM a WHERE k = 1);

-- case sort
SELECT id, s FROM a
ORDER BY k, s DESC;

-- case window
SELECT sum(n * id), max(earlier) FROM (SELECT id, row_number() OVER (ORDER BY s) AS n,
       lag(s) OVER (PARTITION BY id % 50 ORDER BY wide) AS earlier FROM a);

-- case window-on-tapes
SELECT sum(running), max(highest), sum(middle), sum(kinds), max(earlier) FROM (
    SELECT sum(id) OVER (w RANGE 150 PRECEDING) AS running, max(s) OVER (w ROWS 150 PRECEDING) AS highest,
           median(wide) OVER (w ROWS 150 PRECEDING) AS middle, count(DISTINCT s) OVER w AS kinds,
           lag(nullif(id, 7) IGNORE NULLS) OVER w AS earlier
    FROM a WINDOW w AS (ORDER BY id));

-- case window-without-keys
SELECT max(s || middle) FROM (SELECT s, median(id) OVER () AS middle FROM a);

-- case shared-with
WITH w AS MATERIALIZED (SELECT s || k AS s FROM a) SELECT max(s) FROM w UNION ALL SELECT min(s) FROM w;

-- case recursion
WITH RECURSIVE r(id, s) AS (SELECT id, s FROM a UNION SELECT id - id % 2, s FROM r) SELECT count(*) FROM r;

-- case cursor
BEGIN; DECLARE c SCROLL CURSOR FOR FROM a; MOVE ALL IN c; FETCH ABSOLUTE 3 FROM c; COMMIT;
