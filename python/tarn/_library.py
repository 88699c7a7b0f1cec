"""Finds the engine's shared library."""

import os
from pathlib import Path

from adbc_driver_manager import AdbcStatusCode, InterfaceError


def library_path() -> str:
    """The ADBC driver that `connect` loads: $TARN_LIBRARY, or else the package's own."""
    path = Path(os.environ.get("TARN_LIBRARY") or Path(__file__).with_name("libtarn.so"))
    if not path.is_file():
        raise InterfaceError(
            f'"{path}" does not exist; install tarn with pip, or set TARN_LIBRARY to a libtarn.so',
            status_code=AdbcStatusCode.NOT_FOUND,
        )
    return str(path.absolute())
