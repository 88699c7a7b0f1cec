"""Calls of aggregates and window functions over a source, and the orders that determine them."""

from support.random_sql import templates
from support.random_sql.expressions import Expressions
from support.random_sql.syntax import listed, optional, sql
from support.random_sql.tables import TYPES

DIRECTIONS = ["", "", " DESC", " NULLS FIRST", " DESC NULLS LAST"]
BOUNDS = [
    "UNBOUNDED PRECEDING",
    "{} PRECEDING",
    "CURRENT ROW",
    "{} FOLLOWING",
    "UNBOUNDED FOLLOWING",
]
RANGE_OFFSETS = {
    "int2": ["0", "2"],
    "int4": ["1", "5", "100"],
    "int8": ["0", "3", "1000"],
    "numeric": ["0.5", "2"],
    "float8": ["0.5", "2"],
    "date": ["'1 mon'", "'400 days'"],
    "time": ["'90 min'", "'12 hours'"],
    "ts": ["'1 mon'", "'1000 hours'"],
    "tstz": ["'1 day'", "'1 hour'"],
    "interval": ["'1 day'"],
}


def _sort_key(rng, scope):
    name = scope.any_type()
    key = scope.leaf(name, extreme=True) if rng.random() < 0.7 else scope.safe(name, 1)
    # A bare literal would be taken for a position.
    cast = f"::{TYPES[name].sql}" if name in ("bool", "int4", "numeric") else ""
    return sql(key, cast, rng.choice(DIRECTIONS))


def total_order(rng, source):
    scope = Expressions(rng, source.columns)
    keys = [optional(_sort_key(rng, scope), ", ") for _ in range(rng.randint(0, 2))]
    return sql("ORDER BY ", *keys, listed(source.key))


def _filter(rng, scope):
    return optional("FILTER (WHERE ", scope.safe("bool", 1), ")") if rng.random() < 0.25 else ""


def aggregate(rng, source):
    scope = Expressions(rng, source.columns)
    table = rng.choice([templates.AGGREGATES] * 2 + [templates.GROUP_AGGREGATES])
    marks = {"@": _filter(rng, scope)}
    if source.key and rng.random() < 0.25:
        table = rng.choice([templates.ORDERED_AGGREGATES] * 6 + [templates.FLOAT_SUMS])
        marks["^"] = total_order(rng, source)
    return scope.canonical(scope.call(table, marks=marks))


def _frame(rng, unit, offsets):
    def bound(place):
        return BOUNDS[place].format(rng.choice(offsets or [None]))

    places = [place for place, text in enumerate(BOUNDS) if offsets or "{}" not in text]
    start = rng.choice(places[:-1])
    end = rng.choice([place for place in places[1:] if place >= start])
    excluded = rng.choice(["", "", "", "CURRENT ROW", "GROUP", "TIES"])
    exclude = optional(" EXCLUDE ", excluded) if excluded else ""
    return optional(f" {unit} BETWEEN {bound(start)} AND {bound(end)}", exclude)


def window_call(rng, source):
    """A call that could tell tied rows apart gets a total order. Others get ties."""
    scope = Expressions(rng, source.columns)
    partition = ""
    if rng.random() < 0.6:
        partition = optional("PARTITION BY ", scope.leaf(scope.any_type(), extreme=True), " ")
    counts = templates.WORDS["n"]
    if source.key and rng.random() < 0.5:
        order = total_order(rng, source)
        frame = _frame(rng, rng.choice(["ROWS", "ROWS", "GROUPS"]), counts)
        name = scope.any_type()
        neighbours = {name: templates.NEIGHBOURS.replace("$T", f"${name}")}
        tables = [templates.POSITIONS, templates.ORDERED_AGGREGATES, neighbours, neighbours]
        if len(source.key) == 1:  # No join, so every frame is short.
            tables.append(templates.FLOAT_SUMS)
    else:
        name = rng.choice([scope.any_type(), *RANGE_OFFSETS])
        key = scope.leaf(name, extreme=name.startswith(("int", "float", "numeric")))
        order = sql("ORDER BY ", key, rng.choice(DIRECTIONS))
        ranged = _frame(rng, "RANGE", RANGE_OFFSETS.get(name))
        frame = rng.choice(["", ranged, ranged, _frame(rng, "GROUPS", counts)])
        tables = [templates.RANKS, templates.AGGREGATES]
        if rng.random() < 0.15:
            order = frame = ""
    table = rng.choice([templates.AGGREGATES, *tables])
    aggregated = table in (templates.AGGREGATES, templates.ORDERED_AGGREGATES, templates.FLOAT_SUMS)
    condition = _filter(rng, scope) if aggregated else ""
    over = sql(condition, " OVER (", partition, order, frame, ")")
    return scope.canonical(scope.call(table, marks={"@": over, "^": ""}))
