"""tarn, an analytical SQL engine that queries Parquet files in place, as a DB-API 2.0 module.

>>> import tarn
>>> tarn.connect().execute("SELECT ? + 1", [41]).fetchall()
[(42,)]
"""

import importlib
from types import ModuleType

from adbc_driver_manager.dbapi import (
    BINARY,
    ROWID,
    STRING,
    DatabaseError,
    DataError,
    Date,
    DateFromTicks,
    Error,
    IntegrityError,
    InterfaceError,
    InternalError,
    NotSupportedError,
    OperationalError,
    ProgrammingError,
    Time,
    TimeFromTicks,
    Timestamp,
    TimestampFromTicks,
    Warning,
)

from tarn._connection import Connection, connect, sql
from tarn._cursor import Cursor
from tarn._library import library_path
from tarn._query import Query
from tarn._types import DATETIME, NUMBER

__version__ = "0.1.0"

apilevel = "2.0"
paramstyle = "qmark"
threadsafety = 2  # Threads may share a connection, but not a cursor.
Binary = bytes

__all__ = [
    "BINARY",
    "DATETIME",
    "NUMBER",
    "ROWID",
    "STRING",
    "Binary",
    "Connection",
    "Cursor",
    "DataError",
    "DatabaseError",
    "Date",
    "DateFromTicks",
    "Error",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "NotSupportedError",
    "OperationalError",
    "ProgrammingError",
    "Query",
    "Time",
    "TimeFromTicks",
    "Timestamp",
    "TimestampFromTicks",
    "Warning",
    "apilevel",
    "connect",
    "library_path",
    "paramstyle",
    "sql",
    "threadsafety",
]


def __getattr__(name: str) -> ModuleType:
    """Imports `tarn.ray` at its first use, since Ray is optional and slow to import."""
    if name == "ray":
        return importlib.import_module("tarn.ray")
    raise AttributeError(f"module 'tarn' has no attribute {name!r}")
