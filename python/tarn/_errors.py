"""Makes this package's errors in the shape of the engine's, and shows the engine's hints."""

import os

from adbc_driver_manager import AdbcStatusCode, DataError, Error, ProgrammingError


def misuse(message: str, sqlstate: str) -> ProgrammingError:
    return ProgrammingError(message, status_code=AdbcStatusCode.INVALID_STATE, sqlstate=sqlstate)


def bad_value(message: str) -> DataError:
    return DataError(message, status_code=AdbcStatusCode.INVALID_DATA, sqlstate="22000")


def show_hint(error: Error) -> None:
    """Adds the hint to the message, since a traceback shows no details."""
    for key, value in error.details:
        if os.fsdecode(key) == "hint":
            error.args = (f"{error}\nHINT: {value.decode(errors='replace')}",)
