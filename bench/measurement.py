"""The times and answers of an engine on a query, and the check that engines agree."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation

RUNS = 3
# Engines add floats in different orders.
RELATIVE_TOLERANCE = 1e-9
# Engines cut a quotient at different scales. A number with fewer digits counts as exact.
LEAST_QUOTIENT_SCALE = 4

Rows = Iterable[Sequence[object]]
Cell = Decimal | float | str | None
Answer = list[tuple[Cell, ...]]


@dataclass
class Measurement:
    seconds: list[float] = field(default_factory=list)  # Of each run, in order.
    answers: list[Answer] = field(default_factory=list)
    failure: str | None = None  # Why the engine gave no answer.
    note: str = "failed"  # What a table shows in place of the time, if there is a failure.
    wrong: bool = False
    # tarn's own counters for a hot run.
    pool_growth: str = ""
    page_faults: str = ""
    # Over all its runs.
    peak_resident_kib: int = 0
    most_spilled_bytes: int = 0

    def add(self, seconds: float, answer: Answer) -> None:
        self.seconds.append(seconds)
        self.answers.append(answer)

    def best(self, runs: slice = slice(None)) -> float | None:
        """The shortest time among `runs`. A wrong answer has no time."""
        return None if self.failure or self.wrong else min(self.seconds[runs])


def measure(run: Callable[[], Rows]) -> Measurement:
    measurement = Measurement()
    for _ in range(RUNS):
        measurement.add(*time_run(run))
    return measurement


def time_run(run: Callable[[], Rows]) -> tuple[float, Answer]:
    start = time.perf_counter()
    rows = run()
    return time.perf_counter() - start, to_answer(rows)


def to_answer(rows: Rows) -> Answer:
    """Rows in a form that does not depend on an engine's types or order of output."""
    return sorted((tuple(map(_to_cell, row)) for row in rows), key=_sort_key)


def mark_wrong_answers(
    measurements: dict[str, list[Measurement]], referee: str | None = None
) -> None:
    """Marks each measurement with a run whose answer is not the referee's, or that of most engines.

    An engine has one vote, however many measurements it has. With no majority all are wrong.
    """
    answered = {name: [m for m in group if not m.failure] for name, group in measurements.items()}
    votes = {name: group[0].answers[0] for name, group in answered.items() if group}
    right = votes[referee] if referee in votes else _majority(list(votes.values()))
    for group in answered.values():
        for each in group:
            each.wrong = right is None or not all(same_answer(a, right) for a in each.answers)


def same_answer(left: Answer, right: Answer) -> bool:
    return len(left) == len(right) and all(
        len(a) == len(b) and all(map(_same_cell, a, b)) for a, b in zip(left, right, strict=True)
    )


def _majority(votes: list[Answer]) -> Answer | None:
    for vote in votes:
        if 2 * sum(same_answer(vote, other) for other in votes) > len(votes):
            return vote
    return None


def _to_cell(value: object) -> Cell:
    if value is None or (isinstance(value, float) and math.isfinite(value)):
        return value
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        return str(value)
    return number if number.is_finite() else str(number)


def _sort_key(row: tuple[Cell, ...]) -> list[tuple[bool, bool, Decimal | float | str]]:
    return [(cell is None, isinstance(cell, str), 0 if cell is None else cell) for cell in row]


def _same_cell(left: Cell, right: Cell) -> bool:
    if not isinstance(left, Decimal | float) or not isinstance(right, Decimal | float):
        return left == right
    scales = [-int(n.as_tuple().exponent) for n in (left, right) if isinstance(n, Decimal)]
    has_float = len(scales) < 2
    if has_float and math.isclose(left, right, rel_tol=RELATIVE_TOLERANCE):
        return True
    if scales and min(scales) >= LEAST_QUOTIENT_SCALE and (has_float or scales[0] != scales[1]):
        return abs(Decimal(left) - Decimal(right)) < Decimal(10) ** -min(scales)
    return left == right
