"""Checks the benchmark's data, and that it gives no time to a wrong answer."""

from decimal import Decimal

import numpy as np
import pyarrow.parquet as pq
import pytest

from bench import report
from bench.measurement import Measurement, mark_wrong_answers, to_answer
from bench.tarn import CACHE_OFF, DEFAULT, measure_tarn
from bench.workloads import group_by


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


def test_tarn_is_measured_in_each_variant(tmp_path):
    case = group_by.cases(tmp_path, 10_000)[0]
    case.dataset.prepare()
    measurements = measure_tarn(case, workers=1)
    assert list(measurements) == [DEFAULT, CACHE_OFF, "hash", "radix"]
    for measurement in measurements.values():
        assert measurement.failure is None
        assert measurement.answers == [[(1760,)]] * 3
        assert measurement.page_faults.isdigit()
