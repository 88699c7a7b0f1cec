"""The command line of scripts/bench: runs a workload on each engine in turn."""

import argparse
import fnmatch
import importlib.metadata
import os
import platform
import re
import sys
from pathlib import Path

from bench import report
from bench.case import Case
from bench.measurement import mark_wrong_answers
from bench.peers import PEERS, measure_peer
from bench.report import Race
from bench.server import REPOSITORY
from bench.tarn import measure_tarn
from bench.workloads import WORKLOADS

ENGINES = ["tarn", *PEERS]
DEFAULT_ENGINES = ["tarn", *(name for name, peer in PEERS.items() if peer.reads_parquet)]


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    workload = WORKLOADS[options.workload]
    rows = options.rows or workload.default_rows
    cases = workload.cases(options.data, rows)
    names = [case.name for case in cases]
    for pattern in options.only:
        if not fnmatch.filter(names, pattern):
            parser.error(f"no query matches {pattern}; there are {', '.join(names)}")
    cases = [case for case in cases if any(fnmatch.fnmatch(case.name, p) for p in options.only)]
    cpus = sorted(os.sched_getaffinity(0))
    if options.workers > len(cpus):
        parser.error(f"--workers is more than the {len(cpus)} CPUs that this process may use")

    # Every engine inherits this, so none gains from threads that its settings do not count.
    os.sched_setaffinity(0, cpus[: options.workers])
    races = [_race(case, options.engines, options.workers) for case in cases]
    print(f"{options.workload}: {rows:,} rows, {options.workers} of {len(cpus)} CPUs, {_cpu()}")
    print(_versions(options.engines) + "\n")
    print(report.render(races))
    return 1 if any(map(_went_wrong, races)) else 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Races tarn against its peers, and fails unless their answers agree.",
    )
    add = parser.add_argument
    add("workload", choices=WORKLOADS)
    add("--rows", type=_count, metavar="N", help="rows to generate, such as 10M")
    add("--workers", type=_count, default=1, metavar="N", help="threads for each engine (1)")
    add(
        "--engines",
        nargs="+",
        choices=ENGINES,
        default=DEFAULT_ENGINES,
        metavar="NAME",
        help=f"some of {', '.join(ENGINES)} (those that read Parquet)",
    )
    add("--only", nargs="+", default=["*"], metavar="QUERY", help="names of queries, or patterns")
    add("--data", type=Path, default=REPOSITORY / "data", metavar="DIR", help="where data is kept")
    return parser


def _count(text: str) -> int:
    found = re.fullmatch(r"([1-9][0-9]*)([km]?)", text.lower())
    if not found:
        raise argparse.ArgumentTypeError(f"{text} is not a count such as 500, 20k or 10M")
    return int(found[1]) * {"": 1, "k": 1000, "m": 1_000_000}[found[2]]


def _race(case: Case, engines: list[str], workers: int) -> Race:
    race = Race(case.name, {}, {})
    for engine in engines:
        case.dataset.prepare()
        print(f"Running {case.name} on {engine}", file=sys.stderr)
        if engine == "tarn":
            race.tarn = measure_tarn(case, workers)
        else:
            race.peers[engine] = measure_peer(engine, case, workers)
    by_engine = {name: [measurement] for name, measurement in race.peers.items()}
    mark_wrong_answers({**by_engine, "tarn": list(race.tarn.values())})
    return race


def _went_wrong(race: Race) -> bool:
    """One peer may lack what a query needs, but when all do, nothing has checked tarn's answer."""
    return (
        any(m.wrong for m in race.measurements().values())
        or any(m.failure for m in race.tarn.values())
        or (bool(race.peers) and all(m.failure for m in race.peers.values()))
    )


def _cpu() -> str:
    model = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()


def _versions(engines: list[str]) -> str:
    packages = dict.fromkeys(PEERS[name].package for name in engines if name in PEERS)
    versions = [f"{package} {importlib.metadata.version(package)}" for package in packages]
    return "Peers: " + (", ".join(versions) or "none, so no other engine checked the answers")
