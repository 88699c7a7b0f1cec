"""A bar that shows how many of a job's tasks have ended."""

import sys
import time

DELAY_SECONDS = 1.0  # A shorter job shows none.
BAR_CHARACTERS = 30


def is_watched() -> bool:
    """Whether standard error is a terminal or a notebook's cell."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    def __init__(self, is_shown: bool) -> None:
        self._is_shown = is_shown
        self._start = time.monotonic()
        self._line = ""

    def show(self, done: int, total: int) -> None:
        seconds = time.monotonic() - self._start
        if self._is_shown and seconds >= DELAY_SECONDS:
            bar = "#" * (BAR_CHARACTERS * done // total)
            self._draw(f"[{bar:<{BAR_CHARACTERS}}] {done} of {total} tasks, {seconds:.0f} s")

    def clear(self) -> None:
        self._draw("")

    # Notebooks know the carriage return, but no sequence that erases.
    def _draw(self, line: str) -> None:
        if line != self._line:
            sys.stderr.write(f"\r{line:<{len(self._line)}}" + ("" if line else "\r"))
            sys.stderr.flush()
            self._line = line
