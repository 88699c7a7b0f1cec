-- Makes the tables and files that the manual's examples use. Run it in an empty folder:
--
--     tarn open data -f sample.sql

-- Stored tables, in the folder data.
CREATE TABLE sales AS
SELECT value::integer + 1 AS id,
       DATE '2023-11-01' + value::integer * 11 AS day,
       (['Lima', 'Oslo', 'Rome'])[value % 3 + 1] AS city,
       (value * 7 % 10 + 1)::integer AS amount
FROM range(12);

CREATE TABLE staff AS
FROM (VALUES (1, 'Ann', NULL), (2, 'Bo', 1), (3, 'Cy', 2)) AS t(id, name, boss);

CREATE TABLE prices AS
FROM (VALUES ('ACME', TIME '09:00', 10.0), ('ACME', TIME '11:00', 10.5)) AS t(symbol, at, price);

CREATE TABLE trades AS
FROM (VALUES ('ACME', TIME '10:15', 300), ('ACME', TIME '11:40', 50)) AS t(symbol, at, shares);

-- A plain Parquet file in that folder is a table too.
COPY (
    SELECT value * value % 97 AS "UserID",
           'https://shop.example/item/' || value % 50 AS "URL",
           DATE '2024-06-01' + (value / 100)::integer AS day
    FROM range(1000)
) TO 'data/hits.parquet';

-- Files in the working directory.
COPY hits TO 'hits.parquet';
COPY sales TO 'sales.parquet';
COPY sales TO 'sales.csv';
\! mkdir -p exports
COPY (FROM sales WHERE year(day) = 2023) TO 'exports/2023.csv';
COPY (FROM sales WHERE year(day) = 2024) TO 'exports/2024.csv';
COPY (SELECT *, year(day) AS year FROM sales) TO 'by_year' (FORMAT parquet, PARTITION_BY (year));

CREATE TEMP TABLE orders AS
FROM (VALUES (1, {'name': 'Ann', 'country': 'NO'}, ['tea', 'jam']),
             (2, {'name': 'Bo', 'country': 'PE'}, ['rice'])) AS t(id, customer, items);
COPY orders TO 'orders.parquet';
COPY orders TO 'orders.jsonl';
