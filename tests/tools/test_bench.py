"""Checks the benchmark's data, and that it gives no time to a wrong answer."""

import dataclasses
import subprocess
import sys
import xml.etree.ElementTree as ET
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bench import chart, report
from bench.case import Dataset
from bench.hits import write_hits
from bench.join_tables import INT, TEXT, WIDE, Tables
from bench.measurement import Measurement, mark_wrong_answers, same_answer, to_answer
from bench.peers import measure_peer
from bench.tarn import CACHE_OFF, DEFAULT, measure_tarn
from bench.ties import judge_of_ties
from bench.workloads import group_by, nested_loop, prefetch, tpch
from support.binary import REPOSITORY, TIMEOUT_SECONDS


def answering(*runs):
    return Measurement([1.0] * len(runs), [to_answer(rows) for rows in runs])


def wrong_engines(**engines):
    mark_wrong_answers(engines)
    return {name for name, group in engines.items() if any(m.best() is None for m in group)}


def test_user_ids_have_the_stated_shape(tmp_path):
    rows = 500_000
    files = []
    for case in group_by.cases(tmp_path, rows)[:2]:
        case.dataset.prepare()
        files.append(pq.ParquetFile(case.dataset.tables()["hits"]))
    clustered, shuffled = (file.read()["UserID"].to_numpy() for file in files)
    assert len(clustered) == rows
    assert len(np.unique(clustered)) == 88_000
    assert np.array_equal(np.sort(clustered), np.sort(shuffled))
    assert 4 < rows / np.count_nonzero(np.diff(clustered)) < 4.5
    assert rows / np.count_nonzero(np.diff(shuffled)) < 1.01
    assert files[0].metadata.row_group(0).num_rows == 450_000


def test_hits_has_the_stated_proportions(tmp_path):
    shares = {"UserID": 0.18, "URL": 0.18, "Referer": 0.2, "Title": 0.1, "SearchPhrase": 0.06}
    schema = pa.schema((name, pa.int64() if name == "UserID" else pa.string()) for name in shares)
    write_hits(tmp_path / "hits.parquet", 50_000, schema, as_real_file=False)
    table = pq.read_table(tmp_path / "hits.parquet")
    found = {name: len(table[name].unique()) / len(table) for name in shares}
    assert found == pytest.approx(shares, rel=0.1)


def test_any_rows_that_tie_at_a_limit_are_right(tmp_path):
    pq.write_table(pa.table({"k": list("abcde"), "n": [9, 7, 5, 5, 1]}), tmp_path / "t.parquet")
    judge = judge_of_ties(
        Dataset(tmp_path, None), "SELECT k FROM t ORDER BY n DESC LIMIT 2 OFFSET 1"
    )
    answers = ["bc", "bd", "cd", "ab", "be", "bb", "b", "bcd", "bx"]
    assert [a for a in answers if judge("tarn", to_answer(zip(a)))] == ["bc", "bd"]


def test_answers_agree_across_types_and_row_order():
    assert not wrong_engines(
        a=[answering([(1, 0.1 + 0.2, None), (2, float("nan"), "x")])],
        b=[answering([("2", "NaN", "x"), (Decimal(1), Decimal("0.3"), None)])],
    )


@pytest.mark.parametrize("rows", [[(10**15 + 1,)], [(None,)], [], [(10**15,)] * 2, [(10**15, 0)]])
def test_an_answer_that_differs_in_any_run_is_wrong(rows):
    right = [(10**15,)]
    engines = {"a": [answering(right)], "b": [answering(right)], "c": [answering(right, rows)]}
    assert wrong_engines(**engines) == {"c"}


def test_an_engine_cannot_outvote_another_with_its_variants():
    assert wrong_engines(a=[answering([(1,)])] * 3, b=[answering([(2,)])]) == {"a", "b"}


def test_ratios_are_to_the_fastest_right_peer_that_reads_parquet():
    tarn = {DEFAULT: Measurement([1, 4, 2]), CACHE_OFF: Measurement([3, 3, 3])}
    peers = {
        "duckdb": Measurement([9, 6, 7]),
        "clickhouse": Measurement([8, 8, 8]),
        "polars": Measurement([5, 5, 5], wrong=True),
        "duckdb-native": Measurement([4, 4, 4]),
    }
    text = " ".join(report.render([report.Race("q", tarn, peers)]).split())
    assert "| q | 2.00 | 1.00 | 3.00 | 6.00 | 8.00 | wrong | 4.00 |" in text
    assert "| q | 3.00x | 6.00x | 2.00x |" in text


def test_a_chart_marks_right_answers_by_their_decade():
    peers = {"duckdb": Measurement([1]), "polars": Measurement([1], wrong=True)}
    race = report.Race("a<b", {DEFAULT: Measurement([0.1, 0.01, 0.02])}, peers)
    image = ET.fromstring(chart.render([race]))
    heights = [float(mark.get("cy")) for mark in image.findall("{*}circle")[4:]]
    assert np.diff(heights).tolist() == [chart.DECADE, chart.DECADE]
    assert image[-1].text == "a<b"


def test_tarn_is_measured_in_each_variant(tmp_path):
    case = group_by.cases(tmp_path, 10_000)[0]
    case.dataset.prepare()
    measurements = measure_tarn(case, workers=1)
    assert list(measurements) == [DEFAULT, CACHE_OFF, "hash", "radix"]
    for measurement in measurements.values():
        assert measurement.failure is None
        assert measurement.answers == [[(1760,)]] * 3
        assert measurement.page_faults.isdigit()


@pytest.mark.parametrize(
    ("left", "right", "same"),
    [
        (Decimal("25.5360000000000001"), 25.536, True),
        (Decimal("0.0501448123456789"), Decimal("0.050144"), True),
        (Decimal("0.050144"), 0.0501448123456789, True),
        (Decimal("0.0501458123456789"), Decimal("0.050144"), False),
        (Decimal("123456789012.01"), Decimal("123456789012.02"), False),
        (Decimal("123456789012.000001"), Decimal("123456789012.000002"), False),
        (Decimal("5.0"), Decimal("5.04"), False),
        (1.0, 1.00001, False),
    ],
)
def test_only_floats_and_quotients_get_a_tolerance(left, right, same):
    assert same_answer(to_answer([(left,)]), to_answer([(right,)])) == same


def test_a_referee_outweighs_the_majority():
    engines = {"a": [answering([(1,)])], "b": [answering([(1,)])], "c": [answering([(2,)])]}
    mark_wrong_answers(engines, referee="c")
    assert [group[0].wrong for group in engines.values()] == [True, True, False]


def test_each_group_has_its_own_mean():
    tarn = {DEFAULT: Measurement([1, 1, 1]), CACHE_OFF: Measurement([1, 1, 1])}
    races = [
        report.Race("q", tarn, {"duckdb": Measurement([seconds])}, group)
        for group, seconds in (("a", 2), ("b", 7), ("a", 8))
    ]
    text = " ".join(report.render(races).split())
    assert "| *Geometric mean, a* | 4.00x |" in text
    assert "| *Geometric mean, b* | 7.00x |" in text


def test_a_peer_may_be_skipped_or_too_slow(tmp_path):
    endless = nested_loop.cases(tmp_path, 10**8)[0]
    assert measure_peer("polars", endless, 1, limit_seconds=0.1).note == "skipped"
    slow = measure_peer("duckdb", endless, 1, limit_seconds=0.1)
    assert (slow.best(), slow.note) == (None, "> 0.1")


@pytest.mark.parametrize("key", [INT, WIDE, TEXT[16]], ids=lambda key: key.name)
def test_join_tables_have_the_stated_shape(tmp_path, key):
    dataset = Tables(key, r_rows=4000, s_rows=100, one_in=4, copies=2).dataset(tmp_path)
    dataset.prepare()
    r, s = (pq.read_table(dataset.tables()[name])["k"].to_pylist() for name in "rs")
    assert (len(r), len(s), len(set(s))) == (4000, 100, 50)
    assert sum(k in s for k in r) == 1000
    assert (r[:200] == r[200:400]) == key.in_order


def test_cells_share_their_files(tmp_path):
    tables = Tables(INT, r_rows=100, s_rows=10)
    datasets = [t.dataset(tmp_path) for t in (tables, dataclasses.replace(tables, one_in=2))]
    for dataset in datasets:
        dataset.prepare()
    first, second = (dataset.tables() for dataset in datasets)
    assert first["s"].samefile(second["s"]) and not first["r"].samefile(second["r"])


def test_auto_is_held_against_the_better_setting():
    text = prefetch.render({"cell": [Measurement([5, 4]), Measurement([2, 3]), Measurement([2.5])]})
    assert "| cell | 4.00 | 2.00 | 2.50 | -50% | +25% |" in " ".join(text.split())


def test_views_become_with_items():
    script = """-- It's a comment; create view x as y
        create view v (a) as select ';'; CREATE VIEW w AS select 2 as b;
        with u as (select 3) select * from u, v, w; drop view w; drop view v;"""
    assert tpch.single_query(script) == (
        "WITH v (a) AS ( select ';'), w AS ( select 2 as b), u as (select 3) select * from u, v, w"
    )


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (
            "hash-join --rows 5k --sizes 100 --only text-100 *-duplicates --engines tarn duckdb",
            ["Geometric mean, cells", "Geometric mean, variants"],
        ),
        (
            "prefetch --rows 5k --sizes 100 --rounds 1 --only int-*-1in2 text1MB-*-4cols-1in1",
            ["int-100-2cols-1in2", "text1MB-4-4cols-1in1", "at worst"],
        ),
        (
            "nested-loop --rows 4k --only modulo band --engines tarn duckdb",
            ["Geometric mean, ranges", "Peak resident", " 800 |"],
        ),
        ("spill --rows 5k --memory 64m --only window", ["Ample memory", "DuckDB", " MiB |"]),
        ("latency --rows 20k --sizes 100", ["ns a row, `radix`", "MiB, L2", "Page faults"]),
    ],
    ids=["hash-join", "prefetch", "nested-loop", "spill", "latency"],
)
def test_a_workload_runs_at_a_tiny_size(tmp_path, arguments, expected):
    command = [sys.executable, "-m", "bench", *arguments.split(), "--workers=1", "--data", tmp_path]
    process = subprocess.run(
        command,
        cwd=REPOSITORY,
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    assert process.returncode == 0, process.stdout + process.stderr
    for text in expected:
        assert text in process.stdout
