"""Lets `sql` read the caller's data frames by the names of their variables."""

from __future__ import annotations

import contextlib
import itertools
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from adbc_driver_manager import Error

from tarn._frames import Conversions, is_tabular
from tarn._sql_text import words

if TYPE_CHECKING:
    from tarn._connection import Connection

_BEFORE_TABLE = {"from", "join", "using", "table", "copy", "pivot", "unpivot"}
_BEFORE_TABLE |= {"describe", "desc", "summarize"}
_BEFORE_VIEW = {"or", "replace", "temp", "temporary", "local", "global", "recursive"}


def callers_variables() -> dict[str, Any]:
    """Of the code that called the function that calls this one."""
    frame = sys._getframe(2)
    return {**frame.f_globals, **frame.f_locals}


def frames_named_in(sql: str, variables: dict[str, Any]) -> dict[str, Any]:
    """The data frames whose names stand where a table's can."""
    frames, is_after_from, last, end = {}, False, "", 0
    for word in words(sql):
        follows_comma = is_after_from and "," in sql[end : word.start()]
        name = word[0].strip('"')
        if (last in _BEFORE_TABLE or follows_comma) and is_tabular(variables.get(name)):
            frames[name] = variables[name]
        last, end = word[0].lower(), word.end()
        is_after_from |= last == "from"
    return frames


@contextlib.contextmanager
def registered(connection: Connection, frames: dict[str, Any], sql: str) -> Iterator[None]:
    """Makes temporary tables of the frames whose names no table has, for one statement."""
    if not frames:
        yield
        return
    # Another thread's statement must not take these tables for its own variables.
    with connection._lending_names, contextlib.ExitStack() as stack:
        # A query among them runs before any is a table, since its own names may mean other frames.
        lent = {
            name: data.fetch_arrow_table() if isinstance(data, Conversions) else data
            for name, data in frames.items()
            if _is_free(connection, name)
        }
        for name, data in lent.items():
            connection.register(name, data)
            if not _creates_view(sql):
                stack.callback(_drop, connection, name)
        yield


def _is_free(connection: Connection, name: str) -> bool:
    return connection.execute("SELECT to_regclass(?) IS NULL", [name]).fetchall() == [(True,)]


def _creates_view(sql: str) -> bool:
    found = (word[0].lower() for word in words(sql))
    return ("create", "view") in itertools.pairwise(w for w in found if w not in _BEFORE_VIEW)


def _drop(connection: Connection, name: str) -> None:
    try:
        connection.unregister(name)
    except Error as error:
        # A failed transaction drops the table as it rolls back.
        if error.sqlstate not in ("25P02", "42P01"):
            raise
