"""EXPLAIN shows that each rewrite of joins fires. tests/sql/join_rewrites.test checks the answers.

These tests look at single lines of a plan, so that they hold whatever the join order.
"""

import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

# Each table has a key without NULLs, a column with some, and text.
ROWS = {"a": 10000, "b": 1000, "c": 100}


class Plan:
    def __init__(self, lines):
        self.nodes = []
        for line in lines:
            heading = re.match(r"\s*(?:-> )?(?:Build: |Shared: )?(.*?)  \(estimated", line)
            if heading:
                self.nodes.append((heading[1], []))
            else:
                self.nodes[-1][1].append(line.strip())

    def joins(self):
        """The joins' titles, as they would be if no sides had been swapped."""
        titles = [title for title, _ in self.nodes if title.endswith(" join")]
        return sorted(re.sub("right (?=semi|anti)", "", t).replace("right", "left") for t in titles)

    def values(self, title, name):
        """One property's values, over the nodes whose title matches."""
        return [
            line.removeprefix(f"{name}: ")
            for heading, lines in self.nodes
            if re.search(title, heading)
            for line in lines
            if line.startswith(f"{name}: ")
        ]

    def filters(self, table):
        return self.values(rf"^Scan .*\b{table}\b", "Filter")

    def key_filtered(self):
        return sorted(re.findall(r" on (\w+)", " ".join(self.values("^Scan", "Key filters"))))


@pytest.fixture
def explain(client, tmp_path):
    for name, rows in ROWS.items():
        columns = {
            f"{name}k": pa.array(range(rows), pa.int64()),
            f"{name}n": pa.array([i if i % 7 else None for i in range(rows)], pa.int32()),
            f"{name}s": [str(i) for i in range(rows)],
        }
        pq.write_table(pa.table(columns), tmp_path / f"{name}.parquet")
    return lambda sql: Plan(row[0] for row in client.execute(f"EXPLAIN {sql}").rows)


KINDS = {
    "a, b WHERE ak = bk": ["Hash inner join"],
    "a JOIN b ON an IS NOT DISTINCT FROM bn": ["Hash inner join"],
    "a JOIN b ON an = bn OR (an IS NULL AND bn IS NULL)": ["Hash inner join"],
    "a FULL JOIN b ON (bk IS NULL AND an IS NULL) OR an = bk": ["Hash full join"],
    "a JOIN b ON an = bn OR (an IS NULL AND bk IS NULL)": ["Nested loop inner join"],
    "a JOIN b ON an < bk AND an + 1 = bn": ["Hash inner join"],
    "a LEFT JOIN b ON an <> 0 AND 60 / an = bn": ["Hash left join"],
    "a JOIN b ON an > bn AND 60 / an = bk": ["Range inner join"],
    "a JOIN b ON ak BETWEEN bk - 1 AND bk + 1": ["Range inner join"],
    "a JOIN b ON ak <> bk": ["Nested loop inner join"],
    "a, b WHERE (ak = bk AND an = 1) OR (bn = 2 AND ak = bk)": ["Hash inner join"],
    "a LEFT JOIN b ON ak = bk WHERE bn > 0": ["Hash inner join"],
    "a LEFT JOIN b ON ak = bk WHERE bn > 0 OR bk > 0": ["Hash inner join"],
    "a LEFT JOIN b ON ak = bk WHERE bn IS NULL": ["Hash left join"],
    "a FULL JOIN b ON ak = bk WHERE an IS NOT NULL": ["Hash left join"],
    "a FULL JOIN b ON ak = bk WHERE an < bn": ["Hash inner join"],
    "a LEFT JOIN b ON ak = bk JOIN c ON bn = cn": ["Hash inner join"] * 2,
    "a LEFT JOIN b ON an = bn WHERE bn IS NULL": ["Hash anti join"],
    "b RIGHT JOIN a ON an = bn WHERE bk IS NULL": ["Hash anti join"],
    "a WHERE an IN (SELECT bn FROM b)": ["Hash semi join"],
    "a WHERE NOT EXISTS (SELECT FROM b WHERE an = bn)": ["Hash anti join"],
    "a WHERE ak NOT IN (SELECT bk FROM b)": ["Hash anti join"],
    "a WHERE ak NOT IN (SELECT bn FROM b WHERE bn > 0)": ["Hash anti join"],
    "a WHERE ak NOT IN (SELECT bn FROM b)": ["Hash mark join"],
    "a JOIN b ON false": [],
    "a LEFT JOIN (SELECT * FROM b LIMIT 0) ON ak = bk": [],
}


def test_kinds_and_methods(explain):
    assert {sql: explain(f"SELECT ak FROM {sql}").joins() for sql in KINDS} == KINDS


def test_in_is_null_aware_only_where_it_must_be(explain):
    assert explain("SELECT ak IN (SELECT bk FROM b) FROM a").values("join", "Key") == ["ak = bk"]
    plan = explain("SELECT an IN (SELECT bn FROM b) FROM a")
    assert plan.values("join", "Key") == ["an = bn (null-aware)"]


def test_conditions_reach_their_scans(explain):
    plan = explain("SELECT * FROM a LEFT JOIN b ON ak = bk AND bn > 1 AND an > 2 WHERE 9 / an > 3")
    assert (plan.filters("a"), plan.filters("b")) == (["(9 / an) > 3"], ["bn > 1"])
    assert plan.values("join", "Condition") == ["an > 2"]


@pytest.mark.parametrize("table", ROWS)
def test_a_condition_crosses_equalities(explain, table):
    plan = explain(f"SELECT * FROM a JOIN b ON ak = bk JOIN c ON bk = ck WHERE {table}k < 5")
    assert [plan.filters(name) for name in ROWS] == [[f"{name}k < 5"] for name in ROWS]


def test_an_or_implies_a_condition_on_each_table(explain):
    plan = explain("SELECT * FROM a, b WHERE (an = 1 AND bn = 2) OR (an = 3 AND bn = 4)")
    assert (plan.filters("a"), plan.filters("b")) == (["an IN (1, 3)"], ["bn IN (2, 4)"])


def test_a_share_keeps_what_its_reuses_want(explain):
    sql = "WITH s AS MATERIALIZED (SELECT * FROM a) SELECT l.ak FROM s l, s r WHERE l.an = 1"
    plan = explain(f"{sql} AND r.an = 2")
    assert plan.filters("a") == ["a.an IN (1, 2)"]
    assert plan.values("^Scan", "Columns") == ["a.ak, a.an"]
    assert explain(sql).filters("a") == []


def test_one_sided_parts_are_computed_below_a_nested_loop(explain):
    plan = explain("SELECT ak FROM a, b WHERE ak * 7 <> bk % 5")
    outputs = ", ".join(plan.values("^Project", "Output"))
    assert "ak * 7" in outputs and "bk % 5" in outputs


KEY_FILTERS = {
    "a JOIN c ON ak = ck": ["ak"],
    "a JOIN c ON an = ck": ["an"],
    "a WHERE ak IN (SELECT ck FROM c)": ["ak"],
    "(SELECT ak, count(*) FROM a GROUP BY 1) JOIN c ON ak = ck": ["ak"],
    "(SELECT ak FROM a JOIN b ON ak = bk GROUP BY 1) JOIN c ON ak = ck": ["ak", "ak", "bk"],
    "(SELECT ak FROM a LIMIT 5000) JOIN c ON ak = ck": [],
    "a LEFT JOIN c ON ak = ck": [],
    "a JOIN c ON an IS NOT DISTINCT FROM cn": [],
    "a WHERE ak NOT IN (SELECT ck FROM c)": [],
}


def test_key_filters(explain):
    actual = {sql: explain(f"SELECT * FROM {sql}").key_filtered() for sql in KEY_FILTERS}
    assert actual == KEY_FILTERS


def test_columns_with_one_name_are_told_apart(explain):
    [key] = explain("SELECT 1 FROM a l FULL JOIN a r ON l.ak = r.ak").values("join", "Key")
    assert sorted(key.split(" = ")) == ["l.ak", "r.ak"]


# An earlier key guards a later equality, unless the bounds show that it cannot fail.
SECOND_EQUALITIES = {
    "x.day + 1 = y.day": True,
    "x.day - INTERVAL '1 year' = y.day": True,
    "extract(year FROM x.day) = extract(year FROM y.day)": True,
    "x.n::int = y.n::int": True,
    "abs(x.n) = y.n": True,
    "abs(x.lowest) = y.n": False,
    "x.day + 2147483000 = y.day": False,
    "x.day - INTERVAL '7000 years' = y.day": False,
    "x.far + INTERVAL '1 day' = y.day": False,
    "extract(year FROM x.endless) = y.n": False,
    "x.n::smallint = y.n": False,
}


@pytest.mark.parametrize("equality", SECOND_EQUALITIES)
def test_an_equality_that_cannot_fail_within_bounds_is_a_key(client, tmp_path, equality):
    def dates(*days):
        return pa.array(days, pa.int32()).cast(pa.date32())

    columns = {"k": [1, 2], "n": [1, 100_000], "lowest": [0, -(2**63)], "day": dates(0, 20_000)}
    columns |= {"far": dates(0, 2_000_000_000), "endless": dates(0, 2**31 - 1)}
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    sql = f"EXPLAIN SELECT 1 FROM t x JOIN t y ON x.k = y.k AND {equality}"
    plan = Plan(line for (line,) in client.rows(sql))
    assert (plan.values("Hash", "Condition") == []) == SECOND_EQUALITIES[equality]


def test_exists_on_a_heavy_key_streams_the_side_that_one_pair_settles(explain):
    plan = explain(
        "SELECT 1 FROM b WHERE EXISTS (SELECT FROM a WHERE ak % 2 = bk % 2 AND an <> bn)"
    )
    assert [title for title, _ in plan.nodes if title.endswith(" join")] == ["Hash semi join"]
