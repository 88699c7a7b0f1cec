"""The tarn command: its arguments, output formats, errors and exit codes."""

import csv
import io
import json
import signal
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.binary import BINARY, TIMEOUT_SECONDS, check_no_sanitizer_report, environment, run_cli

ENDLESS_WORK = "SELECT count(*) FROM range(1000000000000000) WHERE value % 7 = value % 11"


def output(*args, **options):
    process = run_cli(*args, **options)
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


def start(*args):
    return subprocess.Popen([BINARY, *args], stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def finish(process):
    errors = process.communicate(timeout=TIMEOUT_SECONDS)[1].decode()
    check_no_sanitizer_report(errors)
    return process.returncode, errors


def test_help_and_version():
    assert "tarn server --config FILE" in output("server", "--help")
    assert output("--version").startswith("tarn 0.")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["open", ".", "--kind", "iceberg"], "--kind iceberg: expected a URL that starts with"),
        (["open", ".", "--warehouse", "w"], "--warehouse needs --kind iceberg"),
        (["open", ".", "--property", "a=b"], "--property needs --kind iceberg"),
        (["open", ".", "--property", "a"], "--property: expected KEY=VALUE"),
        (["--kind", "iceberg"], '--kind iceberg needs "open" and a URL'),
        (["open", "-c", "SELECT 1"], "needs a LOCATION"),
        (["open", "a", "b"], 'unexpected argument "b"'),
        (["serve"], 'unknown command "serve"'),
        (["--fast"], 'unknown option "--fast"'),
        (["-c"], "-c needs a value"),
        (["--format=xml"], 'arrow or plain, not "xml"'),
        (["--workers", "0"], "--workers: expected a whole number"),
        (["--memory", "lots"], "--memory: expected a size"),
        (["server"], "needs --config"),
        (["server", "--config", "c", "--workers", "1"], "does not take --workers"),
        (["--config", "c", "-c", "SELECT 1"], 'only "server" takes --config'),
    ],
)
def test_bad_usage_exits_with_2(args, message):
    process = run_cli(*args)
    assert (process.returncode, process.stdout) == (2, "")
    assert message in process.stderr


def test_tables_look_as_in_psql():
    rows = r"(1, 'a', 1.5), (1000, E'two\nlines', NULL), (NULL, E'日本\té\x1b', -20.5)"
    assert output("-c", f"SELECT * FROM (VALUES {rows}) AS t(n, name, x)").split("\n") == [
        "  n   |     name      |   x   ",
        "------+---------------+-------",
        "    1 | a             |   1.5",
        " 1000 | two          +|      ",
        "      | lines         | ",
        "      | 日本    é\\x1B | -20.5",
        "(3 rows)",
        "",
        "",
    ]
    assert output("-c", "SELECT 1 AS a WHERE false; SET batch_rows = 1; SELECT") == (
        " a \n---\n(0 rows)\n\nSET\n--\n(1 row)\n\n"
    )


def test_csv_is_quoted_as_by_copy():
    cells = r"""NULL AS n, '' AS e, 'a,b' AS "c,", 'say "hi"' AS q, E'x\ny' AS l, ' s ' AS s"""
    assert output("--format", "csv", "-c", f"SELECT {cells}") == (
        'n,e,"c,",q,l,s\n,"","a,b","say ""hi""","x\ny", s \n'
    )
    assert output("--format=csv", "-c", r"SELECT '\.' AS a") == 'a\n"\\."\n'
    assert output("--format=csv", "-c", "SELECT 1 AS a WHERE false") == "a\n"


def test_the_other_formats():
    def printed(name, sql="SELECT 1 AS a, E'x|\\t*y_z*\\n' AS a, NULL::date AS d"):
        return output("--format", name, "-c", sql)

    row = {"a": 1, "a_1": "x|\t*y_z*\n", "d": None}
    assert json.loads(printed("json")) == [row]
    assert json.loads(printed("json", "SELECT 1 WHERE false")) == []
    numbers = [{"value": n} for n in range(3000)]
    assert json.loads(printed("json", "FROM range(3000)")) == numbers
    assert [json.loads(n) for n in printed("jsonl", "FROM range(3000)").splitlines()] == numbers
    assert printed("tsv") == 'a\ta\td\n1\t"x|\t*y_z*\n"\t\n'
    assert printed("plain", """SELECT '"a"', 2""") == '"a"\t2\n'
    assert printed("markdown") == "| a | a | d |\n|--:|---|---|\n| 1 | x\\|\t\\*y_z\\*<br> |  |\n\n"


def test_a_plan_that_is_a_document_has_no_frame():
    assert output("-c", "EXPLAIN (ANALYZE, FORMAT html) SELECT 1").startswith("<!DOCTYPE html>")
    assert json.loads(output("-c", "EXPLAIN (FORMAT json) SELECT 1"))


@pytest.mark.parametrize("count", [0, 5000])
def test_arrow_output(count):
    sql = f"SELECT value AS n, 'x' AS s FROM range({count})"
    stream = subprocess.check_output([BINARY, "--format", "arrow", "-c", sql])
    table = pa.ipc.open_stream(stream).read_all()
    assert table.to_pydict() == {"n": list(range(count)), "s": ["x"] * count}


def test_long_results_stream_within_a_small_budget():
    count = 100000
    text = "x" * 100
    args = ("--memory", "8m", "--workers", "1", "-c", f"SELECT value, '{text}' FROM range({count})")
    expected = [[str(n), text] for n in range(count)]
    assert list(csv.reader(io.StringIO(output("--format", "csv", *args))))[1:] == expected
    lines = output(*args).splitlines()
    assert [line.strip().split(" | ") for line in lines[2:-2]] == expected
    assert lines[-2] == f"({count} rows)"


def test_scripts_share_a_connection_and_stop_at_the_first_error():
    scripts = ["SET batch_rows = 5", "SHOW batch_rows; SELECT 1 / 0", "SELECT 2"]
    process = run_cli("--format", "csv", *(arg for sql in scripts for arg in ("-c", sql)))
    assert (process.returncode, process.stdout) == (1, "batch_rows\n5\n")
    assert process.stderr.startswith("ERROR:  22012: division by zero\n")


def test_an_error_shows_its_line_with_a_caret():
    lines = run_cli("-c", "SELECT 1,\r\n\t'日本', nope\r\nFROM range(1)").stderr.splitlines()
    assert lines[:3] == [
        'ERROR:  42703: column "nope" does not exist',
        "LINE 2:  '日本', nope",
        "                 ^",
    ]
    _, line, caret, *_ = run_cli("-c", f"SELECT {'1, ' * 99} nope {', 1' * 99}").stderr.splitlines()
    assert len(line) < 140 and line[caret.index("^") :].startswith("nope")
    assert "HINT:  Available values" in run_cli("-c", "SET aggregate_strategy = x").stderr


def test_the_datastore_is_the_working_directory_or_the_location(tmp_path):
    pq.write_table(pa.table({"n": [1, 2]}), tmp_path / "t.parquet")
    args = ("--format", "csv", "-c", "SELECT sum(n) FROM t")
    assert output(*args, cwd=tmp_path) == output("open", tmp_path, *args) == "sum\n3\n"
    for location, message in (
        ("absent", "there is no folder"),
        ("t.parquet", "SELECT * FROM 't.parquet'"),
        ("t.parquet", "is not a folder"),
    ):
        process = run_cli("open", location, *args, cwd=tmp_path)
        assert process.returncode == 1 and message in process.stderr


def test_an_unknown_cpu_level_is_refused():
    process = run_cli("-c", "SELECT 1", env={"TARN_CPU_LEVEL": "warp"})
    assert process.returncode == 1 and "warp" in process.stderr


@pytest.mark.parametrize("sql", ["SELECT * FROM range(1000000000000000)", ENDLESS_WORK])
def test_a_closed_pipe_ends_it_quietly(sql):
    with start("--format", "csv", "-c", "SELECT 1", "-c", sql) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(TIMEOUT_SECONDS) == 0
        assert process.stderr.read() == b""


def test_a_full_disk_is_an_error():
    with open("/dev/full", "wb") as full:
        process = subprocess.Popen([BINARY, "-c", "SELECT 1"], stdout=full, stderr=subprocess.PIPE)
    status, errors = finish(process)
    assert status == 1 and "No space left" in errors


@pytest.mark.threaded
def test_ctrl_c_cancels():
    process = start("-c", "SELECT 1", "-c", ENDLESS_WORK)
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert finish(process) == (1, "ERROR:  57014: canceling statement due to user request\n")


def test_a_tilde_is_the_home_folder(tmp_path):
    script = r"""
        COPY (SELECT 1 AS a) TO '~/one.csv';
        \copy (SELECT 2 AS a) TO ~/two.csv WITH (FORMAT csv, HEADER)
        CREATE TEMP TABLE t AS FROM '~/*.csv';
        COPY t FROM '~/two.csv' (HEADER);
        \o ~/sum
        SELECT sum(a) FROM t;"""
    (tmp_path / "script.sql").write_text(script)
    process = run_cli("--format=plain", "-c", r"\i ~/script.sql", env={"HOME": str(tmp_path)})
    assert (process.stderr, (tmp_path / "sum").read_text()) == ("", "5\n")


def test_a_path_in_the_place_of_a_command_gets_a_hint(tmp_path):
    (tmp_path / "a.csv").touch()
    assert "run: tarn open ." in run_cli(".", cwd=tmp_path).stderr
    assert "FROM 'a.csv'" in run_cli("a.csv", cwd=tmp_path).stderr


def test_a_script_that_forgets_to_commit_is_told():
    process = run_cli("-c", "BEGIN", "-c", "CREATE TABLE t (a int)")
    assert (process.returncode, process.stderr) == (0, "The open transaction is rolled back.\n")


def test_no_file_takes_the_place_of_a_closed_stream(tmp_path):
    script = '"$0" -c "\\o out" -c "SELECT nope" <&- >&- 2>&-'
    subprocess.run(["sh", "-c", script, BINARY], cwd=tmp_path, env=environment(), check=False)
    assert (tmp_path / "out").read_text() == ""
