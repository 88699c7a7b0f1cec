"""Fills templates with typed expressions over the columns in scope."""

import functools
import re

from support.random_sql import templates
from support.random_sql.syntax import Sql, sql
from support.random_sql.tables import ORDERED_TYPES, TYPES, quote, random_value

_CHOICE = re.compile(r"\{([^{}]*\|[^{}]*)\}")
_HOLE = re.compile(r"(\$\.?(?:[TOXU]|[a-z][a-z_0-9]+|[nk])\b|(?<= )[@^](?=[,)]|$| [*+]))")

# Values of these types can be equal and yet look different, as 0 and -0 do.
_CANONICAL = {
    "interval": ("justify_interval(", ")"),
    "float4": ("(", " + 0::real)"),
    "float8": ("(", " + 0)"),
}


@functools.cache
def split(block):
    return [t.strip() for line in block.strip().splitlines() for t in line.split(" ; ")]


@functools.cache
def templates_of(type_name, may_fail):
    own = [t for t in split(templates.TEMPLATES[type_name]) if may_fail or not t.startswith("!")]
    return own + [t for t in own if t.startswith("!")] * 2  # Errors would be rare otherwise.


class Expressions:
    """Makes expressions over `columns`. Only those from `risky` can fail."""

    def __init__(self, rng, columns):
        self.rng = rng
        self.columns = columns

    def any_type(self, ordered=True):
        """Mostly a type that a column has, so that expressions are seldom constant."""
        name = self.rng.choice(self.columns).type if self.columns else "int4"
        return self.rng.choice(ORDERED_TYPES) if ordered and name == "json" else name

    def literal(self, type_name, extreme=False):
        value = None if self.rng.random() < 0.03 else random_value(self.rng, type_name, extreme)
        if value and (type_name in ("bool", "int4") or (type_name == "numeric" and "." in value)):
            return sql(f"({value})", type=type_name)
        return sql(f"({quote(value)}::{TYPES[type_name].sql})", type=type_name)

    def leaf(self, type_name, extreme=False):
        columns = [c for c in self.columns if c.type == type_name and c.extreme <= extreme]
        if not columns or self.rng.random() < 0.2:
            return self.literal(type_name, extreme)
        if extreme and self.rng.random() < 0.5:
            columns = [c for c in columns if c.extreme] or columns
        return sql(self.rng.choice(columns).name, type=type_name)

    def safe(self, type_name, depth=2):
        if depth <= 0 or self.rng.random() < 0.2:
            return self.leaf(type_name)
        if self.rng.random() < 0.15:
            ordered = type_name != "json" and self.rng.random() < 0.4
            choices = split(templates.GENERIC_ORDERED if ordered else templates.GENERIC)
            return self.fill(self.rng.choice(choices), type_name, depth - 1, same=type_name)
        return self.fill(self.rng.choice(templates_of(type_name, False)), type_name, depth - 1)

    def risky(self, type_name):
        """One operation that may fail, on arguments that cannot."""
        # A numeric's text shows its scale, which may differ.
        if self.rng.random() < 0.1 and type_name not in ("numeric", "wide"):
            cast = f"{self.rng.choice(split(templates.DAMAGED_TEXT))}::{TYPES[type_name].sql}"
            return self.fill(cast, type_name, 0, same=type_name, extreme=True)
        template = self.rng.choice(templates_of(type_name, True))
        extreme = not template.lstrip("!").startswith("=")
        return self.fill(template, type_name, 1, extreme=extreme)

    def canonical(self, expression):
        """For where an engine may keep any one of several equal values."""
        before, after = _CANONICAL.get(expression.type, ("", ""))
        return sql(before, expression, after, type=expression.type)

    def call(self, table, depth=1, marks=None):
        """A call from a table of templates by type, such as that of the aggregates."""
        type_name = self.rng.choice([name for name in table for _ in split(table[name])])
        template = self.rng.choice(split(table[type_name]))
        call = self.fill(template, type_name, depth, marks=marks)
        return sql(*call.parts[1:-1], type=type_name)

    def fill(self, template, type_name, depth, *, same=None, extreme=False, marks=None):
        text, count = template.lstrip("!="), 1
        while count:
            text, count = _CHOICE.subn(lambda found: self.rng.choice(found[1].split("|")), text)
        same = same or self.any_type(ordered="$O" in text or "$X" in text)
        parts = _HOLE.split(text)
        for index in range(1, len(parts), 2):
            hole = parts[index]
            if hole.startswith("$"):
                parts[index] = self._argument(hole[1:], same, depth, extreme)
            elif marks:
                parts[index] = marks[hole]
        arguments = [part for part in parts if isinstance(part, Sql) and part.type == type_name]
        return Sql(["(", *parts, ")"], type_name, [*arguments, self.leaf(type_name)])

    def _argument(self, name, same, depth, extreme):
        if name in templates.WORDS:
            return self.rng.choice(templates.WORDS[name])
        if name == "exact":
            return sql("(", self.leaf("int4"), "::float8 / 4)")
        if name == "U":
            return quote(random_value(self.rng, same, extreme=False))
        if name == "X":
            return self.leaf(same, extreme=True)
        type_name = same if name in ("T", "O") else name.lstrip(".")
        if extreme or name.startswith("."):
            return self.leaf(type_name, extreme)
        return self.safe(type_name, depth)
