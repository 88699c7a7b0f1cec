-- Delta tables: commits, a checkpoint with a sidecar, statistics, a deletion vector and history.

-- file t/_delta_log/00000000000000000000.checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json
{"protocol":{"minReaderVersion":3,"readerFeatures":["v2Checkpoint","deletionVectors"]}}
{"metaData":{"id":"t","partitionColumns":["part"],"configuration":{"a":"b"},"schemaString":"{\"fields\":[{\"name\":\"id\",\"type\":\"long\"},{\"name\":\"part\",\"type\":\"binary\"},{\"name\":\"r\",\"type\":{\"type\":\"struct\",\"fields\":[{\"name\":\"s\",\"type\":\"string\"},{\"name\":\"l\",\"type\":{\"type\":\"array\",\"elementType\":\"long\"}}]}}]}"}}
{"sidecar":{"path":"s.parquet","sizeInBytes":1}}
-- file t/_delta_log/00000000000000000001.json
{"commitInfo":{"inCommitTimestamp":1000,"operation":"WRITE","operationParameters":{"mode":"Append"}}}
{"add":{"path":"b%20c.parquet","size":1,"partitionValues":{"part":"b"},"stats":"{\"numRecords\":4,\"maxValues\":{\"r\":{\"s\":\"a text that is not inline\"}}}"}}
-- file t/_delta_log/00000000000000000002.json
{"commitInfo":{"inCommitTimestamp":2000,"operation":"DELETE"}}
{"remove":{"path":"a.parquet"}}
{"add":{"path":"a.parquet","size":1,"partitionValues":{"part":"a"},"deletionVector":{"storageType":"i","pathOrInlineDv":"^Bg9^0rr910000000000iXQKl0rr91000315c8Xg00062","sizeInBytes":36,"cardinality":2}}}
-- file t/_delta_log/_sidecars/s.parquet
The setup replaces this, once its folder has been made.

-- setup
COPY (SELECT i::integer AS id, {'s': 'a text that is not inline ' || i} AS r FROM range(4) AS r(i))
TO 't/a.parquet';
COPY (FROM 't/a.parquet') TO 't/b c.parquet';
COPY (SELECT {'path': 'a.parquet', 'size': 1::bigint, 'partitionValues': map(ARRAY['part'], ARRAY['a']),
              'stats_parsed': {'numRecords': 4, 'minValues': {'id': 0}}} AS add)
TO 't/_delta_log/_sidecars/s.parquet';

-- case scan
SELECT * FROM delta_scan('t') WHERE id >= 0 AND (r).s > 'a text that is not inline';

-- case time-travel
SELECT count(*) FROM delta_scan('t', timestamp = to_timestamp(1.5));
SELECT count(*) FROM delta_scan('t');

-- case history
FROM delta_history('t');
