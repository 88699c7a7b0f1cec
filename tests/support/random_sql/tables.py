"""The types, their values, and small tables of them in both engines.

A type's ordinary values are small enough that a few operations on them cannot fail. Its extremes
are where operations do fail. A table has a column of each kind, such as `int4_` and `int4_x`.
"""

from dataclasses import dataclass
from datetime import date, timedelta

import pyarrow as pa
import pyarrow.parquet as pq

TABLE_ROWS = {"t1": 24, "t2": 11, "t3": 5}
NULL_SHARE = 0.15


@dataclass
class Type:
    sql: str
    ordinary: str  # Values in their text format, between bars.
    extremes: str = ""
    stored: pa.DataType | None = None  # Without one, the file holds text that tarn casts.


TYPES = {
    "bool": Type("boolean", "true|false", stored=pa.bool_()),
    "int2": Type("smallint", "0|1|-1|2|3|7|-12", "32767|-32768|256|-255", pa.int16()),
    "int4": Type(
        "integer", "0|1|-1|2|3|5|10|-7|64|100", "2147483647|-2147483648|65536|-46341", pa.int32()
    ),
    "int8": Type(
        "bigint",
        "0|1|-1|2|3|10|-25|1000|86400",
        "9223372036854775807|-9223372036854775808|4294967296|-2147483649|9007199254740993",
        pa.int64(),
    ),
    "numeric": Type(
        "numeric(18,3)",
        "0|1|-1|2|0.5|-0.5|2.5|1.005|-12.75|99.999|0.001|10",
        "999999999999999.999|-999999999999999.999|2147483647.5|-32768.5|32767.499",
        pa.decimal128(18, 3),
    ),
    "wide": Type(
        "numeric(30,6)",
        "0|1|-1|2.5|0.000001|-7.654321|1000",
        "999999999999999999999999.999999|-9223372036854.775808|18446744073709551616|-0.999999",
        pa.decimal128(30, 6),
    ),
    "float4": Type(
        "real",
        "0|1|-1|0.5|2.5|-3.5|0.1|100.25",
        "NaN|Infinity|-Infinity|-0|3.4e38|1e-38|16777216|2147483648",
        pa.float32(),
    ),
    "float8": Type(
        "double precision",
        "0|1|-1|2|0.5|2.5|-1.5|0.1|3.14159|-123.456",
        "NaN|Infinity|-Infinity|-0|1.7e308|-1e300|5e-324|1e15|9223372036854775808|2147483647.5",
        pa.float64(),
    ),
    "text": Type(
        "text",
        "|a|b|ab|abc|Abc| a |a,b,,c|héllo wörld|日本語|it's|50%_|12|"
        "a longer text, a|a longer text, b",
        '-7| 42 |1.5|1e3|99999999999|t|off|2024-02-30|2024-02-29|12:30|1 day|{1,2}|null|a\\|"q"',
        pa.string(),
    ),
    "varchar": Type("varchar(6)", "|a|ab|ab |abc|Zoë|12|a b c"),
    "char": Type("char(4)", "|a|ab| ab|abc|é|abcd|12"),
    "bytea": Type("bytea", r"\x|\x00|\x61|\x6162|\xff00|\x5c27|\x000102030405060708090a0b0c0d"),
    "uuid": Type(
        "uuid",
        "00000000-0000-0000-0000-000000000000|ffffffff-ffff-ffff-ffff-ffffffffffff|"
        "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|7fffffff-0000-0000-8000-000000000001",
    ),
    "date": Type(
        "date",
        "2024-02-29|2024-01-31|2023-12-31|2021-01-03|2024-03-10|2024-11-03|2000-01-01|1969-12-31",
        "infinity|-infinity|0001-01-01|0001-12-31 BC|0044-03-15 BC|9999-12-31|1582-10-10",
        pa.date32(),
    ),
    "time": Type("time", "00:00|12:00|02:30|01:30:15.5|23:59:59.999999|18:45:01", "24:00"),
    "ts": Type(
        "timestamp",
        "2024-02-29 00:00:00|2024-01-31 12:00:00|2024-03-10 02:30:00|2024-11-03 01:30:00|"
        "1999-12-31 23:59:59.999999|1969-12-31 23:59:59.5|2021-01-03 08:15:42.125",
        "infinity|-infinity|0001-01-01 00:00|0044-03-15 12:00 BC|12345-06-07|1883-11-18 12:00",
        pa.timestamp("us"),
    ),
    "tstz": Type(
        "timestamptz",
        "2024-02-29 00:00:00Z|2024-03-10 07:00:00Z|2024-03-09 07:30:00Z|2024-11-03 05:30:00Z|"
        "2024-11-03 06:30:00Z|2023-12-31 23:59:59.75Z|1970-01-01 00:00:00Z|2024-04-06 14:45:00Z",
        "infinity|-infinity|0001-01-01 00:00Z|0100-06-01 12:00Z BC|9999-12-31 23:00Z|1900-01-01Z",
        pa.timestamp("us", "UTC"),
    ),
    "interval": Type(
        "interval",
        "0|1 day|24 hours|1 mon|30 days|-1 day|90 min|1 year 2 mons 3 days 04:05:06.5|"
        "1 mon -1 day|-00:00:00.000001|-13 mons 36 hours",
        "1000 years|-100000 days|1000000 hours",
    ),
    "ints": Type(
        "integer[]", "{}|{1}|{1,2}|{2,1}|{1,2,3}|{1,NULL,3}|{NULL}|{5,5,-7,0}", "{2147483647,-1}"
    ),
    "texts": Type("text[]", '{}|{a}|{a,b}|{b,a,b}|{"",NULL}|{"a b","NULL",é}|{12,3}|{"x,\\"y"}'),
    "json": Type(
        "json",
        '{}|[]|null|1|"a"|true|[1, "b",null]|{"b":2, "a" : [1,2]}|{"a":{"b":"é\\n"},"c":null}',
        '{"a":1,"a":2}| [ 1.50 ] |1e2|"\\u00e9"',
    ),
    "jsonb": Type(
        "jsonb",
        '{}|null|1|2.5|"a"|false|[1,2]|["a",null,[1]]|{"a":1}|{"b":2,"a":[1,2]}|'
        '{"a":{"b":"é\\n"},"ab":null}|[{"a":1},{"a":2}]|[]',
        "1e2|99999999999|-0.50",
    ),
}
ORDERED_TYPES = [name for name in TYPES if name != "json"]
# Types that meet in a join or a set operation.
FAMILIES = [
    ["int2", "int4", "int8", "numeric", "wide", "float8"],
    ["date", "ts", "tstz"],
    ["text", "varchar"],
]


def family_of(type_name):
    return next((family for family in FAMILIES if type_name in family), [type_name])


def common_type(left, right):
    """Of `text` and `varchar`, PostgreSQL keeps the first."""
    family = family_of(left)
    return left if "text" in family else max(left, right, key=family.index)


def _clock(rng):
    fraction = rng.choice(["", ".5", f".{rng.randrange(10**6):06}"])
    return f"{rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}{fraction}"


def _day(rng):
    return str(date(1950, 1, 1) + timedelta(rng.randrange(40000)))


# Further ordinary values, beyond those that are listed because they tend to meet and to matter.
_DRAWN = {
    "int4": lambda rng: str(rng.randint(-100, 100)),
    "int8": lambda rng: str(rng.randint(-(10**5), 10**5)),
    "numeric": lambda rng: f"{rng.uniform(-100, 100):.3f}",
    "wide": lambda rng: f"{rng.uniform(-1000, 1000):.6f}",
    "float4": lambda rng: f"{rng.uniform(-100, 100):.5f}",
    "float8": lambda rng: str(rng.uniform(-100, 100)),
    "text": lambda rng: "".join(rng.choices("aabbcl ,_%1Aé語\t\"'", k=rng.randint(1, 15))),
    "date": _day,
    "time": _clock,
    "ts": lambda rng: f"{_day(rng)} {_clock(rng)}",
    "tstz": lambda rng: f"{_day(rng)} {_clock(rng)}Z",
    "interval": lambda rng: (
        f"{rng.randint(-30, 30)} mons {rng.randint(-40, 40)} days {rng.choice('+-')}{_clock(rng)}"
    ),
}


def random_value(rng, type_name, extreme):
    kind = TYPES[type_name]
    if extreme and kind.extremes and rng.random() < 0.5:
        return rng.choice(kind.extremes.split("|"))
    if type_name in _DRAWN and rng.random() < 0.25:
        return _DRAWN[type_name](rng)
    return rng.choice(kind.ordinary.split("|"))


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    extreme: bool = False

    def of(self, alias):
        return Column(f"{alias}.{self.name}", self.type, self.extreme)


ID = Column("id", "int4")  # Counts the rows from 1.
VALUE_COLUMNS = [Column(f"{name}_", name) for name in TYPES] + [
    Column(f"{name}_x", name, extreme=True) for name in TYPES if TYPES[name].extremes
]
COLUMNS = [ID, *VALUE_COLUMNS]


def quote(value):
    return "NULL" if value is None else "'" + value.replace("'", "''") + "'"


def random_tables(rng):
    """For each table, the values of each column, as text."""

    def cells(column, count):
        if column == ID:
            return [str(row + 1) for row in range(count)]
        null_share = rng.choice([0, NULL_SHARE, NULL_SHARE])
        values = [random_value(rng, column.type, column.extreme) for _ in range(count)]
        return [None if rng.random() < null_share else value for value in values]

    return {name: {c: cells(c, count) for c in COLUMNS} for name, count in TABLE_ROWS.items()}


def load_into_postgres(client, tables):
    for name, table in tables.items():
        columns = ", ".join(f"{c.name} {TYPES[c.type].sql}" for c in table)
        rows = (", ".join(map(quote, row)) for row in zip(*table.values(), strict=True))
        client.execute(f"CREATE TEMP TABLE {name} ({columns})")
        client.execute(f"INSERT INTO {name} VALUES ({'), ('.join(rows)}); ANALYZE {name}")


def _stored_type(column):
    stored = TYPES[column.type].stored
    # Arrow reads neither infinite dates nor those before Christ.
    return None if stored and column.extreme and pa.types.is_temporal(stored) else stored


def load_into_tarn(client, tables, rng, folder, kind):
    """Writes Parquet files to the server's folder, and makes a `kind`, VIEW or TABLE, of each."""
    items = ", ".join(
        c.name if _stored_type(c) else f"{c.name}::{TYPES[c.type].sql} AS {c.name}" for c in COLUMNS
    )
    for name, table in tables.items():
        arrays = {
            column.name: pa.array(cells, pa.string()).cast(_stored_type(column) or pa.string())
            for column, cells in table.items()
        }
        options = {"row_group_size": rng.choice([4, 100]), "use_dictionary": rng.random() < 0.6}
        pq.write_table(pa.table(arrays), folder / f"{name}.parquet", **options)
        client.execute(f"CREATE TEMP {kind} {name} AS SELECT {items} FROM '{name}.parquet'")
