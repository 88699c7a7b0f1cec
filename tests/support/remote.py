"""Runs the command on URLs, for the tests of buckets and web servers."""

import csv
import io

import pyarrow as pa
import pyarrow.parquet as pq

from support.binary import run_cli


def parquet_bytes(**columns):
    sink = io.BytesIO()
    pq.write_table(pa.table(columns), sink)
    return sink.getvalue()


def rows_of(sql, env, *options, cwd=None):
    """The lines that a script prints as CSV, after the first."""
    process = run_cli("--format", "csv", *options, "-c", sql, env=env, cwd=cwd)
    assert process.returncode == 0, process.stderr
    return list(csv.reader(io.StringIO(process.stdout)))[1:]


def error_of(sql, env, *options):
    process = run_cli(*options, "-c", sql, env=env)
    assert process.returncode != 0, process.stdout
    return process.stderr
