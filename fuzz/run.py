"""Runs built fuzz targets, several at once, and prints what each has done."""

import argparse
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from seeds import SEEDS, write_seeds

ROW = "{:<14} {:>11} {:>8} {:>7} {:>7}  {}"

# The default quarantine makes each allocation touch fresh memory.
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "quarantine_size_mb=16:malloc_context_size=8:handle_abort=1",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


def last_match(pattern: str, log: str) -> str:
    return ["", *re.findall(pattern, log)][-1]


def wait_for_cpu_time(process: subprocess.Popen[bytes], seconds: int) -> float:
    """Stops it once it has had that much, so that a busy machine does not shorten the run."""
    clock = (~process.pid << 3) | 2  # As clock_getcpuclockid gives it on Linux.
    used = 0.0
    while process.poll() is None:
        if (used := time.clock_gettime(clock)) >= seconds:
            process.send_signal(signal.SIGUSR1)  # libFuzzer ends after the current input.
        time.sleep(1)
    return used


def run_target(build: Path, target: str, seconds: int) -> bool:
    """Gives whether it ran to the end without a finding."""
    corpus, found, scratch = (build / name / target for name in ("corpus", "found", "tmp"))
    found.mkdir(parents=True, exist_ok=True)
    scratch.mkdir(parents=True, exist_ok=True)
    command = [
        str(build / "fuzz" / f"fuzz_{target}"),
        f"-artifact_prefix={found}/",
        "-timeout=60",
        "-entropic=0",  # Its bookkeeping took 70% of the time of a target that runs queries.
        "-print_final_stats=1",
        str(corpus),
    ]
    environment = SANITIZER_OPTIONS | dict(os.environ) | {"TMPDIR": str(scratch)}
    log_path = build / f"{target}.log"
    start = time.monotonic()
    with log_path.open("wb") as output:
        process = subprocess.Popen(command, stderr=output, env=environment)
        cpu_seconds = wait_for_cpu_time(process, seconds)
    log = log_path.read_text(errors="replace")
    row = ROW.format(
        target,
        last_match(r"number_of_executed_units: (\d+)", log),
        last_match(r" cov: (\d+)", log),
        round(time.monotonic() - start),
        round(cpu_seconds),
        f"see {log_path}" if process.returncode else "none",
    )
    print(row, flush=True)
    return process.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(SEEDS))
    parser.add_argument("--seconds", type=int, default=60, help="of CPU time for each (60)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="targets at once")
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[1] / "build-fuzz")
    options = parser.parse_args()
    targets = options.targets or list(SEEDS)
    for target in targets:
        if target not in SEEDS:
            parser.error(f"there is no target {target}; the targets are {', '.join(SEEDS)}")
        if not (corpus := options.build / "corpus" / target).exists():
            write_seeds(SEEDS[target](), corpus)

    print(ROW.format("target", "executions", "edges", "wall s", "CPU s", "finding"), flush=True)
    with ThreadPoolExecutor(options.jobs) as pool:
        clean = list(
            pool.map(lambda name: run_target(options.build, name, options.seconds), targets)
        )
    sys.exit(not all(clean))


if __name__ == "__main__":
    main()
