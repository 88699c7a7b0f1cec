"""ClickBench's 43 queries, read from a checkout of ClickHouse/ClickBench, and twelve more.

The twelve use other columns and constants, to show whether the gains carry over.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

from bench.case import Case, Dataset, Options, Workload, add_rows_option
from bench.hits import read_schema, write_hits
from bench.suites import statements
from bench.ties import judge_of_ties

# ClickBench's own ranking adds this to every time, so that the shortest queries do not decide it.
ADDED_SECONDS = 0.010

DASHBOARD = {
    "daily": "SELECT EventDate, count(*), count(DISTINCT ClientIP) FROM hits GROUP BY EventDate",
    "hourly": "SELECT extract(hour FROM LocalEventTime) AS h, count(*), avg(SendTiming) "
    "FROM hits WHERE IsMobile = 1 GROUP BY h",
    "browsers": "SELECT UserAgent, OS, count(*) AS n, avg(ConnectTiming), max(FetchTiming) "
    "FROM hits GROUP BY UserAgent, OS ORDER BY n DESC LIMIT 20",
    "campaigns": "SELECT UTMSource, UTMCampaign, count(DISTINCT FUniqID) AS users, sum(ParamPrice) "
    "FROM hits WHERE UTMSource <> '' GROUP BY UTMSource, UTMCampaign ORDER BY users DESC LIMIT 15",
    "titles": "SELECT Title, count(*) AS n FROM hits WHERE Age > 0 "
    "GROUP BY Title ORDER BY n DESC LIMIT 20",
    "hosts": "SELECT split_part(OriginalURL, '/', 3) AS host, count(*) AS n, avg(DNSTiming) "
    "FROM hits WHERE OriginalURL <> '' GROUP BY host ORDER BY n DESC LIMIT 20",
    "search": "SELECT count(*), min(LocalEventTime) FROM hits "
    "WHERE Referer LIKE 'https://%' AND lower(Referer) LIKE '%tar%/%nn%'",
    "slowest": "SELECT WatchID, URL, Title, ResponseEndTiming FROM hits WHERE IsDownload = 0 "
    "ORDER BY ResponseEndTiming DESC, WatchID LIMIT 25",
    "funnel": "SELECT Sex, count(*) FILTER (WHERE IsLink = 1), "
    "sum(CASE WHEN IsNotBounce = 1 AND HistoryLength > 2 THEN 1 ELSE 0 END), "
    "avg(ResolutionHeight) FROM hits WHERE EventDate >= '2013-07-10' GROUP BY Sex",
    "loyalty": "SELECT views, count(*) FROM (SELECT count(*) AS views FROM hits GROUP BY FUniqID) "
    "AS users WHERE views <= 50 GROUP BY views",
    "addresses": "SELECT RemoteIP, BrowserCountry, sum(ResponseStartTiming) AS waited, count(*) "
    "FROM hits GROUP BY RemoteIP, BrowserCountry ORDER BY waited DESC LIMIT 10",
    "week": "SELECT date_trunc('hour', ClientEventTime) AS hour, count(DISTINCT URLHash) FROM hits "
    "WHERE CounterID BETWEEN 50000 AND 120000 AND EventDate BETWEEN '2013-07-08' AND '2013-07-14' "
    "GROUP BY hour",
}


def with_conversions(sql: str, path: Path) -> str:
    """The real file stores text as bytes, dates as days and times as seconds."""
    times = ("EventTime", "ClientEventTime", "LocalEventTime")
    conversions = [f"epoch_ms({name} * 1000) AS {name}" for name in times]
    conversions.append("DATE '1970-01-01' + EventDate::integer AS EventDate")
    file = str(path.resolve()).replace("'", "''")
    return (
        f"WITH hits AS (SELECT * REPLACE ({', '.join(conversions)}) "
        f"FROM read_parquet('{file}', binary_as_string = true)) {sql}"
    )


def choose_dataset(options: Options) -> Dataset:
    def generate(folder: Path) -> None:
        schema = read_schema(options.checkout)
        write_hits(folder / "hits.parquet", options.rows, schema, options.raw)

    name = f"clickbench{'-raw' if options.raw else ''}-{options.rows}"
    return Dataset(options.real or options.data / name, generate)


def cases(options: Options) -> list[Case]:
    dataset = choose_dataset(options)
    script = (options.checkout / "duckdb" / "queries.sql").read_text()
    groups = {
        "ClickBench": {f"q{number}": sql for number, sql in enumerate(statements(script))},
        "dashboard": DASHBOARD,
    }
    is_raw = options.raw or options.real
    others = ("clickhouse", "datafusion", "polars", "duckdb-native") if is_raw else ()
    skipped = dict.fromkeys(others, "the file's conversions are written for tarn and DuckDB")

    def case(group: str, name: str, query: str) -> Case:
        sql = with_conversions(query, dataset.folder / "hits.parquet") if is_raw else query
        bytes_long = {
            "clickhouse": sql.replace("STRLEN", "length"),
            "datafusion": sql.replace("STRLEN", "octet_length"),
            "polars": sql.replace("STRLEN", "octet_length"),
        }
        return Case(
            name,
            dataset,
            sql,
            bytes_long,
            skipped_peers=skipped,
            group=group,
            referee="duckdb",
            judge=judge_of_ties(dataset, sql),
            added_seconds=ADDED_SECONDS,
        )

    return [case(group, *query) for group, queries in groups.items() for query in queries.items()]


def folder_with(member: str) -> Callable[[str], Path]:
    def parse(text: str) -> Path:
        if not (path := Path(text, member)).is_file():
            raise argparse.ArgumentTypeError(f"there is no file {path}")
        return Path(text)

    return parse


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("checkout", type=folder_with("duckdb/queries.sql"), help="of ClickHouse/ClickBench")
    add_rows_option(parser, "10M", "the generated table")
    add("--raw", action="store_true", help="generate it with the real file's bare types")
    add("--real", type=folder_with("hits.parquet"), metavar="DIR", help="read DIR/hits.parquet")


WORKLOAD = Workload(
    summary="the 43 queries of ClickBench, and twelve for a dashboard",
    add_options=add_options,
    cases=cases,
    default_workers=2,
)
