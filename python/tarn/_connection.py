"""The DB-API connection, and `connect`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from adbc_driver_manager import AdbcConnection, AdbcDatabase, dbapi
from pyarrow.dataset import Dataset, Scanner

from tarn._cursor import Cursor
from tarn._errors import misuse
from tarn._library import library_path
from tarn._parameters import Parameters
from tarn._types import is_arrow


def connect(
    location: str | os.PathLike[str] | None = None,
    *,
    autocommit: bool = True,
    memory: str | None = None,
    workers: int | None = None,
    spill_directory: str | os.PathLike[str] | None = None,
) -> Connection:
    """Starts an engine in this process, on the datastore `location` or the working directory.

    `memory` is its budget, such as "2g" or "60%". Without `autocommit`, the first statement begins
    a transaction that lasts until `commit` or `rollback`.
    """
    given = {
        "path": location and os.fspath(location),
        "memory": memory,
        "workers": workers,
        "spill_directory": spill_directory and os.fspath(spill_directory),
    }
    options = {key: str(value) for key, value in given.items() if value is not None}
    database = AdbcDatabase(driver=library_path(), entrypoint="AdbcDriverTarnInit", **options)
    try:
        return Connection(database, AdbcConnection(database), autocommit=autocommit)
    except dbapi.Error:
        database.close()
        raise


class Connection(dbapi.Connection):
    """Has its own settings, transaction and temporary tables. Threads may share it."""

    def __del__(self) -> None:
        self.close()

    def __exit__(self, exception_type: object, exception: object, traceback: object) -> None:
        """Commits unless the block raised, and closes."""
        try:
            if exception is None and not self._closed and not self._autocommit:
                self.commit()
        finally:
            self.close()

    def cursor(self, *, adbc_stmt_kwargs: Mapping[str, Any] | None = None) -> Cursor:
        self._check_open()
        cursor = Cursor(self, adbc_stmt_kwargs)
        self._cursors.add(cursor)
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
        if not is_arrow(data) and not isinstance(data, Dataset | Scanner):
            raise TypeError(f"cannot register {type(data)}; give a data frame or Arrow data")
        with self.cursor() as cursor:
            cursor.adbc_ingest(name, data, mode="replace", temporary=True)

    def unregister(self, name: str) -> None:
        quoted = name.replace('"', '""')
        self.execute(f'DROP TABLE pg_temp."{quoted}"')

    def interrupt(self) -> None:
        """Cancels what the connection is running. Any thread may call it."""
        self._check_open()
        self.adbc_cancel()

    def adbc_clone(self) -> Connection:
        """Another connection to the same engine, which shares its workers, budget and cache."""
        self._check_open()
        return Connection(self._db, AdbcConnection(self.adbc_database), autocommit=self._autocommit)

    def _check_open(self) -> None:
        if self._closed:
            raise misuse("the connection is closed", "08003")
