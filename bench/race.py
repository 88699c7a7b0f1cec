"""The command line of scripts/bench: runs a workload on each engine in turn."""

import argparse
import dataclasses
import fnmatch
import importlib.metadata
import os
import platform
import re
import sys
from pathlib import Path

from bench import chart, report
from bench.case import Case, Options, Outcome, Workload, parse_count, parse_mib
from bench.measurement import mark_wrong_answers
from bench.peers import PEERS, measure_peer
from bench.report import Race
from bench.server import REPOSITORY
from bench.tarn import measure_tarn
from bench.workloads.registry import WORKLOADS

ENGINES = ["tarn", *PEERS]
DEFAULT_ENGINES = ["tarn", *(name for name, peer in PEERS.items() if peer.reads_parquet)]


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    workload = WORKLOADS[options.workload]
    cases = _chosen(parser, workload.cases(options), options.only)
    if options.memory:
        cases = [dataclasses.replace(case, memory_mib=options.memory) for case in cases]
        options.engines = [e for e in options.engines if e == "tarn" or PEERS[e].limit_memory]
    cpus = sorted(os.sched_getaffinity(0))
    if options.workers > len(cpus):
        parser.error(f"--workers is more than the {len(cpus)} CPUs that this process may use")

    # Every engine inherits this, so none gains from threads that its settings do not count.
    os.sched_setaffinity(0, cpus[: options.workers])
    outcomes = [_race_all(cases, options)] if workload.races_peers else []
    if workload.study and "tarn" in options.engines:
        outcomes.append(workload.study(cases, options))
    size = f"scale {options.scale:g}" if "rows" not in options else f"{options.rows:,} rows"
    print(f"{options.workload}: {size}, {options.workers} of {len(cpus)} CPUs, {_cpu()}")
    print("\n\n".join(outcome.report for outcome in outcomes))
    return 0 if all(outcome.passed for outcome in outcomes) else 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Races tarn against its peers, and fails unless their answers agree.",
        epilog="For the options, see scripts/bench WORKLOAD --help.",
    )
    commands = parser.add_subparsers(dest="workload", metavar="WORKLOAD", required=True)
    for name, workload in WORKLOADS.items():
        command = commands.add_parser(name, help=workload.summary, description=workload.summary)
        workload.add_options(command)
        _add_common_options(command, workload)
    return parser


def _add_common_options(parser: argparse.ArgumentParser, workload: Workload) -> None:
    add = parser.add_argument
    add(
        "--workers",
        type=parse_count,
        default=workload.default_workers,
        metavar="N",
        help="threads for each engine (%(default)s)",
    )
    add("--only", nargs="+", default=["*"], metavar="QUERY", help="names of queries, or patterns")
    add("--data", type=Path, default=REPOSITORY / "data", metavar="DIR", help="where data is kept")
    if not workload.races_peers:
        parser.set_defaults(engines=["tarn"], memory=None)
        return
    add(
        "--engines",
        nargs="+",
        choices=ENGINES,
        default=DEFAULT_ENGINES,
        metavar="NAME",
        help=f"some of {', '.join(ENGINES)} (those that read Parquet)",
    )
    add(
        "--memory",
        type=parse_mib,
        default=workload.default_memory,
        metavar="SIZE",
        help="a limit such as 512m (%(default)s); leaves out the peers that cannot be given one",
    )
    add("--chart", type=Path, metavar="FILE", help="draw the times in this SVG file")
    add(
        "--limit",
        type=parse_count,
        default=60,
        metavar="SECONDS",
        help="how long one run of a peer may take (%(default)s)",
    )


def _chosen(parser: argparse.ArgumentParser, cases: list[Case], patterns: list[str]) -> list[Case]:
    names = [case.name for case in cases]
    for pattern in patterns:
        if not fnmatch.filter(names, pattern):
            parser.error(f"no query matches {pattern}; there are {', '.join(names)}")
    return [case for case in cases if any(fnmatch.fnmatch(case.name, p) for p in patterns)]


def _race_all(cases: list[Case], options: Options) -> Outcome:
    races = [_race(case, options) for case in cases]
    if options.chart and "tarn" in options.engines:
        options.chart.write_text(chart.render(races))
    text = f"{_versions(options.engines)}\n\n{report.render(races)}"
    return Outcome(text, passed=not any(map(_went_wrong, races)))


def _race(case: Case, options: Options) -> Race:
    race = Race(case.name, {}, {}, case.group, case.added_seconds)
    for engine in options.engines:
        case.dataset.prepare()
        print(f"Running {case.name} on {engine}", file=sys.stderr)
        if engine == "tarn":
            race.tarn = measure_tarn(case, options.workers)
        else:
            race.peers[engine] = measure_peer(engine, case, options.workers, options.limit)
    by_engine = {name: [measurement] for name, measurement in race.peers.items()}
    by_engine["tarn"] = list(race.tarn.values())
    if case.judge:
        for engine, measurements in by_engine.items():
            for each in measurements:
                each.wrong = not all(case.judge(engine, answer) for answer in each.answers)
    else:
        mark_wrong_answers(by_engine, case.referee)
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
