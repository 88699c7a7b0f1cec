"""Judges the answer to a query whose LIMIT may cut through rows that tie, so several are right.

DuckDB ranks the rows of the query without its limit. An answer is right if each of its rows is one
of those, and their ranks are the ones that the limit keeps.
"""

import functools
import re
from decimal import Decimal
from typing import Any

from bench.case import Dataset, Judge
from bench.measurement import Answer, same_answer, to_answer

_LIMITED = re.compile(
    r"(?P<list>.*)(?P<rest> FROM .*?)(?P<order> ORDER BY .*)?(?P<limit> LIMIT \d+(?: OFFSET \d+)?)",
    re.DOTALL,
)


def judge_of_ties(dataset: Dataset, sql: str) -> Judge | None:
    """None if the query does not end with a limit. Its last FROM must be its outermost."""
    parts = _LIMITED.fullmatch(sql)
    if not parts:
        return None
    ranked = f"{parts['list']}, rank() OVER ({parts['order'] or ''}) AS place{parts['rest']}"
    limit = parts["limit"]

    @functools.cache
    def is_right(answer: tuple[Any, ...]) -> bool:
        import duckdb

        with duckdb.connect() as connection:
            connection.execute("SET enable_progress_bar = false")
            for name, path in dataset.tables().items():
                connection.read_parquet(str(path)).create_view(name)
            connection.execute(f"CREATE TABLE ranked AS {ranked}")
            kept = connection.execute(f"SELECT place FROM ranked ORDER BY place{limit}").fetchall()
            places = [place for (place,) in kept]
            candidates = _candidates(connection, list(answer), places) if places else []
        return _places_of(list(answer), candidates) == places

    return lambda _engine, answer: is_right(tuple(answer))


def _candidates(connection: Any, answer: Answer, places: list[int]) -> list[Any]:
    """The ranked rows that might be the answer's. Millions may tie, so they are sifted here."""
    conditions, values = [f"place BETWEEN {places[0]} AND {places[-1]}"], []
    for i, (_, kind, *_) in enumerate(connection.execute("DESCRIBE ranked").fetchall()[:-1]):
        cells = [row[i] for row in answer]
        expected = {"VARCHAR": str, "INTEGER": Decimal, "BIGINT": Decimal}.get(kind)
        if expected and all(isinstance(cell, expected) for cell in cells):
            conditions.append(f"#{i + 1}::VARCHAR IN (SELECT unnest(?::VARCHAR[]))")
            values.append([str(cell) for cell in cells])
    sql = f"FROM ranked WHERE {' AND '.join(conditions)} ORDER BY place"
    return list(connection.execute(sql, values).fetchall())


def _places_of(answer: Answer, candidates: list[Any]) -> list[int] | None:
    """None if some row of the answer is not a candidate."""
    unmatched, places = list(answer), []
    for *cells, place in candidates:
        candidate = to_answer([cells])
        match = next((row for row in unmatched if same_answer([row], candidate)), None)
        if match is not None:
            unmatched.remove(match)
            places.append(place)
    return None if unmatched else places
