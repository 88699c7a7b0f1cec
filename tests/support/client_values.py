"""A Python value of each type that drivers convert, with the name of its type in SQL."""

from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

INJECTION = "'; DROP TABLE orders; -- \\ $1"

VALUES = [
    ("boolean", True),
    ("smallint", -32768),
    ("integer", 2**31 - 1),
    ("bigint", -(2**63) + 1),
    ("real", 1.5),
    ("double precision", 0.1 + 0.2),
    ("numeric(20, 4)", Decimal("-1234567890123456.0789")),
    ("text", "Zoë 🦆"),
    ("varchar(40)", INJECTION),
    ("bytea", b"\x00\xff\\'"),
    ("date", date(1969, 12, 31)),
    ("time", time(23, 59, 59, 999999)),
    ("timestamp", datetime(2024, 2, 29, 1, 2, 3, 456789)),
    ("timestamptz", datetime(2024, 2, 29, 1, 2, 3, tzinfo=timezone(timedelta(hours=-5)))),
    ("interval", timedelta(days=3, microseconds=7)),
    ("uuid", UUID("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")),
    ("integer[]", [1, None, 3]),
    ("text[]", ["a,b", '"', "NULL", ""]),
]

ROW = tuple(value for _, value in VALUES)
NULL_ROW = (None,) * len(VALUES)
CREATE_TABLE = "CREATE TABLE every_type ({})".format(
    ", ".join(f"c{i} {name}" for i, (name, _) in enumerate(VALUES))
)
