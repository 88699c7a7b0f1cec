"""Compares the functions that take a little language of their own with PostgreSQL's.

TARN_RANDOM_SEEDS=1000 runs seeds 0 to 999, and TARN_RANDOM_SEEDS=17:18 runs seed 17 alone.
"""

import os
import random

import pytest

from support.client import QueryError

SEEDS = range(*map(int, os.environ.get("TARN_RANDOM_SEEDS", "1").split(":")))
CALLS_PER_SEED = 600


def quote(text):
    return "'" + text.replace("'", "''") + "'"


def pieces(rng, choices, most):
    return "".join(rng.choices(choices, k=rng.randint(0, most)))


def subject(rng):
    return quote(pieces(rng, [*"aaabbc1 \n-", "A", "é", "ab"], 9))


def regex(rng, depth=0):
    """A group is captured only if it is not repeated, and all quantifiers are greedy."""
    atoms = [*"aabbc1 .é", r"\d", r"\w", r"\s", r"\W", "[ab]", "[^a]", "[[:upper:]1-3]", r"\-"]
    terms = []
    for _ in range(rng.randint(1, 3)):
        quantifier = rng.choice(["", "", "", "*", "+", "?", "{2}", "{1,2}"])
        if depth < 2 and rng.random() < 0.25:
            inner = "|".join(regex(rng, depth + 1) for _ in range(rng.randint(1, 2)))
            terms.append(f"(?:{inner}){quantifier}")
        elif rng.random() < 0.1:
            terms.append(rng.choice(["^", "$", r"\y", r"\m", r"\M", r"\Y", r"\A", r"\Z"]))
        else:
            terms.append(rng.choice(atoms) + quantifier)
    return "".join(terms)


def regex_call(rng):
    text, pattern = subject(rng), quote(regex(rng))
    grouped = quote(f"({regex(rng, 2)})({regex(rng, 2)})")
    flags = rng.choice(["", "", "i", "n", "p", "w", "x"])
    start, number = rng.randint(0, 6), rng.randint(0, 3)
    return rng.choice(
        [
            f"{text} {rng.choice(['~', '~*', '!~'])} {pattern}",
            f"regexp_replace({text}, {pattern}, '<\\&>', '{flags}{rng.choice(['', 'g'])}')",
            f"regexp_replace({text}, {pattern}, '#', {start}, {number})",
            f"regexp_match({text}, {grouped}, '{flags}')",
            f"regexp_split_to_array({text}, {pattern}, '{flags}')",
            f"regexp_count({text}, {pattern}, {start})",
            f"regexp_instr({text}, {pattern}, {start}, {number}, {rng.randint(0, 1)})",
            f"regexp_substr({text}, {grouped}, {start}, {number}, '', {rng.randint(0, 3)})",
            f"substring({text} FROM {pattern})",
        ]
    )


def damaged_regex_call(rng):
    parts = [*"ab()[]{}*+?|^$.-,12\\", "[:alpha:]", "(?:", "(?=", r"\b", r"\q", r"\x41", "(?i)"]
    return f"{subject(rng)} ~ {quote(pieces(rng, parts, 6))}"


def similar_call(rng):
    pattern = quote(pieces(rng, [*"aab%%_.|+", "(a|b)", "[ab]", "#%", '#"', "$"], 5))
    return rng.choice(
        [
            f"{subject(rng)} SIMILAR TO {pattern} ESCAPE '#'",
            f"similar_to_escape({pattern}, '#')",
        ]
    )


def number(rng):
    whole = rng.choice([0, 0, 1, 2, 11, rng.randrange(1000), rng.randrange(10**7)])
    text = rng.choice(["", "-"]) + str(whole)
    if rng.random() < 0.4:
        return f"({text})::{rng.choice(['int', 'bigint'])}"
    fraction = rng.choice(["0", "5", "004", "995", "25", str(rng.randrange(10**5))])
    # PostgreSQL drops the rest of the pattern when a real has no digit left for the fraction.
    types = ["numeric", "numeric", "float8"] + ["real"] * (whole < 1000)
    return f"({text}.{fraction})::{rng.choice(types)}"


def number_pattern(rng):
    whole = pieces(rng, ["9", "9", "99", "0", "9,999", "0G000"], 4)
    fraction = rng.choice(
        ["", "", "V9", rng.choice(".D") + rng.choice("90") + pieces(rng, "90", 3)]
    )
    before, after = rng.choice(
        [("", "")] * 4
        + [("S", ""), ("", "S"), ("MI", ""), ("", "MI"), ("SG", ""), ("", "PR"), ("", "th")]
        + [("$", ""), ("L", ""), ("", "%"), ('"No "', ' "kg"')]
    )
    if after == "S" and fraction == "V9":
        fraction = ""  # There PostgreSQL moves the sign to the front.
    return quote(rng.choice(["", "FM"]) + before + (whole or "9") + fraction + after)


def to_char_call(rng):
    special = quote(rng.choice(["RN", "FMrn", "9.99EEEE", "9EEEE", ".99", "99PL", "9..9", "S9S"]))
    return f"to_char({number(rng)}, {special if rng.random() < 0.15 else number_pattern(rng)})"


def to_number_call(rng):
    pattern = rng.choice(["9,999,999.99", "S9999999D999", "9999999.9S", "9999999PR", "L9999999.99"])
    fill = rng.choice(["", "FM"])
    return f"to_number(to_char({number(rng)}, '{fill}{pattern}'), '{pattern}')::float8"


def format_call(rng):
    parts = ["%s", "%I", "%L", "%%", "%1$s", "%2$L", "%5s", "%-5s", "%*s", "%-*1$s", "a", "%", "%d"]
    values = [subject(rng), "NULL", "true", "4", "-3", "'select'", r"'a\b'", "'x_1'", "'it''s'"]
    return f"format({quote(pieces(rng, parts, 3))}, {', '.join(rng.choices(values, k=3))})"


def encoding_call(rng):
    name = quote(rng.choice(["hex", "base64", "escape"]))
    data = quote("\\x" + rng.randbytes(rng.choice([0, 1, 2, 3, 57, 58])).hex())
    damaged = quote(pieces(rng, [*"aA0f=+ \\", "YWJj", "\\101", "é"], 5))
    return rng.choice([f"encode({data}, {name})", f"decode({damaged}, {name})"])


def outcome(client, call):
    try:
        return client.value(f"SELECT {call}")
    except QueryError as error:
        return f"error {error.sqlstate}"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "make_call",
    [
        regex_call,
        damaged_regex_call,
        similar_call,
        to_char_call,
        to_number_call,
        format_call,
        encoding_call,
    ],
)
def test_same_as_postgres(make_call, seed, client, postgres):
    rng = random.Random(seed)
    differences = []
    for _ in range(CALLS_PER_SEED):
        call = make_call(rng)
        expected, actual = outcome(postgres, call), outcome(client, call)
        if actual != expected:
            differences.append(f"{call!r}: expected {expected!r}, got {actual!r}")
    if differences:
        pytest.fail("\n".join(sorted(differences, key=len)[:15]), pytrace=False)
