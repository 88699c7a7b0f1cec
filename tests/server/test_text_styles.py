"""DateStyle, IntervalStyle and extra_float_digits, against PostgreSQL."""

import itertools
import json
import random

import pytest

from support import wire
from support.binary import run_cli
from support.conversation import errors, values

STYLES = ["ISO", "SQL", "Postgres", "German"]
ORDERS = ["MDY", "DMY", "YMD"]
INTERVAL_STYLES = ["postgres", "postgres_verbose", "sql_standard", "iso_8601"]

MOMENTS = [
    "1997-12-07 07:37:16.25",
    "2024-07-28 23:59:59",
    "1850-01-02 00:00:00",
    "0044-03-15 12:00:00 BC",
    "12345-06-07 01:02:03.000004",
    "infinity",
    "-infinity",
]


def rows_of(texts):
    return "(VALUES " + ", ".join(f"('{text}')" for text in texts) + ") AS given (t)"


def agree_on_outputs(pair, kind, texts):
    """Compares every way in which a value becomes text."""
    source = f"(SELECT t::{kind} AS v FROM {rows_of(texts)}) AS typed"
    query = (
        f"SELECT v, v::text AS a, ARRAY[v] AS b, ROW(v, 1)::text AS c, to_json(v) AS d, "
        f"concat(v, '') AS e, format('%s', v) AS f, array_to_string(ARRAY[v], '') AS g, "
        f"v || ''::text AS h, quote_literal(v) AS i FROM {source}"
    )
    answers = pair.agree(
        query,
        f"COPY (SELECT v, 1 FROM {source}) TO STDOUT",
        f"COPY (SELECT v, 1 FROM {source}) TO STDOUT (FORMAT csv)",
    )
    assert not errors(answers)


@pytest.mark.parametrize(("style", "order"), list(itertools.product(STYLES, ORDERS)))
def test_dates_are_written(pair, style, order):
    pair.agree(f"SET DateStyle = {style}, {order}", "SET TimeZone = 'America/Los_Angeles'")
    for kind in ["date", "timestamp", "timestamptz"]:
        agree_on_outputs(pair, kind, MOMENTS)
    for zone in ["UTC", "Asia/Kathmandu", "-3.5"]:
        pair.agree(f"SET TimeZone = '{zone}'", "SELECT timestamptz '2024-02-29 20:00Z'")


@pytest.mark.parametrize("order", ORDERS)
def test_dates_are_read(pair, order):
    pair.agree(f"SET DateStyle = {order}")
    texts = """01/02/03; 1/2/2003; 13/2/2003; 2/13/2003; 2003-01-02; 99-01-08; 08.01.99; 1 2 3;
        31-12-31; 8 Jan 99; 8 Jan 1999; Jan 8 99; Jan 8, 1999; 99-Jan-08; 08-Jan-09; Jan-08-09;
        1999 Jan 8; 8 9 Jan; 8-9-Jan; 1999-08-Jan; 1999 8 Jan;
        990108; 19990108; 1999.008; 99.008; J2451187; 1/2/3 BC; 13 1; 1 13;
        32 1; 0/1/2; 1/2; Wed 17 Dec 07:37:16 1997 PST; Wed Dec 17 07:37:16 1997; 1/2/03 04:05"""
    for text in texts.split(";"):
        pair.agree(f"SELECT '{text.strip()}'::timestamptz")
    pair.agree(f"SELECT t::date, ('{{' || t || '}}')::date[] AS l FROM {rows_of(['01/02/03'])}")
    pair.agree("""SELECT d FROM json_to_record('{"d": "01/02/03"}') AS r (d date)""")
    pair.agree(wire.parse("SELECT $1::date"), wire.bind("01/02/03"), wire.execute())
    pair.agree("CREATE TEMP TABLE loaded (d date, t timestamp)")
    for options, line in [("", b"01/02/03\t04/05/06\n"), ("(FORMAT csv)", b"07/08/09,1-2-3\n")]:
        data = wire.message("d", line) + wire.message("c", b"")
        pair.agree(f"COPY loaded FROM STDIN {options}", data)
    assert len(values(pair.agree("SELECT d::text || t::text FROM loaded ORDER BY d"))) == 2


def test_a_change_of_date_style_keeps_what_it_does_not_name(pair):
    changes = """German; ISO; ymd; SQL; default; European, postgresql; German, US; us, german;
        default, sql; dmy, default; NonEuropean; "iso" , "DMY"; ; iso, sql; dmy, ymd; iso dmy;
        iso,; french; iso, iso"""
    for change in changes.split(";"):
        pair.agree(f"SET DateStyle = '{change.strip()}'", "SHOW DateStyle")
    pair.agree("SET DateStyle = DMY", "SELECT set_config('DateStyle', 'SQL', false)")
    today = "SELECT date '2024-03-05'"
    pair.agree("BEGIN", "SET LOCAL DateStyle = German", today, "COMMIT", today)
    pair.agree("RESET DateStyle", today)


@pytest.mark.parametrize("style", INTERVAL_STYLES)
def test_intervals(pair, style):
    parts = itertools.product(
        ["+0", "+1", "-1", "+14", "-12"],
        ["+0", "+1", "-1", "-40"],
        ["+0", "+1", "-1", "+0.5", "-0.000001", "+3660", "-60", "-90061.25"],
    )
    texts = [f"{months} mons {days} days {seconds} secs" for months, days, seconds in parts]
    texts.append("+2147483639 mons +2147483647 days +2562047787:59:59.999999")
    texts.append("-2147483639 mons -2147483647 days -2562047787:59:59.999999")
    pair.agree(f"SET IntervalStyle = {style}")
    agree_on_outputs(pair, "interval", texts)
    pair.agree(f"SELECT t::interval::text::interval AS back FROM {rows_of(texts)}")
    signs = ["-1 2:03:04", "-1 +2:03:04", "-1-2 3 4:05", "- 1 day 2 hours ago", "1 day -2 hours"]
    pair.agree(f"SELECT t::interval FROM {rows_of(signs)}")
    pair.agree("SELECT interval '-1 2:03:04', (interval '-1 2' day to hour)::text AS t")


@pytest.mark.parametrize("digits", [1, 0, -1, -3, -5, -10, -14, -15])
def test_floats_are_rounded(pair, digits):
    chance = random.Random(digits)
    texts = ["0", "-0", "NaN", "-Infinity", "0.1", "2.5", "0.25", "0.35", "999999.5", "1e15"]
    texts += ["1e-5", "0.0001", "100", "1e-45", "99999.99999999999"]
    texts += [repr(chance.uniform(-1, 1) * 10 ** chance.randint(-8, 18)) for _ in range(100)]
    pair.agree(f"SET extra_float_digits = {digits}")
    agree_on_outputs(pair, "float4", texts)
    agree_on_outputs(pair, "float8", [*texts, "5e-324", "1.7976931348623157e308"])


STYLED = "SET DateStyle = German; SET IntervalStyle = iso_8601; SET extra_float_digits = -12;"
ROW = "SELECT date '2024-03-05' AS d, interval '1 day' AS i, pi() AS f"


def test_only_the_formats_of_postgres_follow_the_styles(client, tmp_path):
    client.execute(STYLED)
    client.execute(f"COPY ({ROW}) TO 'a.csv'; COPY ({ROW}) TO 'a.json'")
    client.execute(f"COPY ({ROW}) TO 'parts' (FORMAT parquet, PARTITION_BY d)")
    assert (tmp_path / "a.csv").read_text() == "d,i,f\n05.03.2024,P1D,3.14\n"
    written = json.loads((tmp_path / "a.json").read_text())
    assert written == {"d": "2024-03-05", "i": "1 day", "f": 3.141592653589793}
    assert [path.name for path in (tmp_path / "parts").iterdir()] == ["d=2024-03-05"]


def test_the_tasks_of_a_staged_query_have_the_styles(client):
    client.execute(STYLED + "SET partitions = 2; SET partition_min_rows = 0")
    assert client.rows(
        "SELECT max((date '2024-03-05' + value::int)::text), max((value || '/1/2024')::date), "
        "max((value * interval '1 day')::text), max((value * pi())::text) FROM range(1, 3)"
    ) == [("07.03.2024", "02.01.2024", "P2D", "6.28")]


def test_the_shell_follows_the_styles():
    assert run_cli("--format", "csv", "-c", STYLED + ROW).stdout.endswith("05.03.2024,P1D,3.14\n")
