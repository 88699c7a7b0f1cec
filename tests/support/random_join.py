"""Seeded random joins and subqueries, each with one right answer in PostgreSQL and DuckDB alike."""

import itertools
import random
from collections import Counter
from dataclasses import dataclass, replace

from support.fragment import Fragment, listed, optional
from support.join_tables import FAMILIES, FIRST_DATE, KEYS, TEXTS

COMPARISONS = ["=", "<>", "<", "<=", ">", ">="]
NUMBERS = ("int", "wide", "float", "numeric")
LITERALS = {
    "int": ["0", "1", "2", "3"],
    "wide": ["1::bigint", "4294967297"],
    "text": [f"'{text}'::text" for text in TEXTS[:6]],
    "float": ["1::float8", "2.5::float8"],
    "numeric": ["0.5", "1.00"],
    "date": [f"date '{FIRST_DATE.replace(day=day)}'" for day in (2, 4)],
}
COLUMN_NAMES = [*FAMILIES, "a", "b", "a", "k"]  # Those with few values match more often.
DEEPEST_SUBQUERY = 3
LARGE_ROWS = 100  # A table with more joins only on a key.


@dataclass(frozen=True)
class Column:
    sql: str
    name: str
    is_key: bool = False

    @property
    def family(self):
        return FAMILIES[self.name]


@dataclass(frozen=True)
class Relation:
    sql: Fragment | str
    columns: list[Column]  # Qualified.
    names: list[str]  # What * would show.
    rows: int  # A rough bound, which keeps queries cheap.


@dataclass(frozen=True)
class Context:
    """Where a part of a query stands."""

    budget: int  # About how many rows its FROM clause may make.
    outer: tuple[Column, ...] = ()
    depth: int = 0

    def inside(self, columns):
        return Context(min(self.budget, 40), (*self.outer, *columns), self.depth + 1)


class JoinMaker:
    def __init__(self, seed, tables):
        self.rng = random.Random(seed)
        self.tables = [Relation(name, [], list(FAMILIES), len(t)) for name, t in tables.items()]
        self.shared = []
        self.aliases = None

    def query(self, large):
        """A query as a Fragment. If `large`, it reads the tables with thousands of rows."""
        self.aliases, self.shared = itertools.count(), []
        prefix = ""
        if self.chance(0.15):
            item = self.select(Context(40), self.rng.randint(1, 2))
            self.shared = [replace(item, sql="shared")]
            prefix = optional("WITH shared AS ({}) ", item.sql)
        if large:
            body = self.large_query()
        else:
            body = self.select(Context(3000), self.pick(1, 1, 2, 2, 2, 3, 3, 4, 5, 6)).sql
        return Fragment("{}{}", prefix, body)

    def chance(self, share):
        return self.rng.random() < share

    def pick(self, *choices):
        return self.rng.choice(choices)

    # ---- Expressions

    def column(self, columns, families=None):
        """The SQL of a column in one of the families, or a literal if there is none."""
        fitting = [c for c in columns if not families or c.family in families]
        if not fitting:
            return self.pick(*LITERALS[families[0]])
        return self.rng.choices(fitting, [COLUMN_NAMES.count(c.name) for c in fitting])[0].sql

    def family(self, columns):
        return self.rng.choice(columns).family

    def comparable(self, family):
        mixes = family in NUMBERS and self.chance(0.2)
        return self.pick(*NUMBERS) if mixes else family

    def value(self, columns, family):
        """Often a bare column. Some of the other forms are not NULL where their input is."""
        column, other = (self.column(columns, [family]) for _ in range(2))
        literal = self.pick(*LITERALS[family])
        forms = [
            f"coalesce({column}, {literal})",
            f"coalesce({column}, {other})",
            f"CASE WHEN {column} IS NULL THEN {literal} ELSE {other} END",
            f"nullif({column}, {literal})",
        ]
        if family == "int":
            forms += [f"({column} + 1)", f"({column} % 3)", f"({column}::bigint - {other})"]
        return Fragment(self.pick(*forms), simpler=[column]) if self.chance(0.2) else column

    def filter(self, columns):
        family = self.family(columns)
        value = self.value(columns, family)
        first, second = self.rng.sample(LITERALS[family], 2)
        other = self.column(columns, [family])
        return Fragment(
            self.pick(
                "{} IS NULL",
                "{} IS NOT NULL",
                f"{{}} {self.pick(*COMPARISONS)} {first}",
                f"{{}} {self.pick('<>', '>=')} {first}",
                f"{{}} {self.pick(*COMPARISONS)} {other}",
                f"{{}} {self.pick('IN', 'NOT IN')} ({first}, {second})",
                f"({{}} = {first}) IS NOT TRUE",
            ),
            value,
        )

    def link(self, left, right):
        """A comparison of a column on the left with one on the right."""
        families = [c.family for c in left if c.family in {r.family for r in right}] or ["int"]
        family = self.pick(*families)
        a, b = self.value(left, family), self.value(right, self.comparable(family))
        if self.chance(0.1):
            centre = self.column(right, ["int"])
            band = self.pick(
                "{0} BETWEEN {1} - 1 AND {1} + 1",
                "({0} > {1} AND {0} <= {1} + 2)",
                "({0} + {1}) % 3 = 0",
            )
            return Fragment(band, self.column(left, ["int"]), centre)
        operator = self.pick(*"=" * 9, *COMPARISONS, *["IS NOT DISTINCT FROM"] * 2)
        return Fragment(f"({{}} {operator} {{}})", *self.pick((a, b), (b, a)))

    def combine(self, make, most):
        """Up to `most` conditions from `make`, under AND, OR and NOT."""
        count = self.rng.randint(1, most)
        if count == 1:
            only = make()
            if self.chance(0.06):
                return Fragment("NOT ({})", only, simpler=[only])
            return Fragment("{}", only, simpler=["true"])
        a, b = self.combine(make, count - 1), self.combine(make, 1)
        if self.chance(0.1):
            common = make()
            return Fragment("(({} AND {}) OR ({} AND {}))", common, a, b, common, simpler=[a, b])
        return Fragment(self.pick("{} AND {}", "({} OR {})"), a, b, simpler=[a, b])

    # ---- Subqueries

    def may_nest(self, context, share):
        return context.depth < DEEPEST_SUBQUERY and self.chance(share)

    def subquery_parts(self, context):
        source = self.joined(context, self.pick(1, 1, 1, 2))
        return source, Fragment("FROM {}{}", source.sql, self.where(context, source.columns))

    def scalar_subquery(self, context, family):
        form = self.rng.random()
        if form < 0.1:
            table = self.table(context.budget, shared=False)
            unique = f"{table.columns[0].sql} = {self.column(context.outer, ['int'])}"
            parts = self.value(table.columns, family), table.sql, unique
            text = Fragment("(SELECT {} FROM {} WHERE {})", *parts)
        else:
            source, rest = self.subquery_parts(context)
            if form < 0.25:
                order = f"ORDER BY 1 {self.pick('ASC', 'DESC')} NULLS {self.pick('FIRST', 'LAST')}"
                value = self.value(source.columns, family)
                text = Fragment(f"(SELECT {{}} {{}} {order} LIMIT 1)", value, rest)
            else:
                having = optional(" HAVING count(*) <> 1") if self.chance(0.1) else ""
                text = Fragment("(SELECT {} {}{})", self.aggregate(source, family), rest, having)
        return Fragment("{}", text, simpler=[LITERALS[family][0]])

    def subquery_test(self, context, columns):
        inner, family = context.inside(columns), self.family(columns)
        value, operator = self.value(columns, family), self.pick(*COMPARISONS)
        form = self.pick("EXISTS", "NOT EXISTS", "IN", "NOT IN", "ANY", "ALL", "scalar")
        if form == "scalar":
            return Fragment(f"({{}} {operator} {{}})", value, self.scalar_subquery(inner, family))
        source, rest = self.subquery_parts(inner)
        family = self.comparable(family)
        if self.chance(0.15):
            grouping = optional(f" GROUP BY {self.column(source.columns)}")
            body = Fragment("SELECT {} {}{}", self.aggregate(source, family), rest, grouping)
        else:
            visible = [*source.columns, *(inner.outer if self.chance(0.1) else ())]
            body = Fragment("SELECT {} {}", self.value(visible, family), rest)
        if form.endswith("EXISTS"):
            return Fragment(f"({form} ({{}}))", body)
        test = form if form.endswith("IN") else f"{operator} {form}"
        return Fragment(f"({{}} {test} ({{}}))", value, body)

    def condition(self, context, columns):
        if self.may_nest(context, 0.3):
            return self.subquery_test(context, columns)
        if context.outer and self.chance(0.7):
            return self.link(columns, context.outer)
        return self.link(columns, columns) if self.chance(0.3) else self.filter(columns)

    def where(self, context, columns):
        if self.chance(0.15 if context.outer else 0.5):
            return ""
        return optional(" WHERE {}", self.combine(lambda: self.condition(context, columns), 2))

    # ---- FROM

    def aliased(self, relation, template="{} AS {}", keys=()):
        alias = f"x{next(self.aliases)}"
        columns = [Column(f"{alias}.{name}", name, name in keys) for name in relation.names]
        return replace(relation, sql=Fragment(template, relation.sql, alias), columns=columns)

    def table(self, budget, shared=True):
        if shared and self.shared and self.chance(0.6):
            return self.aliased(self.shared[0])
        fitting = [t for t in self.tables if t.rows <= min(max(budget, 6), LARGE_ROWS)]
        weights = [min(1 + 2 * t.rows, 15) for t in fitting]
        return self.aliased(self.rng.choices(fitting, weights)[0], keys=KEYS)

    def leaf(self, context):
        if not self.may_nest(context, 0.2):
            return self.table(context.budget)
        derived = self.select(context.inside(()), self.pick(1, 1, 2))
        return self.aliased(derived, "({}) AS {}")

    def joined(self, context, count):
        if count == 1:
            return self.leaf(context)
        right_count = self.rng.randint(1, count - 1) if self.chance(0.3) else 1
        left = self.joined(context, count - right_count)
        rest = replace(context, budget=context.budget // max(1, left.rows))
        if right_count == 1 and self.may_nest(context, 0.1):
            lateral = self.select(rest.inside(left.columns), 1)
            right = self.aliased(lateral, "LATERAL ({}) AS {}")
            return self.join(context, left, right, self.pick("CROSS", "INNER", "LEFT"))
        right = self.joined(rest, right_count)
        if right_count > 1:
            right = replace(right, sql=Fragment("({})", right.sql, simpler=[right.sql]))
        kind = self.pick("CROSS", *["INNER", "LEFT"] * 4, *["RIGHT", "FULL"] * 2)
        return self.join(context, left, right, kind)

    def join(self, context, left, right, kind):
        columns, names = left.columns + right.columns, left.names + right.names
        common = [name for name in dict.fromkeys(left.names) if name in right.names]
        usable = [name for name in common if names.count(name) == 2]
        merged, how = [], ""
        if kind != "CROSS" and usable == common and 0 < len(common) < 4 and self.chance(0.4):
            merged, kind = common, f"NATURAL {kind}"
        elif kind != "CROSS" and usable and self.chance(0.2):
            merged = self.rng.sample(usable, min(len(usable), self.pick(1, 1, 2)))
            how = f" USING ({', '.join(merged)})"
        elif kind != "CROSS":
            condition = self.combine(lambda: self.join_term(context, left, right), 3)
            how = Fragment(" ON {}", condition)
        parts = left.sql, right.sql
        sql = Fragment(f"{{}} {kind} JOIN {{}}{{}}", *parts, how, simpler=parts)
        names = merged + [name for name in names if name not in merged]
        rows = max(left.rows, right.rows, left.rows * right.rows // (1 if kind == "CROSS" else 2))
        return Relation(sql, columns, names, rows)

    def join_term(self, context, left, right):
        columns = left.columns + right.columns
        if self.chance(0.07):
            return self.condition(context, columns)
        return self.filter(columns) if self.chance(0.2) else self.link(left.columns, right.columns)

    # ---- SELECT

    def aggregate(self, source, family):
        """Its argument always has a column of `source`, or it would belong to an outer query."""
        counted = self.column(source.columns)
        forms = []
        if any(c.family == family for c in source.columns):
            value = self.column(source.columns, [family])
            forms += [f"min({value})", f"max({value})"]
            if family in ("int", "numeric"):
                forms += [f"sum({value})", f"sum(DISTINCT {value})"]
        if family == "int":
            forms += ["count(*)", "count(*)", f"count({counted})", f"count(DISTINCT {counted})"]
        return self.pick(*forms or [f"CASE WHEN count(*) > 1 THEN {LITERALS[family][0]} END"])

    def output(self, context, columns, family):
        if columns and self.may_nest(context, 0.12):
            inner = context.inside(columns)
            if family != "int" or self.chance(0.5):
                return self.scalar_subquery(inner, family)
            test = self.subquery_test(context, columns)
            return Fragment("CASE {} WHEN true THEN 1 WHEN false THEN 0 END", test)
        if self.chance(0.08):
            return self.pick(*LITERALS[family])
        return self.value([*columns, *(context.outer if self.chance(0.2) else ())], family)

    def grouped(self, context, source, names):
        """The outputs of an aggregating query, and its GROUP BY and HAVING."""
        keys = self.rng.sample(source.columns, min(len(source.columns), self.pick(0, 1, 1, 2)))
        outputs = [
            self.output(context, keys, family)
            if any(key.family == family for key in keys) and self.chance(0.6)
            else self.aggregate(source, family)
            for family in map(FAMILIES.get, names)
        ]
        tail = f" GROUP BY {', '.join(key.sql for key in keys)}" if keys else ""
        if keys and self.may_nest(context, 0.3):
            having = self.subquery_test(context, keys)
        elif self.may_nest(context, 0.15):
            limit = self.scalar_subquery(context.inside(keys), "int")
            having = Fragment("{} >= {}", self.aggregate(source, "int"), limit)
        else:
            return outputs, tail
        return outputs, Fragment("{}{}", tail, optional(" HAVING {}", having))

    def select(self, context, tables):
        if tables > 1 and self.chance(0.15):
            return self.select_from(context, *self.comma_list(context, tables))
        source = self.joined(context, tables)
        return self.select_from(context, source, self.where(context, source.columns))

    def comma_list(self, context, count):
        """Tables that only WHERE joins, and that WHERE."""
        source, links = self.leaf(context), []
        for _ in range(count - 1):
            item = self.leaf(replace(context, budget=context.budget // max(1, source.rows)))
            links.append(self.link(source.columns, item.columns))
            sql, rows = listed(", ", [source.sql, item.sql]), source.rows * max(1, item.rows)
            source = Relation(sql, source.columns + item.columns, source.names + item.names, rows)
        links.append(self.condition(context, source.columns))
        return source, optional(" WHERE {}", listed(" AND ", links))

    def select_from(self, context, source, where, group_share=0.3):
        names = list(dict.fromkeys(self.rng.sample(COLUMN_NAMES, self.rng.randint(2, 5))))
        if self.chance(group_share):
            outputs, tail = self.grouped(context, source, names)
        else:
            # A name that occurs once needs no table, and after USING means the merged column.
            bare = {name for name, count in Counter(source.names).items() if count == 1}
            outputs = [
                name
                if name in bare and self.chance(0.5)
                else self.output(context, source.columns, FAMILIES[name])
                for name in names
            ]
            tail = ""
        items = [Fragment(f"{{}} AS {n}", o) for n, o in zip(names, outputs, strict=True)]
        distinct = optional("DISTINCT ") if self.chance(0.1) else ""
        limit = ""
        if self.chance(0.08):
            order = ", ".join(str(place + 1) for place in range(len(names)))
            limit = optional(f" ORDER BY {order} LIMIT {self.pick(0, 1, 1, 2, 5, 9)}")
        parts = distinct, listed(", ", items), source.sql, where, tail, limit
        return Relation(Fragment("SELECT {}{} FROM {}{}{}{}", *parts), [], names, source.rows)

    # ---- Large tables

    def large_table(self):
        table = self.pick(*(t for t in self.tables if t.rows > LARGE_ROWS))
        return self.aliased(table, keys=KEYS)

    def key_pair(self, left, right):
        """A key on each side, such that few pairs of rows are equal in them."""
        a = self.pick(*(c for c in left.columns if c.is_key))
        families = (a.family, self.comparable(a.family))
        return a.sql, self.pick(
            *(c.sql for c in right.columns if c.is_key and c.family in families)
        )

    def key_condition(self, left, right):
        if self.chance(0.15):
            a, b = (self.pick(*(c.sql for c in r.columns if c.name == "k")) for r in (left, right))
            key = self.pick(f"{a} BETWEEN {b} - 1 AND {b} + 1", f"{a} >= {b} AND {a} < {b} + 2")
        else:
            key = "{} = {}".format(*self.key_pair(left, right))
        if self.chance(0.5):
            return key
        residual = self.combine(
            lambda: self.join_term(Context(0, (), DEEPEST_SUBQUERY), left, right), 2
        )
        return Fragment("{}{}", key, optional(" AND {}", residual))

    def large_subquery_test(self, source):
        inner = self.large_table()
        if self.chance(0.4):
            a, b = self.key_pair(source, inner)
            template = f"{a} {self.pick('IN', 'NOT IN')} (SELECT {b} FROM {{}} WHERE {{}})"
            return Fragment(template, inner.sql, self.filter(inner.columns))
        rest = Fragment("FROM {} WHERE {}", inner.sql, self.key_condition(source, inner))
        if self.chance(0.6):
            return Fragment(f"{self.pick('', 'NOT ')}EXISTS (SELECT 1 {{}})", rest)
        value, total = self.column(source.columns, ["int"]), self.aggregate(inner, "int")
        return Fragment(f"{value} {self.pick(*COMPARISONS)} (SELECT {total} {{}})", rest)

    def large_query(self):
        source = self.large_table()
        joins = self.pick(0, 1, 1, 1, 2, 2, 3)
        for _ in range(joins):
            other = self.large_table() if self.chance(0.7) else self.table(LARGE_ROWS, shared=False)
            kind = self.pick("INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL")
            parts = source.sql, other.sql, self.key_condition(source, other)
            sql = Fragment(f"{{}} {kind} JOIN {{}} ON {{}}", *parts, simpler=parts[:2])
            source = Relation(sql, source.columns + other.columns, source.names + other.names, 0)
        flat = Context(0, (), DEEPEST_SUBQUERY)
        if joins == 0 or self.chance(0.2):
            test = self.large_subquery_test(source)
            either = optional(" OR {}", self.filter(source.columns)) if self.chance(0.3) else ""
            where = optional(" WHERE {}{}", test, either)
        else:
            where = self.where(flat, source.columns)
        return self.select_from(flat, source, where, group_share=0.6).sql
