"""Lays out the results of a race as Markdown."""

import statistics
from dataclasses import dataclass

from bench.measurement import Measurement
from bench.peers import PEERS
from bench.tarn import AMPLE, CACHE_OFF, DEFAULT

FIRST = slice(0, 1)
HOT = slice(1, None)
# The columns of tarn's times: the title, the variant and its runs that count.
TARN_COLUMNS = (("hot", DEFAULT, HOT), ("first run", DEFAULT, FIRST), ("cache off", CACHE_OFF, HOT))


@dataclass
class Race:
    """All that was measured for one case."""

    name: str
    tarn: dict[str, Measurement]  # By variant.
    peers: dict[str, Measurement]
    group: str = ""
    added_seconds: float = 0

    def ratio(self, variant: str, runs: slice, peer: str | None = None) -> float | None:
        """How many times faster tarn is than `peer`, or the fastest peer that reads Parquet."""
        names = [peer] if peer else [name for name in self.peers if PEERS[name].reads_parquet]
        fastest = min(filter(None, (self.peers[name].best() for name in names)), default=None)
        own = self.tarn[variant].best(runs)
        if not fastest or not own:
            return None
        return (fastest + self.added_seconds) / (own + self.added_seconds)

    def measurements(self) -> dict[str, Measurement]:
        return {f"tarn ({variant})": m for variant, m in self.tarn.items()} | self.peers


def render(races: list[Race]) -> str:
    sections = [_times(races)]
    if races[0].tarn and races[0].peers:
        sections += [_ratios(races), _means_by_peer(races)]
    if races[0].tarn:
        sections.append(_variants(races))
    if AMPLE in races[0].tarn:
        sections.append(_cost_of_limit(races))
    return "\n\n".join([*sections, *_problems(races)])


def _times(races: list[Race]) -> str:
    columns = TARN_COLUMNS if races[0].tarn else ()
    header = ["Seconds", *(f"tarn, {title}" for title, _, _ in columns)]
    header += [PEERS[name].title for name in races[0].peers]
    rows = [
        [
            race.name,
            *(seconds(race.tarn[variant], runs) for _, variant, runs in columns),
            *(seconds(measurement, slice(None)) for measurement in race.peers.values()),
        ]
        for race in races
    ]
    return table(header, rows)


def _groups(races: list[Race]) -> dict[str, list[Race]]:
    """The races of each group, by the title of its mean."""
    groups: dict[str, list[Race]] = {}
    for race in races:
        title = f"*Geometric mean, {race.group}*" if race.group else "*Geometric mean*"
        groups.setdefault(title, []).append(race)
    return groups


def _mean(races: list[Race], variant: str, runs: slice, peer: str | None = None) -> str:
    ratios = [race.ratio(variant, runs, peer) for race in races]
    return _ratio(statistics.geometric_mean(filter(None, ratios)) if all(ratios) else None)


def _ratios(races: list[Race]) -> str:
    header = ["Fastest peer over tarn", *(title.capitalize() for title, _, _ in TARN_COLUMNS)]
    columns = [(variant, runs) for _, variant, runs in TARN_COLUMNS]
    rows = []
    for title, group in _groups(races).items():
        rows += [[race.name, *(_ratio(race.ratio(*c)) for c in columns)] for race in group]
        rows.append([title, *(_mean(group, *column) for column in columns)])
    return table(header, rows)


def _means_by_peer(races: list[Race]) -> str:
    peers = races[0].peers
    rows = [
        [title, *(_mean(group, DEFAULT, HOT, peer) for peer in peers)]
        for title, group in _groups(races).items()
    ]
    return table(["Each peer over hot tarn", *(PEERS[peer].title for peer in peers)], rows)


def _variants(races: list[Race]) -> str:
    header = ["tarn", "First run", "Hot", "Hot page faults", "Hot pool growth"]
    rows = [
        [
            race.name if variant == DEFAULT else f"{race.name}, {variant}",
            *(seconds(m, FIRST), seconds(m, HOT), m.page_faults, m.pool_growth),
        ]
        for race in races
        for variant, m in race.tarn.items()
        if variant not in (CACHE_OFF, AMPLE)
    ]
    return table(header, rows)


def _cost_of_limit(races: list[Race]) -> str:
    header = ["tarn, first run", "Limited", "Ample memory", "Slowdown", "Peak resident", "Spilled"]
    rows = []
    for race in races:
        limited, ample = race.tarn[DEFAULT], race.tarn[AMPLE]
        slow, fast = limited.best(FIRST), ample.best(FIRST)
        rows.append(
            [
                race.name,
                seconds(limited, FIRST),
                seconds(ample, FIRST),
                _ratio(slow / fast if slow and fast else None),
                f"{limited.peak_resident_kib / 2**10:.0f} MiB",
                f"{limited.most_spilled_bytes / 2**20:.0f} MiB",
            ]
        )
    return table(header, rows)


def _problems(races: list[Race]) -> list[str]:
    problems = []
    for race in races:
        disputed = any(m.wrong for m in race.measurements().values())
        for engine, m in race.measurements().items():
            if m.failure:
                problems.append(f"{race.name}: {engine} gave no answer: {m.failure}")
            elif disputed:
                starts = dict.fromkeys(
                    "; ".join(" ".join(map(str, row)) for row in answer[:3]) for answer in m.answers
                )
                problems.append(f"{race.name}: {engine} answered {', then '.join(starts)}")
    return problems


def seconds(measurement: Measurement, runs: slice) -> str:
    best = measurement.best(runs)
    if best is None:
        return measurement.note if measurement.failure else "wrong"
    return f"{best:.3f}" if best < 1 else f"{best:.2f}"


def _ratio(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}x"


def table(header: list[str], rows: list[list[str]]) -> str:
    widths = [max(4, *map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]

    def line(cells: list[str]) -> str:
        numbers = map(str.rjust, cells[1:], widths[1:])
        return "| " + " | ".join([cells[0].ljust(widths[0]), *numbers]) + " |"

    return "\n".join(map(line, [header, rule, *rows]))
