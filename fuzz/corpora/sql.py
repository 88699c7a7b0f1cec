"""Seeds that are taken from the SQL tests and from the functions' examples."""

import functools
import itertools
import random
import re
from collections.abc import Iterator
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
SCALAR_TYPES, SHAPES = 24, 6  # As in fuzz_text.c.
CALLS = 17  # As in fuzz_calls.c.
FILE_QUERIES = 9  # As in fuzz_fragment.c.
MAX_SCRIPT_BYTES = 2000


@functools.cache
def _test_files() -> list[list[bytes]]:
    record = re.compile(
        rb"^(?:query|statement) [^\n]*\n(.*?)\n(?:----)?$", re.MULTILINE | re.DOTALL
    )
    return [
        record.findall(path.read_bytes()) for path in sorted(REPOSITORY.glob("tests/sql/*.test"))
    ]


def statements() -> Iterator[bytes]:
    return itertools.chain.from_iterable(_test_files())


def _words(sql: bytes) -> set[bytes]:
    return set(re.findall(rb"\w+", sql))


def _tests_with_their_tables() -> Iterator[bytes]:
    """Each statement, after those before it that make and fill what it names."""
    definition = re.compile(
        rb"(?:CREATE (?:OR REPLACE )?TEMP \w+|INSERT INTO|PREPARE|DECLARE) (\w+)"
    )
    for file in _test_files():
        made: list[tuple[bytes, bytes]] = []
        for sql in file:
            script, names = [sql], _words(sql)
            for name, earlier in reversed(made):
                if name in names:
                    script.insert(0, earlier)
                    names |= _words(earlier)
            yield b"\0".join(script)
            if match := definition.match(sql):
                made.append((match[1], sql))


def _examples() -> Iterator[bytes]:
    """Each function's example on constants, and with its first literal read from a column."""
    literal = re.compile(rb"(?<=[( ])(?:'[^']*'|\d+(?:\.\d+)?)(?=[,)])")
    for path in sorted(REPOSITORY.glob("src/expr/**/*.c")):
        for quoted in re.findall(rb'\.example = "((?:[^"\\]|\\.)*)",', path.read_bytes()):
            example = re.sub(rb"\\(.)", rb"\1", quoted)
            yield b"SELECT " + example
            if found := literal.search(example):
                call = literal.sub(b"x", example, count=1)
                yield b"SELECT %s FROM (VALUES (%s), (NULL)) AS t(x)" % (call, found[0])


def _stored_queries() -> Iterator[bytes]:
    """Queries of the table in sandbox.c, whose columns come as dictionaries and packed numbers."""
    templates = (
        "SELECT {0}, count(*), max(id) FROM stored GROUP BY {0} ORDER BY 2 DESC LIMIT 3",
        "SELECT a.{0} FROM stored AS a FULL JOIN stored AS b ON a.{0} = b.{0} WHERE a.id < 9",
        "SELECT lag({0}, 2) OVER (PARTITION BY small ORDER BY {0}) FROM stored",
        "SET operator_memory = '64kB'; SET batch_rows = 3; SELECT DISTINCT {0} FROM stored",
    )
    columns = ("id", "small", "ratio", "price", "note", "day", "flag", "list", "pair")
    for template, column in itertools.product(templates, columns):
        yield template.format(column).encode()


def scripts() -> Iterator[bytes]:
    found = itertools.chain(_tests_with_their_tables(), _examples(), _stored_queries())
    return (
        script for script in found if len(script) <= MAX_SCRIPT_BYTES and b"pg_sleep" not in script
    )


def fragments() -> Iterator[bytes]:
    """Queries, with up to two edits to their fragments."""
    chooser = random.Random(1)
    files = [bytes([number + 1]) for number in range(FILE_QUERIES)]
    plans = [sql for sql in scripts() if b"\0" not in sql and re.search(rb"range\(|stored", sql)]
    for query in files * 15 + plans:
        yield query + b"\0" + chooser.randbytes(4 * chooser.randrange(3))


def literals() -> Iterator[bytes]:
    yield from sorted({text for sql in statements() for text in re.findall(rb"'([^']*)'", sql)})


def json_texts() -> Iterator[bytes]:
    return (text for text in literals() if re.search(rb'[\[{"$]', text))


def typed_texts() -> Iterator[bytes]:
    for choice, text in itertools.product(range(SCALAR_TYPES), literals()):
        yield bytes([choice]) + text
    bracketed = [text for text in literals() if text.startswith((b"{", b"[", b"("))]
    nested_choices = itertools.cycle(range(SCALAR_TYPES, SCALAR_TYPES * SHAPES))
    for text in bracketed * SHAPES:
        yield bytes([next(nested_choices)]) + text


def calls() -> Iterator[bytes]:
    """Every call in fuzz_calls.c, with the literals of each call in the tests as its arguments."""
    values = (b"-1234.5", b"2024-03-05 14:07", b"1 year 2 days 03:04")
    found = [re.findall(rb"\(([^()]*'[^()]*)\)", sql) for sql in statements()]
    argument_lists = sorted({tuple(re.findall(rb"'([^']*)'", a)) for a in itertools.chain(*found)})
    for choice, texts in zip(itertools.cycle(range(CALLS)), argument_lists * 3, strict=False):
        yield bytes([choice]) + b"\0".join(texts)
    for choice, value in itertools.product(range(CALLS), values):
        yield bytes([choice]) + value + b"\0FM9,999.00 YYYY-MM-DD %Y"
        yield bytes([choice]) + b"EST5EDT,M3.2.0,J300/2\0" + value
        for template in (b"%-5s %,d %.2f", b"{:>5} {:,} {:.2f}"):
            yield bytes([choice]) + b"\0".join((template, value, b"7", b"1.5"))
