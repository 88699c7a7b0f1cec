"""tarn_cluster.h, with a scheduler that runs every task in this process."""

import os
import re

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tarn
from support.binary import BINARY
from tarn._tasks import TaskError, run_task, scheduled_by

pytestmark = pytest.mark.unsanitized

ROWS = 6000
NUMBERS = f"SELECT value AS n, value % 3 AS third FROM range({ROWS})"
TOTALS = "SELECT count(*), count(DISTINCT n) FROM "


class Driver:
    """Runs each task `attempts` times, and calls `before_end` once all have been reported."""

    def __init__(self, location):
        self.db, self.worker = tarn.connect(location, workers=1), tarn.connect(workers=2)
        self.db.execute("SET partition_min_rows = 0")
        self.attempts, self.before_end = 1, lambda: None
        self.task_counts, self.tables = [], []

    def execute(self, sql, partitions=3):
        self.task_counts, self.tables = [], []
        with scheduled_by(self.db, partitions, self.schedule):
            return self.db.execute(sql)

    def rows(self, sql):
        return self.db.execute(sql).fetchall()

    def schedule(self, job):
        outputs = []
        for index, stage in enumerate(job.stages):
            outputs.append([self.run(job, index, n, outputs) for n in range(stage.task_count)])
            self.task_counts.append(stage.task_count)
        self.tables = [pa.ipc.open_stream(each[0]).read_all() for each in outputs[-1] if each]
        self.before_end()

    def run(self, job, stage, number, outputs):
        task = job.task(stage, number)
        inputs = [
            outputs[source.stage][source.first_task + i][source.output]
            for source in task.sources
            for i in range(source.task_count)
        ]
        if job.stages[stage].runs_on_driver:
            done = job.run_on_driver(stage, inputs)
        else:
            done = [run_task(self.worker, task.code, inputs) for _ in range(self.attempts)][-1]
        job.report(stage, number, done.report)
        return done.items


@pytest.fixture
def start(monkeypatch):
    monkeypatch.setenv("TARN_LIBRARY", str(BINARY.with_name("libtarn.so")))
    drivers = []
    yield lambda location: drivers.append(Driver(location)) or drivers[-1]
    for driver in drivers:
        driver.db.close()
        driver.worker.close()


@pytest.fixture
def driver(start, tmp_path):
    return start(tmp_path)


@pytest.fixture(params=["disk", "bucket"])
def place(request, tmp_path, monkeypatch):
    """A location, and what lists the files under it."""
    if request.param == "disk":
        return str(tmp_path), lambda: [str(p) for p in tmp_path.rglob("*") if p.is_file()]
    bucket = request.getfixturevalue("bucket")
    for name, value in bucket.env().items():
        monkeypatch.setenv(name, value)
    return bucket.url + "/lake", bucket.keys


def parquet_count(list_files):
    return sum(name.endswith(".parquet") for name in list_files())


def give_up():
    raise TaskError("58000", "the cluster is gone", "Start it again.")


# ---- Queries


@pytest.mark.parametrize(
    "sql",
    [
        f"{NUMBERS} ORDER BY third, n DESC",
        f"{NUMBERS} WHERE value < 0",
        "SELECT value, value, 'x' AS value FROM range(9)",
        "SELECT FROM range(9)",
        "SELECT [value], {'a': value::text}, map([1], [value]), '{}'::jsonb, NULL, 'a'::char(3), "
        "value / 7.0, to_timestamp(value), '1 day'::interval, '1.2.3.4'::inet FROM range(9)",
        "SELECT relname, oid::regclass FROM pg_class WHERE relname = 'pg_type'",
    ],
)
def test_the_last_outputs_are_the_result_in_arrow(driver, sql):
    assert driver.execute(sql).fetchall() == []
    expected = driver.db.execute(sql).fetch_arrow_table()
    batches = [batch for table in driver.tables for batch in table.to_batches()]
    assert pa.Table.from_batches(batches, driver.tables[0].schema).equals(expected)


def test_a_worker_caches_a_share_only_when_it_comes_again(driver, tmp_path):
    pq.write_table(pa.table({"n": range(ROWS)}), tmp_path / "t.parquet", row_group_size=ROWS // 3)
    cached = []
    for _ in range(2):
        driver.execute("SELECT sum(n % 7) FROM t")
        chunks = "SELECT count(*) FROM system.memory_blocks WHERE kind = 'chunk'"
        cached += driver.worker.execute(chunks).fetchone()
    assert cached == [0, 3]


def test_a_snapshot_outlasts_a_vacuum(driver, start, tmp_path):
    driver.execute(f"CREATE TABLE t AS {NUMBERS}")
    schedule, other = driver.schedule, start(tmp_path).db

    def empty_and_schedule(job):
        other.execute("TRUNCATE t")
        other.execute("VACUUM FULL")
        schedule(job)

    driver.schedule = empty_and_schedule
    driver.execute("SELECT sum(n) FROM t")
    assert driver.tables[0][0].to_pylist() == [ROWS * (ROWS - 1) // 2]


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO t VALUES (1, 1)",
        f"INSERT INTO t {NUMBERS} RETURNING n",
        "UPDATE t SET n = 1",
        f"CREATE TEMP TABLE u AS {NUMBERS}",
    ],
)
def test_other_statements_run_on_the_driver_and_explain_says_so(driver, sql):
    driver.db.execute("CREATE TABLE t (n bigint, third int)")
    assert "on the driver alone" in driver.execute(f"EXPLAIN {sql}").fetchone()[0]
    assert "on the driver alone" in driver.execute(f"EXPLAIN ANALYZE {sql}").fetchone()[0]
    assert driver.task_counts == []


def test_explain_runs_a_write_only_with_analyze(driver):
    sql = f"CREATE TABLE t AS {NUMBERS}"
    assert driver.execute(f"EXPLAIN {sql}").fetchone()[0].startswith("Stage 0")
    assert (f"  Result: {ROWS} rows",) in driver.execute(f"EXPLAIN ANALYZE {sql}").fetchall()
    assert driver.rows(TOTALS + "t") == [(ROWS, ROWS)]


# ---- Tables


def test_only_the_reported_attempts_are_committed(start, place):
    location, list_files = place
    driver = start(location)
    driver.attempts = 2
    assert driver.execute(f"CREATE TABLE t AS {NUMBERS}").rowcount == ROWS
    driver.execute(f"INSERT INTO t SELECT n + {ROWS} FROM t; INSERT INTO t {NUMBERS} LIMIT 0")
    assert driver.rows(TOTALS + "t") == [(2 * ROWS, 2 * ROWS)]
    assert parquet_count(list_files) == 6


def test_a_failure_leaves_no_row_and_no_file(start, place):
    location, list_files = place
    driver = start(location)
    driver.db.execute("CREATE TABLE t (n bigint NOT NULL, third smallint)")
    before = sorted(list_files())
    with pytest.raises(tarn.IntegrityError, match='column "n" of relation "t" violates not-null'):
        driver.execute(f"INSERT INTO t SELECT nullif(n, {ROWS - 1}) FROM ({NUMBERS})")
    with pytest.raises(tarn.DataError, match="smallint out of range"):
        driver.execute(f"INSERT INTO t SELECT n, n * 6 FROM ({NUMBERS})")
    with pytest.raises(tarn.DataError, match="division by zero"):
        driver.execute(f"INSERT INTO t {NUMBERS}; SELECT 1 / 0")
    driver.before_end = give_up
    for sql in (f"INSERT INTO t {NUMBERS}", f"CREATE TABLE u AS {NUMBERS}"):
        with pytest.raises(tarn.OperationalError, match=r"is gone.*\nHINT: Start it again"):
            driver.execute(sql)
    assert driver.rows(TOTALS + "t") == [(0, 0)]
    assert sorted(list_files()) == before


def test_a_vacuum_meanwhile_spares_the_files(start, tmp_path):
    driver, other = start(tmp_path), start(tmp_path).db
    driver.before_end = lambda: other.execute("VACUUM FULL")
    driver.execute(f"CREATE TABLE t AS {NUMBERS}")
    driver.execute(f"INSERT INTO t {NUMBERS}")
    other.execute("VACUUM FULL")
    assert driver.rows(TOTALS + "t") == [(2 * ROWS, ROWS)]


@pytest.mark.parametrize("place", ["bucket"], indirect=True)
def test_a_write_is_run_again_if_a_vacuum_in_a_bucket_has_overtaken_it(start, place):
    driver, other = start(place[0]), start(place[0]).db
    driver.db.execute("CREATE TABLE t (n bigint, third int)")
    vacuums = ["VACUUM", "VACUUM FULL"]
    driver.before_end = lambda: vacuums and other.execute(vacuums.pop(0))
    for written in (ROWS, 2 * ROWS):
        driver.execute(f"INSERT INTO t {NUMBERS}")
        assert driver.rows(TOTALS + "t") == [(written, ROWS)]


def test_files_have_the_tables_types_partitions_and_statistics(driver, tmp_path):
    columns = "n int, third smallint, price numeric(9, 2), tags text[], note text DEFAULT 'x'"
    for name in ("t", "alone"):
        driver.db.execute(f"CREATE TABLE {name} ({columns}) WITH (partition_by = 'third')")
    rows = f"SELECT n, third, n / 7.0, [n::text] FROM ({NUMBERS})"
    driver.execute(f"INSERT INTO t {rows}")
    driver.db.execute(f"INSERT INTO alone {rows}")
    for query in (
        "SELECT * FROM {} ORDER BY n",
        "SELECT sum(n) FROM {} WHERE third = 1 AND n > 99",
    ):
        assert driver.rows(query.format("t")) == driver.rows(query.format("alone"))
    files = [pq.read_table(path) for path in tmp_path.rglob("*.parquet")]
    assert len(files) == 3 * 3 + 3
    assert all(file.schema.equals(files[0].schema, check_metadata=True) for file in files)
    assert all(len(file["third"].unique()) == 1 for file in files)


def test_a_file_that_the_driver_cannot_see_is_not_committed(driver, tmp_path):
    driver.before_end = lambda: next(tmp_path.rglob("*.parquet")).unlink()
    for sql in (f"CREATE TABLE t AS {NUMBERS}", copy(f"{tmp_path}/out")):
        with pytest.raises(tarn.Error, match=r"could not find file .*\n.*the machines share"):
            driver.execute(sql)
    assert list(tmp_path.rglob("*.parquet")) == []


# ---- Files


def copy(path, options="", query=NUMBERS):
    return f"COPY ({query}) TO '{path}' (FORMAT parquet, PER_THREAD_OUTPUT{options})"


def test_a_folder_gets_the_reported_attempts_files_at_the_end(start, place, tmp_path):
    location, list_files = place
    driver = start(tmp_path)

    def visible():
        return sorted(os.path.basename(name) for name in list_files() if "/out/" in name)

    driver.attempts, driver.before_end = 2, give_up
    with pytest.raises(tarn.Error, match="is gone"):
        driver.execute(copy(f"{location}/out"))
    assert list_files() == []
    seen = []
    driver.before_end = lambda: seen.extend(visible())
    sql = copy(f"{location}/out", query=f"{NUMBERS} ORDER BY n DESC")
    assert driver.execute(sql, 11).rowcount == ROWS
    assert (seen, visible()) == ([], [f"data_{n:02}.parquet" for n in range(11)])
    assert len(list_files()) == 11
    read = driver.rows(f"SELECT n FROM '{location}/out/*.parquet'")
    assert read == [(n,) for n in reversed(range(ROWS))]
    with pytest.raises(tarn.Error, match="is not empty"):
        driver.execute(sql)
    assert driver.task_counts == []


def test_a_failed_copy_aborts_the_uploads_that_were_reported(start, bucket, monkeypatch, tmp_path):
    for name, value in bucket.env().items():
        monkeypatch.setenv(name, value)
    driver = start(tmp_path)

    def uploads():
        key = {"Bucket": bucket.name, "Prefix": "out/data_0.parquet"}
        return len(bucket.client.list_multipart_uploads(**key).get("Uploads", []))

    seen = []
    driver.before_end = lambda: seen.append(uploads()) or give_up()
    with pytest.raises(tarn.Error, match="is gone"):
        driver.execute(copy(f"{bucket.url}/out"))
    assert (seen, uploads()) == ([1], 0)


def test_a_folder_without_rows_has_one_file(driver, tmp_path):
    driver.execute(copy(tmp_path / "out", query=f"{NUMBERS} WHERE value % 2 > 1"))
    assert [pq.read_table(path).shape for path in (tmp_path / "out").iterdir()] == [(0, 2)]


def test_copies_keep_their_options_and_their_columns_stored_types(driver, tmp_path):
    table = pa.table({"t": pa.array(range(ROWS), pa.timestamp("ns"))})
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=ROWS // 3)
    query = f"FROM '{tmp_path}/in.parquet'"
    driver.execute(copy(tmp_path / "many", ", FILENAME_PATTERN 'a{b}'", query))
    driver.execute(f"COPY ({query}) TO '{tmp_path}/one.parquet'")
    assert driver.task_counts == [3, 1]
    assert sorted(os.listdir(tmp_path / "many")) == [f"a{{b}}{n}.parquet" for n in range(3)]
    assert pq.read_table(tmp_path / "many") == pq.read_table(tmp_path / "one.parquet") == table
    driver.execute(f"COPY ({NUMBERS}) TO '{tmp_path}/csv' (PARTITION_BY third, COMPRESSION gzip)")
    found = duckdb.sql(f"{TOTALS} '{tmp_path}/csv/*/*.csv.gz' WHERE third = n % 3").fetchall()
    assert found == [(ROWS, ROWS)]


def test_a_bad_option_fails_before_any_task(driver, tmp_path):
    for options, message in ((", COLOUR red", "colour"), (", OVERWRITE", "old files would remain")):
        with pytest.raises(tarn.Error, match=message):
            driver.execute(copy(tmp_path / "out", options))
        assert (driver.task_counts, os.listdir(tmp_path)) == ([], [])


def test_one_process_writes_a_folder_too(driver, tmp_path):
    for options in ("", ", APPEND"):
        driver.db.execute(copy(tmp_path / "out", options))
    assert len(os.listdir(tmp_path / "out")) == 2
    assert len(pq.read_table(tmp_path / "out")) == 2 * ROWS


# ---- Schedulers that go wrong


@pytest.mark.parametrize(
    ("schedule", "message"),
    [
        (lambda job, worker: None, "has not reported task 0 of stage 0"),
        (lambda job, worker: job.task(0, 3), "no task 3 in stage 0"),
        (lambda job, worker: job.task(9, 0), "no task 0 in stage 9"),
        (lambda job, worker: job.run_on_driver(0, []), "does not run on the driver"),
        (lambda job, worker: job.report(0, 0, b"nonsense"), "damaged"),
        (lambda job, worker: run_task(worker, job.task(0, 0).code[:-1], []), "damaged"),
        (
            lambda job, worker: run_task(worker, job.task(1, 0).code, []),
            "takes 3 inputs, but got 0",
        ),
        (lambda job, worker: 1 / 0, "the scheduler failed: division by zero"),
    ],
)
def test_a_schedulers_mistake_is_named(driver, schedule, message):
    driver.schedule = lambda job: schedule(job, driver.worker)
    with pytest.raises(tarn.Error, match=re.escape(message)):
        driver.execute(f"SELECT sum(n) FROM ({NUMBERS})")
    assert driver.rows("SELECT 1") == [(1,)]


def test_one_file_is_not_written_twice(driver, tmp_path):
    schedule = driver.schedule
    driver.schedule = lambda job: [schedule(job), schedule(job)]
    with pytest.raises(tarn.Error, match="can run only once"):
        driver.execute(f"COPY ({NUMBERS}) TO '{tmp_path}/one.parquet'")


def test_a_job_ends_with_its_scheduler(driver):
    jobs, schedule = [], driver.schedule
    driver.schedule = lambda job: jobs.append(job) or schedule(job)
    driver.execute(NUMBERS)
    with pytest.raises(TaskError, match="the job has ended"):
        jobs[0].check()
