"""Errors, cancellation, and workers and nodes that die. Only the cluster's own are killed."""

import contextlib
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tarn
from support.binary import TIMEOUT_SECONDS
from support.datastore import is_long_run
from support.workloads import ENDLESS_WORK
from tarn.ray import _scheduler

ROWS = 1_200_000
SLOW_ROWS = f"SELECT value AS n, md5(value::text) AS digest FROM range({ROWS})"
ON_A_NODE = r"on node 127\.0\.0\.1 \([0-9a-f]{8}\): "


def busy_workers(nodes, stage=0):
    """The children of the nodes' raylets that Ray shows as running a task of that stage."""
    found = []
    for node in nodes:
        raylet = node.all_processes["raylet"][0].process.pid
        for listing in Path(f"/proc/{raylet}/task").glob("*/children"):
            with contextlib.suppress(OSError):
                for pid in listing.read_text().split():
                    if f"tarn stage {stage}" in Path(f"/proc/{pid}/cmdline").read_text():
                        found.append(int(pid))
    return found


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return value


def run_and_kill(cluster, call, is_due=lambda: True, stage=0):
    nodes = cluster.cluster.list_all_nodes()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(call)
        victims = wait_until(lambda: running.done() or (is_due() and busy_workers(nodes, stage)))
        assert not running.done(), f"it ended too soon, with {running.result()}"
        os.kill(victims[0], signal.SIGKILL)
        return running.result()


@pytest.fixture
def submissions(monkeypatch):
    """The stage and number of each task that the driver submits."""
    submitted, submit = [], _scheduler._Attempt._submit

    def note(self, stage, number, *rest):
        submitted.append((stage, number))
        submit(self, stage, number, *rest)

    monkeypatch.setattr(_scheduler._Attempt, "_submit", note)
    return submitted


def test_an_error_in_a_task_is_that_of_one_process(submissions, capfd):
    sql = "SELECT value % 5, sum(1 / (value - 250000)) FROM range(300000) GROUP BY 1"
    with pytest.raises(tarn.DataError) as alone:
        tarn.connect().execute(sql).fetchall()
    with pytest.raises(tarn.DataError) as caught:
        tarn.ray.query(sql, partitions=3)
    assert (str(caught.value), caught.value.sqlstate) == (str(alone.value), "22012")
    assert caught.value.__cause__ is None
    assert len(submissions) == len(set(submissions))
    assert capfd.readouterr() == ("", "")


def test_an_error_in_planning_starts_no_task(submissions):
    with pytest.raises(tarn.ProgrammingError, match=r"LINE 1: SELECT nothing") as caught:
        tarn.ray.query("SELECT nothing FROM range(3)")
    assert (caught.value.sqlstate, submissions) == ("42703", [])


def test_a_file_that_a_worker_cannot_reach_is_named(tmp_path, monkeypatch):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"n": [1, 2, 3]}), path)
    submit = _scheduler._Attempt._submit

    def hide_and_submit(*arguments):
        path.unlink(missing_ok=True)
        submit(*arguments)

    monkeypatch.setattr(_scheduler._Attempt, "_submit", hide_and_submit)
    with pytest.raises(tarn.Error, match=f'{ON_A_NODE}.*"{path}"') as caught:
        tarn.ray.query("SELECT sum(n) FROM t", tmp_path)
    assert caught.value.sqlstate == "58P01"


def test_a_worker_with_another_version_is_named(monkeypatch):
    message = f"{ON_A_NODE}the worker has tarn {tarn.__version__}, but the driver 0.0.9"
    monkeypatch.setattr(tarn, "__version__", "0.0.9")
    with pytest.raises(tarn.Error, match=message):
        tarn.ray.query(SLOW_ROWS)


def test_a_worker_without_tarn_is_named(cluster, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "")
    node = cluster.add_node(cpus=2)  # No other has as many.
    try:
        message = rf"\({node.node_id[:8]}\): the worker cannot load tarn .*No module named 'tarn'"
        with pytest.raises(tarn.Error, match=message):
            tarn.ray.query(SLOW_ROWS, partitions=1, cpus=2)
    finally:
        cluster.remove_node(node)


def test_a_task_keeps_to_the_memory_that_it_was_granted():
    sql = "SELECT length(repeat(value::text, 100000000)) FROM range(2)"
    with pytest.raises(tarn.Error, match=ON_A_NODE) as caught:
        tarn.ray.query(sql, memory="96m")
    assert caught.value.sqlstate == "53200"


def test_a_worker_whose_engine_cannot_start_is_named():
    with pytest.raises(tarn.Error, match=ON_A_NODE + ".*cannot start its engine.*at least 2m"):
        tarn.ray.query("SELECT count(*) FROM range(9)", memory="1m")


def test_an_interrupt_stops_the_tasks(cluster):
    nodes = cluster.cluster.list_all_nodes()

    def interrupt():
        wait_until(lambda: busy_workers(nodes))
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        tarn.ray.query(ENDLESS_WORK, partitions=4)
    wait_until(lambda: not busy_workers(nodes))
    assert tarn.ray.query("SELECT count(*) FROM range(300000)")[0].to_pylist() == [300_000]


def test_a_timeout_stops_the_tasks(cluster):
    with pytest.raises(tarn.Error, match="statement timeout"):
        tarn.ray.query(ENDLESS_WORK, settings={"statement_timeout": 300})
    wait_until(lambda: not busy_workers(cluster.cluster.list_all_nodes()))


@pytest.mark.parametrize("digest", ["digest", "digest || random()"], ids=["repeatable", "volatile"])
def test_a_killed_worker_changes_no_answer(cluster, digest):
    groups = f"SELECT n / 2, count({digest}) AS c FROM ({SLOW_ROWS}) GROUP BY 1"
    sql = f"SELECT count(*), sum(c) FROM ({groups})"
    table = run_and_kill(cluster, lambda: tarn.ray.query(sql, partitions=3))
    assert table.to_pylist() == [{"count": ROWS // 2, "sum": ROWS}]


def test_a_killed_worker_appends_no_row_twice(cluster, tmp_path):
    with tarn.connect(tmp_path) as db:
        db.execute("CREATE TABLE t (n bigint NOT NULL, digest text)")

        def files():
            return list(tmp_path.glob("**/data/*.parquet"))

        # One task, so that it is the victim who has begun the file.
        assert run_and_kill(cluster, lambda: tarn.ray.append(SLOW_ROWS, "t", tmp_path, 1), files)
        assert db.execute("SELECT count(*), count(DISTINCT n) FROM t").fetchall() == [(ROWS, ROWS)]
        assert sum(pq.read_metadata(file).num_rows for file in files()) == ROWS


@pytest.mark.skipif(not is_long_run(), reason="each new worker takes seconds to start")
def test_a_killed_worker_writes_no_row_twice(cluster, tmp_path):
    def write():
        return tarn.ray.write_parquet(SLOW_ROWS, tmp_path / "out", partitions=2)

    assert run_and_kill(cluster, write, lambda: list(tmp_path.glob(".*/*/*.parquet"))) == ROWS
    assert pq.read_table(tmp_path / "out")["n"].to_pylist() == list(range(ROWS))
    assert os.listdir(tmp_path) == ["out"]


@pytest.mark.skipif(not is_long_run(), reason="each new node takes seconds to start")
@pytest.mark.parametrize("digest", ["digest", "digest || random()"], ids=["repeatable", "volatile"])
def test_a_lost_node_changes_no_answer(cluster, digest):
    node = cluster.add_node(cpus=1)
    groups = f"SELECT {digest}, count(*) AS c, min(n) AS n FROM ({SLOW_ROWS}) GROUP BY 1"
    sql = f"SELECT count(*), sum(n) FROM ({groups}) WHERE md5(n::text) <> ''"
    tarn.ray.query(sql, partitions=6)  # Its worker has started by the next.
    last = tarn.ray.explain(sql, partitions=6).count("\nStage ") - 1
    with ThreadPoolExecutor() as pool:
        running = pool.submit(tarn.ray.query, sql, partitions=6)
        wait_until(lambda: running.done() or busy_workers(cluster.cluster.list_all_nodes(), last))
        assert not running.done()
        cluster.remove_node(node)  # With it go outputs that others have yet to read.
        assert running.result().to_pylist() == [{"count": ROWS, "sum": ROWS * (ROWS - 1) // 2}]
