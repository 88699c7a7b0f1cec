"""`cmake --install`, and the example built against what it installs."""

import os
import re
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.binary import BINARY, REPOSITORY, TIMEOUT_SECONDS

pytestmark = pytest.mark.unsanitized

EXAMPLES = REPOSITORY / "examples"


def run(*command, **variables):
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    process = subprocess.run(
        command,
        check=False,
        env=environment,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def build_with_pkg_config(library, folder):
    flags = run("pkg-config", "--cflags", "--libs", "tarn", PKG_CONFIG_PATH=library / "pkgconfig")
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", f"-Wl,-rpath,{library}"]
    run("cc", *strict, EXAMPLES / "top_values.c", *flags.split(), "-o", folder / "top_values")


def build_with_cmake(prefix, folder):
    run("cmake", "-G", "Ninja", "-S", EXAMPLES, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", folder)


def test_the_example_builds_against_an_installed_copy(tmp_path):
    prefix = tmp_path / "prefix"
    run("cmake", "--install", BINARY.parent, "--prefix", prefix)
    assert run(prefix / "bin/tarn", "--version").startswith("tarn ")
    assert (prefix / "share/doc/tarn/LICENSE").exists()
    assert (prefix / "share/man/man1/tarn.1").exists()
    (library,) = prefix.glob("**/libtarn.so.0")
    build_with_pkg_config(library.parent, tmp_path)
    build_with_cmake(prefix, tmp_path / "build")

    path = tmp_path / "trips.parquet"
    pq.write_table(pa.table({"id": [1, 2, 3, 4], "city": ["Oslo", "Rome", None, "Rome"]}), path)
    for folder in (tmp_path, tmp_path / "build"):
        assert run(folder / "top_values", path, "city") == "Rome\t2\nOslo\t1\n"


def test_the_library_exports_just_its_api_with_versions():
    def declared(header):
        text = (REPOSITORY / "include" / header).read_text()
        return re.findall(r"^TARN_API .*?(tarn_\w+)\(", text, re.MULTILINE)

    listing = run("nm", "--dynamic", "--defined-only", BINARY.with_name("libtarn.so"))
    exported = {line.split()[2] for line in listing.splitlines() if line.split()[1] != "A"}
    versions = {
        "0.1": [*declared("tarn.h"), "AdbcDriverInit", "AdbcDriverTarnInit"],
        "0.2": declared("tarn_cluster.h"),
    }
    assert exported == {f"{name}@@TARN_{v}" for v, names in versions.items() for name in names}
