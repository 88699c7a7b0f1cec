"""Draws the README's chart from the first table of docs/performance.md.

`python -m bench.headline` rewrites it.
"""

import math
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
PAGE = DOCS / "performance.md"
CHART = DOCS / "charts" / "headline.svg"

COLOURS = ("#0072b2", "#e69f00", "#999")
WIDTH, LEFT, TOP, BAR, GAP, DOUBLING = 800, 270, 52, 13, 14, 96
TICKS = (1, 2, 4, 8, 16, 32)


def first_table(page: str) -> list[list[str]]:
    """Its header and its rows."""
    block = next(block for block in page.split("\n\n") if block.startswith("|"))
    header, _, *rows = (line.strip("|").split("|") for line in block.splitlines())
    return [[cell.strip() for cell in row] for row in (header, *rows)]


def _place(ratio: float) -> float:
    return round(LEFT + math.log2(ratio) * DOUBLING, 1)


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{escape(text)}</text>'


def _bar(cell: str, top: int, colour: str) -> str:
    """A ratio below one points to the left."""
    start, end = sorted((LEFT, _place(float(cell.removesuffix("x")))))
    shape = f'<path d="M{start:g} {top}H{end:g}v{BAR - 1}H{start:g}z" fill="{colour}"/>'
    return shape + _text(end + 5, top + BAR - 2, cell)


def render(table: list[list[str]]) -> str:
    (_, _, *titles), *rows = table
    row_height = BAR * len(titles) + GAP
    bottom = TOP + row_height * len(rows)
    shapes = [f'<rect width="{WIDTH}" height="{bottom + 24}" fill="white"/>']
    shapes.append(_text(LEFT, 18, "How many times faster tarn is, on the same Parquet files"))
    for i, (title, colour) in enumerate(zip(titles, COLOURS, strict=True)):
        x = LEFT + 110 * i
        shapes.append(f'<path d="M{x} 28h11v11H{x}z" fill="{colour}"/>' + _text(x + 16, 38, title))
    for tick in TICKS:
        shapes.append(f'<path d="M{_place(tick):g} {TOP - 4}V{bottom}" stroke="#ddd"/>')
        shapes.append(_text(_place(tick), bottom + 15, f"{tick}x", "middle"))
    for i, (workload, against, *ratios) in enumerate(rows):
        top = TOP + row_height * i
        shapes.append(_text(LEFT - 10, top + 16, workload, "end"))
        shapes.append(
            f'<g fill="#666">{_text(LEFT - 10, top + 31, "against " + against, "end")}</g>'
        )
        for j, (cell, colour) in enumerate(zip(ratios, COLOURS, strict=True)):
            shapes.append(_bar(cell, top + BAR * j, colour))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 24}" '
        'font-family="sans-serif" font-size="12">'
    )
    return "\n".join([opening, *shapes, "</svg>", ""])


if __name__ == "__main__":
    CHART.write_text(render(first_table(PAGE.read_text())))
