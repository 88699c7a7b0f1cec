"""Draws a race as an SVG image: a column of marks for each query, on a logarithmic scale."""

import math
from html import escape

from bench.peers import PEERS
from bench.report import FIRST, HOT, Race
from bench.tarn import DEFAULT

LEFT, TOP, STEP, DECADE, LABEL_ROOM = 56, 40, 16, 64, 64
LOWEST_POWER, HIGHEST_POWER = -4, 1
BOTTOM = TOP + (HIGHEST_POWER - LOWEST_POWER) * DECADE
PEER_COLOUR = "#777"


def _series(race: Race) -> list[tuple[str, str, float | None]]:
    """The title, colour and seconds of each mark."""
    return [
        *((PEERS[name].title, PEER_COLOUR, each.best()) for name, each in race.peers.items()),
        ("tarn, first run", "#e69f00", race.tarn[DEFAULT].best(FIRST)),
        ("tarn, hot", "#0072b2", race.tarn[DEFAULT].best(HOT)),
    ]


def _height(seconds: float) -> float:
    power = min(max(math.log10(seconds), LOWEST_POWER), HIGHEST_POWER)
    return round(BOTTOM - (power - LOWEST_POWER) * DECADE, 1)


def _mark(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x}" cy="{y}" r="4" fill="{colour}"/>'


def _scale(width: int) -> list[str]:
    shapes = []
    for power in range(LOWEST_POWER, HIGHEST_POWER + 1):
        y = _height(10.0**power)
        label = f"{10.0**power:g} s" if power >= 0 else f"{10.0 ** (power + 3):g} ms"
        shapes.append(f'<path d="M{LEFT} {y}H{width}" stroke="#ddd"/>')
        shapes.append(f'<text x="{LEFT - 6}" y="{y + 4}" text-anchor="end">{label}</text>')
    return shapes


def _column(race: Race, x: int) -> str:
    marks = [(_height(seconds), colour) for _, colour, seconds in _series(race) if seconds]
    top = min((y for y, _ in marks), default=BOTTOM)
    place = f"translate({x + 4} {BOTTOM + 8}) rotate(-90)"
    return (
        f'<path d="M{x} {top}V{BOTTOM}" stroke="#eee"/>'
        + "".join(_mark(x, y, colour) for y, colour in marks)
        + f'<text transform="{place}" text-anchor="end">{escape(race.name)}</text>'
    )


def render(races: list[Race]) -> str:
    width, height = max(LEFT + STEP * (len(races) + 1), 480), BOTTOM + LABEL_ROOM
    shapes = [f'<rect width="{width}" height="{height}" fill="white"/>', *_scale(width)]
    for i, (title, colour, _) in enumerate(_series(races[0])):
        x = LEFT + STEP + 120 * i
        shapes.append(_mark(x, 16, colour) + f'<text x="{x + 10}" y="20">{escape(title)}</text>')
    shapes += [_column(race, LEFT + STEP * (i + 1)) for i, race in enumerate(races)]
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        'font-family="sans-serif" font-size="11">'
    )
    return "\n".join([opening, *shapes, "</svg>", ""])
