"""The first rows of a result as text, for a prompt or a notebook."""

from typing import Any

import pyarrow as pa

from tarn._errors import display_width
from tarn._types import NUMBER, to_rows

MAX_CELL_CHARACTERS = 40  # Unless it is the only column, as a plan is.


def as_text(table: pa.Table, max_rows: int) -> str:
    rows = [row for batch in table.slice(0, max_rows).to_batches() for row in to_rows(batch)]
    is_cut = table.num_columns > 1
    cells = [[_cell(value, is_cut) for value in row] for row in (table.column_names, *rows)]
    widths = [max(map(display_width, column)) for column in zip(*cells, strict=True)]
    are_numbers = [kind in NUMBER for kind in table.schema.types]

    def rule(left: str, middle: str, right: str) -> str:
        return left + middle.join("─" * (width + 2) for width in widths) + right

    def line(row: list[str]) -> str:
        return f"│ {' │ '.join(map(_pad, row, widths, are_numbers))} │"

    count = f"{len(rows)} row{'' if len(rows) == 1 else 's'}"
    footer = f"(first {count})" if table.num_rows > max_rows else f"({count})"
    header, *body = map(line, cells)
    return "\n".join([rule(*"┌┬┐"), header, rule(*"├┼┤"), *body, rule(*"└┴┘"), footer])


def _cell(value: Any, is_cut: bool) -> str:
    text = "NULL" if value is None else str(value)
    if is_cut and len(text) > MAX_CELL_CHARACTERS:
        text = text[: MAX_CELL_CHARACTERS - 1] + "…"
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _pad(text: str, width: int, is_number: bool) -> str:
    gap = " " * (width - display_width(text))
    return gap + text if is_number else text + gap
