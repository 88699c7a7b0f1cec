-- A location that Pivot keeps: names, rows, the catalogs and the system tables.

-- file store/_pivot_manifest.json
{"version": 2, "schemas": [{"name": "main"}, {"name": "sales", "table_ids": {"orders": "a"}}],
 "table_locations": {"a": "a"}, "dropped_tables": [{"id": "b", "location": "b"}]}
-- file store/a/_delta_log/00000000000000000000.json
{"protocol":{"minReaderVersion":1}}
{"metaData":{"id":"t","partitionColumns":["part"],"configuration":{"pivot.sortBy":"id"},"schemaString":"{\"fields\":[{\"name\":\"id\",\"type\":\"long\"},{\"name\":\"part\",\"type\":\"string\"}]}"}}
{"add":{"path":"../../rows.parquet","size":1,"partitionValues":{"part":"x"}}}

-- setup
COPY (SELECT i AS id FROM range(4) AS r(i)) TO 'rows.parquet';

-- case scan
SELECT * FROM sales.orders WHERE id > 0;

-- case catalogs
SELECT table_schema, table_name, column_name FROM information_schema.columns
WHERE table_schema = 'sales';

-- case files
SELECT partition, row_count FROM system.table_files WHERE table_name = 'orders';
