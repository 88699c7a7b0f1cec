-- Every kind of plan node, join method and window index. suite.h describes the format.

-- setup
COPY (SELECT i AS id, i % 7 AS k, CASE WHEN i % 5 > 0 THEN i * 1000000007 END AS wide,
             'a text too long to be inline ' || i % 11 AS s, (i * 1.25)::numeric(9, 2) AS d
      FROM range(60) AS r(i)) TO 'store/a.parquet';
COPY (SELECT i AS id, i % 4 AS k, i * 3000000021 AS wide, 'a text too long to be inline ' || i AS s
      FROM range(20) AS r(i)) TO 'store/b.parquet';

-- session
SET batch_rows = 32;

-- case filter-project-limit
SELECT id + 1, upper(s) FROM a WHERE k IN (1, 2, 3) AND (d > 4 OR s LIKE '%1') LIMIT 9 OFFSET 2;

-- case values-union
SELECT * FROM (VALUES (1, 'one'), (1 + 1, NULL)) AS v UNION ALL SELECT id, s FROM b;

-- case aggregate-ungrouped
SELECT count(*), min(id), max(s), sum(d), avg(wide), sum(id + 1), sum(2 * id), sum(id - 3) FROM a;

-- case group-small-keys
SELECT k, count(*), min(s) FILTER (WHERE id > 3) FROM a GROUP BY k HAVING sum(id) > 0;

-- case group-hash
SELECT wide, s || id, sum(d), max(s) FROM a GROUP BY 1, 2;

-- case group-radix
SELECT wide, s, sum(d), max(s) FROM a GROUP BY 1, 2;
-- session
SET aggregate_strategy = radix;

-- case group-ranking
SELECT s, count(*) FROM a GROUP BY s
ORDER BY 2 DESC, 1 LIMIT 3;

-- case group-limit
SELECT count(*) FROM (SELECT wide, count(*) FROM a GROUP BY 1 LIMIT 3);

-- case grouping-sets
SELECT k, s, grouping(k, s), count(DISTINCT id), sum(DISTINCT d) FROM a GROUP BY ROLLUP (k, s);

-- case grouping-sets-combined
SELECT k, s, avg(d), stddev(id) FROM a GROUP BY CUBE (k, s);

-- case aggregates-with-rows
SELECT k % 2, string_agg(s, ',' ORDER BY id DESC), array_agg(id), median(d),
       mode() WITHIN GROUP (ORDER BY s), percentile_disc(ARRAY[0.1, 0.9]) WITHIN GROUP (ORDER BY s),
       approx_count_distinct(s), approx_quantile(id, 0.5), jsonb_object_agg(id, s), arg_max(s, id),
       rank(3) WITHIN GROUP (ORDER BY id), corr(id, d), histogram(k), approx_top_k(s, 2)
FROM a GROUP BY 1;

-- case set-operations
(SELECT s FROM a INTERSECT ALL SELECT s FROM b) UNION (SELECT s FROM b EXCEPT SELECT s FROM a);

-- case join-dense
SELECT a.s, b.s FROM a JOIN b USING (id);

-- case join-hash-full
SELECT a.id, b.s FROM a FULL JOIN b ON a.wide = b.wide AND a.k <> b.k;

-- case join-text-three-way
SELECT count(*) FROM a JOIN b USING (s) JOIN a AS c ON c.wide = b.wide AND c.k = a.k WHERE c.d > 1;

-- case join-semi-anti-mark
SELECT id, (k, wide) IN (SELECT k, wide FROM a) FROM b
WHERE EXISTS (SELECT FROM a WHERE a.s = b.s) AND id NOT IN (SELECT wide FROM a WHERE wide > 0);

-- case join-range
SELECT a.id, b.id FROM a LEFT JOIN b ON a.id BETWEEN b.id AND b.id + 2;

-- case join-alternatives
SELECT a.id, b.id FROM a JOIN b ON a.id = b.id OR a.s = b.s;

-- case join-loop
SELECT a.id, b.id FROM a RIGHT JOIN b ON (a.id * b.id) % 17 = 1;

-- case join-asof
SELECT a.id, b.s FROM a ASOF LEFT JOIN b ON a.k = b.k AND a.id >= b.id;

-- case join-asof-full
SELECT a.id, b.s FROM a ASOF FULL JOIN b ON a.k = b.k AND a.id >= b.id;

-- case subqueries
SELECT id, (SELECT max(d) FROM a WHERE a.k = b.k AND a.id < b.id), (SELECT s FROM a WHERE id = 3), l.s
FROM b, LATERAL (SELECT s FROM a WHERE a.id > b.id ORDER BY a.id LIMIT 1) AS l;

-- case sort
SELECT * FROM a
ORDER BY s DESC, wide NULLS FIRST, id;

-- case top-rows
SELECT * FROM a
ORDER BY d DESC LIMIT 3;

-- case distinct-on
SELECT DISTINCT ON (k) k, s FROM a
ORDER BY k, id DESC;

-- case windows
SELECT id, rank() OVER w, lag(s) OVER w, ntile(3) OVER w, sum(d) OVER w, max(s) OVER (PARTITION BY k),
       min(wide) OVER f, median(d) OVER f, count(DISTINCT s) OVER f, string_agg(s, '') OVER w,
       avg(id) OVER (ORDER BY d RANGE BETWEEN 3 PRECEDING AND 3 FOLLOWING EXCLUDE TIES)
FROM a
WINDOW w AS (PARTITION BY k ORDER BY id), f AS (ORDER BY id ROWS BETWEEN 20 PRECEDING AND 1 FOLLOWING);

-- case shared-with
WITH g AS (SELECT s, count(*) AS n FROM a GROUP BY s) SELECT * FROM g WHERE n = (SELECT max(n) FROM g);

-- case recursion
WITH RECURSIVE r(id, s) AS (SELECT 1::bigint, '' UNION SELECT b.id % 3 + 1, b.s FROM r JOIN b USING (id))
SELECT * FROM r;

-- case recursion-search
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n % 3 + 1 FROM r)
SEARCH DEPTH FIRST BY n SET place CYCLE n SET looped USING path SELECT * FROM r;

-- case expand
SELECT id, unnest(string_to_array(s, ' ')), n FROM b, generate_series(1, k) WITH ORDINALITY AS g(n, o);

-- case pivot
PIVOT b ON k USING sum(id) GROUP BY s;

-- case unpivot
UNPIVOT b ON COLUMNS(* EXCLUDE s) INTO NAME name VALUE amount;

-- case summarize
SUMMARIZE b;

-- case sample
SELECT count(*) FROM a TABLESAMPLE BERNOULLI (100) REPEATABLE (1);

-- case explain
-- A join would take a sample, and the planner makes do with other estimates if that fails.
EXPLAIN SELECT s, rank() OVER (ORDER BY count(*)) FROM a WHERE d > 1 GROUP BY s LIMIT 2;

-- case explain-html
EXPLAIN (FORMAT html) SELECT s, count(*) FROM a WHERE d > 1 GROUP BY s;
