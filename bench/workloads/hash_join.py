"""Hash joins with tables from far smaller than the cache to far larger."""

from pathlib import Path

from bench.case import Case, Workload, format_count
from bench.join_tables import INT, TEXT, WIDE, Tables, add_size_options

COUNT_QUERY = "SELECT count(*) FROM r JOIN s USING (k)"
SUM_QUERY = "SELECT count(*) AS matches, sum(s.v) AS total FROM r JOIN s USING (k)"

KEYS = {"int": INT, "wide": WIDE, "text": TEXT[16]}
VARIANTS = {"sum": {}, "duplicates": {"copies": 4}, "1in4": {"one_in": 4}}


def cases(data: Path, rows: int, sizes: list[int]) -> list[Case]:
    cells = [
        Case(
            f"{name}-{format_count(size)}",
            Tables(key, rows, size).dataset(data),
            COUNT_QUERY,
            group="cells",
        )
        for name, key in KEYS.items()
        for size in sizes
    ]
    variants = [
        Case(
            f"wide-{format_count(size)}-{name}",
            Tables(WIDE, rows, size, **shape).dataset(data),
            SUM_QUERY,
            group="variants",
        )
        for name, shape in VARIANTS.items()
        for size in sizes
    ]
    return cells + variants


WORKLOAD = Workload(
    summary="hash joins, small and large",
    add_options=add_size_options,
    cases=lambda options: cases(options.data, options.rows, options.sizes),
)
