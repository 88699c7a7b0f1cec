"""Installs a wheel, or any requirement, in a new environment outside the checkout, and tries it.

Usage: check.py WHEEL. The query is the GROUP BY of `scripts/demo`, on a small file.
"""

import os
import re
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
PINS = REPOSITORY / "requirements" / "pins.txt"
QUERY = "SELECT count(*) FROM (SELECT COUNT(*), UserID FROM hits GROUP BY UserID)"
ROWS, USERS = 100_000, 17_600
# What the manylinux standard expects of every system.
SYSTEM_LIBRARIES = {"libc", "libm", "libdl", "libpthread", "librt", "libz", "libexpat"}

PROGRAM = f"""
import pyarrow, pyarrow.parquet, tarn

ids = [hash(str(row % {USERS})) for row in range({ROWS})]
pyarrow.parquet.write_table(pyarrow.table(dict(UserID=ids)), "data/hits.parquet")
print(tarn.connect("data").execute("{QUERY}").fetchone()[0])
"""


def output(folder: Path, *command: str | Path) -> str:
    clean = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "TARN_LIBRARY")}
    return subprocess.check_output(command, cwd=folder, env=clean, text=True)


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        sys.exit(f"{what}: expected {wanted!r}, found {found!r}")


def check(requirement: str, folder: Path) -> None:
    environment = folder / "an environment [1]"
    python = environment / "bin" / "python"
    venv.create(environment, symlinks=True)
    pip: list[str | Path] = [sys.executable, "-m", "pip", "--python", python]
    output(folder, *pip, "install", "--no-compile", "--constraint", PINS, requirement)

    (folder / "data").mkdir()
    expect("tarn.connect", output(folder, python, "-c", PROGRAM), f"{USERS}\n")
    arguments, answer = ["open", "data", "--format", "csv", "-c", QUERY], f"count\n{USERS}\n"
    expect("tarn", output(folder, python.with_name("tarn"), *arguments), answer)
    expect("python -m tarn", output(folder, python, "-m", "tarn", *arguments), answer)
    expect("The command's start", python.with_name("tarn").read_bytes()[:4], b"\x7fELF")

    # tarn.ray calls the C API directly.
    (library,) = environment.glob("lib/*/*/tarn/libtarn.so")
    api = re.findall(r"(\w+);", (REPOSITORY / "cmake" / "libtarn.map").read_text())
    exported = output(folder, "nm", "--dynamic", "--defined-only", library).split()
    functions = {name for name in api if name.startswith(("tarn_", "Adbc"))}
    expect("Functions that the library lacks", functions - set(exported), set())

    if "manylinux" in requirement:
        loaded = re.findall(r"(\S+?)\.so\S* => (.*)", output(folder, "ldd", library))
        outside = {name for name, path in loaded if "/tarn.libs/" not in path}
        expect("Libraries outside the wheel", outside - SYSTEM_LIBRARIES, set())


if __name__ == "__main__":
    wanted = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as temporary:
        check(str(wanted.resolve()) if wanted.is_file() else sys.argv[1], Path(temporary))
