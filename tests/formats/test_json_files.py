"""read_json: layouts, inferred types, options and errors."""

import gzip
import json

import pyarrow as pa
import pytest

from support.server import Server


class Files:
    """Writes a file and queries it, all through one server."""

    def __init__(self, folder, client):
        self.folder = folder
        self.client = client
        self.count = 0

    def source(self, content, options="", function="read_json"):
        self.count += 1
        name = f"f{self.count}.json"
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return f"{function}('{name}'{options and ', '}{options})"

    def rows(self, content, options="", select="*", function="read_json"):
        return self.client.rows(f"SELECT {select} FROM {self.source(content, options, function)}")

    def types(self, content, options=""):
        described = self.client.rows(f"DESCRIBE SELECT * FROM {self.source(content, options)}")
        return {row[0]: row[1] for row in described}

    def error(self, content, options=""):
        return self.client.error(f"SELECT * FROM {self.source(content, options)}")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("json")
    with Server(folder, workers=2) as server, server.connect() as client:
        yield Files(folder, client)


def lines(*values):
    return "".join(f'{{"v": {value}}}\n' for value in values)


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


TWO = '{"a": 1, "b": "é€"}\n{"a": 2, "b": "x"}\n'


@pytest.mark.parametrize(
    "content",
    [
        TWO,
        TWO.rstrip(),
        TWO.replace("\n", ""),
        TWO.replace("\n", "\r\n\r\n"),
        TWO.replace("\n", "\r"),
        '[{"a":1,"b":"\\u00e9\\u20ac"},{"b":"x","\\u0061":2}]',
        ' [\n {\n  "a" : 1 ,\n  "b" : "é€"\n } ,\n {"a": 2, "b": "x"}\n]\n',
        '{\n "a": 1,\n "b": "é€"\n}\n{\n "a": 2,\n "b": "x"\n}',
        *(TWO.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")),
        gzip.compress(TWO.encode()[:9], mtime=0) + gzip.compress(TWO.encode()[9:], mtime=0),
        gzip.compress(TWO.encode("utf-16"), mtime=0) + bytes(100),
        zstd(TWO.encode()[:9]) + zstd(TWO.encode()[9:]),
    ],
)
def test_layouts_and_encodings_read_alike(files, content):
    assert files.rows(content) == [("1", "é€"), ("2", "x")]


@pytest.mark.parametrize(
    ("values", "type_name", "cells"),
    [
        (["true", "null", "false"], "boolean", ["t", None, "f"]),
        ([2**63 - 1, -(2**63)], "bigint", None),
        ([2**63, -1], "numeric(38,0)", None),
        ([10**38, 1], "json", None),
        ([1, 2.5, "1E3", "-0.0"], "double precision", ["1", "2.5", "1000", "-0"]),
        (["NaN", "-Infinity", 0.1 + 0.2], "double precision", None),
        ([2**53 + 1, 0.5], "numeric(38,1)", [f"{2**53 + 1}.0", "0.5"]),
        (["1234567890.1234567891"], "numeric(38,10)", None),
        (['"007"', '"1"'], "text", ["007", "1"]),
        (['"\\ud83d\\ude00\\n\\"\\/"'], "text", ['😀\n"/']),
        (['"2024-02-29"'], "date", ["2024-02-29"]),
        (['"2024-02-29"', '"2023-02-29"'], "text", ["2024-02-29", "2023-02-29"]),
        (['"01/02/2024"'], "text", ["01/02/2024"]),
        (['"23:59:59.25"'], "time without time zone", ["23:59:59.25"]),
        (
            ['"2024-01-02"', '"2024-01-02T03:04:05.123456789"'],
            "timestamp without time zone",
            ["2024-01-02 00:00:00", "2024-01-02 03:04:05.123456"],
        ),
        (
            ['"2024-01-02T03:04:05Z"', '"2024-01-02 03:04-05:30"'],
            "timestamp with time zone",
            ["2024-01-02 03:04:05+00", "2024-01-02 08:34:00+00"],
        ),
        ([1, '"1"', "[1]", "true"], "json", None),
        (['["NaN", NaN]', "1"], "json", ['["NaN", "NaN"]', "1"]),
        (["[]", "[1, null]", "[2.5]"], "double precision[]", ["{}", "{1,NULL}", "{2.5}"]),
        (["[]"], "text[]", ["{}"]),
        (["null"], "text", [None]),
    ],
)
def test_a_type_holds_every_value(files, values, type_name, cells):
    assert files.types(lines(*values)) == {"v": type_name}
    assert files.rows(lines(*values)) == [(cell,) for cell in cells or map(str, values)]


def test_objects(files):
    content = lines("{}", '{"a": 1, "A": 2, "a": 3}', "null", '{"b": {"c": [true]}}')
    assert files.rows(content, select='v.a, v."A", v.b.c, v IS NULL') == [
        (None, None, None, "f"),
        ("3", "2", None, "f"),
        (None, None, None, "t"),
        (None, None, "{t}", "f"),
    ]
    assert files.rows(lines("{}")) == [("{}",)]
    assert files.rows('{"id": 1, "ID": 2, "": 3}', select='id, "ID", column2') == [("1", "2", "3")]


@pytest.mark.parametrize("key_count", [201, 5000])
def test_very_many_keys_make_a_map(files, key_count):
    content = lines(*(f'{{"k{i}": 0, "same": 1, "k{i}": {i}}}' for i in range(key_count)))
    assert files.rows(content)[-1] == (f"{{k{key_count - 1}={key_count - 1}, same=1}}",)


def test_a_wide_object_of_mixed_kinds_stays_a_struct(files):
    wide = {f"k{i}": i if i % 2 else "text" for i in range(300)}
    assert files.rows(lines(json.dumps(wide)), select="v.k299 + 1") == [("300",)]


def test_values_that_are_not_records_make_one_column(files):
    assert files.types("1\n2\n") == files.types("[1, 2]") == {"json": "bigint"}
    assert files.rows("[1, 2]\n[]\n[3]") == [("{1,2}",), ("{}",), ("{3}",)]
    assert files.rows("[1, 2]", function="read_ndjson") == [("{1,2}",)]
    assert files.rows('{"a": 1}\n2') == [('{"a": 1}',), ("2",)]
    assert files.rows('{"a": 1}\nnull') == [("1",), (None,)]
    assert files.rows("") == files.rows(" [ ]\n") == []
    deep = "[" * 500 + "]" * 500
    assert files.rows(lines(deep), select="to_json(v)") == [(deep,)]


def many_records():
    """Over several pieces, with text and nesting that look like the start of a record."""
    records = [{"id": i, "s": '},{"id":\n' * 20, "in": [{"id": 1}, {"id": 2}]} for i in range(5000)]
    records[2000]["s"] = "x" * 1_300_000
    records[-1] |= {"id": 0.5, "late": "é"}
    return records


@pytest.mark.threaded
@pytest.mark.parametrize(
    "write",
    [
        lambda records: "\n".join(map(json.dumps, records)),
        lambda records: json.dumps(records, separators=(",", ":")),
        lambda records: "".join(map(json.dumps, records)),
        lambda records: "\n".join(json.dumps(record, indent=0) for record in records),
        lambda records: json.dumps(records, ensure_ascii=False).encode("cp1252"),
        lambda records: gzip.compress(json.dumps(records).encode("utf-16"), 1),
        lambda records: zstd(b" " * 600_000 + json.dumps(records).encode()),
    ],
)
def test_the_last_record_of_a_large_file_counts(files, write):
    source = files.source(write(many_records()))
    assert files.client.rows(f"SELECT id, late FROM {source}") == [
        *((str(i), None) for i in range(4999)),
        ("0.5", "é"),
    ]
    assert files.client.value(f"SELECT count(*) FROM {source}") == "5000"


def test_streams_larger_than_the_budget(start_server, tmp_path):
    megabyte = zstd(lines(json.dumps("x" * 1014)).encode() * 1024)
    (tmp_path / "big.jsonl.zst").write_bytes(megabyte * 60)
    client = start_server(workers=2, memory="40m").connect()
    assert client.value("SELECT sum(length(v)) FROM 'big.jsonl.zst'") == str(60 * 1024 * 1014)
    for number in range(300):
        (tmp_path / f"{number}.json.gz").write_bytes(gzip.compress(b' [{"v": 1}]'))
    assert client.value("SELECT sum(v) FROM '*.json.gz'") == "300"


def test_types_fit_all_the_files(files):
    folder = files.folder / "many"
    folder.mkdir()
    (folder / "a.json").write_text('{"id": 1, "when": "2024-01-01"}')
    (folder / "b.json").write_text("")
    (folder / "c.json").write_text('[{"more": true, "when": "soon", "ID": 1.5}]')
    assert files.client.rows("FROM 'many/*.json'") == [
        ("1", "2024-01-01", None),
        ("1.5", "soon", "t"),
    ]


def test_a_changed_file_is_surveyed_again(files):
    for value in ("1", "2.5"):
        (files.folder / "changing.jsonl").write_text(lines(value))
        assert files.client.rows("FROM 'changing.jsonl'") == [(value,)]


def test_options(files):
    record = '{"a": "12", "b": {"c": [1.0]}, "d": "31/01/2024"}'
    assert files.rows(record, "columns = {b: 'struct(c int[])', A: 'int', z: 'date'}") == [
        ("({1})", "12", None)
    ]
    assert files.rows(record, "columns = {b: 'text'}") == [('{"c": [1.0]}',)]
    assert files.rows(record, "dateformat = '%d/%m/%Y'", select="d") == [("2024-01-31",)]
    assert files.rows(lines('"1.2.24 7h"'), "timestampformat = '%d.%m.%y %Hh'") == [
        ("2024-02-01 07:00:00",)
    ]
    assert files.types(record, "maximum_depth = 1") == {"a": "json", "b": "json", "d": "json"}
    assert files.rows(record, "records = false", select="json.a") == [("12",)]
    assert files.rows(record, function="read_json_objects") == [(record,)]
    assert files.rows(lines('"é"'), "encoding = 'latin-1', sample_size = -1") == [("Ã©",)]
    assert files.error(record, "format = 'array'").message.endswith("start with an array")
    assert files.error(record, "colums = 1").hint == 'Did you mean "columns"?'


def test_ignore_errors_leaves_out_bad_lines(files):
    content = '{"v": "é"}\n{"v": 2, "cut": \n{"v": "b"}\n12 monkeys\n'.encode()
    content += b'{"v": "\xff"}\n{"v": "c"}\n,{"v": "d"}\n{"v": "e"}\n{"v'
    assert files.rows(content, "ignore_errors = true") == [("é",), ("b",), ("c",), ("e",)]
    assert files.rows(content, "ignore_errors = true", select="count(*)") == [("4",)]
    typed = "ignore_errors = true, columns = {v: 'int'}"
    assert files.rows(lines(1, '"x"', "[2]"), typed) == [("1",), (None,), (None,)]


GOOD = lines(*range(100_000))


@pytest.mark.parametrize(
    ("content", "sqlstate", "message"),
    [
        ('{"é" 1}', "22P02", 'line 1, column 6: invalid JSON: expected ":", but found "1}"'),
        (lambda: GOOD + '{"v": tru}\n' + GOOD, "22P02", "line 100001, column 7"),
        ('[{"a": 1},\r\n{"a": 2}', "22P02", "line 2, column 9: invalid JSON: expected"),
        ('[{"a": 1},', "22P02", "but the file ends"),
        ('[{"a": 1},]', "22P02", "expected a value"),
        ('{"a": "x\n"}', "22P02", "expected a closing quote, but the line ends"),
        ('{"a": "\\x"}', "22P02", "expected an escape"),
        ('{"a": 01}', "22P02", "leading zeros"),
        ('{"a": 1}\0', "22P02", "byte 0x00"),
        ("1true", "22P02", "expected the end of the line"),
        ("[" * 2000, "22P02", "levels of nesting"),
        ('{"a": "\\ud800"}', "22P02", "line 1, column 7"),
        ('{"a": 1e999}', "22003", 'line 1, column 7: "1e999" is out of range'),
        ('{"a": "é"}\n'.encode() + b'{"a": "\xe9"}', "22021", "line 2, column 8"),
        ('{"a": "привет"}'.encode("cp1251"), "22021", "line 1, column 8"),
        (TWO.encode("utf-16")[:-1], "22021", "ends within a character"),
        (gzip.compress(TWO.encode(), mtime=0)[:-3], "XX001", "cut short"),
        (gzip.compress(TWO.encode(), mtime=0)[:-8] + bytes(8), "XX001", "invalid gzip data"),
        (zstd(TWO.encode())[:-1], "XX001", "cut short"),
        (b"BZh91AY&SY", "0A000", "bzip2"),
    ],
    ids=lambda value: repr(value)[:14],
)
def test_errors_name_the_file_and_the_place(files, content, sqlstate, message):
    error = files.error(content() if callable(content) else content)
    assert error.sqlstate == sqlstate
    assert f"f{files.count}.json" in error.message
    assert message in error.message


def test_a_value_that_does_not_convert_is_named(files):
    error = files.error(lines("[1]", '[2, "x"]'), "columns = {v: 'int[]'}")
    assert error.message.endswith('line 2, column 11: invalid input syntax for type integer: "x"')
