"""The times and answers of an engine on a query, and the check that engines agree."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation

RUNS = 3
# Engines add floats in different orders.
RELATIVE_TOLERANCE = 1e-9

Rows = Iterable[Sequence[object]]
Cell = Decimal | str | None
Answer = list[tuple[Cell, ...]]


@dataclass
class Measurement:
    seconds: list[float] = field(default_factory=list)  # Of each run, in order.
    answers: list[Answer] = field(default_factory=list)
    failure: str | None = None  # Why the engine gave no answer.
    wrong: bool = False
    # tarn's own counters for a hot run.
    pool_growth: str = ""
    page_faults: str = ""

    def best(self, runs: slice = slice(None)) -> float | None:
        """The shortest time among `runs`. A wrong answer has no time."""
        return None if self.failure or self.wrong else min(self.seconds[runs])


def measure(run: Callable[[], Rows]) -> Measurement:
    measurement = Measurement()
    for _ in range(RUNS):
        start = time.perf_counter()
        rows = run()
        measurement.seconds.append(time.perf_counter() - start)
        measurement.answers.append(to_answer(rows))
    return measurement


def to_answer(rows: Rows) -> Answer:
    """Rows in a form that does not depend on an engine's types or order of output."""
    return sorted((tuple(map(_to_cell, row)) for row in rows), key=_sort_key)


def mark_wrong_answers(measurements: dict[str, list[Measurement]]) -> None:
    """Marks each measurement with a run whose answer is not that of most engines.

    An engine has one vote, however many measurements it has. With no majority all are wrong.
    """
    answered = [[m for m in group if not m.failure] for group in measurements.values()]
    votes = [group[0].answers[0] for group in answered if group]
    majority = next(
        (vote for vote in votes if 2 * sum(_same(vote, other) for other in votes) > len(votes)),
        None,
    )
    for group in answered:
        for each in group:
            each.wrong = majority is None or not all(_same(a, majority) for a in each.answers)


def _to_cell(value: object) -> Cell:
    if value is None:
        return None
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        return str(value)
    return number if number.is_finite() else str(number)


def _sort_key(row: tuple[Cell, ...]) -> list[tuple[str, Decimal | str]]:
    return [(type(cell).__name__, "" if cell is None else cell) for cell in row]


def _same(left: Answer, right: Answer) -> bool:
    return len(left) == len(right) and all(
        len(a) == len(b) and all(map(_same_cell, a, b)) for a, b in zip(left, right, strict=True)
    )


def _same_cell(left: Cell, right: Cell) -> bool:
    if not isinstance(left, Decimal) or not isinstance(right, Decimal):
        return left == right
    if left.as_tuple().exponent == right.as_tuple().exponent == 0:
        return left == right
    return math.isclose(left, right, rel_tol=RELATIVE_TOLERANCE)
