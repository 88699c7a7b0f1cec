"""pgbench with scripts of its user's, in each of its query modes."""

import pytest

pytestmark = pytest.mark.unsanitized

MODES = ["simple", "extended", "prepared"]

# A wrong count divides by zero, which ends the run.
READ_AND_WRITE = """
\\set id random(1, 3)
BEGIN;
SELECT count(*) AS found FROM orders WHERE id <= :id \\gset
\\set check 1 / CASE WHEN :found = :id THEN 1 ELSE 0 END
INSERT INTO visits VALUES (:client_id, :id);
END;
"""

PIPELINE = """
\\startpipeline
INSERT INTO visits VALUES (:client_id, 1);
SELECT count(*) FROM visits WHERE client = :client_id;
\\endpipeline
"""


def run_pgbench(target, mode, script, status=0):
    load = ["--client=2", "--transactions=5", f"--protocol={mode}"]
    return target.run("pgbench", "--no-vacuum", *load, "--file=-", stdin=script, status=status)


@pytest.mark.parametrize(
    ("mode", "script"),
    [(mode, READ_AND_WRITE) for mode in MODES] + [("prepared", PIPELINE)],
    ids=[*MODES, "pipeline"],
)
def test_every_transaction_commits(target, orders, mode, script):
    target.execute("CREATE TABLE visits (client integer, id integer)")
    assert "actually processed: 10/10" in run_pgbench(target, mode, script).stdout
    counts = target.execute("SELECT client, count(*) FROM visits GROUP BY 1 ORDER BY 1")
    assert counts == [("0", "5"), ("1", "5")]


@pytest.mark.parametrize("mode", MODES)
def test_an_error_ends_the_run(target, mode):
    assert "division by zero" in run_pgbench(target, mode, "SELECT 1 / 0;", status=2).stderr


def test_its_own_tables_and_script_run_once_keys_may_be_ignored(target):
    options = target.options + (" -cignore_keys=on" if target.is_tarn else "")
    conninfo = f"options='{options}'"
    done = target.run("pgbench", "--initialize", "--quiet", conninfo)
    assert ("PRIMARY KEY is ignored" in done.stderr) == target.is_tarn
    target.run("pgbench", "--transactions=2", "--protocol=prepared", conninfo)
    totals = "SELECT count(*), sum(abalance) = (SELECT sum(delta) FROM pgbench_history)"
    assert target.execute(f"{totals} FROM pgbench_accounts") == [("100000", "t")]
