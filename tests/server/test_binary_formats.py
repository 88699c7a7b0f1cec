"""Values in PostgreSQL's binary formats, compared with its own byte for byte, both ways."""

import random
import struct

import pytest
from psycopg import pq

from support.copying import binary_file, copy_in, copy_out, field

VALUES = {
    "boolean": ["t", "f"],
    "smallint": ["0", "-32768", "32767"],
    "integer": ["1", "-2147483648", "2147483647"],
    "bigint": ["-1", "-9223372036854775808", "9223372036854775807"],
    "real": ["1.5", "-0", "NaN", "Infinity", "1e-45"],
    "float8": ["0.1", "-0", "NaN", "-Infinity", "1.7976931348623157e308"],
    "numeric(15,2)": ["0", "-0.01", "10000", "9999999999999.99", "12345.6"],
    "numeric(38,0)": ["9" * 38, "-1" + "0" * 36],
    "numeric(38,37)": ["-9." + "9" * 37, "1e-37"],
    "text": ["", "twelve bytes", "thirteen byte", "é☃😀" * 40],
    "varchar(3)": ["a", "ééé"],
    "char(3)": ["a", ""],
    "bytea": ["", "\\x00ff80"],
    "uuid": ["00000000-0000-0000-0000-000000000001", "ffeeddcc-bbaa-9988-7766-554433221100"],
    "date": ["2000-01-01", "1969-12-31", "4713-01-01 BC", "5874897-12-31", "infinity", "-infinity"],
    "time": ["00:00", "24:00", "12:34:56.789012"],
    "timestamp": ["1999-12-31 23:59:59.999999", "4713-01-01 BC", "infinity", "-infinity"],
    "timestamptz": ["2024-02-29 12:00+05:30", "infinity", "-infinity"],
    "interval": ["0", "1 year -2 days 00:00:03.5", "-178000000 years"],
    "json": ['{"b": 1,  "a": [null]}'],
    "jsonb": ['{"b": 1.50,  "a": ["é"]}', "null"],
    "integer[]": ["{}", "{1,NULL,3}", "{NULL}"],
    "integer[][]": ["{}", "{{1,2,3},{4,NULL,6}}"],
    "text[][][]": ['{{{a},{""}},{{NULL},{"a longer element"}}}'],
    "numeric(5,1)[]": ["{1.5,-1000}"],
    "timestamptz[]": ["{2020-01-01,infinity}"],
    "jsonb[]": ['{"[1]",NULL}'],
}

CATALOG_VALUES = {
    "oid": ["0", "4294967295"],
    "oid[]": ["{1,4000000000}"],
    "name": ["pg_class"],
    '"char"': ["r", ""],
    '"char"[]': ["{a,b}"],
    "int2vector": ["1 2 -3", ""],
    "oidvector": ["23 25"],
    "timetz": ["12:00+05:30", "24:00-15:59"],
    "inet": ["10.1.2.3/8", "::1"],
    "regtype": ["integer", "4000000000"],
    "regclass": ["pg_class", "0", "4000000000"],
    "void": [""],
}


def numeric(weight, sign, scale, *digits):
    return struct.pack(f"!HhHH{len(digits)}H", len(digits), weight, sign, scale, *digits)


def array(oid, shape, *elements, flags=0, first=1):
    bounds = b"".join(struct.pack("!ii", length, first) for length in shape)
    return struct.pack("!iii", len(shape), flags, oid) + bounds + b"".join(map(field, elements))


ONE = struct.pack("!i", 1)

# What PostgreSQL would not send itself, whether it accepts that or not.
ODD_INPUT = [
    ("boolean", b"\x07"),
    ("integer", bytes(5)),
    ("uuid", bytes(17)),
    ("numeric(5,2)", numeric(0, 0, 4, 1, 2350)),
    ("numeric(5,2)", numeric(0, 0x4000, 20, 1, 2349, 9999, 9999, 9999, 9999)),
    ("numeric(5,2)", numeric(0, 0, 1, 1, 2999)),
    ("numeric(5,2)", numeric(0, 0, 3, 999, 9950)),
    ("numeric(5,2)", numeric(2, 0, 0, 0, 0, 7, 0)),
    ("numeric(5,2)", numeric(500, 0x4000, 0)),
    ("numeric(5,2)", numeric(-500, 0, 2, 1)),
    ("numeric(5,2)", numeric(-500, 0, 3000, 1)),
    ("numeric(5,2)", numeric(32767, 0, 0, 1)),
    ("numeric(5,2)", numeric(0, 0xD000, 0)),
    ("numeric(5,2)", numeric(0, 0x1234, 0, 1)),
    ("numeric(5,2)", numeric(0, 0, 0x4000, 1)),
    ("numeric(5,2)", numeric(0, 0, 0, 10000)),
    ("text", b"a\xff"),
    ("text", b"a\0b"),
    ("varchar(2)", b"abc"),
    ("varchar(2)", b"ab  "),
    ("date", struct.pack("!i", 2**31 - 2)),
    ("date", struct.pack("!i", -(2**31) + 1)),
    ("time", struct.pack("!q", -1)),
    ("time", struct.pack("!q", 86_400_000_001)),
    ("timestamp", struct.pack("!q", 2**63 - 2)),
    ("timestamp", struct.pack("!q", -(2**63) + 1)),
    ("timestamp(0)", struct.pack("!q", 1_600_000)),
    ("json", b"{"),
    ("jsonb", b'\x01{"b":1,"a":2,"b":3}'),
    ("integer[]", array(23, [0])),
    ("integer[]", array(23, [1], None)),
    ("integer[]", array(23, [1], ONE, flags=2)),
    ("integer[]", array(20, [1], bytes(8))),
    ("integer[]", array(23, [1], ONE, ONE)),
    ("integer[]", array(23, [1], bytes(5))),
    ("integer[]", array(23, [1] * 7, ONE)),
    ("integer[]", struct.pack("!iii", -1, 0, 23)),
    ("varchar(2)[]", array(1043, [1], b"abc")),
    ("char(2)[]", array(1042, [2], b"a", b"ab ")),
    ("text[]", array(25, [1], b"\xc3")),
]


@pytest.fixture
def tarn(module_server):
    with module_server.connect() as client:
        yield client


def run(client, sql, *parameters, result_format=pq.Format.BINARY):
    """A parameter is an OID and bytes. Gives the columns' OIDs and the rows, or the SQLSTATE."""
    oids, values = zip(*parameters, strict=True) if parameters else ([], [])
    result = client.pgconn.exec_params(
        sql.encode(), list(values), list(oids), [pq.Format.BINARY] * len(values), result_format
    )
    if state := result.error_field(pq.DiagnosticField.SQLSTATE):
        return state.decode()
    columns = range(result.nfields)
    rows = [[result.get_value(row, column) for column in columns] for row in range(result.ntuples)]
    return [result.ftype(column) for column in columns], rows


def select(kind, texts):
    return "VALUES " + ", ".join(f"('{text}'::{kind})" for text in texts) + ", (NULL)"


def load(client, kind, data):
    client.execute(f"DROP TABLE IF EXISTS t; CREATE TEMP TABLE t (a {kind})")
    return copy_in(client, "COPY t FROM STDIN (FORMAT binary)", data), client.rows("TABLE t")


def test_results_and_parameters_match_postgres(tarn, postgres):
    for kind, texts in (VALUES | CATALOG_VALUES).items():
        [oid], rows = expected = run(postgres, select(kind, texts))
        assert run(tarn, select(kind, texts)) == expected, kind
        for [value] in rows:
            if kind != "int2vector" or len(value or "") > 20:  # PostgreSQL refuses an empty one.
                for form in pq.Format:
                    echoes = [
                        run(c, "SELECT $1", (oid, value), result_format=form)
                        for c in (tarn, postgres)
                    ]
                    assert echoes[0] == echoes[1], (kind, value)


def test_copy_matches_postgres(tarn, postgres):
    for kind, texts in VALUES.items():
        sql = f"COPY ({select(kind, texts)}) TO STDOUT (FORMAT binary)"
        _, pieces = expected = copy_out(postgres, sql)
        assert copy_out(tarn, sql) == expected, kind
        assert load(tarn, kind, b"".join(pieces)) == load(postgres, kind, b"".join(pieces)), kind


def test_records_and_computed_numerics_match_postgres(tarn, postgres):
    for expression in [
        "ROW(1, 'a'::text, NULL::date, ARRAY[1.5], ROW(true))",
        "ARRAY[ROW(1, 2.50), NULL]",
        "x::numeric FROM (VALUES ('1'), ('2.5'), ('0'), ('0.125')) AS v(x)",
        "x FROM (VALUES (1.0), (0), (20000.125)) AS v(x) WHERE x > 2",
    ]:
        assert run(tarn, f"SELECT {expression}") == run(postgres, f"SELECT {expression}")


def test_random_numerics_match_postgres(tarn, postgres):
    rng = random.Random(1)
    for scale in (0, 1, 2, 3, 4, 7, 18, 37, 38):
        digits = ["".join(rng.choices("0009123", k=rng.randint(1, 38))) for _ in range(40)]
        query = select(f"numeric(38,{scale})", [f"{rng.choice('+-')}{d}e-{scale}" for d in digits])
        _, rows = expected = run(postgres, query)
        assert run(tarn, query) == expected
        kind = f"numeric(38,{max(scale - rng.randint(0, 3), 0)})"
        assert load(tarn, kind, binary_file(*rows)) == load(postgres, kind, binary_file(*rows))


def test_odd_input_means_what_it_does_to_postgres(tarn, postgres):
    for kind, value in ODD_INPUT:
        data = binary_file([value])
        assert load(tarn, kind, data) == load(postgres, kind, data), (kind, value)


def test_values_that_are_cut_short_are_refused(tarn, postgres):
    for kind in ("smallint", "float8", "numeric(15,2)", "uuid", "interval", "integer[][]", "inet"):
        [oid], rows = run(postgres, select(kind, (VALUES | CATALOG_VALUES)[kind]))
        value = rows[-2][0]
        for length in range(len(value)):
            short = (oid, value[:length])
            expected = run(postgres, "SELECT $1", short)
            assert expected in ("08P01", "22P03")
            assert run(tarn, "SELECT $1", short) == expected, (kind, length)
        data = binary_file([value[:1]])
        assert load(tarn, kind, data) == load(postgres, kind, data), kind


def test_what_tarn_cannot_hold_is_refused(tarn):
    for kind, value, state in [
        ("numeric(5,2)", numeric(0, 0xC000, 0), "0A000"),
        ("integer[]", array(23, [1], ONE, first=0), "0A000"),
        ("integer[]", array(23, [1, 1], ONE), "0A000"),
        ("integer[]", array(23, [2**31 - 1], ONE), "08P01"),
        ("jsonb", b"\x02{}", "22P03"),
    ]:
        assert load(tarn, kind, binary_file([value])) == (state, [])
    assert run(tarn, "SELECT $1", (1700, numeric(10, 0, 0, 1))) == "22003"
    for ragged in ("[[1], [2, 3]]", "[[], [1]]", "[[1], NULL]"):
        assert run(tarn, f"SELECT {ragged}") == "2202E"
    assert tarn.value("SELECT 1") == "1"


def test_a_numeric_parameter_keeps_38_digits(tarn):
    third = numeric(0, 0, 60, 1, *[6666] * 15)
    _, [[text]] = run(tarn, "SELECT $1", (1700, third), result_format=pq.Format.TEXT)
    assert text == b"1." + b"6" * 36 + b"7"


def test_types_that_postgres_lacks_travel_as_they_are_announced(tarn, postgres):
    for kind, text, announced, too_large in [
        ("tinyint", "-128", "smallint", "128"),
        ("utinyint", "255", "smallint", "-1"),
        ("usmallint", "65535", "integer", "65536"),
        ("uinteger", "4294967295", "bigint", "4294967296"),
        ("ubigint", str(2**64 - 1), "numeric", str(2**64)),
        ("uinteger[]", "{1,NULL}", "bigint[]", "{-1}"),
        ("map(text, integer)", "{a=1, b=NULL}", "text", None),
    ]:
        _, rows = expected = run(postgres, select(announced, [text]))
        assert run(tarn, select(kind, [text])) == expected
        assert load(tarn, kind, binary_file(*rows)) == ("COPY 2", [(text,), (None,)])
        if too_large:
            _, rows = run(postgres, select(announced, [too_large]))
            assert load(tarn, kind, binary_file(*rows)) == ("22003", [])


def test_structs_are_read_as_records(tarn, postgres):
    kind = "struct(a integer, b text[])"
    _, rows = run(postgres, "VALUES (ROW(NULL::integer, ARRAY['x']))")
    assert load(tarn, kind, binary_file(*rows)) == ("COPY 1", [("(,{x})",)])
    for other in ("ROW(1)", "ROW(1::bigint, ARRAY['x'])"):
        _, rows = run(postgres, f"SELECT {other}")
        assert load(tarn, kind, binary_file(*rows)) == ("42804", [])
