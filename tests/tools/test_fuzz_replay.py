"""Runs each fuzz target over its seeds, and over the inputs with which it has found faults."""

import subprocess

import pytest

from seeds import SEEDS, write_seeds
from support.binary import BINARY, REPOSITORY, TIMEOUT_SECONDS, environment

FINDINGS = REPOSITORY / "fuzz" / "findings"

# The targets that have more take theirs from the SQL tests, which run anyway.
MAX_SEEDS = 150


def replay(*arguments, folder):
    process = subprocess.run(
        [BINARY.parent / "fuzz" / "replay", *arguments],
        env=environment({"TMPDIR": str(folder)}),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    lines = process.stdout.splitlines()
    assert process.returncode == 0, f"{lines[-1:]}\n{process.stderr}"
    return lines


def test_every_target_has_seeds(tmp_path):
    assert sorted(replay(folder=tmp_path)) == sorted(SEEDS)
    assert {path.parent.name for path in FINDINGS.glob("*/*")} <= set(SEEDS)


@pytest.mark.parametrize("target", SEEDS)
def test_seeds_and_findings_pass(target, tmp_path):
    seeds = list(SEEDS[target]())
    assert seeds
    write_seeds(seeds[:: 1 + len(seeds) // MAX_SEEDS], tmp_path)
    inputs = [str(path) for path in (*tmp_path.iterdir(), *FINDINGS.glob(f"{target}/*"))]
    assert replay(target, *inputs, folder=tmp_path) == inputs
    assert not list(tmp_path.glob("tarn-fuzz-*"))
