-- Every reader and writer, with their codecs.

-- file book.xlsx/_rels/.rels
<Relationships><Relationship Id="a" Target="xl/workbook.xml"
Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>
-- file book.xlsx/xl/_rels/workbook.xml.rels
<Relationships><Relationship Id="a" Target="sheet.xml"
Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet"/>
<Relationship Id="b" Target="strings.xml"
Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/sharedStrings"/>
<Relationship Id="c" Target="styles.xml"
Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/styles"/></Relationships>
-- file book.xlsx/xl/workbook.xml
<workbook xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">
<sheets><sheet name="One" sheetId="1" r:id="a"/></sheets></workbook>
-- file book.xlsx/xl/strings.xml
<sst><si><t>name</t></si><si><t>day</t></si><si><t>a text too long to be inline</t></si></sst>
-- file book.xlsx/xl/styles.xml
<styleSheet><numFmts><numFmt numFmtId="164" formatCode="yyyy-mm-dd"/></numFmts>
<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>
-- file book.xlsx/xl/sheet.xml
<worksheet><sheetData><row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="s"><v>1</v></c></row>
<row r="2"><c r="A2" t="s"><v>2</v></c><c r="B2" s="1"><v>45000</v></c></row></sheetData></worksheet>

-- file untidy.csv
id;name;day
1;"a ""quoted"" text; with a delimiter";31/01/2024
2;too;many;cells
3;;01/02/2024

-- setup
COPY (SELECT i AS id, CASE WHEN i % 3 > 0 THEN 'a text too long to be inline ' || i % 2 END AS s,
             i / 4.0::double precision AS x FROM range(12) AS r(i))
TO 'store/flat.parquet' (ROW_GROUP_SIZE 6, WRITE_BLOOM_FILTER true);
COPY (SELECT id, {'s': s, 'l': ARRAY[id, NULL]} AS r, map(ARRAY['k'], ARRAY[x]) AS m FROM flat)
TO 'store/nested.parquet' (COMPRESSION zstd, PARQUET_VERSION v2);
COPY (SELECT to_json(r)::variant AS v FROM nested) TO 'variant.parquet' (COMPRESSION gzip);
COPY flat TO 'brotli.parquet' (COMPRESSION brotli, PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 0);
COPY (SELECT id::integer AS id, true AS extra FROM flat) TO 'lz4.parquet' (COMPRESSION lz4);
COPY (SELECT id, id % 2 AS part FROM flat) TO 'parts' (FORMAT parquet, PARTITION_BY (part));
COPY flat TO 'flat.csv.gz';
COPY flat TO 'flat.csv.zst' (ENCODING latin1);
COPY nested TO 'nested.json';
COPY nested TO 'nested.arrow' (COMPRESSION zstd);
COPY flat TO 'flat.arrows' (COMPRESSION lz4);
COPY (SELECT 1 AS id) TO 'out.parquet';
COPY (SELECT 1 AS id) TO 'out.csv.gz';
COPY (SELECT 1 AS id) TO 'out.json.zst';
COPY (SELECT 1 AS id) TO 'out.arrow';
COPY (SELECT 1 AS id) TO 'out.xlsx';

-- case read-parquet
SELECT * FROM flat; SELECT * FROM flat;

-- case read-parquet-pruned
SELECT x FROM flat WHERE id = 7 AND s = 'a text too long to be inline 1';

-- case read-parquet-uncached
SELECT * FROM nested WHERE r.s IS NOT NULL;
-- session
SET column_cache = off;

-- case read-parquet-variant
FROM 'variant.parquet';

-- case read-many-files
FROM read_parquet(['brotli.parquet', 'lz*.parquet'], union_by_name = true, filename = true);

-- case read-partitions
FROM 'parts' WHERE part = 1;

-- case inspect-parquet
FROM parquet_metadata('lz4.parquet'); FROM parquet_schema('variant.parquet');

-- case read-csv
FROM read_csv('untidy.csv', ignore_errors = true);

-- case read-csv-compressed
FROM 'flat.csv.gz'; FROM read_csv('flat.csv.zst', encoding = 'latin1');

-- case read-json
FROM 'nested.json'; FROM read_json_objects('nested.json');

-- case read-arrow
FROM 'nested.arrow'; FROM 'flat.arrows';

-- case read-xlsx
FROM 'book.xlsx';

-- case write-parquet
COPY nested TO 'out.parquet' (COMPRESSION zstd, WRITE_BLOOM_FILTER true, FIELD_IDS 'auto', KV_METADATA {a: 'b'});
-- state
FROM 'out.parquet';

-- case write-parquet-variant
COPY (FROM 'variant.parquet') TO 'out.parquet' (COMPRESSION gzip, PARQUET_VERSION v2);
-- state
FROM 'out.parquet';

-- case write-csv
COPY flat TO 'out.csv.gz' (FORCE_QUOTE (s), ENCODING latin1);
-- state
FROM 'out.csv.gz';

-- case write-json
COPY nested TO 'out.json.zst';
-- state
FROM 'out.json.zst';

-- case write-arrow
COPY nested TO 'out.arrow' (COMPRESSION lz4);
-- state
FROM 'out.arrow';

-- case write-xlsx
COPY nested TO 'out.xlsx';
-- state
FROM 'out.xlsx';

-- case write-partitions
COPY (SELECT id, id % 3 AS part FROM flat) TO 'parts' (FORMAT parquet, PARTITION_BY (part), OVERWRITE);
-- state
FROM 'parts';

-- case write-stdout
COPY nested TO STDOUT; COPY nested TO STDOUT (FORMAT binary); COPY flat TO STDOUT (FORMAT arrow);
