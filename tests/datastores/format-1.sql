CREATE SCHEMA shop; COMMENT ON SCHEMA shop IS 'Sales'; CREATE TABLE dropped (x int)
CREATE TABLE shop.orders (id bigint NOT NULL, day date, price numeric(8,2), note text DEFAULT 'none') PARTITIONED BY (year(day)) SORTED BY (id)
INSERT INTO shop.orders VALUES (1, '2024-02-29', 1.50, 'first'), (2, '2025-01-01', 20, NULL), (3, '2025-06-30', 3.25, 'third')
UPDATE shop.orders SET price = price * 2 WHERE id = 2; DELETE FROM shop.orders WHERE id = 3; DROP TABLE dropped
ALTER TABLE shop.orders RENAME day TO placed; ALTER TABLE shop.orders ADD quantity smallint; INSERT INTO shop.orders (id, placed, quantity) VALUES (4, '2025-12-31', 7); ANALYZE shop.orders
CREATE TABLE kinds AS SELECT 18446744073709551615::ubigint AS u, interval '1 mon 2 days' AS i, '{"a": 1}'::jsonb AS j, [1, NULL, 3] AS l, {'k': 'v'} AS s, timestamptz '2025-01-02 03:04:05+00' AS t; CREATE VIEW revenue AS SELECT sum(price) AS total FROM shop.orders
VACUUM
