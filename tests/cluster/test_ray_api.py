"""The functions of tarn.ray. tests/stages/test_tasks.py has the engine's side, without Ray."""

import os
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import ray

import tarn
from bench import loopback
from support.binary import TIMEOUT_SECONDS
from support.datastore import is_long_run
from tarn.ray import _progress, _resources, _start

ROWS = 300_000
NUMBERS = f"SELECT value AS n, value % 3 AS third FROM range({ROWS})"


def test_paths_are_relative_to_the_drivers_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("data")
    assert tarn.ray.write_parquet(f"{NUMBERS}; -- All.", "data/t", partitions=3) == ROWS
    assert len(os.listdir("data/t")) == 3
    with pytest.raises(tarn.Error, match=r"(?s)not empty.*HINT: Give a new or empty folder\.$"):
        tarn.ray.write_parquet(NUMBERS, "data/t")
    for sql, location in (("'data/t/*.parquet'", None), ("t", "data"), ("t", tmp_path / "data")):
        counted = tarn.ray.query(f"SELECT count(DISTINCT n) FROM {sql}", location)
        assert counted.to_pydict() == {"count": [ROWS]}


def test_parameters_and_settings_reach_the_tasks():
    sql = f"SELECT max(to_timestamp(value)::text) AS t FROM range({ROWS}) WHERE value <= $last"
    table = tarn.ray.query(sql, parameters={"last": 60}, settings={"timezone": "Asia/Kolkata"})
    assert table.to_pydict() == {"t": ["1970-01-01 05:31:00+05:30"]}


def test_what_only_the_driver_can_run():
    script = f"""CREATE TEMP TABLE t AS SELECT 2 AS third;
                SELECT count(*) FROM ({NUMBERS}) JOIN t USING (third)"""
    assert tarn.ray.query(script).to_pydict() == {"count": [ROWS // 3]}
    assert tarn.ray.query("SHOW timezone")[0].to_pylist() == ["UTC"]


def test_a_dataset_has_a_block_for_each_task_in_order():
    dataset = tarn.ray.dataset(f"SELECT *, third FROM ({NUMBERS}) ORDER BY n DESC", partitions=3)
    blocks = ray.get(dataset.to_arrow_refs())
    assert isinstance(dataset, ray.data.Dataset)
    assert [block.column_names for block in blocks] == [["n", "third", "third_1"]] * 3
    assert pa.concat_tables(blocks)["n"].to_pylist() == list(reversed(range(ROWS)))


def test_partitioned_files(tmp_path):
    folder = tmp_path / "it's"
    tarn.ray.write_parquet(NUMBERS, folder, partitions=2, partition_by="third", compression="zstd")
    files = sorted(folder.glob("*/*"))
    assert [file.parent.name for file in files] == [f"third={n // 2}" for n in range(6)]
    assert pq.read_metadata(files[0]).row_group(0).column(0).compression == "ZSTD"
    assert sorted(pq.read_table(folder)["n"].to_pylist()) == list(range(ROWS))


def test_append_matches_columns_by_name(tmp_path):
    with tarn.connect(tmp_path) as db:
        db.execute('CREATE SCHEMA s; CREATE TABLE s."a""b" (third int, n bigint, d int DEFAULT 7)')
        assert tarn.ray.append(NUMBERS, ["s", 'a"b'], tmp_path) == ROWS
        totals = db.execute('SELECT count(DISTINCT n), max(third), min(d) FROM s."a""b"')
        assert totals.fetchall() == [(ROWS, 2, 7)]


def test_explain():
    sql = f"SELECT third, count(*) FROM ({NUMBERS}) GROUP BY 1"
    planned = tarn.ray.explain(sql, partitions=3)
    assert "Stage 1" in planned
    assert "Scanned" not in planned
    assert tarn.ray.query(f"EXPLAIN {sql}", partitions=3)[0].to_pylist() == planned.splitlines()
    measured = tarn.ray.explain(sql, partitions=3, analyze=True)
    for line in (f"Scanned: {ROWS} rows", "Shuffled: 9 rows", "Result: 3 rows"):
        assert line in measured


def test_progress(capsys, monkeypatch):
    monkeypatch.setattr(_progress, "DELAY_SECONDS", 0)
    tarn.ray.query(NUMBERS, partitions=3)
    assert capsys.readouterr().err == ""
    tarn.ray.query(NUMBERS, partitions=3, progress=True)
    drawn = capsys.readouterr().err.split("\r")
    assert "] 0 of 3 tasks" in drawn[1]
    assert drawn[-2].isspace()


@pytest.mark.parametrize(
    ("node_cpus", "given", "expected"),
    [
        ([0, 1, 1], (None, None, None), (2, 1, 900)),
        ([16, 16, 32], (None, None, None), (8, 8, 7200)),
        ([16, 16, 32], (32, None, None), (32, 2, 1800)),
        ([16, 16, 32], (None, 1, "8k"), (5, 1, 8192)),
        ([16], (np.int64(2), np.int32(4), 1e3), (2, 4, 1000)),
    ],
)
def test_default_resources_fill_the_cluster(node_cpus, given, expected, monkeypatch):
    nodes = [{"Alive": True, "Resources": {"CPU": n, "memory": n * 1000}} for n in node_cpus]
    monkeypatch.setattr(ray, "nodes", lambda: nodes)
    assert _resources.choose_resources(*given) == expected


@pytest.mark.parametrize(
    "arguments", [{"partitions": 0}, {"partitions": "3"}, {"cpus": 0.5}, {"memory": "lots"}]
)
def test_a_bad_argument_is_named(arguments):
    with pytest.raises(tarn.ProgrammingError, match=f"{next(iter(arguments))} must be"):
        tarn.ray.query("SELECT 1", **arguments)


def test_a_task_that_fits_no_node_is_warned_of():
    with pytest.warns(RuntimeWarning, match="no node has 64 CPUs"):
        _resources.choose_resources(None, 64, None)


def test_a_caller_that_is_a_task_lends_its_cpu():
    @ray.remote(num_cpus=1)
    def count():
        import tarn

        sql = f"SELECT count(*) FROM range({ROWS})"
        return tarn.ray.query(sql, settings={"statement_timeout": 30_000})[0][0].as_py()

    callers = int(ray.cluster_resources()["CPU"])
    assert ray.get([count.remote() for _ in range(callers)]) == [ROWS] * callers


@pytest.mark.parametrize(
    "name", ["node.Node.start_api_server", "services.get_ray_address_from_environment"]
)
def test_an_unknown_ray_is_not_started(name, monkeypatch):
    monkeypatch.delattr(f"ray._private.{name}")
    monkeypatch.setenv("RAY_ADDRESS", "local")
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "init", lambda **_: pytest.fail("Ray was started"))
    with pytest.raises(tarn.ProgrammingError, match=r"call ray\.init\(\) first"):
        _start.ensure_connected()


def test_a_second_statement_is_not_run_by_mistake():
    with pytest.raises(tarn.ProgrammingError, match="one statement, not 2"):
        tarn.ray.explain("SELECT ';'; DROP TABLE t")


@pytest.mark.skipif(not is_long_run(), reason="it starts a second cluster")
def test_without_ray_init_a_private_ray_starts(tmp_path_factory):
    program = f"""
import tarn
print(tarn.ray.query("SELECT count(*) FROM range({ROWS})", partitions=3)[0][0])
import ray
print([node["NodeManagerAddress"] for node in ray.nodes()])
"""
    assert loopback.VARIABLE in os.environ  # Its packets count with the first cluster's.
    env = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    env |= {"RAY_TMPDIR": os.environ["RAY_TMPDIR"] + "/2", "HOME": tmp_path_factory.mktemp("home")}
    output = subprocess.check_output(
        [sys.executable, "-c", program], env=env, text=True, timeout=TIMEOUT_SECONDS
    )
    assert output.splitlines() == [str(ROWS), "['127.0.0.1']"]
