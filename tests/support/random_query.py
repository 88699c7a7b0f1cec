"""Seeded random GROUP BY queries that mean the same to tarn and DuckDB.

Each has one right answer: a LIMIT comes with an ORDER BY that leaves no ties.
"""

import random
from dataclasses import dataclass

import pyarrow as pa


@dataclass
class Query:
    sql: str
    ordered: bool
    inexact_columns: int  # Averages, which come last. The other columns tell the rows apart.


def literal(kind, value):
    if kind.sql_type is None:
        return str(value)
    quoted = str(value).replace("'", "''")
    return f"CAST('{quoted}' AS {kind.sql_type})"


class QueryMaker:
    def __init__(self, seed, table_name, columns):
        self._rng = random.Random(seed)
        self._table_name = table_name
        self._columns = columns

    def query(self, *, few_rows):
        """With `few_rows`, the groups are limited or summarised before they are returned."""
        rng = self._rng
        columns = rng.sample(self._columns, rng.choice([0, 1, 1, 1, 1, 2, 2, 3, 4, 5]))
        keys = [self._key(column) for column in columns]
        source = f"FROM {self._table_name}"
        if self._chance(0.35):
            source += f" WHERE {self._condition()}"
        if keys and self._chance(0.15):
            exact, averages, head = keys, [], "SELECT DISTINCT"
        else:
            exact = keys + [self._aggregate() for _ in range(rng.choice([1, 1, 1, 2, 3, 6]))]
            averages, head = self._averages(), "SELECT"
            source += self._grouping(keys)
        items = ", ".join(f"{item} AS o{index}" for index, item in enumerate(exact + averages))
        sql = f"{head} {items} {source}"

        if len(exact) > len(keys) and self._chance(0.5 if few_rows else 0.1):
            return self._regrouped(sql, len(keys), columns, few_rows)
        if few_rows or self._chance(0.4):
            sql += self._order(range(len(exact)), limit=few_rows or self._chance(0.5))
            return Query(sql, True, len(averages))
        return Query(sql, False, len(averages))

    def _chance(self, probability):
        return self._rng.random() < probability

    def _key(self, column):
        if pa.types.is_signed_integer(column.kind.type) and self._chance(0.15):
            return f"{column.name} % {self._rng.choice([2, 10, 1000, 100_003])}"
        if self._chance(0.05):
            return f"CASE WHEN {self._condition()} THEN {column.name} END"
        return column.name

    def _grouping(self, keys):
        clause = f" GROUP BY {', '.join(keys)}" if keys else ""
        if self._chance(0.2):
            counted = self._rng.choice(["*", self._rng.choice(self._columns).name])
            clause += f" HAVING count({counted}) {self._rng.choice(['> 1', '< 3', '>= 5'])}"
        return clause

    def _aggregate(self):
        column = self._rng.choice(self._columns)
        if self._chance(0.35):
            call = self._filtered(self._rich_call(column))
            return f"({call})[{self._rng.randint(1, 4)}]" if call.startswith("array") else call
        functions = ["count"] + ["sum", "sum"] * column.kind.summable
        functions += ["min", "max"] * column.kind.has_extremes
        call = f"{self._rng.choice(functions)}({column.name})"
        return self._filtered("count(*)" if self._chance(0.3) else call)

    def _rich_call(self, column):
        """A call that keeps its rows, follows their order or is DISTINCT, and gives one value."""
        rng = self._rng
        name, other = column.name, rng.choice(self._columns).name
        order = f"ORDER BY {other} {self._direction()}, {name} {self._direction()}"
        calls = [
            f"count(DISTINCT {name})",
            f"quantile_disc({name}, {rng.choice([0, 0.125, 0.5, 0.75, 1])})",
            f"{rng.choice(['first', 'last'])}({name})",
            f"{rng.choice(['first', 'last', 'any_value'])}({name} {order})",
            f"{rng.choice(['arg_min', 'arg_max'])}({name}, {other} ORDER BY {name})",
            f"regr_count(length({name}::text), length({other}::text))",
            f"array_agg({name} {rng.choice(['', order])})",
            f"array_agg(DISTINCT {name} ORDER BY {name} {self._direction()})",
        ]
        if pa.types.is_integer(column.kind.type):
            calls.append(f"{rng.choice(['bit_and', 'bit_or', 'bit_xor'])}({name})")
        return rng.choice(calls)

    def _direction(self):
        rng = self._rng
        return f"{rng.choice(['ASC', 'DESC'])} NULLS {rng.choice(['FIRST', 'LAST'])}"

    def _averages(self):
        names = [column.name for column in self._columns if column.kind.summable]
        if names and self._chance(0.25):
            return [self._filtered(f"avg({self._rng.choice(names)})")]
        return []

    def _filtered(self, call):
        return f"{call} FILTER (WHERE {self._condition()})" if self._chance(0.15) else call

    def _regrouped(self, sql, key_count, columns, few_rows):
        """Groups the groups by their first aggregate, so that every one of them counts."""
        key = f"o{key_count}"
        items = [key, "count(*)"]
        for index, column in enumerate(columns):
            items.append(f"{'max' if column.kind.has_extremes else 'count'}(o{index})")
        sql = f"SELECT {', '.join(items)} FROM ({sql}) AS grouped GROUP BY {key}"
        return Query(sql + self._order([key_count], limit=few_rows), True, 0)

    def _order(self, positions, *, limit):
        rng = self._rng
        terms = [
            f"o{position} {self._direction()}" for position in rng.sample(positions, len(positions))
        ]
        clause = f" ORDER BY {', '.join(terms)}"
        if limit:
            clause += f" LIMIT {rng.choice([1, 10, 100, 2500])} OFFSET {rng.choice([0, 0, 0, 3])}"
        return clause

    def _condition(self, depth=0):
        if depth < 2 and self._chance(0.25):
            left, right = self._condition(depth + 1), self._condition(depth + 1)
            return f"({left} {self._rng.choice(['AND', 'OR'])} {right})"
        return f"NOT ({self._comparison()})" if self._chance(0.1) else self._comparison()

    def _comparison(self):
        rng = self._rng
        column = rng.choice(self._columns)
        rows = rng.choices(range(len(column.values)), k=3) if len(column.values) else []
        values = [column.values[row].as_py() for row in rows if column.values[row].is_valid]
        # The two dialects spell bytes differently.
        if not values or column.kind.type == pa.binary() or self._chance(0.1):
            return f"{column.name} {rng.choice(['IS NULL', 'IS NOT NULL', 'IS NOT NULL'])}"
        literals = [literal(column.kind, value) for value in values]
        if self._chance(0.1):
            return f"{column.name} IN ({', '.join(literals)})"
        if self._chance(0.1):
            low, high = (literal(column.kind, bound(values)) for bound in (min, max))
            return f"{column.name} BETWEEN {low} AND {high}"
        return f"{column.name} {rng.choice(['=', '<>', '<', '<=', '>', '>='])} {literals[0]}"
