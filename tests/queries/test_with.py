"""How WITH queries are planned, and how far chains of them may expand."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

CHEAP = "SELECT value + 1 AS v FROM range(9) WHERE value > 2"
COSTLY = "SELECT sum(value) AS v FROM range(9)"
VOLATILE = "SELECT random() AS v FROM range(9)"


def chain(length, step, mode=""):
    """`step` makes each query from the one before it, which it calls {0}."""
    queries = ["t0 AS (SELECT value AS v FROM range(1))"]
    queries += [f"t{i + 1} AS {mode} ({step.format(f't{i}')})" for i in range(length)]
    return f"WITH {', '.join(queries)} SELECT v FROM t{length}"


@pytest.mark.parametrize(
    ("mode", "query", "uses", "scans", "reuses"),
    [
        ("", COSTLY, 1, 1, 0),
        ("", COSTLY, 3, 1, 3),
        ("NOT MATERIALIZED", COSTLY, 3, 3, 0),
        ("", CHEAP, 3, 3, 0),
        ("MATERIALIZED", CHEAP, 1, 1, 1),
        ("", VOLATILE, 1, 1, 0),
        ("NOT MATERIALIZED", VOLATILE, 2, 1, 2),
    ],
)
def test_inlined_or_shared(client, mode, query, uses, scans, reuses):
    tables = ", ".join(f"t AS u{i}" for i in range(uses))
    rows = client.rows(f"EXPLAIN WITH t AS {mode} ({query}) SELECT * FROM {tables}")
    plan = "\n".join(line for (line,) in rows)
    assert (plan.count("Scan"), plan.count("Reuse")) == (scans, reuses), plan


def test_a_copied_query_scans_its_file_for_each_use(client, tmp_path):
    table = pa.table({"id": [1, 2, 3], "boss": [None, 1, 2], "name": ["ann", "bo", "cy"]})
    pq.write_table(table, tmp_path / "staff.parquet")
    rows = client.rows(
        "WITH staff AS (SELECT * FROM staff WHERE id > 1) "
        "SELECT a.name, b.name, public.staff.name FROM staff AS a JOIN staff AS b ON a.boss = b.id "
        "JOIN public.staff ON b.boss = staff.id"
    )
    assert rows == [("cy", "bo", "ann")]


@pytest.mark.parametrize("rewrites", ["on", "off"])
@pytest.mark.parametrize("mode", ["", "MATERIALIZED"])
@pytest.mark.parametrize("step", ["SELECT v + 1 AS v FROM {0}", "SELECT max(v) + 1 AS v FROM {0}"])
def test_long_chains(client, step, mode, rewrites):
    client.set(rewrites=rewrites)
    assert client.value(chain(450, step, mode)) == "450"
    assert client.error(chain(5000, step, mode)).sqlstate == "54001"


@pytest.mark.parametrize("mode", ["", "NOT MATERIALIZED"])
def test_doubling_chains_are_shared_once_copies_grow_too_large(client, mode):
    step = "SELECT a.v + 1 AS v FROM {0} AS a JOIN {0} AS b ON a.v = b.v"
    assert client.value(chain(60, step, mode)) == "60"


def test_correlated_doubling_chains_are_refused(client):
    query = chain(60, "SELECT a.v + o AS v FROM {0} AS a, {0} AS b")
    assert client.error(f"SELECT * FROM range(2) AS r(o), LATERAL ({query})").sqlstate == "54001"


def test_long_chains_of_forward_references_are_refused(client):
    queries = ", ".join(f"t{i} AS (SELECT * FROM t{i + 1})" for i in range(5000))
    error = client.error(f"WITH RECURSIVE {queries}, t5000 AS (SELECT 1) TABLE t0")
    assert error.sqlstate == "54001"


def test_many_independent_queries(client):
    queries = ", ".join(f"t{i} AS (SELECT {i})" for i in range(20000))
    assert client.value(f"WITH {queries} TABLE t12345") == "12345"
