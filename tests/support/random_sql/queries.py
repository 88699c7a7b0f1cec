"""Builds queries whose rows are determined, whatever the plan.

Whatever depends on an order gets a total one. A `risky_query` has one operation that may
fail, in a place that some row always reaches, so neither the folding of constants nor the
order of evaluation can decide whether it does. Only that and a `failing_query` can fail.
"""

import itertools
from dataclasses import dataclass, field

from support.random_sql import templates
from support.random_sql.calls import DIRECTIONS, aggregate, total_order, window_call
from support.random_sql.expressions import Expressions, split
from support.random_sql.syntax import Sql, listed, optional, sql
from support.random_sql.tables import COLUMNS, ID, TABLE_ROWS, TYPES, Column, common_type, family_of

JOINS = ["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]
# In each, the operation at `?` must be computed for the rows that pass the guard, and no others.
GUARDED_FORMS = [
    "SELECT id, ? FROM t1 s0 WHERE {guard}",
    "SELECT id, ? FROM t1 s0 WHERE {guard}",
    "SELECT id, CASE WHEN {guard} THEN ? END FROM t1 s0",
    "SELECT id, CASE WHEN NOT {guard} THEN NULL ELSE ? END FROM t1 s0",
    "SELECT id, ? FROM t1 s0 JOIN (VALUES {values}) v (n) ON id = n",
    "SELECT id, ? FROM t1 s0 WHERE id IN (VALUES {values})",
    "SELECT id, ? FROM (SELECT * FROM t1 s1 ORDER BY {guard} DESC LIMIT {count}) s0",
    "SELECT n, (SELECT ? FROM t1 s0 WHERE id = n) FROM (VALUES {values}) v (n)",
    "SELECT id, CASE WHEN {guard} THEN (SELECT ?) END FROM t1 s0",
    "SELECT id, ? FROM t1 s0 WHERE {guard} UNION ALL SELECT 0, NULL",
    "SELECT id, true FROM t1 s0 WHERE CASE WHEN {guard} THEN ? IS NOT NULL END",
    "SELECT id, lag(?, 0) OVER (ORDER BY id) FROM t1 s0 WHERE {guard}",
    "SELECT id, json_agg(? IS NULL) FILTER (WHERE {guard}) FROM t1 s0 GROUP BY id",
]


@dataclass
class Query:
    text: Sql
    types: list[str]  # Of the columns c0, c1 and so on.
    ordered: bool = False
    row_by_row: list[Sql] = field(default_factory=list)  # What may fail, for each row alone.
    may_be_invalid: bool = False


@dataclass
class Source:
    text: Sql
    columns: list[Column]
    key: list[str]  # Columns that tell all rows apart, if there are such.


class QueryMaker:
    def __init__(self, rng):
        self.rng = rng
        self._aliases = itertools.count()
        self._outer = None  # The scope around the subquery that is being made.

    def query(self):
        self._aliases = itertools.count()
        kinds = {
            self.risky_query: 30,
            self.failing_query: 3,
            self.expression_query: 22,
            self.sorted_query: 5,
            self.relation: 40,
        }
        return self.rng.choices(list(kinds), list(kinds.values()))[0]()

    # Expressions over one table.

    def expression_query(self):
        source = self.table()
        item = self.scope(source).safe(self.rng.choice([*TYPES, "bool", "text"]), 3)
        text = sql("SELECT id, ", self.or_any_part(item), " FROM ", source.text)
        return Query(text, ["int4", item.type])

    def risky_query(self):
        source = self.table("t1")
        item = self.scope(source).risky(self.rng.choice([*TYPES, "int4", "float8", "text"]))
        row, step = self.rng.randint(1, TABLE_ROWS["t1"]), self.rng.choice([1, 1, 2, 5, 100])
        guard = f"id % {step} = {row % step}"
        rows = [n for n in range(1, TABLE_ROWS["t1"] + 1) if n % step == row % step]
        values = ", ".join(f"({n})" for n in rows)
        form = self.rng.choice(GUARDED_FORMS).format(guard=guard, values=values, count=len(rows))
        before, after = form.split("?")
        alone = [sql("SELECT ", item, f" FROM {source.text} WHERE id = {n}") for n in rows]
        return Query(sql(f"{before}{item}{after}"), ["int4", item.type], row_by_row=alone)

    def failing_query(self):
        template = self.rng.choice(split(templates.FAILING_QUERIES))
        text = self.scope(self.table("t1")).fill(template, "int4", 0)
        return Query(sql(str(text)), [], may_be_invalid=True)

    def or_any_part(self, item):
        """Where the type is free, an expression may shrink to any within it."""
        parts = [self.or_any_part(p) for p in item.parts if isinstance(p, Sql) and p.type]
        return Sql([item], item.type, parts)

    # Sources.

    def chance(self, share):
        return self.rng.random() < share

    def several(self, make, most, least=1):
        return [make() for _ in range(self.rng.randint(least, most))]

    def scope(self, *sources):
        return Expressions(self.rng, [column for source in sources for column in source.columns])

    def alias(self):
        return f"s{next(self._aliases)}"

    def table(self, name=None):
        name, alias = name or self.rng.choice(list(TABLE_ROWS)), self.alias()
        return Source(sql(f"{name} {alias}"), [c.of(alias) for c in COLUMNS], [ID.of(alias).name])

    def merged_tables(self):
        """A join with USING, whose merged columns stand beside those of the two tables."""
        left, right, alias = self.table("t2"), self.table("t3"), self.alias()
        merged = self.rng.choice([c for c in COLUMNS if c.type != "json"])
        using = f" USING ({merged.name}) AS {alias})"
        text = sql("(", left.text, f" {self.rng.choice(JOINS)} ", right.text, using)
        columns = [merged.of(alias)] * 10 + left.columns + right.columns
        return Source(text, columns, left.key + right.key)

    def values(self):
        types, alias = self.rng.sample(list(TYPES), 3), self.alias()
        constants = Expressions(self.rng, [])
        rows = [
            sql(f"({n}, ", listed([constants.literal(name) for name in types]), ")")
            for n in range(self.rng.randint(1, 4))
        ]
        columns = [Column(f"c{n}", name).of(alias) for n, name in enumerate(["int4", *types])]
        text = sql("(VALUES ", listed(rows), f") {alias} (c0, c1, c2, c3)")
        return Source(text, columns, [columns[0].name])

    def derived(self, query, prefix=""):
        alias = self.alias()
        columns = [Column(f"c{n}", name).of(alias) for n, name in enumerate(query.types)]
        return Source(sql(prefix, "(", query.text, f") {alias}"), columns, [])

    def source(self, depth, keyed=False):
        def side(depth):
            nested = depth > 0 and not keyed and self.chance(0.5)
            if nested:
                return self.derived(self.relation(depth - 1))
            return self.rng.choices([self.table, self.merged_tables, self.values], [8, 1, 1])[0]()

        source = side(depth)
        for _ in range(self.rng.choices([0, 1, 2], [65, 25, 10])[0]):
            source = self.join(source, lambda: side(min(depth, 1)), keyed)
        return source

    def join(self, left, make_right, keyed):
        if not keyed and self.chance(0.2):
            right = self.derived(self.correlated(self.scope(left)), "LATERAL ")
            kind, condition = self.rng.choice(["JOIN", "LEFT JOIN"]), "true"
        else:
            right, kind = make_right(), self.rng.choice(JOINS)
            # PostgreSQL's FULL JOIN needs an equality.
            operator = "=" if kind == "FULL JOIN" else None
            condition = self.link(self.scope(left), self.scope(right), operator)
            if self.chance(0.3):
                condition = sql(condition, optional(" AND ", self.scope(left, right).safe("bool")))
        text = sql(left.text, f" {kind} ", right.text, " ON ", condition)
        key = left.key + right.key if left.key and right.key else []
        return Source(text, left.columns + right.columns, key)

    def link(self, left, right, operator=None):
        """A comparison of a column on each side."""
        mixed = not operator and self.chance(0.3)
        pairs = [
            (a.name, b.name)
            for a in self.rng.sample(left.columns, min(len(left.columns), 4))
            for b in right.columns
            if a.type == b.type != "json" or (mixed and b.type in family_of(a.type) != ["json"])
        ]
        operator = operator or self.rng.choice(["=", "=", "=", "=", *templates.WORDS["compare"]])
        if pairs:
            return sql(f" {operator} ".join(self.rng.choice(pairs)))
        return sql(f"({left.columns[0].name} IS NULL) {operator} ({right.columns[0].name} IS NULL)")

    # Clauses.

    def value(self, scope, type_name=None):
        item = scope.safe(type_name or scope.any_type(), self.rng.choice([0, 0, 1, 2]))
        return scope.canonical(item)

    def where(self, scope, depth):
        if self._outer and self.chance(0.7):
            return optional(" WHERE ", self.link(self._outer, scope))
        if self.chance(0.55):
            return ""
        if depth > 0 and self.chance(0.5):
            other = optional(self.rng.choice([" AND ", " OR "]), scope.safe("bool", 1))
            return optional(" WHERE ", self.subquery_test(scope), other if self.chance(0.3) else "")
        return optional(" WHERE ", scope.safe("bool"))

    def select(self, items, *clauses, head="SELECT "):
        named = [sql(self.or_null(item), f" AS c{n}") for n, item in enumerate(items)]
        return Query(sql(head, listed(named), *clauses), [item.type for item in items])

    def or_null(self, item):
        return Sql([item], item.type, [f"NULL::{TYPES[item.type].sql}"])

    def order_by_all(self, query):
        positions = self.rng.sample(range(1, len(query.types) + 1), len(query.types))
        return " ORDER BY " + ", ".join(f"{n}{self.rng.choice(DIRECTIONS)}" for n in positions)

    # Subqueries that read the row of `outer`.

    def correlated(self, outer, type_name=None, single=False):
        if not (type_name or single) and self.chance(0.4):
            around, self._outer = self._outer, outer
            query, self._outer = self.relation(0), around
            return query
        source = self.table()
        inner = self.scope(source)
        both = Expressions(self.rng, inner.columns * 3 + outer.columns)
        tail = sql(" FROM ", source.text, " WHERE ", self.link(outer, inner))
        if self.chance(0.3):
            tail = sql(tail, optional(self.rng.choice([" AND ", " OR "]), both.safe("bool", 1)))
        elif self.chance(0.15):  # A subquery within this one, which may read both rows.
            tail = sql(tail, optional(" AND ", self.subquery_test(both)))
        if not type_name and self.chance(0.4):
            return self.select([aggregate(self.rng, source)], tail, " GROUP BY ()")
        item = self.value(both, type_name)
        if single or self.chance(0.3):
            limit = 1 if single else self.rng.randint(1, 3)
            tail = sql(tail, " ", total_order(self.rng, source), f" LIMIT {limit}")
        return self.select([item], tail)

    def subquery_test(self, scope):
        negation = self.rng.choice(["", "NOT "])
        if self.chance(0.3):
            return sql(f"({negation}EXISTS (", self.correlated(scope).text, "))", type="bool")
        if self.chance(0.2):
            row = [scope.leaf(scope.any_type()) for _ in range(2)]
            query = self.projection(0, [item.type for item in row])
            return sql("((", listed(row), f") {negation}IN (", query.text, "))", type="bool")
        name = scope.any_type()
        other = self.rng.choice([name, *family_of(name)])
        query = self.correlated(scope, other) if self.chance(0.5) else self.projection(0, [other])
        operator = self.rng.choice(templates.WORDS["order"])
        test = self.rng.choice([f"{negation}IN"] * 2 + [f"{operator} ANY", f"{operator} ALL"])
        return sql("(", scope.leaf(name), f" {test} (", query.text, "))", type="bool")

    def subquery_value(self, scope):
        if self.chance(0.4):
            return self.subquery_test(scope)
        query = self.correlated(scope, single=True)
        return sql("(", query.text, ")", type=query.types[0])

    # Relations.

    def relation(self, depth=2):
        kinds = {
            self.projection: 5,
            self.grouping: 6,
            self.windows: 6,
            self.distinct_on: 1,
            self.set_operation: 3,
            self.recursion: 1,
            self.set_function: 2,
            self.limited: 2,
            self.shared: 1,
        }
        return self.rng.choices(list(kinds), list(kinds.values()))[0](depth)

    def projection(self, depth, types=None):
        source = self.source(depth)
        scope = self.scope(source)
        items = [self.value(scope, name) for name in types or [None] * self.rng.randint(1, 3)]
        if not types and self.chance(0.4):
            items.append(scope.canonical(self.subquery_value(scope)))
        head = "SELECT DISTINCT " if self.chance(0.2) else "SELECT "
        return self.select(items, " FROM ", source.text, self.where(scope, depth), head=head)

    def grouping(self, depth):
        source = self.source(depth)
        scope = self.scope(source)
        # The keys are columns of their own, because an expression may be matched in several ways.
        values = self.several(lambda: self.value(scope), 3, 0)
        alias = self.alias()
        keys = [sql(f"{alias}.c{n}", type=value.type) for n, value in enumerate(values)]
        items = keys + self.several(lambda: aggregate(self.rng, source), 3)
        text, group = source.text, "()"
        if keys:
            if self.chance(0.5):
                text = sql(text, ", LATERAL (", self.select(values).text, f") {alias}")
            else:
                plain = [c for c in source.columns if not c.extreme and c.type != "json"]
                columns = [sql(c.name, type=c.type) for c in self.rng.choices(plain, k=len(keys))]
                columns = [c for c in columns if str(scope.canonical(c)) == str(c)]
                keys, items = columns, columns + items[len(keys) :]
        if keys:
            group = self.grouping_sets([str(key) for key in keys])
            if self.chance(0.3):
                items.append(sql("grouping(", listed(keys), ")", type="int4"))
            if self.chance(0.2):
                over = f"OVER (ORDER BY {keys[0]}{self.rng.choice(DIRECTIONS)})"
                call = self.rng.choice(["rank()", "max(count(*))", "count(*)"])
                items.append(sql(f"{call} {over}", type="int8"))
        having = ""
        if self.chance(0.25):
            test = self.rng.choice(["count(*) > 1", *(f"{key} IS NOT NULL" for key in keys)])
            having = optional(f" HAVING {test}")
        where = self.where(scope, depth)
        return self.select(items, " FROM ", text, where, f" GROUP BY {group}", having)

    def grouping_sets(self, keys):
        every, subset = ", ".join(keys), ", ".join(key for key in keys if self.chance(0.5))
        return self.rng.choice(
            [every] * 4
            + [
                f"ROLLUP ({every})",
                f"CUBE ({every})",
                f"{keys[0]}, ROLLUP ({every})",
                f"DISTINCT ROLLUP ({every}), CUBE ({keys[-1]})",
                f"GROUPING SETS (({every}), ({subset}), {keys[-1]})",
            ]
        )

    def windows(self, depth):
        source = self.source(depth, keyed=self.chance(0.7))
        scope = self.scope(source)
        first = sql(source.key[0], type="int4") if source.key else self.value(scope)
        items = [first, *self.several(lambda: window_call(self.rng, source), 3)]
        return self.select(items, " FROM ", source.text, self.where(scope, depth))

    def distinct_on(self, depth):
        source = self.source(depth, keyed=True)
        scope = self.scope(source)
        key = self.rng.choice([c for c in source.columns if c.type != "json"]).name
        order = f" ORDER BY {key}{self.rng.choice(DIRECTIONS)}, {', '.join(source.key)} DESC"
        items = self.several(lambda: self.value(scope), 3)
        tail = sql(" FROM ", source.text, self.where(scope, depth), order)
        return self.select(items, tail, head=f"SELECT DISTINCT ON ({key}) ")

    def set_operation(self, depth):
        left = self.relation(depth - 1) if depth > 0 and self.chance(0.4) else self.projection(0)
        text, types = sql("(", left.text, ")"), left.types
        for _ in range(self.rng.randint(1, 2)):
            operator = self.rng.choice(["UNION", "UNION", "INTERSECT", "EXCEPT"])
            operator += self.rng.choice(["", " ALL"])
            if self.chance(0.7):
                right = optional(f" {operator} (", self.projection(0, types).text, ")")
            else:
                others = [self.rng.choice(family_of(name)) for name in types]
                right = sql(f" {operator} (", self.projection(0, others).text, ")")
                types = list(map(common_type, types, others))
            text = sql(text, right)
        return Query(text, types)

    def recursion(self, _depth):
        start, step, name = self.table("t3"), self.table("t3"), self.alias()
        kind = self.rng.choice(["int4", "int8", "text", "date", "bool", "ints", "ts", "jsonb"])
        working = Source(sql(name), [Column("c1", kind).of(name)], [])
        first = self.scope(start).safe(kind, 1)
        following = Expressions(self.rng, working.columns * 4 + step.columns).leaf(kind)
        link = self.link(self.scope(working), self.scope(step))
        text = sql(
            f"WITH RECURSIVE {name} (c0, c1) AS (SELECT 0, ",
            sql(first, f"::{TYPES[kind].sql}"),
            f" FROM {start.text} UNION{self.rng.choice(['', ' ALL'])} SELECT c0 + 1, ",
            following,
            f" FROM {name} {self.rng.choice(['JOIN', 'LEFT JOIN'])} {step.text} ON {link}",
            f" WHERE c0 < {self.rng.randint(1, 3)}) SELECT * FROM {name}",
        )
        return Query(text, ["int4", kind])

    def set_function(self, depth):
        source = self.source(depth - 1)
        scope = self.scope(source)
        if self.chance(0.5):
            calls = self.several(lambda: scope.call(templates.SET_FUNCTIONS), 2)
            return self.select([self.value(scope), *calls], " FROM ", source.text)
        call, alias = scope.call(templates.SET_FUNCTIONS), self.alias()
        columns = [sql(f"{alias}.v", type=call.type), sql(f"{alias}.n", type="int8")]
        join = self.rng.choice([" JOIN LATERAL ", " LEFT JOIN LATERAL "])
        tail = sql(join, call, f" WITH ORDINALITY {alias} (v, n) ON true")
        return self.select([self.value(scope), *columns], " FROM ", source.text, tail)

    def limited(self, depth):
        query = self.relation(depth - 1)
        count, offset = self.rng.randint(1, 8), self.rng.choice([0, 0, 1, 3])
        tail = f"{self.order_by_all(query)} LIMIT {count} OFFSET {offset}"
        if self.chance(0.4):
            tail = f" ORDER BY 1{self.rng.choice(DIRECTIONS)} FETCH FIRST {count} ROWS WITH TIES"
        return Query(sql("SELECT * FROM ", self.derived(query).text, tail), query.types)

    def shared(self, depth):
        """A WITH query with two readers. One has a limit, or nesting would square the rows."""
        query, name = self.relation(depth - 1), self.alias()
        readers = [f"TABLE {name}", f"TABLE {name}{self.order_by_all(query)} LIMIT 4"]
        self.rng.shuffle(readers)
        left, right = (self.derived(Query(sql(reader), query.types)) for reader in readers)
        link = self.link(self.scope(left), self.scope(right), "=")
        items = self.several(lambda: self.value(self.scope(left, right)), 3)
        hint = self.rng.choice(["", "MATERIALIZED ", "NOT MATERIALIZED "])
        head = sql(f"WITH {name} AS {hint}(", query.text, ") SELECT ")
        join = f" {self.rng.choice(JOINS)} "
        return self.select(items, " FROM ", left.text, join, right.text, " ON ", link, head=head)

    def sorted_query(self):
        source = self.source(0, keyed=True)
        scope = self.scope(source)
        items = [sql(source.key[0], type="int4"), scope.leaf(scope.any_type(), extreme=True)]
        limit = optional(f" LIMIT {self.rng.randint(1, 9)}") if self.chance(0.5) else ""
        tail = sql(self.where(scope, 1), " ", total_order(self.rng, source), limit)
        query = self.select(items, " FROM ", source.text, tail)
        return Query(query.text, query.types, ordered=True)
