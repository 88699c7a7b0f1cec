"""Makes this package's errors in the shape of the engine's, and shows the engine's details."""

import copyreg
import os
import re
import unicodedata
from typing import Any

from adbc_driver_manager import AdbcStatusCode, DatabaseError, DataError, Error, ProgrammingError

CONTEXT_CHARACTERS = 60  # Of a long line, on each side of the caret.

# What other drivers take for a placeholder, and tarn's own where no values came for them.
_STRAY_PLACEHOLDER = re.compile(r"\?|%s|%\(|(?<!:):[A-Za-z]|\$[A-Za-z_]\w*\b(?!\$)")
_PLACEHOLDER_HINT = "Write ? or $1 and pass a sequence of values, or $name and pass a mapping."


def misuse(message: str, sqlstate: str) -> ProgrammingError:
    return ProgrammingError(message, status_code=AdbcStatusCode.INVALID_STATE, sqlstate=sqlstate)


def bad_value(message: str) -> DataError:
    return DataError(message, status_code=AdbcStatusCode.INVALID_DATA, sqlstate="22000")


def check_no_nul(text: str, what: str) -> None:
    if "\0" in text:  # C would drop the rest, and with it perhaps a WHERE.
        raise misuse(f"{what} cannot hold the character NUL", "22021")


def show_details(error: Error, sql: str) -> None:
    """Adds the place and the hint to the message, since a traceback shows no details."""
    details = {os.fsdecode(key): value.decode(errors="replace") for key, value in error.details}
    lines = [str(error)]
    if sql and "position" in details:
        index = int(details["position"]) - 1
        lines += _point_at(sql, index)
        # The parser reads `?` as an operator, and stumbles only over what follows.
        near = max(len(sql[:index].rstrip()) - 1, 0)
        is_stray = _STRAY_PLACEHOLDER.match(sql, index) or _STRAY_PLACEHOLDER.match(sql, near)
        if error.sqlstate == "42601" and is_stray:
            details.setdefault("hint", _PLACEHOLDER_HINT)
    if "hint" in details:
        lines.append(f"HINT: {details['hint']}")
    error.args = ("\n".join(lines),)


def display_width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(each) in ("W", "F") else 1 for each in text)


def _point_at(sql: str, index: int) -> list[str]:
    *earlier, before = sql[:index].split("\n")
    after = sql[index:].partition("\n")[0]
    if len(before) > CONTEXT_CHARACTERS:
        before = "..." + before[-CONTEXT_CHARACTERS:]
    if len(after) > CONTEXT_CHARACTERS:
        after = after[:CONTEXT_CHARACTERS] + "..."
    start = f"LINE {len(earlier) + 1}: {before}"
    line = "".join(each if each.isprintable() else " " for each in start + after)
    return [line, " " * display_width(start) + "^"]


def _reduce(error: Error) -> tuple[Any, ...]:
    return _revive, (type(error), *error.args), vars(error)


def _revive(kind: type[Error], *args: Any) -> Error:
    return kind.__new__(kind, *args)


# Their constructors need keywords, so they could not otherwise leave a process pool or a Ray task.
_KINDS: list[type[Error]] = [Error, *Error.__subclasses__(), *DatabaseError.__subclasses__()]
for _kind in _KINDS:
    copyreg.pickle(_kind, _reduce)
