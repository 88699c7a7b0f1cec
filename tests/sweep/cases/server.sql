-- Users, grants and the wire protocol.

-- server

-- setup
CREATE USER ann; CREATE USER bob; CREATE ROLE analysts; GRANT analysts TO ann;
CREATE TABLE t AS SELECT i::integer AS id, 'row ' || i AS s FROM range(3) AS r(i);
CREATE VIEW v AS SELECT s FROM t WHERE id > 0;
CREATE TABLE owned (n integer); ALTER TABLE owned OWNER TO ann;
GRANT SELECT ON v TO analysts;

-- case create-user
CREATE USER cy PASSWORD 'correct horse' READONLY;
-- state
SELECT rolname FROM pg_roles;

-- case alter-user
ALTER USER ann SUPERUSER;
-- state
SELECT rolname, rolsuper FROM pg_roles;

-- case drop-user
DROP USER IF EXISTS bob;
-- state
SELECT rolname FROM pg_roles;

-- case grant-role
GRANT analysts TO bob;
-- state
SELECT pg_has_role('bob', 'analysts', 'member');

-- case grant-and-revoke
GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA public TO bob; REVOKE ALL ON v FROM analysts;
ALTER DEFAULT PRIVILEGES FOR ROLE ann IN SCHEMA public GRANT SELECT ON TABLES TO analysts;
-- state
SELECT has_table_privilege('bob', 't', 'insert'), has_table_privilege('ann', 'v', 'select');

-- case reassign-owned
REASSIGN OWNED BY ann TO bob;
-- state
SELECT tablename, tableowner FROM pg_tables WHERE schemaname = 'public';

-- case read-as-another
SET ROLE ann; SELECT current_user, s FROM v WHERE length(s) / 1 > 0; RESET ROLE;

-- case simple-query
-- simple
SET application_name = 'sweep'; SELECT id, s, [id], repeat(s, 14000 * (id = 1)::int) FROM t ORDER BY id;
DROP TABLE IF EXISTS missing; COPY t TO STDOUT;

-- case extended-query
-- extended
SELECT id, s, [id], 1.5 AS n FROM t ORDER BY id
SHOW timezone

-- case copy-from-client
-- simple
COPY t FROM STDIN (FORMAT csv);
-- stdin
7,seven
8,eight
-- state
FROM t;
