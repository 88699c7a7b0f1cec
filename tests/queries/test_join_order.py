"""Estimates and join orders, as EXPLAIN shows them. True counts come from DuckDB."""

import itertools
import random
import re
from dataclasses import dataclass, field

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.server import Server

SALES, ITEMS, SHOPS, SHOPS_PER_ITEM = 120_000, 5_000, 200, 4
COLOURS = ["red", "green", "dark green", "blue", "grey", "white", "black", "pink"]


def shop_of(item, choice):
    return (item * 7 + choice * 31) % SHOPS


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    rng = np.random.default_rng(1)
    item, day = rng.integers(0, ITEMS, SALES), rng.integers(0, 1000, SALES)
    stocked = np.repeat(np.arange(ITEMS), SHOPS_PER_ITEM)
    tables = {
        "sales": {
            "id": np.arange(SALES),
            "basket": np.arange(SALES) // 4 * 1_000_003,
            "item": item,
            "shop": shop_of(item, rng.integers(0, SHOPS_PER_ITEM, SALES)),
            "ordered": day,
            "shipped": day + rng.integers(0, 10, SALES),
            "buyer": [f"buyer {n}" for n in rng.integers(0, 9000, SALES)],
        },
        "items": {"item": np.arange(ITEMS), "colour": rng.choice(COLOURS, ITEMS)},
        "shops": {"shop": np.arange(SHOPS), "town": np.arange(SHOPS) % 20},
        "towns": {"town": np.arange(20), "name": [f"town {n}" for n in range(20)]},
        "calendar": {"day": np.arange(-20_000, 20_000), "month": np.arange(40_000) // 30},
        "stock": {
            "item": stocked,
            "shop": shop_of(stocked, np.arange(len(stocked)) % SHOPS_PER_ITEM),
        },
    }
    path = tmp_path_factory.mktemp("shop")
    for name, columns in tables.items():
        pq.write_table(pa.table(columns), path / f"{name}.parquet", row_group_size=40_000)
    return path


@pytest.fixture(scope="module")
def oracle(folder):
    with duckdb.connect() as connection:
        for path in folder.iterdir():
            connection.execute(f"CREATE VIEW {path.stem} AS FROM '{path}'")
        yield connection


@pytest.fixture(scope="module")
def shop_server(folder):
    with Server(folder, workers=2) as server:
        yield server


@pytest.fixture
def shop(shop_server):
    with shop_server.connect() as client:
        yield client


@dataclass
class Node:
    title: str
    rows: int
    indent: int
    inputs: list = field(default_factory=list)

    def walk(self):
        yield self
        for node in self.inputs:
            yield from node.walk()

    def joins(self):
        return [node for node in self.walk() if node.title.endswith(" join")]

    def tables(self):
        scans = (node.title for node in self.walk() if node.title.startswith("Scan"))
        return sorted(re.search(r"(\w+)(\.parquet)?\W*$", title)[1] for title in scans)


def explain(client, sql):
    path = []
    for (line,) in client.rows(f"EXPLAIN {sql}"):
        if match := re.match(r"(\W*)(?:Build: )?(.*?)  \(estimated rows=(\d+)\)", line):
            node = Node(match[2], int(match[3]), len(match[1]))
            while path and path[-1].indent >= node.indent:
                path.pop()
            if path:
                path[-1].inputs.append(node)
            path.append(node)
    return path[0]


WITH_ITEMS = "SELECT 1 FROM sales JOIN items USING (item)"
ESTIMATED = [
    WITH_ITEMS,
    f"{WITH_ITEMS} WHERE colour LIKE '%green%'",
    f"{WITH_ITEMS} WHERE colour IN ('red', 'blue', 'no such colour')",
    f"{WITH_ITEMS} WHERE ordered < 100 AND shipped < 100",
    f"{WITH_ITEMS} WHERE shipped > ordered + 8",
    f"{WITH_ITEMS} WHERE id BETWEEN 70000 AND 70500",
    f"{WITH_ITEMS} WHERE id % 8 = 0 AND colour = 'red'",
    "SELECT 1 FROM sales JOIN calendar ON ordered = day",
    "SELECT 1 FROM sales JOIN calendar ON ordered = day WHERE month BETWEEN 670 AND 681",
    "SELECT 1 FROM sales JOIN calendar ON ordered = day WHERE month > 100",
    "SELECT 1 FROM sales JOIN stock USING (item, shop)",
    f"{WITH_ITEMS} JOIN shops USING (shop) JOIN stock USING (item, shop)",
    """SELECT 1 FROM sales s, items i, stock k
       WHERE s.item = i.item AND i.item = k.item AND k.item = s.item""",
    "SELECT 1 FROM sales a JOIN sales b USING (basket)",
    "SELECT 1 FROM sales a JOIN sales b USING (buyer)",
    "SELECT 1 FROM sales JOIN shops USING (shop) JOIN towns USING (town) WHERE name = 'town 3'",
    "SELECT 1 FROM items LEFT JOIN sales ON items.item = sales.item AND ordered < 5",
    "SELECT 1 FROM sales WHERE item IN (SELECT item FROM items WHERE colour = 'red')",
    """SELECT 1 FROM items i
       WHERE NOT EXISTS (SELECT 1 FROM sales WHERE item = i.item AND ordered < 40)""",
    "SELECT DISTINCT colour FROM sales JOIN items USING (item)",
    "SELECT DISTINCT 'for ' || colour FROM sales JOIN items USING (item)",
    "SELECT DISTINCT basket FROM sales JOIN items USING (item)",
    "SELECT DISTINCT items.item, colour FROM sales JOIN items USING (item) WHERE colour < 'c'",
    "WITH t AS MATERIALIZED (SELECT * FROM stock) SELECT 1 FROM t a JOIN t b USING (item)",
]


@pytest.mark.parametrize("sql", ESTIMATED)
def test_estimates_are_within_a_factor_of_one_and_a_half(shop, oracle, sql):
    [(truth,)] = oracle.sql(f"SELECT count(*) FROM ({sql})").fetchall()
    assert truth / 1.5 <= explain(shop, sql).rows <= truth * 1.5


@pytest.mark.parametrize(
    ("sql", "title"),
    [
        ("SELECT 1 FROM sales JOIN items USING (item)", "Hash inner join"),
        ("SELECT 1 FROM items JOIN sales USING (item)", "Hash inner join"),
        ("SELECT id FROM items LEFT JOIN sales USING (item)", "Hash right join"),
        ("SELECT colour FROM items RIGHT JOIN sales USING (item)", "Hash left join"),
        ("SELECT id FROM items FULL JOIN sales USING (item)", "Hash full join"),
        ("SELECT 1 FROM sales WHERE item IN (SELECT item FROM items)", "Hash semi join"),
        ("SELECT 1 FROM items WHERE item IN (SELECT item FROM sales)", "Hash right semi join"),
        (
            "SELECT 1 FROM items i WHERE NOT EXISTS (SELECT 1 FROM sales WHERE item = i.item)",
            "Hash right anti join",
        ),
        ("SELECT 1 FROM items CROSS JOIN sales", "Nested loop inner join"),
    ],
)
def test_the_small_side_is_built(shop, sql, title):
    (join,) = explain(shop, sql).joins()
    assert (join.title, join.inputs[1].tables()) == (title, ["items"])


def test_a_filter_can_make_the_large_table_the_small_side(shop):
    (join,) = explain(shop, f"{WITH_ITEMS} WHERE buyer LIKE '%777%'").joins()
    assert join.inputs[1].tables() == ["sales"]


def test_no_order_of_the_from_list_gives_a_cross_product(shop):
    for tables in itertools.permutations(["sales s", "items i", "shops h", "towns t"]):
        sql = f"""SELECT 1 FROM {", ".join(tables)}
                  WHERE s.item = i.item AND s.shop = h.shop AND h.town = t.town"""
        assert [join.title for join in explain(shop, sql).joins()] == ["Hash inner join"] * 3


def test_the_written_order_stands_without_rewrites(shop):
    shop.set(rewrites="off")
    (join,) = explain(shop, "SELECT 1 FROM items JOIN sales USING (item)").joins()
    assert join.inputs[1].tables() == ["sales"]


def semi_join(plan):
    (join,) = (join for join in plan.joins() if "semi" in join.title)
    return join


def test_a_selective_semi_join_goes_down_to_its_table(shop):
    sql = """SELECT 1 FROM sales JOIN shops USING (shop)
             WHERE town IN (SELECT town FROM towns WHERE name = 'town 3')"""
    assert semi_join(explain(shop, sql)).tables() == ["shops", "towns"]


def test_an_expensive_semi_join_waits_for_a_small_side(shop):
    sql = """SELECT 1 FROM sales a JOIN shops USING (shop) WHERE town = 3
             AND EXISTS (SELECT 1 FROM sales b WHERE b.basket = a.basket AND b.item <> a.item)"""
    assert semi_join(explain(shop, sql)).inputs[1].tables() == ["sales", "shops"]


def test_a_small_side_is_built_to_filter_a_grouped_subquery(shop):
    sql = """SELECT n FROM items JOIN (SELECT item, count(*) n FROM sales GROUP BY item)
             USING (item) WHERE colour = 'red'"""
    (join,) = explain(shop, sql).joins()
    assert join.inputs[1].tables() == ["items"]


def test_the_plan_is_the_same_cold_hot_and_uncached(folder, start_server):
    client = start_server(folder).connect()
    sql = f"{WITH_ITEMS} JOIN shops USING (shop) WHERE buyer LIKE '%1' AND colour <> 'red'"
    cold = client.rows(f"EXPLAIN {sql}")
    client.rows(sql)
    assert client.rows(f"EXPLAIN {sql}") == cold
    client.set(column_cache="off")
    assert client.rows(f"EXPLAIN {sql}") == cold


def test_an_error_on_the_sample_is_not_reported(shop):
    sql = f"{WITH_ITEMS} WHERE 1 / (ordered % 2) > 0"
    assert explain(shop, sql).joins()
    assert shop.error(sql).sqlstate == "22012"


def test_long_values_and_nulls_are_sampled(client, tmp_path):
    values = [None if n % 3 == 0 else f"{n % 20:02}" * 50_000 for n in range(90)]
    pq.write_table(pa.table({"k": values, "n": range(90)}), tmp_path / "t.parquet")
    sql = "SELECT count(*) FROM t a JOIN t b USING (k) WHERE a.k > '1' OR a.n = 1"
    kept = [k for n, k in enumerate(values) if k and (k > "1" or n == 1)]
    assert client.value(sql) == str(sum(values.count(k) for k in kept))


SHAPES = {
    "chain": lambda count: [(i, i + 1) for i in range(count - 1)],
    "star": lambda count: [(0, i) for i in range(1, count)],
    "clique": lambda count: list(itertools.combinations(range(count), 2)),
}


@pytest.mark.parametrize(
    ("shape", "count"),
    [*itertools.product(SHAPES, [9, 12, 50]), ("chain", 100)],
)
def test_many_tables(client, shape, count):
    tables = [f"range({20 + i % 13}) t{i}" for i in range(count)]
    random.Random(count).shuffle(tables)
    # Each edge compares other expressions, so the graph keeps its shape.
    conditions = [
        f"t{a}.value % {40 + n} = t{b}.value % {40 + n}"
        for n, (a, b) in enumerate(SHAPES[shape](count))
    ]
    sql = (
        f"SELECT count(*), sum(t1.value) FROM {', '.join(tables)} WHERE {' AND '.join(conditions)}"
    )
    assert {join.title for join in explain(client, sql).joins()} == {"Hash inner join"}
    assert client.rows(sql) == [("20", "190")]


NO_ZERO = "range(10) a JOIN (SELECT value % 9 + 1 FROM range(3000)) b(value) ON a.value = b.value"


@pytest.mark.parametrize(
    ("tables", "count"),
    [
        (
            """range(5000) a JOIN (VALUES (1, 10), (2, 5), (5, 3)) b(x, y) ON a.value = b.x
               JOIN range(20) c ON 10 / a.value = c.value AND b.y = c.value""",
            2,
        ),
        (
            f"{NO_ZERO} WHERE EXISTS (SELECT FROM range(2) c WHERE c.value = 5 / a.value)",
            sum(5 // (n % 9 + 1) < 2 for n in range(3000)),
        ),
    ],
)
def test_a_lower_join_goes_on_guarding_a_division(client, tables, count):
    """PostgreSQL promises no such thing, and fails on these."""
    assert client.value(f"SELECT count(*) FROM {tables}") == str(count)


def random_condition(rng, new, earlier):
    x, y, z = (f"{table}.{rng.choice('ab')}" for table in (new, *rng.choices(earlier, k=2)))
    others = [f"{x} = {y} AND {x} <= {z}", f"{x} = coalesce({y}, 1)", f"{x} = ({y} + {z}) % 6"]
    return rng.choice([f"{x} = {y}"] * 4 + others)


def random_joins(rng, count):
    tables, conditions = ["t0"], ["true"]
    source = "r0 t0"
    for name in (f"t{i}" for i in range(1, count)):
        table, on = f"r{rng.randrange(4)} {name}", random_condition(rng, name, tables)
        kind = rng.choice(["INNER", "LEFT"] * 4 + ["RIGHT", "FULL", "EXISTS", "NOT EXISTS", "MARK"])
        exists = f"(SELECT 1 FROM {table} WHERE {on})"
        if kind == "MARK":
            conditions.append(f"(t0.a > 2 OR EXISTS {exists})")
        elif kind.endswith("EXISTS"):
            conditions.append(f"{kind} {exists}")
        else:
            source += f" {kind} JOIN {table} ON {on}"
            tables.append(name)
    sums = ", ".join(f"sum({table}.a), count({table}.b)" for table in tables)
    return f"SELECT count(*), {sums} FROM {source} WHERE {' AND '.join(conditions)}"


def test_reordering_mixed_joins_keeps_the_answer(client, tmp_path):
    """Sizes reach past the exhaustive search. The written order gives the expected rows."""
    rng = random.Random(3)
    for number, rows in enumerate([5, 7, 9, 40]):
        values = [*range(rows), 1, None]
        columns = {name: rng.sample(values, len(values)) for name in "ab"}
        pq.write_table(pa.table(columns), tmp_path / f"r{number}.parquet")
    for _ in range(60):
        sql = random_joins(rng, rng.choice([3, 5, 8, 16, 20]))
        client.set(rewrites="off")
        expected = client.rows(sql)
        client.set(rewrites="on")
        assert client.rows(sql) == expected, sql
