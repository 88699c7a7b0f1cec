"""Compares Arrow tables with each other and with tarn's results, nested columns included.

Both sides become plain values: text for a leaf, a list for a list, a tuple for a struct and a list
of pairs for a map. So NaN equals NaN, -0.0 differs from 0.0, and the widths of types do not matter.
"""

import datetime
import decimal
import re
import uuid

import numpy as np
import pyarrow as pa

EPOCH = datetime.datetime(1970, 1, 1)
UNITS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def assert_same_values(actual, expected):
    """Two Arrow tables have the same columns by position, down to the nanosecond."""
    assert (actual.num_rows, actual.num_columns) == (expected.num_rows, expected.num_columns)
    for field, got, wanted in zip(expected.schema, actual.columns, expected.columns, strict=True):
        _assert_equal(field, plain_values(got, digits=9), plain_values(wanted, digits=9))


def assert_rows_match(rows, table):
    """Rows in PostgreSQL's text format hold the table's values, down to the microsecond."""
    assert len(rows) == table.num_rows
    for position, field in enumerate(table.schema):
        cells = [parse_text(row[position], field.type) for row in rows]
        _assert_equal(field, cells, plain_values(table.column(position)))


def _assert_equal(field, actual, expected):
    wrong = next((row for row, cell in enumerate(actual) if cell != expected[row]), None)
    assert wrong is None, f"{field}, row {wrong}: {actual[wrong]!r}, not {expected[wrong]!r}"


def _is_list(kind):
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def plain_values(array, digits=6):
    """Times are cut to `digits` digits after the second."""
    kind = array.type
    if isinstance(array, pa.ChunkedArray):
        return [value for chunk in array.chunks for value in plain_values(chunk, digits)]
    if pa.types.is_dictionary(kind):
        return plain_values(array.dictionary_decode(), digits)
    if pa.types.is_nested(kind):
        values = zip(_nested_values(array, digits), array.is_valid().to_pylist(), strict=True)
        return [value if is_valid else None for value, is_valid in values]
    if pa.types.is_floating(kind):
        return [None if v is None else repr(v) for v in array.cast(pa.float64()).to_pylist()]
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        numbers = array.cast(pa.int32() if kind.bit_width == 32 else pa.int64()).to_pylist()
        return [None if n is None else _time_text(n, kind, digits) for n in numbers]
    return [None if value is None else _text(value) for value in array.to_pylist()]


def _nested_values(array, digits):
    if pa.types.is_struct(array.type):
        return zip(*(plain_values(field, digits) for field in array.flatten()), strict=True)
    elements = plain_values(array.values, digits)
    if pa.types.is_fixed_size_list(array.type):
        offsets = [(array.offset + i) * array.type.list_size for i in range(len(array) + 1)]
    else:
        offsets = array.offsets.to_pylist()
    return [elements[offsets[i] : offsets[i + 1]] for i in range(len(array))]


def _time_text(number, kind, digits):
    seconds, fraction = divmod(number * 10**digits // UNITS_PER_SECOND[kind.unit], 10**digits)
    # The calendar repeats every 400 years, which takes it beyond Python's last year.
    cycles, seconds = divmod(seconds, 146_097 * 86_400)
    moment = EPOCH + datetime.timedelta(seconds=seconds)
    text = f"{moment.year + 400 * cycles:04}-{moment:%m-%d %H:%M:%S}"
    text += f".{fraction:0{digits}}".rstrip("0").rstrip(".")
    if pa.types.is_time(kind):
        return text.split(" ")[1]
    return text + "+00" if kind.tz else text


def _text(value):
    if isinstance(value, bool):
        return "t" if value else "f"
    if isinstance(value, bytes):
        return "\\x" + value.hex()
    if isinstance(value, decimal.Decimal):
        return f"{value:f}"
    assert isinstance(value, int | str | datetime.date | uuid.UUID)
    return str(value)


def parse_text(text, kind):
    """The plain value of a cell in PostgreSQL's text format."""
    if text is None:
        return None
    if pa.types.is_floating(kind):  # Either side may pick any digits that round-trip.
        return repr(float(text) if kind == pa.float64() else float(np.float32(text)))
    if not pa.types.is_nested(kind):
        return text
    parser = _NestedParser(text)
    value = parser.nested(kind)
    assert parser.at == len(text), text
    return value


class _NestedParser:
    # For each kind of container: a member in quotes, and one without.
    LIST = re.compile(r'"((?:[^"\\]|\\.)*)"|([^,}]*)', re.DOTALL)
    STRUCT = re.compile(r'"((?:[^"]|"")*)"|([^,)]*)', re.DOTALL)
    MAP = re.compile(r"'((?:[^'\\]|\\.)*)'|([^,}=]*)", re.DOTALL)

    def __init__(self, text):
        self.text, self.at = text, 0

    def take(self, mark):
        found = self.text.startswith(mark, self.at)
        self.at += len(mark) * found
        return found

    def expect(self, mark):
        assert self.take(mark), f"no {mark!r} at {self.at} in {self.text!r}"

    def nested(self, kind):
        if pa.types.is_struct(kind):
            fields = []
            for field in kind:
                self.expect("," if fields else "(")
                fields.append(self.member(field.type, self.STRUCT))
            self.expect(")")
            return tuple(fields)
        self.expect("{")
        members = []
        while not self.take("}"):
            if members:
                self.expect("," if _is_list(kind) else ", ")
            if _is_list(kind):
                members.append(self.member(kind.value_type, self.LIST))
            else:
                key = self.member(kind.key_type, self.MAP)
                self.expect("=")
                members.append((key, self.member(kind.item_type, self.MAP)))
        return members

    def member(self, kind, syntax):
        if pa.types.is_nested(kind) and self.text[self.at] in "{(":
            return self.nested(kind)
        match = syntax.match(self.text, self.at)
        self.at = match.end()
        quoted, bare = match.groups()
        if quoted is None:
            return (
                None
                if bare == ("" if syntax is self.STRUCT else "NULL")
                else parse_text(bare, kind)
            )
        escape = r'["\\](.)' if syntax is self.STRUCT else r"\\(.)"
        return parse_text(re.sub(escape, r"\1", quoted, flags=re.DOTALL), kind)
