"""How a SELECT's windows and grouping sets are planned, its limits, and its hints for names."""

import pytest

TABLE = "(SELECT value % 3 AS a, value % 5 AS b, value AS amount FROM range(30)) AS sales"


def plan_of(client, sql):
    return [line.strip(" │├└─->") for (line,) in client.rows(f"EXPLAIN {sql}")]


def count_nodes(plan, title):
    return sum(line.startswith(title) for line in plan)


@pytest.mark.parametrize(
    ("calls", "nodes"),
    [
        ("rank() OVER (PARTITION BY a, b), count(*) OVER (PARTITION BY b, a)", 1),
        ("sum(b) OVER (PARTITION BY a), rank() OVER (PARTITION BY a ORDER BY b)", 1),
        ("rank() OVER (ORDER BY a, b), lag(b) OVER (ORDER BY a)", 1),
        ("rank() OVER (ORDER BY a, b), rank() OVER (ORDER BY a)", 2),
        ("lag(b) OVER (ORDER BY a), lag(b) OVER (ORDER BY a DESC)", 2),
        ("count(*) OVER (PARTITION BY a), count(*) OVER (PARTITION BY b)", 2),
    ],
)
def test_windows_share_a_sort_where_results_allow(client, calls, nodes):
    plan = plan_of(client, f"SELECT {calls} FROM {TABLE}")
    assert count_nodes(plan, "Window") == nodes, plan


@pytest.mark.parametrize(("aggregate", "joins"), [("avg(amount)", 0), ("sum(DISTINCT amount)", 1)])
def test_a_rollup_scans_once_and_repeats_rows_only_if_it_must(client, aggregate, joins):
    plan = plan_of(client, f"SELECT a, b, {aggregate} FROM {TABLE} GROUP BY ROLLUP (a, b)")
    assert count_nodes(plan, "Scan") == 1, plan
    assert sum("join" in line.lower() for line in plan) == joins, plan


def nested_sets(depth):
    return "SELECT " + "generate_series(1, " * depth + "1" + ")" * depth


def different_windows(count):
    calls = " + ".join(f"rank() OVER (ORDER BY value + {i})" for i in range(count))
    return f"SELECT {calls} FROM range(1)"


def volatile_chain(length):
    aliases = ", ".join(f"a{i} + 0 * random() AS a{i + 1}" for i in range(length))
    return f"SELECT a{length} FROM (SELECT 1 AS a0, {aliases}) AS chain"


@pytest.mark.parametrize(
    ("make", "most", "result"),
    [(nested_sets, 100, "1"), (different_windows, 200, "200"), (volatile_chain, 101, "1")],
)
def test_plans_stay_shallow(client, make, most, result):
    assert client.value(make(most)) == result
    assert client.error(make(most + 1)).sqlstate == "54001"


def test_nested_queries_add_up_their_depth(client):
    ranks = " + ".join(f"rank() OVER (ORDER BY x + {i})" for i in range(150))
    sql = "SELECT 1 AS x"
    for _ in range(20):
        sql = f"SELECT {ranks} AS x FROM ({sql}) AS s"
    assert client.error(sql).sqlstate == "54001"


@pytest.mark.parametrize(
    ("sql", "sqlstate", "meant"),
    [
        (f"SELECT amuont FROM {TABLE}", "42703", "amount"),
        (f"SELECT sales.amont FROM {TABLE}", "42703", "sales.amount"),
        (f"SELECT sale.amount FROM {TABLE}", "42P01", "sales"),
        (f"SELECT sale.* FROM {TABLE}", "42P01", "sales"),
        (f"SELECT r.amount FROM {TABLE}, range(1) AS r", "42703", "sales.amount"),
        (f"SELECT (SELECT amoun) FROM {TABLE}", "42703", "amount"),
        (f"SELECT a AS region FROM {TABLE} ORDER BY regoin", "42703", "region"),
        (f"SELECT * EXCLUDE (amounts) FROM {TABLE}", "42703", "amount"),
        (f"SELECT customer FROM {TABLE}", "42703", None),
    ],
)
def test_a_misspelt_name_gets_a_hint(client, sql, sqlstate, meant):
    error = client.error(sql)
    assert (error.sqlstate, error.hint) == (sqlstate, meant and f'Did you mean "{meant}"?')
