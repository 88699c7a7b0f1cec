"""The demo: one GROUP BY through psql, under each of tarn's aggregation strategies."""

import re
import subprocess
import sys
from pathlib import Path

from bench import server
from bench.workloads import group_by

ROWS = 10_000_000
STRATEGIES = {
    "hash": "one growing hash table",
    "radix": "partitions that fit in the cache",
    "auto": "adapts to the data; the default",
}


def run_through_psql(conninfo: str, strategy: str) -> tuple[set[int], list[float]]:
    """Runs the query three times, and returns its answers and psql's times in milliseconds."""
    command = ["psql", conninfo, "--no-psqlrc", "--no-align", "--tuples-only"]
    command += ["--set=ON_ERROR_STOP=1", "-c", f"SET aggregate_strategy = {strategy}"]
    command += ["-c", r"\timing on", *["-c", group_by.ARTICLE_QUERY] * 3]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    runs = re.findall(r"^(\d+)\nTime: ([\d.]+) ms", output, re.MULTILINE)
    return {int(answer) for answer, _ in runs}, [float(time) for _, time in runs]


def main(data: Path = server.REPOSITORY / "data", rows: int = ROWS) -> None:
    dataset = group_by.hits(data, rows, "clustered", group_by.write_clustered)
    dataset.prepare()
    groups = group_by.user_count(rows)
    print(f"\n{group_by.ARTICLE_QUERY}")
    print(f"{rows:,} rows of Parquet, one worker, timed by psql\n")
    print(f"{'Strategy':<10}{'Answer':>9}{'First run':>12}{'Hot':>10}")
    for strategy, description in STRATEGIES.items():
        with server.started(dataset.folder, workers=1) as running:
            answers, times = run_through_psql(running.conninfo, strategy)
        if answers != {groups}:
            sys.exit(f"The table has {groups} users, but tarn answered {sorted(answers)}")
        first, hot = times[0], min(times[1:])
        print(f"{strategy:<10}{answers.pop():>9}{first:>9.0f} ms{hot:>7.0f} ms   {description}")
    print("\nTo race other engines on 100M rows: scripts/bench group-by")


if __name__ == "__main__":
    main()
