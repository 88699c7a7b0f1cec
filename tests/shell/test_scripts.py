"""Scripts from -f and standard input, and the backslash commands."""

import re
import subprocess

import pytest

from support.binary import BINARY, REPOSITORY, TIMEOUT_SECONDS, run_cli


@pytest.fixture
def run(tmp_path):
    def run_script(script, *args):
        process = run_cli("--format", "plain", *args, stdin=script, cwd=tmp_path)
        assert (process.returncode, process.stderr) == (0, "")
        return process.stdout.splitlines()

    return run_script


def test_statements_are_split_as_the_parser_reads_them(run):
    script = (
        "\ufeff/* a;\n /* b; */ */ SELECT ';' AS \";\"; SELECT E'\\';'\r\n"
        "'\\';'; -- c;\n;; SELECT $a$;\n$$;$a$; SELECT\n\\echo 'it''s  so' far\n4 \\g\nSELECT 5"
    )
    assert run(script) == [";", "';';", ";", "$$;", "it's  so far", "4", "5"]
    assert run("SELECT 1; quit; SELECT 2;") == ["1"]


def test_a_script_stops_at_its_first_error_and_keeps_what_came_before(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "a.sql").write_text(
        "CREATE TABLE t AS SELECT 1;\n\\ir b.sql\nDROP TABLE t;"
    )
    (tmp_path / "sub" / "b.sql").write_text("-- one\n\nSELECT 1,\n  nope;\nDROP TABLE t;")
    process = run_cli("open", "store", "-f", "sub/a.sql", "-c", "DROP TABLE t", cwd=tmp_path)
    assert process.returncode == 1
    assert process.stderr.splitlines() == [
        'sub/b.sql:3: ERROR:  42703: column "nope" does not exist',
        "LINE 4:   nope;",
        "          ^",
    ]
    assert run_cli("open", "store", "-c", "FROM t", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("SELECT 'a;\n", "unterminated quoted string"),
        ("/* a", "unterminated /* comment"),
        ("SELECT 1x,\n2;", "trailing junk"),
        ("\nSELECT '\udcff';", "stdin:2: ERROR:  22021"),
        ("\\nope", "unknown command \\nope"),
        ("\\x maybe", 'expected on or off, not "maybe"'),
        ("\\q now", '\\q does not take "now"'),
        ("\\i absent", 'could not open "absent"'),
        ("\\i .", "Is a directory"),
        ("\\o self\n\\format plain\nSELECT '\\i self';\n\\i self", "more than 32 deep"),
        ("\\d x'; SELECT 1; --", "no relation is named"),
        ("\\copy t", "needs FROM or TO"),
        ("\\! exit 3", "exit code 3"),
    ],
)
def test_bad_input(script, message, tmp_path):
    process = run_cli(stdin=script, cwd=tmp_path)
    assert (process.returncode, process.stdout) == (1, "")
    assert message in process.stderr and process.stderr.count("ERROR") == 1


def test_each_statement_is_answered_before_the_input_ends():
    command = [BINARY, "--format", "plain"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for n in range(2):
            process.stdin.write(b"SELECT %d;\n" % n)
            process.stdin.flush()
            assert process.stdout.readline() == b"%d\n" % n
        process.stdin.close()
        assert process.wait(TIMEOUT_SECONDS) == 0


def test_listing_and_describing(run, tmp_path):
    (tmp_path / "f.csv").write_text("n\n1\n")
    (tmp_path / "setup.sql").write_text(
        """CREATE SCHEMA s; CREATE TABLE s."a.b'" (n int NOT NULL DEFAULT 3, t text);
        CREATE TABLE u AS SELECT 1 AS k; CREATE VIEW v AS SELECT 2 AS two;"""
    )
    expected = {
        r"\d": ["public\tu\ttable", "public\tv\tview", "s\ta.b'\ttable"],
        r"\dt S.*": ["s\ta.b'\ttable"],
        r"\dv;": ["public\tv\tview"],
        r'''\d "a.b'"''': ["n\tinteger\tnot null\t3", "t\ttext\t\t"],
        r"\d 'f.csv'": ["n\tbigint"],
        r"\sv v": [" SELECT 2 AS two;"],
        r"\dn": ["public", "s"],
        r"\df null?f": ["nullif\t(a any, b any) -> any"],
        r"\h truncate": ["TRUNCATE table, ..."],
    }
    lines = run("\n".join([r"\i setup.sql", *expected]))
    assert lines == [line for answer in expected.values() for line in answer]
    text = "\n".join(run("\\i setup.sql\n\\dt+ u\n\\l\n\\h NULLIF\n\\?"))
    assert re.search("u\ttable\t1\t.*default\tpivotlake.*nullif.3, 0. gives 3.*timing", text, re.S)


def test_settings_and_output_files(run, tmp_path):
    script = (
        "\\format table\n\\pset null ?\n\\o out\nSELECT 1 AS a, NULL AS bb \\gx\n\\o\n\\echo hi"
    )
    assert run(script) == ["hi"]
    assert (tmp_path / "out").read_text().splitlines()[1:4] == ["a  | 1", "bb | ?", "(1 row)"]
    timed = run_cli("-c", r"\timing", "-c", "SELECT 1")
    assert re.fullmatch(r"Time: \d+\.\d{3} ms\n", timed.stderr)


def test_copy_with_files_and_with_rows_in_the_script(run, tmp_path):
    script = r"""CREATE TABLE t (a int, b text);
        COPY t FROM STDIN CSV;
1,x;
2,
\.
        \copy (SELECT * FROM t) TO 'it''s.txt' WITH (DELIMITER '|', NULL 'none')
        \copy t (a, b) FROM 'it''s.txt' WITH (FORMAT text, DELIMITER '|', NULL 'none');
        \copy t TO t.arrows (FORMAT arrow)
        \copy t FROM t.arrows (FORMAT arrow)
        SELECT sum(a), count(b) FROM t"""
    assert run(script) == ["12\t4"]
    assert (tmp_path / "it's.txt").read_text() == "1|x;\n2|none\n"
    failed = run_cli("-c", r"\copy (SELECT 1 / 0) TO 'it''s.txt'", cwd=tmp_path)
    assert failed.returncode == 1 and (tmp_path / "it's.txt").read_text() == "1|x;\n2|none\n"


def test_the_manual_page_has_every_option_and_command():
    source = (REPOSITORY / "docs/interfaces/tarn.1").read_text()
    page = source.replace("\\-", "-").replace("\\e", "\\")
    options = re.findall(r"--[a-z-]+", run_cli("--help").stdout)
    commands = re.findall(r"^  (\\\S+)", run_cli("-c", r"\?").stdout, re.M)
    assert options and commands
    assert [name for name in options + commands if name not in page] == []
