"""Generates a table of page views with the columns and proportions of ClickBench's `hits`.

Each text and id is a function of a small number, so any part of the table can be made by itself.
"""

import functools
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bench.parquet import write_table

Numbers = NDArray[np.int64]

SEED = 6
SKEW = 4
FIRST_SECOND = 1_372_636_800  # 2013-07-01
DAY_SECONDS = 86_400
DAYS = 31
# The queries ask for these, so the table has them.
SOUGHT_COUNTER, SOUGHT_COUNTER_SHARE = 62, 0.0074
SOUGHT_USER = 435090932899640449
SOUGHT_URL_HASH, SOUGHT_REFERER_HASH = 2868770270353813622, 3594120000172545465

TYPES = {
    "SMALLINT": pa.int16(),
    "INTEGER": pa.int32(),
    "BIGINT": pa.int64(),
    "DATE": pa.date32(),
    "TIMESTAMP": pa.timestamp("us"),
}
REAL_FILE_TYPES = {
    pa.date32(): pa.uint16(),
    pa.timestamp("us"): pa.int64(),
    pa.string(): pa.binary(),
}


def read_schema(checkout: Path) -> pa.Schema:
    script = (checkout / "duckdb" / "create.sql").read_text()
    columns = re.findall(r"^\s+(\w+) (\w+)", script, re.MULTILINE)
    return pa.schema((name, TYPES.get(kind.upper(), pa.string())) for name, kind in columns)


def scramble(numbers: Numbers, salt: int) -> Numbers:
    """Distinct numbers give distinct, random-looking ones."""
    bits = numbers.astype(np.uint64) + np.uint64(salt << 40)
    for multiplier in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93):
        bits = bits * np.uint64(multiplier)
        bits ^= bits >> np.uint64(29)
    return bits.view(np.int64)


@functools.cache
def population(draws: int, distinct: int) -> int:
    """The range from which this many skewed draws give about `distinct` different numbers."""
    places = np.linspace(0, 1, 2001)[1:]
    size = float(distinct)
    for _ in range(30):
        expected_draws = draws / size / SKEW * places ** (1 / SKEW - 1)
        size = distinct / float(np.mean(1 - np.exp(-expected_draws)))
    return max(1, round(size))


def vocabulary(letters: str, count: int) -> list[str]:
    rng = np.random.default_rng(SEED)
    return ["".join(rng.choice(list(letters), rng.integers(3, 10))) for _ in range(count)]


LATIN = vocabulary("aabcdeefghiiklmnnooprrssttuv", 5000)
CYRILLIC = vocabulary("аабвгдеежзииклмннооппррссттухчшыья", 5000)
HOSTS = pa.array(
    [
        "www.google.com" if i == 4000 else f"{'www.' * (i % 3 == 0)}{w}.ru"
        for i, w in enumerate(LATIN)
    ]
)
PATH_WORDS = pa.array([*LATIN[:-1], "google"])
TITLE_WORDS = pa.array([*CYRILLIC[:4000], "Google", *LATIN[:500]])
PHRASE_WORDS = pa.array([*CYRILLIC, *LATIN[:500]])


def pick(words: pa.Array, numbers: Numbers, salt: int, skew: int = 1) -> pa.Array:
    share = (scramble(numbers, salt) % 2**32) / 2**32
    return words.take((share**skew * len(words)).astype(np.int32))


def sentences(words: pa.Array, numbers: Numbers, salt: int, most: int, between: str) -> pa.Array:
    """From two to `most` words for each number."""
    lengths = 2 + scramble(numbers, salt) % (most - 1)
    parts = [pc.if_else(i < lengths, pick(words, numbers, salt + 1 + i), None) for i in range(most)]
    return pc.binary_join_element_wise(*parts, between, null_handling="skip")


def urls(numbers: Numbers, salt: int) -> pa.Array:
    scheme = pick(pa.array(["http://"] * 7 + ["https://"]), numbers, salt)
    host = pick(HOSTS, numbers, salt + 1, skew=SKEW)
    path = sentences(PATH_WORDS, numbers, salt + 2, 15, "/")
    page = pc.cast(numbers, pa.string())
    return pc.binary_join_element_wise(scheme, host, "/", path, "?id=", page, "")


class Part:
    """Makes the columns of some consecutive rows."""

    def __init__(self, rows: slice, table_rows: int) -> None:
        self.numbers = np.arange(rows.start, rows.stop)
        self.table_rows = table_rows
        self.rng = np.random.default_rng([SEED, rows.start])

    def skewed(self, size: int) -> Numbers:
        return (self.rng.random(len(self.numbers)) ** SKEW * size).astype(np.int64)

    def drawn(self, distinct_share: float, used_share: float = 1) -> Numbers:
        """The shares, of distinct numbers and of rows that use theirs, are of the whole table."""
        draws, distinct = (max(1, int(self.table_rows * s)) for s in (used_share, distinct_share))
        return self.skewed(population(draws, distinct))

    def chance(self, share: float) -> NDArray[np.bool_]:
        return self.rng.random(len(self.numbers)) < share

    def one_of(self, values: Sequence[int]) -> Numbers:
        return np.array(values)[self.skewed(len(values))]

    def visitors(self) -> Numbers:
        """Users in runs of about four rows, as visits are."""
        starts = self.chance(0.25)
        visit: Numbers = np.cumsum(starts) % len(starts)
        return self.drawn(0.18, 0.25)[visit]

    def counters(self) -> Numbers:
        """In rising order. A few have most of the rows."""
        rng = np.random.default_rng(SEED)
        ids = np.unique([*range(1, 100, 15), SOUGHT_COUNTER, *rng.integers(100, 260_000, 6500)])
        shares = 1 / rng.permutation(np.arange(1, len(ids) + 1)) ** 1.1
        shares[ids == SOUGHT_COUNTER] = shares.sum() * SOUGHT_COUNTER_SHARE
        ends = np.cumsum(shares) / shares.sum() * self.table_rows
        counters: Numbers = ids[np.searchsorted(ends[:-1], self.numbers)]
        return counters

    def queried_columns(self) -> dict[str, Any]:
        user, url, referer = self.visitors(), self.drawn(0.18), self.drawn(0.2, 0.81)
        searched, on_phone = self.chance(0.13), self.chance(0.06)
        second = FIRST_SECOND + self.rng.integers(0, DAYS * DAY_SECONDS, len(user))
        phrase = sentences(PHRASE_WORDS, self.drawn(0.06, 0.13), 100, 6, " ")
        address = scramble(user, 1) % max(1, self.table_rows // 8)
        return {
            "WatchID": scramble(self.numbers, 2) & (2**63 - 1),
            "UserID": np.where(user == 9, SOUGHT_USER, scramble(user, 3)),
            "ClientIP": scramble(address, 4) >> 32,
            "CounterID": self.counters(),
            "RegionID": ((scramble(user, 5) % 2**32 / 2**32) ** (2 * SKEW) * 9000).astype(np.int32),
            "EventTime": second,
            "ClientEventTime": second + self.rng.integers(-40_000, 40_000, len(user)),
            "LocalEventTime": second + self.rng.integers(0, DAY_SECONDS, len(user)),
            "EventDate": second // DAY_SECONDS,
            "URL": pc.if_else(self.chance(0.001), "", urls(url, 200)),
            "Referer": pc.if_else(self.chance(0.19), "", urls(referer, 300)),
            "OriginalURL": pc.if_else(self.chance(0.85), "", urls(url, 200)),
            "Title": sentences(TITLE_WORDS, self.drawn(0.1), 400, 12, " "),
            "URLHash": np.where(url == 0, SOUGHT_URL_HASH, scramble(url, 6)),
            "RefererHash": np.where(referer == 0, SOUGHT_REFERER_HASH, scramble(referer, 7)),
            "SearchPhrase": pc.if_else(searched, phrase, ""),
            "SearchEngineID": searched * (1 + self.skewed(90)),
            "AdvEngineID": self.chance(0.01) * (1 + self.skewed(18)),
            "TraficSourceID": self.one_of([-1, 0, 1, 3, 2, 5, 6, 4, 7, 8]),
            "MobilePhone": on_phone * (1 + self.skewed(40)),
            "MobilePhoneModel": pc.if_else(on_phone, PATH_WORDS.take(self.skewed(160)), ""),
            "ResolutionWidth": self.one_of([1368, 1638, 1996, 1087, 1750, *range(320, 2560, 3)]),
            "WindowClientWidth": 300 + self.skewed(2000),
            "WindowClientHeight": 200 + self.skewed(1200),
            "IsRefresh": self.chance(0.07),
            "IsLink": self.chance(0.07),
            "IsDownload": self.chance(0.005),
            "DontCountHits": self.chance(0.09),
            "FUniqID": scramble(user, 8),
            "RemoteIP": scramble(address, 9) >> 32,
            "HID": scramble(self.numbers, 10) >> 34,
        }

    def other_column(self, field: pa.Field) -> Any:
        """A flag, a skewed number, or a word that most rows lack."""
        if re.match("Is|Has|With|.*Enable", field.name):
            return self.chance(0.2)
        variety = 2 << zlib.crc32(field.name.encode()) % 8
        if field.type == pa.string():
            return pc.if_else(self.chance(0.7), "", PATH_WORDS.take(self.skewed(variety)))
        return self.skewed(variety if field.type == pa.int16() else variety * 50)


def typed(values: Any, kind: pa.DataType, as_real_file: bool) -> pa.Array:
    array = pa.array(values)
    if as_real_file:
        return array.cast(REAL_FILE_TYPES.get(kind, kind))
    by_way_of = {pa.date32(): pa.int32(), pa.timestamp("us"): pa.timestamp("s")}
    return array.cast(by_way_of.get(kind, kind)).cast(kind)


def write_hits(path: Path, rows: int, schema: pa.Schema, as_real_file: bool) -> None:
    """The real file has no annotation on its text, dates or times."""

    def columns(part_rows: slice) -> dict[str, Any]:
        part = Part(part_rows, rows)
        values = part.queried_columns()
        values |= {f.name: part.other_column(f) for f in schema if f.name not in values}
        return {f.name: typed(values[f.name], f.type, as_real_file) for f in schema}

    write_table(path, rows, columns)
