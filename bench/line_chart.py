"""Draws lines as an SVG image: evenly spaced labels across, and a scale from zero upwards."""

import math
from collections.abc import Mapping, Sequence
from html import escape

WIDTH, HEIGHT = 640, 320
LEFT, RIGHT, TOP, BOTTOM = 56, 600, 56, 272
COLOURS = ("#d55e00", "#0072b2", "#009e73")
MOST_STEPS = 5


def _step(highest: float) -> float:
    """A round distance between the lines of the scale."""
    decade = 10.0 ** math.floor(math.log10(highest / MOST_STEPS))
    return next(decade * n for n in (1, 2, 5, 10) if decade * n * MOST_STEPS >= highest)


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _line(points: list[tuple[float, float]], colour: str) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    marks = "".join(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.5"/>' for x, y in points)
    line = f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>'
    return f'<g fill="{colour}">{line}{marks}</g>'


def render(
    title: str, across: str, labels: Sequence[str], series: Mapping[str, Sequence[float]]
) -> str:
    highest = max(max(values) for values in series.values()) or 1
    step = _step(highest)
    steps = math.ceil(highest / step)
    places = [LEFT + (RIGHT - LEFT) * (i + 0.5) / len(labels) for i in range(len(labels))]

    def height(value: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * value / (steps * step)

    shapes = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>']
    shapes.append(f'<g font-weight="bold" font-size="14">{_text(LEFT, 20, title, "start")}</g>')
    for value in (step * i for i in range(steps + 1)):
        shapes.append(f'<path d="M{LEFT} {height(value):.1f}H{RIGHT}" stroke="#ddd"/>')
        shapes.append(_text(LEFT - 6, height(value) + 4, f"{value:g}", "end"))
    shapes += [_text(x, BOTTOM + 18, label) for x, label in zip(places, labels, strict=True)]
    shapes.append(_text((LEFT + RIGHT) / 2, BOTTOM + 38, across))
    for i, (name, values) in enumerate(series.items()):
        x = LEFT + 4 + 120 * i
        shapes.append(_line([(x, 38)], COLOURS[i]) + _text(x + 10, 42, name, "start"))
        shapes.append(_line(list(zip(places, map(height, values), strict=True)), COLOURS[i]))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" '
        'font-family="sans-serif" font-size="12">'
    )
    return "\n".join([opening, *shapes, "</svg>", ""])
