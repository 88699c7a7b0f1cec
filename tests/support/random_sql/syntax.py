"""SQL as a tree that knows how to become simpler, so that a difference is reported small."""

from dataclasses import dataclass, field, replace


@dataclass
class Sql:
    parts: list  # Strings and further Sql.
    type: str | None = None  # Of an expression.
    simpler: list = field(default_factory=list)  # What may stand in its place.

    def __str__(self):
        return "".join(map(str, self.parts))


def sql(*parts, type=None):
    return Sql(list(parts), type)


def optional(*parts):
    """A clause without which the query is still valid and determined."""
    return Sql(list(parts), simpler=[""])


def listed(items, separator=", "):
    return Sql([part for item in items for part in (separator, item)][1:])


def simplifications(node):
    """Every tree that is one step simpler."""
    if isinstance(node, Sql):
        yield from node.simpler
        for index, part in enumerate(node.parts):
            for simpler in simplifications(part):
                yield replace(node, parts=[*node.parts[:index], simpler, *node.parts[index + 1 :]])


def shrink(node, still_differs):
    while simpler := next(filter(still_differs, simplifications(node)), None):
        node = simpler
    return node
