"""COPY TO: its syntax, the text formats, and what it leaves on the disk."""

import csv
import gzip
import json
import os
import random
import resource
import signal
import subprocess
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

from support.binary import BINARY, run_cli
from support.copying import copy_out
from support.server import wait_until

SEEDS = range(*map(int, os.environ.get("TARN_RANDOM_SEEDS", "2").split(":")))
ENDLESS = "SELECT value % 3 AS k, value FROM range(1000000000000)"
FAILS_LATE = "SELECT value % 3 AS k, 1 / (value - 50000) AS v FROM range(60000)"
AWKWARD = r"""
    SELECT * FROM (VALUES
        (1, 'plain', 1.50, date '2024-02-29', ARRAY['a', 'b c']),
        (-2, '', NULL, NULL, NULL),
        (NULL, E'a,b;c|d\te\nf\rg"h''i\\j', -0.25, 'infinity', '{}'),
        (4, 'NULL', 0.00, '0044-03-15 BC', ARRAY[NULL]),
        (5, '\.', 1.00, '1970-01-01', ARRAY['long enough not to be inline, with a comma'])
    ) AS t(id, "the, text", amount, day, tags)"""


def files_in(folder):
    """Everything but the folders that have something in them."""
    paths = [path for path in folder.rglob("*") if not (path.is_dir() and any(path.iterdir()))]
    return sorted(str(path.relative_to(folder)) for path in paths)


@pytest.fixture
def copied(client, tmp_path):
    """Gives the text that COPY writes for a query."""

    def copy(query, options="", name="out.csv"):
        client.execute(f"COPY ({query}) TO '{name}' {options}")
        return (tmp_path / name).read_bytes().decode()

    return copy


# ---- Syntax and options


def test_text_is_what_postgres_writes(copied, postgres):
    for options in (
        "(FORMAT csv, HEADER)",
        "WITH (FORMAT csv, HEADER false, DELIMITER ';', NULL 'NULL')",
        "(FORMAT csv, HEADER on, QUOTE '''', ESCAPE '\\', FORCE_QUOTE (id, day))",
        "(FORMAT csv, HEADER 0, FORCE_QUOTE *, ENCODING 'UTF8')",
        "(FORMAT csv, HEADER, DELIMITER '-', NULL '5')",
        "(FORMAT text)",
        "(FORMAT text, HEADER, DELIMITER '|', NULL '')",
        "WITH CSV HEADER",
        "CSV",
        "WITH DELIMITER AS '|' NULL AS 'x' CSV HEADER QUOTE AS '$' FORCE QUOTE amount, tags",
    ):
        _, pieces = copy_out(postgres, f"COPY ({AWKWARD}) TO STDOUT {options}")
        expected = b"".join(pieces).decode()
        assert copied(AWKWARD, options) == expected, options


def test_text_is_what_duckdb_writes(copied, tmp_path):
    query = """SELECT true AS b, 2::float8 AS f, -2.5::real AS r, 'a"b' AS s, NULL::int AS n,
               date '2024-03-05' AS d, timestamp '2024-03-05 14:07:00.25' AS t"""
    for options in (
        "",
        "(SEP '\\t', NULLSTR 'NA', NEW_LINE '\\r\\n')",
        "(DELIM '||')",
        "(DATEFORMAT '%-d, %B %Y', TIMESTAMPFORMAT '%d/%m/%y %I:%M %p')",
    ):
        duckdb.sql(f"COPY ({query}) TO '{tmp_path}/duck.csv' {options}")
        assert copied(query, options) == (tmp_path / "duck.csv").read_bytes().decode(), options


def test_a_table_and_some_of_its_columns(client, tmp_path):
    client.execute("CREATE TEMP TABLE t AS SELECT value AS a, -value AS b FROM range(1, 3)")
    assert client.execute("COPY t TO 't.tsv'").tag == "COPY 2"
    assert (tmp_path / "t.tsv").read_text() == "a\tb\n1\t-1\n2\t-2\n"
    client.execute("COPY t (b) TO 'T.JSONL'")
    assert (tmp_path / "T.JSONL").read_text() == '{"b":-1}\n{"b":-2}\n'


def test_for_a_spreadsheet(copied):
    cells = "('=1+1', -1), ('+x', 2), ('-x', 3), ('@x', 4), (' =x', 5), ('a=b', 6)"
    text = copied(f'SELECT * FROM (VALUES {cells}) t("=h", n)', "(ESCAPE_FORMULAS, BOM)")
    assert text == """\ufeff"'=h",n\n"'=1+1",-1\n"'+x",2\n"'-x",3\n"'@x",4\n"' =x",5\na=b,6\n"""


def test_json(copied):
    query = """SELECT 1 AS a, 2::float8 AS a, 'NaN'::float8 AS nan, E'"\\n' AS s, NULL::int AS n,
        E'{"k":\\n 1}'::json AS j, {x: [1.50]} AS r, timestamp '2024-03-05 14:07' AS t"""
    assert copied(query, name="out.json") == (
        '{"a":1,"a_1":2.0,"nan":"NaN","s":"\\"\\n","n":null,"j":{"k":  1},"r":{"x":[1.50]},'
        '"t":"2024-03-05T14:07:00"}\n'
    )
    assert json.loads(copied("SELECT 1 WHERE false", "(FORMAT json, ARRAY)")) == []


def test_refusals(client, tmp_path):
    (tmp_path / "folder").mkdir()
    for rest, sqlstate, words in (
        ("STDOUT (PARTITION_BY a)", "42601", "partition_by"),
        ("PROGRAM 'cat'", "0A000", "program"),
        ("'x' (FORMAT yaml)", "22023", "one of csv"),
        ("'x' (HEDER)", "42601", 'no option "heder"'),
        ("'x' (SEP ',', DELIMITER ';')", "42601", "more than once"),
        ("'x.json' (HEADER)", "42601", 'no option "header"'),
        ("'x' (DELIMITER '')", "22023", "empty"),
        ("'x' (DELIMITER '\"')", "22023", "quote"),
        ("'x' (QUOTE 'ab')", "22023", "single"),
        ("'x' (NULL 'a,b')", "22023", "delimiter"),
        ("'x' (FORCE_QUOTE c)", "42703", '"c"'),
        ("'x' (ENCODING 'utf16')", "22023", "utf8"),
        ("'x' (APPEND)", "22023", "partition_by"),
        ("'x' (PARTITION_BY (a, b))", "22023", "no column"),
        ("'x' (PARTITION_BY (a, A))", "42701", "twice"),
        ("'x' (PARTITION_BY a, APPEND, OVERWRITE)", "42601", "exclude"),
        ("'x' (PARTITION_BY a, FILENAME_PATTERN '../../x')", "22023", "slash"),
        ("'missing/x'", "58P01", "missing/x"),
        ("'folder'", "42809", "is a folder"),
    ):
        error = client.error(f"COPY (SELECT 1 AS a, 2 AS b) TO {rest}")
        assert (error.sqlstate, words in error.message) == (sqlstate, True), error.message
    assert client.error("COPY t (a) FROM 'x' CSV WHERE a > 1").sqlstate == "42P01"
    assert files_in(tmp_path) == ["folder"]


# ---- Many rows


@pytest.mark.threaded
def test_rows_keep_their_order_across_pieces(start_server, tmp_path):
    client = start_server(workers=4, memory="128m").connect()
    client.set(morsel_rows=2048)
    query = "SELECT value AS v, repeat('x', 50) AS pad FROM range(60000) WHERE value % 7 <> 3"
    expected = [value for value in range(60000) if value % 7 != 3]
    assert client.execute(f"COPY ({query}) TO 'a.csv.gz' (HEADER false)").tag == "COPY 51429"
    lines = gzip.decompress((tmp_path / "a.csv.gz").read_bytes()).split()
    assert [int(line.split(b",")[0]) for line in lines] == expected
    client.execute(f"COPY ({query}) TO 'a.json.zst' (ARRAY true)")
    assert [row["v"] for row in json.load(pa.input_stream(tmp_path / "a.json.zst"))] == expected


def test_a_small_budget_takes_fewer_writers(tmp_path):
    numbers = pa.array(range(10**15, 10**15 + 250_000))
    table = pa.table({f"c{i}": numbers.cast(pa.string()) if i < 3 else numbers for i in range(8)})
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=125_000)
    copy = "COPY (FROM 't.parquet') TO 'copy.parquet'"
    process = run_cli("--workers", "8", "--memory", "48m", "-c", copy, cwd=tmp_path)
    assert process.returncode == 0, process.stderr
    assert pq.read_table(tmp_path / "copy.parquet").equals(table)


@pytest.mark.threaded
def test_pieces_are_full_whatever_the_morsels_have_left(start_server, tmp_path):
    client = start_server(workers=4).connect()
    client.set(morsel_rows=2048)
    for step, size in ((997, 50), (23, 1000), (211, 1)):
        query = f"SELECT value FROM range(200000) WHERE value % {step} = 0"
        client.execute(f"COPY ({query}) TO 'a.arrows' (BATCH_SIZE {size})")
        batches = [batch[0].to_pylist() for batch in pa.ipc.open_stream(tmp_path / "a.arrows")]
        values = list(range(0, 200000, step))
        assert batches == [values[at : at + size] for at in range(0, len(values), size)]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_text_is_read_back(client, tmp_path, seed):
    rng = random.Random(seed)
    pieces = ["a", "é", "eight by", "x" * 17] * 4 + list(",\"\n\r';\\ ")
    rows = [["".join(rng.choices(pieces, k=rng.randint(0, 5))) for _ in "ab"] for _ in range(400)]
    quoted = [", ".join(f"$${cell}$$" for cell in row) for row in rows]
    client.execute(f"CREATE TEMP TABLE t (a, b) AS VALUES ({'), ('.join(quoted)})")
    client.execute("COPY t TO 't.csv'; COPY t TO 't.json'")
    with (tmp_path / "t.csv").open(newline="", encoding="utf-8") as file:
        assert list(csv.reader(file)) == [["a", "b"], *rows]
    assert duckdb.sql(f"FROM '{tmp_path}/t.json'").fetchall() == list(map(tuple, rows))


def test_an_empty_compressed_file_is_valid(client, tmp_path):
    client.execute("COPY (SELECT 1 WHERE false) TO 'e.json.gz'")
    data = (tmp_path / "e.json.gz").read_bytes()
    assert (data[:2], gzip.decompress(data)) == (b"\x1f\x8b", b"")


# ---- Whole or not at all


def test_a_failure_leaves_what_was_there(client, tmp_path):
    client.execute("COPY (SELECT 7 AS k, 8 AS v) TO 'p' (PARTITION_BY k)")
    (tmp_path / "old.csv").write_text("old")
    targets = ("'old.csv'", "'new.csv'", "'q' (PARTITION_BY k)", "'p' (PARTITION_BY k, OVERWRITE)")
    for target in targets:
        assert client.error(f"COPY ({FAILS_LATE}) TO {target}").sqlstate == "22012"
    client.set(statement_timeout=20)
    for target in targets:
        assert client.error(f"COPY ({ENDLESS}) TO {target}").sqlstate == "57014"
    client.set(statement_timeout=0)
    assert files_in(tmp_path) == ["old.csv", "p/k=7/data_0.csv"]
    assert (tmp_path / "old.csv").read_text() == "old"


def test_a_file_that_cannot_grow(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)

    (tmp_path / "old.csv").write_text("old")
    command = [BINARY, "-c", f"COPY ({ENDLESS}) TO 'old.csv'"]
    process = subprocess.run(
        command, cwd=tmp_path, preexec_fn=limit_files, capture_output=True, check=False
    )
    assert b'could not write file "old.csv": File too large' in process.stderr
    assert (files_in(tmp_path), (tmp_path / "old.csv").read_text()) == (["old.csv"], "old")


def test_a_killed_process(tmp_path):
    def kill_while_writing(target):
        command = [BINARY, "--memory", "64m", "-c", f"COPY ({ENDLESS}) TO {target}"]
        with subprocess.Popen(command, cwd=tmp_path) as process:
            try:
                wait_until(lambda: "wchar: 0\n" not in Path(f"/proc/{process.pid}/io").read_text())
            finally:
                process.kill()

    (tmp_path / "old.csv").write_text("old")
    kill_while_writing("'old.csv'")
    assert (files_in(tmp_path), (tmp_path / "old.csv").read_text()) == (["old.csv"], "old")
    kill_while_writing("'p' (PARTITION_BY k)")
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["old.csv"]
    run_cli("-c", "COPY (SELECT 1 AS k, 2) TO 'p' (PARTITION_BY k)", cwd=tmp_path)
    assert files_in(tmp_path) == ["old.csv", "p/k=1/data_0.csv"]


def test_replacing_the_file_that_is_read(client, tmp_path):
    client.execute("COPY (SELECT value FROM range(5000)) TO 'a.arrow'")
    (tmp_path / "a.arrow").chmod(0o640)
    (tmp_path / "link.arrow").symlink_to("a.arrow")
    client.execute("COPY (SELECT value * 2 AS value FROM 'a.arrow') TO 'link.arrow'")
    assert client.value("SELECT sum(value) FROM 'a.arrow'") == str(4999 * 5000)
    assert (tmp_path / "a.arrow").stat().st_mode & 0o777 == 0o640


def test_standard_output_is_written_in_place():
    assert (
        run_cli("--format", "csv", "-c", "COPY (SELECT 1 AS a) TO '/dev/stdout'").stdout == "a\n1\n"
    )


def test_a_network_client_is_confined(start_server, tmp_path):
    inside, outside = tmp_path / "inside", tmp_path / "outside"
    (inside / "p").mkdir(parents=True)
    outside.mkdir()
    (inside / "link").symlink_to(outside)
    (inside / "p" / "k=1").symlink_to(outside)
    os.mkfifo(inside / "pipe")
    server = start_server(inside, cwd=inside)
    client, query = server.connect(), "COPY (SELECT 1 AS k, 2) TO"
    for path in (
        "../outside/x",
        "link/x",
        f"{outside}/x",
        f"file://{outside}/x",
        server.config_path,
    ):
        for options in ("", "(PARTITION_BY k)"):
            assert client.error(f"{query} '{path}' {options}").sqlstate == "42501"
    assert client.error(f"{query} 'pipe'").sqlstate == "42501"
    for mode in ("APPEND", "OVERWRITE", "OVERWRITE_OR_IGNORE"):
        assert client.error(f"{query} 'p' (PARTITION_BY k, {mode})").sqlstate == "58P02"
    assert files_in(outside) == []

    # The configuration is safe even within the roots.
    os.link(server.config_path, inside / "config.yaml")
    assert client.error(f"{query} 'config.yaml'").sqlstate == "42501"
    assert (inside / "config.yaml").samefile(server.config_path)


# ---- Partitions


def test_partition_values_survive(client, tmp_path):
    keys = ["../..", "a/b", "a=b%2F", "é ?", "NULL", "null", ".", "", None]
    rows = ", ".join(f"({n}, {'NULL' if k is None else repr(k)})" for n, k in enumerate(keys))
    query = f"SELECT id, key, id > 3 AS big FROM (VALUES {rows}) t(id, key)"
    assert client.execute(f"COPY ({query}) TO 'p' (PARTITION_BY (key, big))").tag == "COPY 9"
    assert "p/key=..%2F../big=false/data_0.csv" in files_in(tmp_path)
    table = ds.dataset(tmp_path / "p", format="csv", partitioning="hive").to_table().sort_by("id")
    assert table["key"].to_pylist() == keys
    read = (
        f"SELECT key FROM read_csv('{tmp_path}/p/**/*.csv', hive_partitioning = true) ORDER BY id"
    )
    assert [key for (key,) in duckdb.sql(read).fetchall()] == keys


def test_what_becomes_of_an_existing_folder(client, tmp_path):
    def copy(keys, options=""):
        return f"COPY (SELECT unnest({keys}) AS k, 0 AS v) TO 'p' (PARTITION_BY k {options})"

    folder = tmp_path / "p"
    client.execute(copy([1, 2]))
    (folder / "notes.txt").write_text("mine")
    assert client.error(copy([3])).sqlstate == "58P02"
    client.execute(copy([2, 3], ", OVERWRITE_OR_IGNORE, WRITE_PARTITION_COLUMNS"))
    texts = [(folder / f"k={k}/data_0.csv").read_text() for k in (1, 2, 3)]
    assert texts == ["v\n0\n", "k,v\n2,0\n", "k,v\n3,0\n"]
    client.execute(copy([3], ", APPEND"))
    assert len(files_in(folder / "k=3")) == 2
    assert client.error(copy([0, 3], ", APPEND, FILENAME_PATTERN 'data_{i}'")).sqlstate == "58P02"
    assert not (folder / "k=0").exists()
    client.execute(copy([3, 4], ", OVERWRITE, FILENAME_PATTERN 'part', COMPRESSION gzip"))
    assert files_in(folder) == ["k=3/part0.csv.gz", "k=4/part0.csv.gz", "notes.txt"]


@pytest.mark.threaded
def test_more_partitions_than_descriptors(start_server, tmp_path):
    server = start_server(workers=2, memory="32m")
    resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (32, 32))
    query = "SELECT value % 100 AS k, nullif(value, 7) AS v FROM range(200000)"
    server.connect().execute(f"COPY ({query}) TO 'p' (PARTITION_BY k, FORMAT arrow)")
    for k in range(100):
        values = pa.ipc.open_file(tmp_path / f"p/k={k}/data_0.arrow").read_all()["v"]
        assert values.to_pylist() == [None if v == 7 else v for v in range(k, 200000, 100)]
