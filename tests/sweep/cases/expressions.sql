-- The families of functions, and the catalogs.

-- setup
COPY (SELECT i AS id, 'Größe ' || i % 3 || ' of http://example.com/' || i AS s,
             timestamp '2024-03-30' + i * interval '7 hours' AS t,
             '{"a": [1, {"b": ' || i || '}], "text": "longer than twelve bytes"}' AS j
      FROM range(8) AS r(i)) TO 'store/a.parquet';
CREATE TABLE stored (id integer NOT NULL, s text DEFAULT 'none');
CREATE VIEW seen AS SELECT id FROM stored;

-- case text
SELECT lower(s), s ILIKE '%GRÖ%', replace(s, 'of', 'from'), lpad(s, 50, '-'), split_part(s, '/', 3),
       format('%s %L', id, s), translate(s, 'öß', 'os'), md5(s), encode(s::bytea, 'base64'),
       levenshtein(s, 'size'), concat_ws(',', id, s, t), normalize(s, NFD), s::char(40) = s, reverse(s)
FROM a;

-- case patterns
SELECT s ~ '(com|org)/[1-4]', regexp_replace(s, '^.*//([^/]+)/.*$', '\1'), s SIMILAR TO '%(1|2)',
       regexp_match(s, '(\d) of (\w+)'), s ~* ('e ' || id), regexp_split_to_array(s, '\s+'), s LIKE '%' || id
FROM a;

-- case numbers-and-conditions
SELECT CASE WHEN id > 0 THEN 10 / id ELSE -1 END, coalesce(nullif(id, 2), 9), round(id / 7.0, 3),
       to_char(id * 1000.5, '9G999D99'), id::text::numeric(30, 4) * 3, greatest(id, 3), id = ANY (ARRAY[1, 2]),
       s IN ('a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i'), try_cast(s AS integer), try_cast(j AS jsonb),
       try_cast('{' || id || '}' AS integer[]), to_number(id || '.5', '9.9')
FROM a WHERE id::double precision / 2 < 3;

-- case times
SELECT to_char(t, 'YYYY-MM Day'), t AT TIME ZONE 'Europe/Paris', date_trunc('week', t), age(t, '2020-01-01'),
       to_timestamp(t::text, 'YYYY-MM-DD HH24:MI:SS'), strftime(t, '%d %B %Y'), extract(epoch FROM t)
FROM a WHERE t::date > '2024-03-30';

-- case nested-values
SELECT list_sort(l), list_transform(l, x -> x || id), list_filter(l, x -> x > 'h'), l[2:3] || l,
       list_distinct(l), {'id': id, 'words': l}::text, map(ARRAY['k'], ARRAY[id])['k'], l @> ARRAY['of'],
       ('{1,' || id || '}')::integer[], list_aggregate(l, 'max')
FROM (SELECT id, string_to_array(s, ' ') AS l FROM a)
ORDER BY l;

-- case json
SELECT j::jsonb #> '{a,1}', j::json ->> 'text', jsonb_set(j::jsonb, '{c}', to_jsonb(s)), e.key,
       j::jsonb @> '{"a": [1]}', json_build_object('row', to_json(a)), jsonb_pretty(j::jsonb || '{"z": 1}'),
       jsonb_path_query_array(j::jsonb, '$.a[*] ? (@.b > 2)')
FROM a, jsonb_each(j::jsonb) AS e WHERE id < 4;

-- case postgres-catalogs
SELECT c.relname, attname, format_type(atttypid, atttypmod), pg_get_viewdef(c.oid), c.oid::regclass::text
FROM pg_class AS c JOIN pg_attribute ON attrelid = c.oid WHERE relname IN ('stored', 'seen');

-- case system-tables
SELECT name, total_rows FROM system.tables; SELECT name, type FROM system.columns; SHOW TABLES; DESCRIBE a;

-- case settings
BEGIN; SET LOCAL TimeZone = 'Asia/Tokyo'; SET LOCAL my.own = 'x'; SHOW my.own;
SELECT set_config('search_path', 'public', true), current_setting('TimeZone'); COMMIT;

-- case prepared
DEALLOCATE ALL; PREPARE p (integer) AS SELECT s FROM a WHERE id = $1; EXECUTE p(1 + 2);
SELECT name FROM pg_prepared_statements; DEALLOCATE p;

-- case cursor
BEGIN; DECLARE c SCROLL CURSOR FOR SELECT * FROM a; FETCH 3 FROM c; SAVEPOINT s; FETCH BACKWARD 2 FROM c;
ROLLBACK TO s; FETCH ALL FROM c; COMMIT;

-- case held-cursor
CLOSE ALL; BEGIN; DECLARE c CURSOR WITH HOLD FOR SELECT s FROM a ORDER BY t DESC; FETCH 1 FROM c; COMMIT;
FETCH ALL FROM c; CLOSE c;
