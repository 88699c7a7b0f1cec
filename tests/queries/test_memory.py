"""The budget: what goes to disk when it is short, the folder it goes to, and sharing it."""

import os
import resource
import stat
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import wire as w
from support.binary import BINARY, TIMEOUT_SECONDS, run_cli
from support.client import QueryError
from support.server import Server, config_text, wait_until
from support.workloads import many_groups

ROWS = 60_000
# About 18 MB, with NULLs, text of both kinds and a nested type.
WIDE = f"""SELECT value AS n, nullif(value % 5, 0) AS m, ARRAY[value, 1] AS pair,
                  CASE value % 3 WHEN 0 THEN repeat('x', 700) || value WHEN 1 THEN 'short' END AS s
           FROM range({ROWS})"""
TOTALS = "count(*), sum(n), sum(m), sum(pair[1]), count(s), sum(length(s))"
SHARED = (
    f"WITH t AS MATERIALIZED ({WIDE}) SELECT {TOTALS} FROM (FROM t UNION ALL FROM t LIMIT ALL) u"
)


def text_of(n):
    return ("x" * 700 + str(n), "short", None)[n % 3]


def totals(numbers):
    texts = [text for n in numbers if (text := text_of(n))]
    figures = [len(numbers), sum(numbers), sum(n % 5 for n in numbers), sum(numbers)]
    return [tuple(map(str, [*figures, len(texts), sum(map(len, texts))]))]


SHARED_TOTALS = totals([*range(ROWS)] * 2)


def rows_of(client, sql):
    return [tuple(row) for row in client.rows(sql)]


def last_spilled_bytes(client):
    mine = "FROM system.queries WHERE pid = pg_backend_pid() AND state <> 'running'"
    return int(client.value(f"SELECT spilled_bytes {mine} ORDER BY id DESC LIMIT 1"))


def files_open_in(server, folder):
    paths = []
    for descriptor in Path(f"/proc/{server.process.pid}/fd").iterdir():
        try:
            if os.readlink(descriptor).startswith(f"{folder}/"):
                paths.append(descriptor)
        except FileNotFoundError:
            continue
    return paths


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("spill") / "not" / "yet"


@pytest.fixture(scope="module")
def small(tmp_path_factory, folder):
    tables = tmp_path_factory.mktemp("tables")
    with Server(
        tables, workers=2, memory="24m", spill_directory=folder, spill_limit="100m"
    ) as server:
        yield server


@pytest.fixture
def client(small, folder):
    with small.connect() as connected:
        yield connected
    wait_until(lambda: not files_open_in(small, folder))
    # A mapping holds a large file while another thread frees it.
    wait_until(lambda: str(folder) not in Path(f"/proc/{small.process.pid}/maps").read_text())


def test_a_shared_result_spills_only_when_it_does_not_fit(client, folder):
    assert rows_of(client, SHARED.replace(f"({ROWS})", "(9000)")) == totals([*range(9000)] * 2)
    assert last_spilled_bytes(client) == 0
    assert rows_of(client, SHARED) == SHARED_TOTALS
    assert last_spilled_bytes(client) > 0
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert list(folder.iterdir()) == []


def test_a_recursion_spills_its_generations(client):
    sql = f"""WITH RECURSIVE t AS (
                  SELECT *, 0 AS step FROM ({WIDE}) w
                  UNION ALL SELECT n, m, pair, s, step + 1 FROM t WHERE step < 1)
              SELECT {TOTALS} FROM t"""
    assert rows_of(client, sql) == SHARED_TOTALS
    assert last_spilled_bytes(client) > 0


def test_many_shared_results_fit_together(client):
    names = [f"t{i}" for i in range(12)]
    rows = "SELECT repeat('x', 500) || value AS s FROM range(8000)"
    shares = ", ".join(f"{name} AS MATERIALIZED ({rows})" for name in names)
    reads = " UNION ALL ".join(f"FROM {name}" for name in names * 2)
    assert client.value(f"WITH {shares} SELECT count(s) FROM ({reads}) u") == str(24 * 8000)


def test_a_held_cursor_scrolls_over_spilled_rows(client):
    client.execute(f"DECLARE c SCROLL CURSOR WITH HOLD FOR {WIDE}")
    assert last_spilled_bytes(client) > 10**7

    def expected(numbers):
        return [(str(n), str(n % 5) if n % 5 else None, f"{{{n},1}}", text_of(n)) for n in numbers]

    assert rows_of(client, "FETCH LAST c") == expected([ROWS - 1])
    assert rows_of(client, "FETCH BACKWARD 2100 c") == expected(range(ROWS - 2, ROWS - 2102, -1))
    client.execute("MOVE ABSOLUTE 2000 c")
    assert rows_of(client, "FETCH 9000 c") == expected(range(2000, 11000))


def test_a_temporary_table_larger_than_the_budget_can_be_read_and_changed(client, small, folder):
    client.execute(f"CREATE TEMP TABLE t AS {WIDE}")
    client.execute("INSERT INTO t FROM t")
    assert last_spilled_bytes(client) > 0
    assert rows_of(client, f"SELECT {TOTALS} FROM t") == SHARED_TOTALS
    assert rows_of(client, "SELECT s FROM t WHERE n = 59001") == [(text_of(59001),)] * 2
    client.execute("BEGIN; DELETE FROM t WHERE n % 2 = 0")
    assert rows_of(client, f"SELECT {TOTALS} FROM t") == totals([*range(1, ROWS, 2)] * 2)
    client.execute("ROLLBACK; UPDATE t SET m = -1 WHERE n = 59001")
    assert rows_of(client, "SELECT s FROM t WHERE m = -1") == [(text_of(59001),)] * 2
    assert client.value("SELECT count(s) FROM t") == SHARED_TOTALS[0][4]
    client.execute("DROP TABLE t")
    assert not files_open_in(small, folder)


def test_rows_too_wide_for_a_whole_batch_go_in_shorter_ones(client):
    sql = "SELECT sum(length(reverse(repeat((value % 10)::text, 20000)))) FROM range(2100)"
    assert client.value(sql) == str(2100 * 20000)


def test_a_file_of_very_wide_rows_is_copied_a_few_at_a_time(start_server, tmp_path):
    table = pa.table({"s": [f"{n:04}" * 25_000 for n in range(250)]})
    pq.write_table(table, tmp_path / "wide.parquet", write_batch_size=4, use_dictionary=False)
    start_server(memory="32m").connect().execute("COPY wide TO 'copy.parquet' (compression zstd)")
    assert pq.read_table(tmp_path / "copy.parquet").equals(table)


def test_a_cancelled_query_leaves_no_file(client, small, folder, open_wire):
    endless = f"{SHARED}, range(1000000) r WHERE (n + value) % 7 <> 8"
    open_wire(small).send(w.message("Q", w.strings(endless)))
    wait_until(lambda: files_open_in(small, folder))
    client.execute("SELECT pg_cancel_backend(pid) FROM system.connections WHERE query LIKE 'WITH%'")
    wait_until(lambda: not files_open_in(small, folder))


def test_a_killed_server_leaves_no_file(start_server, tmp_path):
    server = start_server(memory="24m", spill_directory=tmp_path / "spill")
    server.connect().execute(f"DECLARE c CURSOR WITH HOLD FOR {WIDE}")
    assert files_open_in(server, tmp_path / "spill")
    server.kill()
    assert list((tmp_path / "spill").iterdir()) == []


def test_the_limit_fails_only_the_query_that_reaches_it(client, folder):
    error = client.error(SHARED.replace(f"({ROWS})", "(100000000)"))
    assert error.sqlstate == "53100"
    assert error.message == f'the spill files in "{folder}" have reached their limit of 100.0 MiB'
    assert rows_of(client, SHARED) == SHARED_TOTALS


def test_an_unwritable_folder_fails_only_queries_that_spill(start_server, tmp_path):
    (tmp_path / "file").touch()
    folder = tmp_path / "file" / "spill"
    server = start_server(memory="24m", spill_directory=folder)
    client = server.connect()
    error = client.error(SHARED)
    assert error.sqlstate == "58030" and str(folder) in error.message
    assert client.value("SELECT count(*) FROM range(10)") == "10"
    wait_until(lambda: "queries that spill will fail" in server.log())


def test_a_limit_on_file_size_fails_only_the_statement(start_server, tmp_path):
    server = start_server(memory="24m", spill_directory=tmp_path / "spill")
    client = server.connect()
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (2**16, 2**16))
    for sql in [
        SHARED,
        f"DECLARE c CURSOR WITH HOLD FOR {WIDE}",
        f"CREATE TEMP TABLE kept AS {WIDE}",
        "SELECT sum(m) FROM (SELECT median(value) OVER () AS m FROM range(2000000))",
        "COPY (FROM range(50000)) TO 'numbers.csv'",
        f"CREATE VIEW v AS SELECT '{'x' * 2**17}'",
    ]:
        assert client.error(sql).sqlstate == "53100", sql[:80]
    assert client.value("SELECT count(*) FROM range(10)") == "10"


@pytest.mark.parametrize(("name", "is_valid"), [("new/spill", True), ("config.yaml/spill", False)])
def test_checking_a_configuration_checks_the_folder_and_makes_none(tmp_path, name, is_valid):
    (tmp_path / "config.yaml").write_text(config_text(tmp_path, spill_directory=name))
    done = run_cli("server", "--config", "config.yaml", "--check", cwd=tmp_path)
    assert (done.returncode == 0) == is_valid
    assert is_valid or f'cannot write in the spill directory "{name}"' in done.stderr
    assert not (tmp_path / "new").exists()


def test_the_flags_apply_to_a_spooled_pipe(tmp_path):
    def count_lines(limit):
        flags = ["--format=csv", "--spill-directory=spool", f"--spill-limit={limit}"]
        sql = "SELECT count(*) AS n FROM read_csv('/dev/stdin')"
        return run_cli(*flags, "-c", sql, cwd=tmp_path, stdin="a\n" + "1\n" * 5000)

    assert count_lines("1m").stdout == "n\n5000\n"
    assert 'the spill files in "spool" have reached their limit' in count_lines("4k").stderr
    assert "expected a size above zero" in count_lines("0").stderr


def test_the_command_may_open_as_many_spill_files_as_the_hard_limit_allows():
    shares = ", ".join(f"t{i} AS MATERIALIZED (FROM range(5000))" for i in range(30))
    reads = " UNION ALL ".join([f"FROM t{i}" for i in range(30)] * 2)
    sql = f"SET operator_memory = '1kB'; WITH {shares} SELECT count(*) FROM ({reads})"
    command = ["prlimit", "--nofile=20:", BINARY, "--format=csv", "-c", sql]
    done = subprocess.run(
        command, check=False, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
    )
    assert done.stdout.endswith("count\n300000\n"), done.stderr


@pytest.mark.threaded
def test_heavy_queries_finish_beside_each_other_and_an_idle_cursor(start_server):
    server = start_server(workers=2, memory="48m")
    idle = server.connect()
    reread = (
        f"WITH t AS MATERIALIZED ({WIDE}) SELECT n FROM t WHERE s > '' UNION ALL SELECT m FROM t"
    )
    idle.execute(f"BEGIN; DECLARE c NO SCROLL CURSOR FOR {reread}; FETCH 1 c")
    clients = [server.connect() for _ in range(4)]
    with ThreadPoolExecutor(len(clients)) as pool:
        answers = list(pool.map(lambda client: rows_of(client, SHARED), clients))
    assert answers == [SHARED_TOTALS] * len(clients)
    assert idle.value("FETCH 1 c") == "1"


@pytest.mark.unsanitized
def test_idle_cursors_leave_room_for_others(start_server):
    server = start_server(workers=1, memory="32m")
    idle, other = server.connect(), server.connect()
    idle.execute("BEGIN")

    def open_cursors():
        for number in range(200):
            rows = 300_000 if number < 4 else 20_000
            sql = f"SELECT value FROM range({rows}) ORDER BY value % 1000, value"
            idle.execute(f"SAVEPOINT s; DECLARE c{number} NO SCROLL CURSOR FOR {sql}")
            idle.execute(f"FETCH 1 c{number}")

    with pytest.raises(QueryError, match="open cursors hold") as refusal:
        open_cursors()
    assert refusal.value.sqlstate == "53200"
    assert other.value("SELECT count(DISTINCT value::text) FROM range(200000)") == "200000"
    idle.execute("ROLLBACK TO s")
    assert idle.value("FETCH 1 c0") == "1000"


@pytest.mark.unsanitized
def test_a_workbook_with_a_huge_directory_counts_against_the_budget(tmp_path):
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w") as archive:
        for number in range(600):
            archive.writestr(f"{number:04000}", "")
    done = run_cli("--memory", "16m", "-c", f"FROM '{tmp_path}/book.xlsx'")
    assert "out of memory" in done.stderr


@pytest.mark.threaded
def test_a_heavy_query_does_not_wait_out_a_long_one(start_server):
    server = start_server(workers=1, memory="128m")
    long, short, watcher = (server.connect() for _ in range(3))
    sleeping = "SELECT value, pg_sleep(value) FROM range(100000000) ORDER BY -value"
    with ThreadPoolExecutor(1) as pool:
        failure = pool.submit(long.error, sleeping)
        running = "FROM system.queries WHERE state = 'running' AND query LIKE 'SELECT value%'"
        wait_until(lambda: watcher.value(f"SELECT count(*) {running}") == "1")
        assert short.value(many_groups(200_000)) == "1"
        watcher.execute(f"SELECT pg_cancel_backend(pid) {running}")
        assert failure.result().sqlstate == "57014"


@pytest.mark.parametrize("options", ["zstd, compression_level 22", "brotli, compression_level 11"])
def test_a_codec_is_held_to_the_budget(client, options):
    rows = "SELECT repeat(value::text, 100) AS s FROM range(5000)"
    copy = f"COPY ({rows}) TO 'codec.parquet' (compression {options})"
    assert client.error(copy).sqlstate == "53200"
