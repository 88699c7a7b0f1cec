-- Definitions, and the upkeep of a datastore.

-- setup
CREATE TABLE t AS SELECT i::integer AS id, 'row ' || i AS s FROM range(3) AS r(i);
DELETE FROM t WHERE id = 0;
CREATE VIEW v AS SELECT s FROM t;

-- case create-table-as
CREATE SCHEMA other; CREATE TABLE other.u AS FROM v;
-- state
SELECT schema, name, total_rows FROM system.tables;

-- case replace-view
CREATE OR REPLACE VIEW v AS SELECT s, id FROM t; COMMENT ON VIEW v IS 'both';
-- state
FROM v;

-- case alter-columns
ALTER TABLE t ALTER id TYPE text USING id || '!'; ALTER TABLE t ADD n integer DEFAULT 3;
ALTER TABLE t RENAME s TO name;
-- state
FROM t;

-- case drop
DROP TABLE IF EXISTS t CASCADE;
-- state
SHOW TABLES;

-- case temporary-definitions
CREATE TEMP TABLE m (LIKE t); CREATE TEMP VIEW w AS FROM m; ALTER TABLE m RENAME TO n;
-- state
SHOW TABLES;

-- case analyze
ANALYZE t;
-- invariant
FROM t;

-- case vacuum
VACUUM FULL;
-- invariant
FROM t;
