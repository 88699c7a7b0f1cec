"""Reading and writing whole files: Parquet scans, Parquet writes and CSV reads.

The first run is the figure that matters here, since nothing is cached before it.
"""

import functools
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from bench.case import Case, Dataset, Options, Workload
from bench.measurement import Answer
from bench.suites import run_generator
from bench.workloads.analytics import write_sales

SALES_PER_SCALE = 6_000_000
DEFAULT_SCALE = 1.35  # Makes lineitem.csv 1 GB.
SKIPPED = dict.fromkeys(
    ("clickhouse", "datafusion", "polars", "duckdb-native"), "it is written for tarn and DuckDB"
)

# Each needs every value of its columns, so that no statistic can answer it.
SUMMARIES = {
    "lineitem": "sum(l_orderkey), sum(l_partkey), sum(l_suppkey), sum(l_linenumber), "
    "sum(l_quantity), sum(l_extendedprice), sum(l_discount), sum(l_tax), "
    "sum(ascii(l_returnflag)), sum(ascii(l_linestatus)), sum(l_receiptdate - l_shipdate), "
    "sum(l_commitdate - l_shipdate), sum(strlen(l_shipinstruct)), sum(strlen(l_shipmode)), "
    "sum(strlen(l_comment))",
    "sales": "bit_xor(id), sum(region), sum(shop), sum(day), bit_xor(customer), sum(strlen(name)), "
    "sum(amount), sum(price)",
}


def generate(folder: Path, scale: float) -> None:
    run_generator(["tpchgen-cli", "parquet", "--tables=lineitem"], folder, scale)
    write_sales(folder / "sales.parquet", max(1, int(SALES_PER_SCALE * scale)))
    lineitem = pq.ParquetFile(folder / "lineitem.parquet")
    # The CSV writer does not take string views.
    schema = pa.schema(
        field.with_type(pa.string()) if field.type == pa.string_view() else field
        for field in lineitem.schema_arrow
    )
    with pyarrow.csv.CSVWriter(folder / "lineitem.csv", schema) as writer:
        for batch in lineitem.iter_batches():
            writer.write(batch.cast(schema))


def literal(path: Path) -> str:
    return "'" + str(path.resolve()).replace("'", "''") + "'"


@functools.cache
def fingerprint(path: Path) -> object:
    import duckdb

    sql = f"SELECT count(*), sum(hash(t)) FROM read_parquet({literal(path)}) AS t"
    return duckdb.execute(sql).fetchall()


def write_case(dataset: Dataset, table: str) -> Case:
    def output(engine: str) -> Path:
        return dataset.folder / f"{table}.{engine}.copy"

    def copy(engine: str) -> str:
        return f"COPY (SELECT * FROM {table}) TO {literal(output(engine))} (FORMAT parquet)"

    def has_the_same_rows(engine: str, _answer: Answer) -> bool:
        return fingerprint(output(engine)) == fingerprint(dataset.tables()[table])

    return Case(
        f"write-{table}",
        dataset,
        copy("tarn"),
        {"duckdb": copy("duckdb")},
        skipped_peers=SKIPPED,
        group="write",
        judge=has_the_same_rows,
    )


def cases(options: Options) -> list[Case]:
    scale = options.scale
    dataset = Dataset(options.data / f"files-{scale:g}", lambda into: generate(into, scale))
    csv = f"read_csv({literal(dataset.folder / 'lineitem.csv')})"
    reads = {
        **{f"scan-{table}": f"SELECT {sums} FROM {table}" for table, sums in SUMMARIES.items()},
        "csv-all": f"SELECT {SUMMARIES['lineitem']} FROM {csv}",
        "csv-two": f"SELECT l_shipmode, sum(l_quantity) FROM {csv} GROUP BY l_shipmode",
    }
    return [
        *(
            Case(name, dataset, sql, skipped_peers=SKIPPED, group=name.split("-")[0])
            for name, sql in reads.items()
        ),
        *(write_case(dataset, table) for table in SUMMARIES),
    ]


WORKLOAD = Workload(
    summary="whole scans and writes of Parquet, and reads of CSV",
    add_options=lambda parser: parser.add_argument(
        "--scale", type=float, default=DEFAULT_SCALE, metavar="N", help="of TPC-H (%(default)s)"
    ),
    cases=cases,
    default_workers=2,
)
