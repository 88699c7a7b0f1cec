"""Finds the tarn binary under test and runs it without a server."""

import functools
import os
import re
import subprocess
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("TARN_BINARY", REPOSITORY / "build" / "tarn")).resolve()
CPU_LEVELS = ("baseline", "avx2", "avx512")

# Only a hang should reach this, even under a sanitizer on a busy machine.
TIMEOUT_SECONDS = 120

_SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|SUMMARY|FATAL): \w+Sanitizer|: runtime error: ")
_CPU_FLAGS = {
    "baseline": set(),
    "avx2": {"avx2", "bmi1", "bmi2"},
    "avx512": {"avx2", "bmi1", "bmi2", "avx512f", "avx512bw", "avx512dq", "avx512vl"},
}


def environment(extra=None):
    """The environment for a tarn process: this one's, with `extra` on top.

    It never has the cloud credentials of whoever runs the tests.
    """
    cloud = ("AWS_", "GOOGLE_", "STORAGE_EMULATOR_")
    own = {name: value for name, value in os.environ.items() if not name.startswith(cloud)}
    no_files = ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "CLOUDSDK_CONFIG")
    return {**own, **dict.fromkeys(no_files, os.devnull), **(extra or {})}


def check_no_sanitizer_report(log):
    assert not _SANITIZER_REPORT.search(log), f"a sanitizer reported a fault:\n{log}"


def run_cli(*args, cwd=None, env=None, stdin=""):
    """Runs `tarn ARGS` and returns the finished process, with its output as text.

    An error exit is the caller's to judge. A crash or a sanitizer report fails the test.
    """
    process = subprocess.run(
        [BINARY, *map(str, args)],
        cwd=cwd,
        env=environment(env),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    check_no_sanitizer_report(process.stderr)
    assert process.returncode >= 0, f"tarn died of signal {-process.returncode}:\n{process.stderr}"
    return process


@functools.cache
def cpu_supports(level):
    """Asks the kernel and not tarn, so that a level that is broken fails and is not skipped.

    A TARN_CPU_LEVEL that the tests themselves run under is the highest level, as on an emulator.
    """
    highest = os.environ.get("TARN_CPU_LEVEL") or CPU_LEVELS[-1]
    if CPU_LEVELS.index(level) > CPU_LEVELS.index(highest):
        return False
    return _CPU_FLAGS[level] <= set(Path("/proc/cpuinfo").read_text().split())
