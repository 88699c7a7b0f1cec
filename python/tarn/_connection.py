"""The DB-API connection, and `connect`."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Iterable, Mapping
from typing import Any

from adbc_driver_manager import AdbcConnection, AdbcDatabase, AdbcStatement, dbapi

from tarn._cursor import Cursor
from tarn._errors import check_no_nul, misuse
from tarn._frames import is_tabular
from tarn._library import library_path
from tarn._parameters import Parameters
from tarn._query import Query, start_query
from tarn._sql_text import quote_name
from tarn._variables import callers_variables


def connect(
    location: str | os.PathLike[str] | None = None,
    *,
    autocommit: bool = True,
    read_only: bool = False,
    memory: str | None = None,
    workers: int | None = None,
    spill_directory: str | os.PathLike[str] | None = None,
) -> Connection:
    """Starts an engine in this process, on the datastore `location` or the working directory.

    `memory` is its budget, such as "2g" or "60%". Without `autocommit`, the first statement begins
    a transaction that lasts until `commit` or `rollback`. With `read_only`, no statement can change
    the datastore.
    """
    given = {
        "path": None if location == ":memory:" else _folder(location),
        "read_only": "true" if read_only else None,
        "memory": memory,
        "workers": workers,
        "spill_directory": _folder(spill_directory),
    }
    options = {key: str(value) for key, value in given.items() if value is not None}
    database = AdbcDatabase(driver=library_path(), entrypoint="AdbcDriverTarnInit", **options)
    try:
        return Connection(database, AdbcConnection(database), autocommit=autocommit)
    except dbapi.Error:
        database.close()
        raise


def sql(query: str, params: Parameters | None = None) -> Query | None:
    """`Connection.sql` on a connection to the working directory, which the process shares."""
    return start_query(_shared_connection(os.getpid()), query, params, callers_variables())


@functools.cache
def _shared_connection(_process: int) -> Connection:
    return connect()


def _folder(path: str | os.PathLike[str] | None) -> str | None:
    if path is None:
        return None
    text = os.fsdecode(path)
    check_no_nul(text, "a path")
    return os.path.expanduser(text)


class Connection(dbapi.Connection):
    """Has its own settings, transaction and temporary tables. Threads may share it."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._is_closing = False
        self._opening = threading.RLock()  # No cursor is made once the closing has begun.
        self._lending_names = threading.RLock()  # Held while variables stand as tables.
        self._is_collected = False
        self._statements: set[AdbcStatement] = set()  # Of its open cursors.
        super().__init__(*args, **kwargs)

    def __del__(self) -> None:
        # Cursors that are collected with it have left its weak set, but may not be closed yet.
        self._is_collected = True
        self._note_closed(None)

    def _note_closed(self, statement: AdbcStatement | None) -> None:
        if statement is not None:
            self._statements.discard(statement)
        if self._is_collected and not self._statements:
            self.close()

    def close(self) -> None:
        """Cancels what other threads are running on it, and closes its cursors."""
        with self._opening:
            was_closing, self._is_closing = self._is_closing, True
        if not was_closing:
            super().close()

    def __exit__(self, exception_type: object, exception: object, traceback: object) -> None:
        """Commits unless the block raised, and closes."""
        try:
            if exception is None and not self._is_closing and not self._autocommit:
                self.commit()
        finally:
            self.close()

    def cursor(self, *, adbc_stmt_kwargs: Mapping[str, Any] | None = None) -> Cursor:
        with self._opening:
            self._check_open()
            cursor = Cursor(self, adbc_stmt_kwargs)
            self._cursors.add(cursor)
            self._statements.add(cursor.adbc_statement)
        return cursor

    def execute(
        self,
        operation: str | bytes,
        parameters: Parameters | None = None,
        *,
        adbc_stmt_kwargs: Mapping[str, Any] | None = None,
    ) -> Cursor:
        """`Cursor.execute` on a new cursor."""
        return self.cursor(adbc_stmt_kwargs=adbc_stmt_kwargs).execute(operation, parameters)

    def executemany(self, operation: str, seq_of_parameters: Iterable[Any]) -> Cursor:
        """`Cursor.executemany` on a new cursor."""
        cursor = self.cursor()
        cursor.executemany(operation, seq_of_parameters)
        return cursor

    def sql(self, query: str, params: Parameters | None = None) -> Query | None:
        """A query, which runs when it is used. Any other statement runs at once.

        A table's name may also be that of a variable of the caller's that holds a data frame.
        """
        return start_query(self, query, params, callers_variables())

    def commit(self) -> None:
        """With autocommit, this ends a transaction that `BEGIN` began, if there is one."""
        self._check_open()
        if self._autocommit:
            self.execute("COMMIT")
        else:
            super().commit()

    def rollback(self) -> None:
        self._check_open()
        if self._autocommit:
            self.execute("ROLLBACK")
        else:
            super().rollback()

    def register(self, name: str, data: Any) -> None:
        """Copies Arrow data or a data frame into the temporary table `name`, replacing any."""
        if not is_tabular(data):
            raise TypeError(f"cannot register {type(data)}; give a data frame or Arrow data")
        if isinstance(data, Query):  # It may need this connection.
            data = data.fetch_arrow_table()
        with self.cursor() as cursor:
            cursor.adbc_ingest(name, data, mode="replace", temporary=True)

    def unregister(self, name: str) -> None:
        self.execute(f"DROP TABLE pg_temp.{quote_name(name)}")

    def interrupt(self) -> None:
        """Cancels what the connection is running. Any thread may call it."""
        self._check_open()
        self.adbc_cancel()

    def adbc_clone(self) -> Connection:
        """Another connection to the same engine, which shares its workers, budget and cache."""
        self._check_open()
        return Connection(self._db, AdbcConnection(self.adbc_database), autocommit=self._autocommit)

    def _check_open(self) -> None:
        if self._is_closing:
            raise misuse("the connection is closed", "08003")
