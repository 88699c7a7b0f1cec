"""What tests/sql cannot say about subqueries: their plans, their errors' positions and sizes."""

import pytest

from support.client import QueryError

OUTER = "SELECT a.value FROM range(1000) AS a"
INNER = "FROM range(5000) AS b WHERE b.value % 100 = a.value"


@pytest.fixture
def client(start_server):
    return start_server(workers=2).connect()


def plan_of(client, sql):
    return "\n".join(row[0] for row in client.rows(f"EXPLAIN {sql}"))


@pytest.mark.parametrize(
    ("condition", "join"),
    [
        (f"EXISTS (SELECT {INNER} AND b.value <> a.value)", "semi join"),
        (f"NOT EXISTS (SELECT {INNER})", "anti join"),
        (f"a.value IN (SELECT b.value {INNER})", "semi join"),
        (f"a.value < (SELECT 0.2 * avg(b.value) {INNER})", "inner join"),
        (f"a.value < (SELECT count(*) {INNER})", "Key: "),
        (f"a.value < (SELECT b.value + 1 {INNER})", "Key: "),
    ],
)
def test_equality_correlation_is_one_hash_join(client, condition, join):
    plan = plan_of(client, f"{OUTER} WHERE {condition}")
    assert join in plan
    assert plan.count(" join") == plan.count("Hash ") == 1
    assert "Share" not in plan


def test_all_compares_with_one_row(client):
    plan = plan_of(client, f"{OUTER} WHERE a.value > ALL (SELECT value FROM range(5000))")
    assert "max(" in plan
    assert "mark join" not in plan


def test_lateral_series_streams(client):
    sql = "SELECT g FROM (VALUES (1000000000000)) AS t(n), generate_series(1, n) AS g LIMIT 2"
    assert [list(row) for row in client.rows(sql)] == [["1"], ["2"]]


@pytest.mark.parametrize(
    ("sql", "sqlstate", "culprit"),
    [
        ("SELECT 1 + (SELECT value FROM range(2))", "21000", "(SELECT value"),
        ("SELECT 1 + (SELECT 1, 2)", "42601", "(SELECT 1, 2"),
        ("SELECT 1 IN (SELECT 1, 2)", "42601", "IN"),
    ],
)
def test_errors_point_at_the_subquery(client, sql, sqlstate, culprit):
    with pytest.raises(QueryError) as raised:
        client.rows(sql)
    assert (raised.value.sqlstate, raised.value.position) == (sqlstate, sql.index(culprit) + 1)


def test_deep_correlation(client):
    value = "t.n"
    for _ in range(40):
        value = f"(SELECT max(g + {value}) FROM generate_series(1, 1) AS g)"
    assert client.rows(f"SELECT {value} FROM (VALUES (2)) AS t(n)")[0][0] == "42"


def test_too_many_subqueries(client):
    def select(count):
        return "SELECT " + ", ".join(f"(SELECT {i})" for i in range(count))

    assert list(client.rows(select(1000))[0]) == [str(i) for i in range(1000)]
    with pytest.raises(QueryError) as raised:
        client.rows(select(1001))
    assert raised.value.sqlstate == "54001"
