"""Large statements, under a cap on CPU time that a quadratic step would exceed."""

import pytest

from support.capped import capped_server, listed

pytestmark = pytest.mark.unsanitized

ITEMS = 100_000
COLUMNS = 10_000
TERMS = 10_000


@pytest.fixture
def client(start_server):
    return capped_server(start_server, cpu_seconds=8, memory="1g").connect()


def count_where(client, condition, rows):
    return int(client.value(f"SELECT count(*) FROM range({rows}) t(v) WHERE {condition}"))


@pytest.mark.parametrize(
    ("operand", "item"), [("v", "{0}0"), ("v::text", "'{0}1'"), ("(v, v % 10)", "({0}3, 3)")]
)
def test_a_long_in_list_over_many_rows(client, operand, item):
    assert count_where(client, f"{operand} IN ({listed(item, ITEMS)})", 500_000) == (
        49_999 if "'" in item else 50_000  # No number is written as '01'.
    )


def test_the_most_parameters(client):
    tested = listed("${1}", 65_535)
    client.execute(f"PREPARE p AS SELECT count(*) FROM range(200000) WHERE value IN ({tested})")
    assert client.value(f"EXECUTE p({listed('{0}', 65_535)})") == "65535"


def test_long_values(client):
    rows = listed("({0}, 'x{0}')", ITEMS)
    result = client.rows(f"SELECT sum(a), max(b) FROM (VALUES {rows}) t(a, b)")
    assert result == [(str(sum(range(ITEMS))), "x99999")]


def test_wide_files(client, tmp_path):
    def row(first):
        return tuple(str(first + i) for i in range(COLUMNS))

    names = listed("c{0}", COLUMNS)
    (tmp_path / "w.csv").write_text(
        "\n".join([names.replace(" ", ""), ",".join(row(2)), ",".join(row(3)), ""])
    )
    client.execute("COPY (FROM 'w.csv') TO 'w.parquet'")
    assert client.rows(f"FROM w GROUP BY {names} ORDER BY {names}") == [row(2), row(3)]
    assert client.rows(f"SELECT {listed('max(c{0})', COLUMNS)} FROM w") == [row(3)]
    assert client.rows(f"SELECT {listed('sum(c{0})', COLUMNS)} FROM w WHERE c0 = 2") == [row(2)]
    assert client.rows("FROM w a NATURAL JOIN w b ORDER BY c0 LIMIT 1") == [row(2)]
    kept = client.rows(f"SELECT * EXCLUDE ({listed('c{1}', COLUMNS - 1)}) FROM w")
    assert kept == [("2",), ("3",)]


def test_a_wide_table(client):
    client.execute(f"CREATE TABLE t ({listed('c{0} int', COLUMNS)})")
    client.execute(f"INSERT INTO t ({listed('c{0}', COLUMNS)}) VALUES ({listed('{0}', COLUMNS)})")
    client.execute(f"UPDATE t SET {listed('c{0} = c{0} + 1', COLUMNS)}")
    assert client.rows("FROM t") == [tuple(str(i + 1) for i in range(COLUMNS))]


def test_long_conditions(client):
    assert count_where(client, listed("v = {0}0", TERMS, " OR "), 200_000) == TERMS
    assert count_where(client, listed("v * {1} <> 7", TERMS, " AND "), 100) == 98
    arms = listed("WHEN v = {0} THEN {1}", TERMS, " ")
    assert count_where(client, f"CASE {arms} END = v + 1", 100) == 100


@pytest.mark.parametrize("condition", ["t{1}.id = t{0}.id", "t{1}.id = t0.id * {1} + {0} - {0}"])
def test_ordering_many_joins(client, condition):
    """In the first, every pair is linked. The second can fail, so it waits for all before it."""
    client.execute("CREATE TEMP TABLE t AS SELECT value AS id FROM range(3)")
    tables, conditions = listed("t t{0}", 900), listed(condition, 899, " AND ")
    count = client.value(f"SELECT count(*) FROM {tables} WHERE {conditions}")
    assert count == ("1" if "*" in condition else "3")


def test_many_branches_queries_and_joins(client):
    for operator, count in ((" UNION ALL ", "1000"), (" UNION ", "10")):
        branches = listed("SELECT {0} % 10", 1000, operator)
        assert client.value(f"SELECT count(*) FROM ({branches})") == count
    queries = listed("t{0} AS MATERIALIZED (SELECT {0} AS a)", 1000)
    uses = listed("FROM t{0}", 1000, " UNION ALL ")
    assert client.value(f"WITH {queries} SELECT sum(a) FROM ({uses})") == "499500"
    subqueries = listed("(SELECT max(value + {0}) FROM range(2))", 1000)
    assert client.rows(f"SELECT {subqueries}") == [tuple(str(i + 1) for i in range(1000))]
    joins = listed("JOIN range(9) t{1} ON t{1}.value = t{0}.value", 200, " ")
    assert client.value(f"SELECT count(*) FROM range(9) t0 {joins}") == "9"


def test_a_long_script(client):
    inserts = listed("INSERT INTO t VALUES ({0})", 10_000, "; ")
    assert (
        client.value(f"CREATE TEMP TABLE t (a int); {inserts}; SELECT count(*) FROM t") == "10000"
    )


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_a_long_list_of_rows_treats_nulls_as_postgresql_does(client, postgres, width):
    types = [("int", "{}"), ("text", "'{}'"), ("numeric(4, 1)", "{}"), ("char(3)", "'{} '")][:width]
    values = "(VALUES (0), (1), (2), (3), (NULL))"
    tables = ", ".join(f"{values} t{i}(v)" for i in range(width))
    fields = ", ".join(f"t{i}.v::{name}" for i, (name, _) in enumerate(types))
    rows = ", ".join(
        "ROW({})".format(", ".join(cell.format((n + i) % 3) for i, (_, cell) in enumerate(types)))
        for n in range(100)
    )
    order = listed("t{0}.v", width)
    sql = f"SELECT (ROW({fields}) IN ({rows}))::text FROM {tables} ORDER BY {order}"
    assert client.rows(sql) == postgres.rows(sql)
