"""Kills tarn, cuts its power or fills its disk at every file operation of a change."""

import random
import shutil
import signal
from dataclasses import dataclass

import pytest

from support import datastore
from support.power_loss import lose_power, operations

ROWS = (
    "SELECT (SELECT list(x ORDER BY x) FROM a)::text || (SELECT list(x ORDER BY x) FROM b)::text"
    " AS state"
)
ROW_OR_ZERO = "CREATE TABLE IF NOT EXISTS a AS SELECT 0 AS x; SELECT x AS state FROM a"
TWO_TABLES = [
    "CREATE TABLE a AS SELECT 1 AS x; CREATE TABLE b AS SELECT 2 AS x",
    "INSERT INTO a VALUES (3)",
]


@dataclass
class Scenario:
    setup: list[str]
    change: str
    query: str
    before: str
    after: str


SCENARIOS = {
    "first commit": Scenario([], "CREATE TABLE a AS SELECT 1 AS x", ROW_OR_ZERO, "0", "1"),
    "commit": Scenario(
        TWO_TABLES,
        "DELETE FROM a WHERE x = 3; INSERT INTO b VALUES (3)",
        ROWS,
        "{1,3}{2}",
        "{1}{2,3}",
    ),
    "compaction": Scenario(TWO_TABLES, "COMPACT a FINAL", ROWS, "{1,3}{2}", "{1,3}{2}"),
    "vacuum": Scenario(
        [*TWO_TABLES, "UPDATE b SET x = 4; CREATE TABLE c (x int)", "DROP TABLE c"],
        "VACUUM FULL",
        ROWS,
        "{1,3}{4}",
        "{1,3}{4}",
    ),
}


class Trial:
    """Runs a scenario's change again and again, each time on the datastore as it was set up."""

    def __init__(self, scenario, tmp_path):
        self.scenario = scenario
        self.folder = tmp_path / "store"
        self.pristine = tmp_path / "pristine"
        self.trace = tmp_path / "trace"
        self.folder.mkdir()
        datastore.run(self.folder, "SELECT 1", *scenario.setup)
        shutil.copytree(self.folder, self.pristine)
        assert self.change("").returncode == 0
        self.operation_count = len(operations(self.trace))

    def change(self, fault):
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self.pristine, self.folder)
        self.trace.unlink(missing_ok=True)
        env = {"TARN_IO_FAULT": fault, "TARN_IO_TRACE": str(self.trace)}
        return datastore.attempt(self.folder, self.scenario.change, env=env)

    def state(self):
        """What a new process sees. A vacuum must leave that as it is, and remove all the debris."""
        query = self.scenario.query
        _, first, _, second = datastore.run(self.folder, query, "VACUUM FULL", query)
        assert first == second
        for table in self.folder.glob("_tarn/tables/*"):
            [snapshot] = datastore.exported(table)["snapshots"]
            data_files = int(snapshot["summary"]["total-data-files"])
            assert len(datastore.files(table / "data")) == data_files
        assert not list(self.folder.rglob("*.tmp"))
        return first.strip('"')

    def is_committed(self):
        return len(datastore.entries(self.folder)) > len(datastore.entries(self.pristine))

    def expected(self):
        return self.scenario.after if self.is_committed() else self.scenario.before

    def faults(self, kind, step=1):
        """A failed try at creating a file counts too, so this goes a little past the trace."""
        return [f"{kind}:{number}" for number in range(1, self.operation_count + 4, step)]


@pytest.fixture(params=SCENARIOS)
def trial(request, tmp_path):
    return Trial(SCENARIOS[request.param], tmp_path)


@pytest.mark.unsanitized
def test_a_kill_at_any_operation_shows_all_or_nothing(trial):
    statuses = []
    for fault in trial.faults("kill"):
        statuses.append(trial.change(fault).returncode)
        expected = trial.expected()
        assert trial.state() == expected, fault
    assert statuses[0] == -signal.SIGKILL
    assert statuses[-1] == 0
    assert expected == trial.scenario.after


@pytest.mark.unsanitized
@pytest.mark.parametrize("seed", datastore.random_seeds(1))
def test_a_loss_of_power_at_any_operation_shows_all_or_nothing(trial, seed):
    """The entry's name outlives all others, which is the worst case. Later seeds draw lots."""
    chance = random.Random(seed)

    def keeps_name(path):
        return chance.random() < 0.5 if seed else path.parent.name == "log"

    for fault in trial.faults("kill"):
        trial.change(fault)
        lose_power(trial.folder, trial.pristine, trial.trace, keeps_name)
        expected = trial.expected()
        assert trial.state() == expected, fault


def test_an_acknowledged_change_outlasts_a_loss_of_power(trial):
    assert trial.change("").returncode == 0
    lose_power(trial.folder, trial.pristine, trial.trace, keeps_name=lambda _: False)
    assert trial.is_committed()
    assert trial.state() == trial.scenario.after


@pytest.mark.unsanitized
def test_a_full_disk_at_any_operation_changes_nothing_or_commits(trial):
    for fault in trial.faults("full"):
        process = trial.change(fault)
        check_failure(trial, process, "No space left on device")


def test_an_io_error_changes_nothing_or_commits(trial):
    for fault in trial.faults("fail", step=7):
        check_failure(trial, trial.change(fault), "Input/output error")


def check_failure(trial, process, reason):
    assert process.returncode == 0 or reason in process.stderr, process.stderr
    is_vacuum = trial.scenario.change.startswith("VACUUM")
    if not is_vacuum:
        acknowledged = process.returncode == 0 or "is committed" in process.stderr
        assert trial.is_committed() == acknowledged
    if is_vacuum or trial.is_committed():
        assert trial.state() == trial.scenario.after
    else:
        now = {path.relative_to(trial.folder) for path in datastore.files(trial.folder)}
        assert now == {path.relative_to(trial.pristine) for path in datastore.files(trial.pristine)}
