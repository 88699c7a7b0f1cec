"""Runs the tests in tests/cluster, which need a process that can reach nothing but loopback.

For some of them: python -m bench.loopback pytest tests/cluster -k NAME
"""

import os
import subprocess
import sys

import pytest

from bench import loopback
from support.binary import REPOSITORY, environment
from support.datastore import is_long_run

pytestmark = pytest.mark.unsanitized


def run_python(*arguments):
    own = {name: value for name, value in environment().items() if not name.startswith("RAY_")}
    own["PYTHONPATH"] = os.pathsep.join(map(str, [REPOSITORY, REPOSITORY / "python"]))
    options = {"cwd": REPOSITORY, "env": own, "capture_output": True, "text": True}
    return subprocess.run(
        *arguments, **options, timeout=None if is_long_run() else 900, check=False
    )


def test_on_a_cluster():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "tests/cluster"]
    finished = run_python(loopback.command_line(command))
    assert finished.returncode == 0, finished.stdout + finished.stderr


def test_ray_is_imported_only_when_used_and_is_asked_for_by_name():
    program = """
import sys, tarn
assert "ray" not in sys.modules
sys.modules["ray"] = None
tarn.ray
"""
    last_line = run_python([sys.executable, "-c", program]).stderr.splitlines()[-1]
    assert last_line.startswith("ModuleNotFoundError: tarn.ray needs Ray: install tarn with the")
