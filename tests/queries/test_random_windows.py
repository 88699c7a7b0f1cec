"""Compares seeded random window calls with a plain model that lists the rows of every frame.

TARN_RANDOM_SEEDS=1000 runs seeds 0 to 999, and TARN_RANDOM_SEEDS=17:18 runs seed 17 alone.
"""

import itertools
import math
import os
import random
import statistics
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SEEDS = range(*map(int, os.environ.get("TARN_RANDOM_SEEDS", "12").split(":")))
ROW_COUNTS = (60, 200, 1, 25, 330, 130)
QUERIES_PER_TABLE = 10
CALLS_PER_QUERY = 5
TYPES = {"id": "int32", "p": "int16", "s": "string", "k": "int64", "v": "int32", "f": "float64"}


def random_rows(rng, count):
    """Some partitions are far larger than others, and texts share long beginnings."""
    spread = {name: rng.choice([2, 9, 150]) for name in "pskv"}
    prefix = rng.choice(["", "seven..", "x" * 70])

    def number(name):
        return None if rng.random() < 0.1 else int(spread[name] * rng.random() ** 3)

    def row(index):
        text, value = number("s"), number("v")
        return {
            "id": index,
            "p": number("p"),
            "s": None if text is None else f"{prefix}{text}",
            "k": number("k"),
            "v": value,
            "f": None if value is None else rng.randint(-40, 40) / 4,
        }

    return [row(index) for index in range(count)]


@dataclass
class Window:
    partition: list
    order: list  # Of (column, descending, nulls first).

    @classmethod
    def random(cls, rng):
        order = rng.choice([[], ["k"], ["k"], ["k"], ["f"], ["s"], ["s", "k"], ["id"]])
        partition = rng.choice([[], [], ["p"], ["p"], ["s"], ["p", "s"], ["v", "p"]])
        return cls(partition, [(name, rng.random() < 0.4, rng.random() < 0.5) for name in order])

    def sql(self):
        keys = [
            f"{name} {'DESC' if down else 'ASC'} NULLS {'FIRST' if first else 'LAST'}"
            for name, down, first in self.order
        ]
        parts = [("PARTITION BY ", self.partition), ("ORDER BY ", keys)]
        return " ".join(word + ", ".join(items) for word, items in parts if items)

    def partitions(self, rows):
        """Gives each partition's rows in order, with the numbers of their groups of peers."""
        for name, down, first in reversed(self.order):
            nulls = [row for row in rows if row[name] is None]
            others = [row for row in rows if row[name] is not None]
            others.sort(key=lambda row, name=name: row[name], reverse=down)
            rows = nulls + others if first else others + nulls
        found = {}
        for row in rows:
            found.setdefault(tuple(row[name] for name in self.partition), []).append(row)
        for members in found.values():
            runs = itertools.groupby(members, lambda row: [row[key[0]] for key in self.order])
            yield members, [number for number, (_, run) in enumerate(runs) for _ in run]


@dataclass
class Frame:
    unit: str
    start: float  # How far after the current row. Unbounded edges are infinite.
    end: float
    exclusion: str

    @classmethod
    def random(cls, rng, window):
        unit = rng.choice(["ROWS", "RANGE", "GROUPS"][: 3 if window.order else 2])
        measurable = [key[0] for key in window.order] in (["k"], ["f"], ["id"])
        distances = [0] + [-40, -5, -2, -1, 1, 3, 25] * (unit != "RANGE" or measurable)
        start = rng.choice([-math.inf, rng.choice(distances), rng.choice(distances)])
        end = rng.choice([math.inf] + [d for d in distances if d >= start or d * start > 0])
        return cls(
            unit, start, end, rng.choice(["NO OTHERS"] * 4 + ["CURRENT ROW", "GROUP", "TIES"])
        )

    def sql(self):
        def edge(distance):
            size = "UNBOUNDED" if math.isinf(distance) else abs(distance)
            side = "PRECEDING" if distance < 0 else "FOLLOWING"
            return f"{size} {side}" if distance else "CURRENT ROW"

        edges = f"{edge(self.start)} AND {edge(self.end)}"
        return f"{self.unit} BETWEEN {edges} EXCLUDE {self.exclusion}"

    def distance(self, window, rows, groups, at, other):
        if self.unit == "ROWS":
            return other - at
        if self.unit == "GROUPS" or groups[other] == groups[at]:
            return groups[other] - groups[at]
        name, down, _ = window.order[0]
        if name == "s" or rows[at][name] is None or rows[other][name] is None:
            return math.copysign(math.inf, other - at)
        return (rows[other][name] - rows[at][name]) * (-1 if down else 1)

    def rows(self, window, rows, groups, at):
        # Under RANGE, an offset from a NULL reaches just its peers.
        is_null = self.unit == "RANGE" and window.order and rows[at][window.order[0][0]] is None
        start, end = (e if math.isinf(e) or not is_null else 0 for e in (self.start, self.end))
        for other, row in enumerate(rows):
            is_peer = groups[other] == groups[at]
            excluded = {
                "CURRENT ROW": other == at,
                "GROUP": is_peer,
                "TIES": is_peer and other != at,
            }
            if excluded.get(self.exclusion):
                continue
            if start <= self.distance(window, rows, groups, at, other) <= end:
                yield row


# By name: the columns that it takes, and its value for a list that is not empty.
AGGREGATES = {
    "count": ("vsf", len),
    "sum": ("vkf", sum),
    "avg": ("vkf", statistics.fmean),
    "min": ("vsf", min),
    "max": ("vsf", max),
    "median": ("vf", statistics.median),
    "mode": ("vs", statistics.mode),
    "var_pop": ("f", statistics.pvariance),
    "string_agg": ("s", ",".join),
}


def random_aggregate(rng):
    name = rng.choice(list(AGGREGATES))
    columns, compute = AGGREGATES[name]
    column = rng.choice(columns)
    distinct = name != "mode" and rng.random() < 0.3
    filtered = rng.random() < 0.3

    def model(frame):
        values = [row[column] for row in frame if not filtered or row["id"] % 3 > 0]
        values = [value for value in values if value is not None]
        if not values:
            return 0 if name == "count" else None
        return compute(sorted(set(values)) if distinct else values)

    arguments = "DISTINCT " * distinct + column + ", ','" * (name == "string_agg")
    return f"{name}({arguments})" + " FILTER (WHERE id % 3 > 0)" * filtered, model


def random_pick(rng):
    column, ignores = rng.choice("vs"), rng.random() < 0.5
    name, index = rng.choice([("first_value", 0), ("last_value", -1), ("nth_value", 2)])

    def model(frame):
        values = [row[column] for row in frame if not ignores or row[column] is not None]
        return values[index] if len(values) > max(index, 0) else None

    return f"{name}({column}{', 3' * (index == 2)}{' IGNORE NULLS' * ignores})", model


def random_shift(rng):
    name, offset = rng.choice(["lag", "lead"]), rng.choice([-2, 0, 1, 1, 7])
    ignores = rng.random() < 0.5

    def model(rows, _, at):
        others = rows[at + 1 :] if (offset > 0) == (name == "lead") else rows[:at][::-1]
        values = [row["v"] for row in others if not ignores or row["v"] is not None]
        values.insert(0, rows[at]["v"])
        return values[abs(offset)] if abs(offset) < len(values) else rows[at]["id"]

    return f"{name}(v, {offset}, id{' IGNORE NULLS' * ignores})", model


RANKINGS = {
    "row_number()": lambda _, groups, at: at + 1,
    "rank()": lambda _, groups, at: groups.index(groups[at]) + 1,
    "dense_rank()": lambda _, groups, at: groups[at] + 1,
    "percent_rank()": lambda _, groups, at: groups.index(groups[at]) / max(len(groups) - 1, 1),
    "cume_dist()": lambda _, groups, at: sum(g <= groups[at] for g in groups) / len(groups),
    "ntile(7)": lambda _, groups, at: sorted(i % 7 for i in range(len(groups)))[at] + 1,
}


def random_call(rng, window):
    """Gives the SQL, and a function of a partition's rows, their groups and a row's place."""
    draw = rng.random()
    if draw < 0.2:
        sql, model = random_shift(rng) if draw < 0.1 else rng.choice(list(RANKINGS.items()))
        return f"{sql} OVER ({window.sql()})", model
    frame = Frame.random(rng, window)
    sql, model = random_pick(rng) if draw < 0.35 else random_aggregate(rng)
    return f"{sql} OVER ({window.sql()} {frame.sql()})", lambda *at: model(frame.rows(window, *at))


def expected_values(window, rows, model):
    return {
        members[at]["id"]: model(members, groups, at)
        for members, groups in window.partitions(rows)
        for at in range(len(members))
    }


def matches(text, value):
    if text is None or value is None or isinstance(value, str):
        return text == value
    return math.isclose(float(text), value, rel_tol=1e-9, abs_tol=1e-9)


@pytest.mark.threaded
@pytest.mark.parametrize("seed", SEEDS)
def test_random_windows(seed, tmp_path, start_server):
    rng = random.Random(seed)
    rows = random_rows(rng, ROW_COUNTS[seed % len(ROW_COUNTS)])
    table = pa.Table.from_pylist(rows, pa.schema(TYPES.items()))
    (tmp_path / "t").mkdir()
    pq.write_table(table, tmp_path / "t" / "rows.parquet", row_group_size=rng.choice([17, 1000]))
    client = start_server(workers=4).connect()
    for _ in range(QUERIES_PER_TABLE):
        settings = {
            "batch_rows": rng.choice([1, 3, 64, 2048]),
            "morsel_rows": rng.choice([10, 10, 100, 200_000]),
            "max_workers": rng.randint(1, 4),
            "rewrites": rng.choice(["on", "on", "off"]),
            "operator_memory": rng.choice([0, 0, "'1kB'", "'100kB'"]),
        }
        client.set(**settings)
        window = Window.random(rng)
        calls = [random_call(rng, window) for _ in range(CALLS_PER_QUERY)]
        result = client.execute(f"SELECT id, {', '.join(sql for sql, _ in calls)} FROM t")
        assert sorted(int(row[0]) for row in result.rows) == list(range(len(rows)))
        for column, (sql, model) in enumerate(calls, 1):
            expected = expected_values(window, rows, model)
            for row in result.rows:
                wanted = expected[int(row[0])]
                assert matches(row[column], wanted), f"{settings}: {sql} is {wanted} at id {row[0]}"

        # Rows beyond a limit on the rank are dropped early.
        name, limit = rng.choice(["row_number()", "rank()"]), rng.choice([1, 2, 9])
        sql = f"SELECT id, {name} OVER ({window.sql()}) AS n FROM t QUALIFY n <= {limit}"
        ranks = expected_values(window, rows, RANKINGS[name]).items()
        actual = [(int(row_id), int(rank)) for row_id, rank in client.execute(sql).rows]
        assert sorted(actual) == sorted(pair for pair in ranks if pair[1] <= limit), (settings, sql)
