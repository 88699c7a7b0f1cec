"""The shell as a person meets it, on a pseudo-terminal."""

import contextlib
import gzip
import re
import termios

import pytest

from support.terminal import Terminal, without_escapes

ENDLESS_WORK = "SELECT count(*) FROM range(1000000000000000) WHERE value % 7 = value % 11;"
UP, CTRL_C, CTRL_D = "\x1b[A", "\x03", "\x04"


@pytest.fixture
def terminal(tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(
            contextlib.closing(Terminal(*args, cwd=tmp_path, **options))
        )


@pytest.fixture
def start(terminal):
    def start_shell(*args, **options):
        started = terminal(*args, **options)
        started.await_prompt()
        return started

    return start_shell


@pytest.fixture
def shell(start):
    """A shell that prints bare values."""
    return start("--format", "plain")


def leave(shell, keys=CTRL_D):
    shell.type(keys)
    assert shell.finish()[0] == 0


def test_the_prompt_shows_what_is_open(shell):
    for line, prompt in [
        ("SELECT -- ;", "tarn->"),
        ("/* ; /* */", "tarn*>"),
        ("*/ 'a;", "tarn'>"),
        (r"\q' AS " + '"b;', 'tarn">'),
        ('", $x$;', "tarn$>"),
    ]:
        assert (shell.enter(line), shell.prompt) == ([], prompt)
    assert shell.enter("$$é$x$; BEGIN;") == ["a;", "\\q\t;", "$$é", "BEGIN"]
    assert shell.prompt == "tarn=*>"
    assert shell.enter("SELECT nope; SELECT 2;") == [
        'ERROR:  42703: column "nope" does not exist',
        "LINE 1: SELECT nope;",
        "               ^",
    ]
    assert shell.prompt == "tarn=!>"
    leave(shell, "quit;\r")


@pytest.mark.threaded
def test_ctrl_c_cancels_or_clears_and_keeps_the_shell(shell):
    shell.type(ENDLESS_WORK + " SELECT 'never';\r")
    shell.expect(r" 0% (░)+ \d+s so far, estimate [^\r]+ more")
    shell.type(CTRL_C)
    assert shell.expect("user request\r\n").count("never") == 0
    assert shell.await_prompt() == []
    shell.enter("SELECT 'open")
    shell.type("and more")
    shell.expect("more")
    shell.type(CTRL_C)
    shell.await_prompt()
    assert (shell.enter("SELECT 1;"), shell.prompt) == (["1"], "tarn=>")
    leave(shell)


def test_the_bar_counts_finished_work_even_within_a_change(start):
    shell = start("--workers", "1")
    # The branches have as many rows, but the second takes thousands of times as long.
    quick = "SELECT value FROM range(10000000) WHERE value % 1000003 = 7"
    slow = "SELECT value FROM range(10000000) WHERE md5(repeat(value::text, 999)) = ''"
    shell.type(f"CREATE TABLE t AS {quick} UNION ALL {slow};\r")
    shell.expect(r"(49|5\d)% (█){11,14}(░){10,13} \d+s so far")


def test_the_bar_follows_the_typing_of_a_csv_file(start, tmp_path):
    with gzip.open(tmp_path / "part.gz", "wb") as part:
        part.write(b"1,2024-01-01,0.5\n" * 1_000_000)
    (tmp_path / "long.csv.gz").write_bytes((tmp_path / "part.gz").read_bytes() * 200)
    shell = start("--workers", "1")
    shell.type("DESCRIBE 'long.csv.gz';\r")
    shell.expect(r"\d% (█|░){24} \d+s so far")
    shell.type(CTRL_C)
    shell.expect("user request")


def test_watch_repeats_a_statement_until_ctrl_c(shell):
    assert shell.enter("SELECT 6 * 7 \\p") == ["SELECT 6 * 7"]
    shell.type("\\watch 0.01\r")
    shell.expect(r"(42\r\n){3}")
    shell.type(CTRL_C)
    shell.await_prompt()
    assert shell.enter("\\p") == ["SELECT 6 * 7"]
    assert "expected seconds" in shell.enter("\\watch soon")[0]
    assert shell.enter("SELECT 1 / 0 \\watch") == ["ERROR:  22012: division by zero"]


def test_a_paste_keeps_its_tabs_and_waits_for_enter(shell):
    lines = shell.enter("\x1b[200~SELECT\tlength('a\tb'),\r\n\t'日本';\rSELECT 2;\x1b[201~")
    assert lines[-2:] == ["3\t日本", "2"]
    assert shell.enter("SELECT\tlength('a\tb');") == ["3"]
    lines = shell.enter("\x1b[200~SELECT 1 / 0;\rSELECT 2;\x1b[201~")
    assert lines[-1] == "ERROR:  22012: division by zero"


def test_history_is_private_shared_and_keeps_no_password(start, tmp_path):
    first, second = start("--format", "plain"), start()
    second.enter("SELECT 'other';")
    first.enter("SELECT 40 +")
    first.enter("2;")
    first.enter("CREATE USER u")
    first.enter("PASSWORD 'hunter2';")
    leave(first)
    saved = tmp_path / "history"
    assert saved.stat().st_mode & 0o777 == 0o600
    assert "other" in saved.read_text() and "hunter2" not in saved.read_text()
    assert start("--format", "plain").enter(UP)[-1] == "42"


def test_a_file_that_is_no_history_is_left_alone(start, tmp_path):
    (tmp_path / "history").write_text("notes\n")
    start().enter("SELECT 1;")
    assert (tmp_path / "history").read_text() == "notes\n"


def test_tab_completes(shell, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / "it's.csv").write_text("altitude\n7\n")
    shell.enter('CREATE TABLE orders AS SELECT 1 AS "Unit price", 2 AS quota_a, 3 AS quota_b;')

    def completed(*parts):
        for keys, shown in zip(parts[::2], parts[1::2], strict=False):
            shell.type(keys + "\t")
            shell.expect(shown)
        return shell.enter(parts[-1])

    assert completed("sel", "ect", "regexp_rep", r"lace\(", "'a', 'a', 'b');") == ["b"]
    assert completed("SELECT * FROM ord", "ers", "WHERE orders.un", 'price"', "= 1;") == ["1\t2\t3"]
    back = "\x02" * len(" FROM orders;")
    assert (
        completed(f"SELECT quot FROM orders;{back}a", "_", "", "quota_a  quota_b", "b")[-1] == "3"
    )
    assert completed("FROM 'fol", "der/", "", "csv'", " WHERE alti", "tude", " = 7;") == ["7"]
    assert completed("\\tim", "ing", "off") == ["Timing is off."]

    shell.enter("BEGIN;")
    assert completed("SELECT 1 FROM absent WHERE coales", "ce", "\x15COMMIT;") == ["COMMIT"]


def test_a_table_measures_wide_and_combining_characters(start):
    rows = r"(1, '日本語'), (NULL, U&'e\0301'), (300, E'a\nb')"
    assert start().enter(f"VALUES {rows};") == [
        "┌─────────┬─────────┐",
        "│ column1 │ column2 │",
        "├─────────┼─────────┤",
        "│       1 │ 日本語  │",
        "│    NULL │ e\u0301       │",
        "│     300 │ a\\nb    │",
        "└─────────┴─────────┘",
        "(3 rows)",
    ]


def test_a_table_fits_the_terminal(start):
    shell = start()
    columns = ", ".join(f"{n}000000 AS c{n}" for n in range(1, 10))
    shell.enter(f"CREATE VIEW v AS SELECT repeat('語', 99) AS t, {columns};")
    shell.resize(50)
    assert shell.enter("FROM v;")[-4:] == [
        "├────────────────────────┼─────────┼───┼─────────┤",
        "│ 語語語語語語語語語語…  │ 1000000 │ … │ 9000000 │",
        "└────────────────────────┴─────────┴───┴─────────┘",
        "(1 row; 10 columns, 3 shown)",
    ]


def test_a_long_result_shows_its_ends_within_a_small_budget(start):
    shell = start("--max-rows", "4", "--memory", "8m")
    lines = shell.enter("SELECT value, 'x' FROM range(3000001);")
    shown = [line.split("│")[1].strip() for line in lines if line.startswith("│")]
    assert shown == ["value", "0", "1", "⋮", "2999999", "3000000"]
    assert lines[-1] == "(3000001 rows, 4 shown)"
    shell.enter(r"\pset maxrows 0")
    assert len(shell.enter("FROM range(50);")) == 55


def test_no_control_character_reaches_the_terminal(terminal):
    evil = "\x1b]0;x\x07\x9b\u202e"
    query = f"""SELECT '{evil}' AS "{evil}" """
    scripts = []
    for name in ("table", "csv", "tsv", "json", "jsonl", "markdown", "plain"):
        scripts += [rf"\format {name}", query]
    scripts += [r"\format table", r"\x", query, f"COPY ({query}) TO STDOUT", f"EXPLAIN {query}"]
    scripts += [f'CREATE VIEW "{evil}" AS {query}', r"\d+ *x*", f"SELECT '{evil}'::int"]
    run = terminal(*(word for sql in scripts for word in ("-c", sql)), env={"NO_COLOR": "1"})
    status, text = run.finish()
    assert status == 1 and "22P02" in text and r"\x1B]0;x\x07\u009B\u202E" in text
    assert not re.search("[\x1b\x07\x9b\u202e]", re.sub("\r[^\r]*\x1b\\[K", "", text))


def test_colour_and_binary_output(terminal):
    assert "\x1b[1mname\x1b[0m" in terminal("-c", "SELECT 1 AS name").finish()[1]
    status, text = terminal("--format", "arrow", "-c", "SELECT 1").finish()
    assert status == 1 and "cannot write binary data to a terminal" in without_escapes(text)


def test_copy_reads_typed_rows(shell):
    shell.enter("CREATE TABLE t (a int, b text);")
    shell.enter("COPY t FROM STDIN;")
    shell.enter("1\tx")
    assert shell.enter("\\.")[-1] == "COPY 1"
    assert shell.enter("FROM t;") == ["1\tx"]


def test_the_editor_runs_only_what_it_saves(start):
    shell = start("--format", "plain", env={"VISUAL": "sed -i s/1/2/"})
    shell.enter("SELECT 1;")
    assert shell.enter(r"\e") == ["2"]
    shell = start("--format", "plain", env={"VISUAL": "true"})
    shell.enter("SELECT 1;")
    assert shell.enter(r"\e") == []


def test_sigterm_leaves_the_terminal_as_it_was(shell):
    shell.process.terminate()
    shell.finish()
    assert termios.tcgetattr(shell.master)[3] & termios.ECHO


def test_open_makes_its_folder_only_to_store(start, tmp_path):
    shell = start("open", "store", "--kind", "pivotlake", "--format", "plain")
    assert shell.enter(r"\dt") == [] and not (tmp_path / "store").exists()
    shell.enter("CREATE TABLE t AS SELECT 5;")
    leave(shell, "\\q\r")
    assert start("open", "store", "--format", "plain").enter("FROM t;") == ["5"]


def test_only_a_table_that_would_be_cut_is_expanded_automatically(start):
    shell = start(columns=20)
    assert shell.enter("\\x auto") == ["Expanded display is used automatically."]
    assert "│ " + "x" * 16 + " │" in shell.enter("SELECT repeat('x', 16) a;")
    assert "-[ RECORD 1 ]------------" in shell.enter("SELECT repeat('x', 17) a;")


def test_the_pager_gets_the_whole_result_made_safe(start, tmp_path):
    (tmp_path / ".tarnrc").write_text("\\pset pager on\n")
    shell = start(env={"PAGER": "cat > paged"})
    assert shell.enter("SELECT value, repeat('x', 200) || chr(27) s, NULL n FROM range(100);") == []
    lines = (tmp_path / "paged").read_text().splitlines()
    assert lines[-3:] == ["    99 | " + "x" * 200 + "\\x1B | NULL", "(100 rows)", ""]


def test_leaving_the_pager_stops_a_query_but_fails_no_transaction(start):
    shell = start("--format", "plain", env={"PAGER": "head -n 2"})
    shell.enter("\\pset pager on")
    assert shell.enter("FROM range(1000000000000000);") == ["0", "1"]
    shell.enter("BEGIN;")
    assert (shell.enter("FROM range(300000);"), shell.prompt) == (["0", "1"], "tarn=*>")


def test_a_pager_that_cannot_run_is_named(start):
    shell = start(env={"PAGER": "absent-pager"})
    shell.enter("\\pset pager on")
    assert '"absent-pager" failed with exit code 127' in shell.enter("SELECT 1;")[-1]
