"""psql's describing commands print for tarn what they print for PostgreSQL."""

import re

import pytest

from support.server import USER
from support.target import Target

pytestmark = pytest.mark.unsanitized

DEFINITIONS = """
    CREATE SCHEMA described;
    CREATE TABLE orders (id bigint NOT NULL, n integer DEFAULT 7, price numeric(12, 2), note text,
                         code varchar(10), at timestamp(3), tags text[], doc jsonb);
    CREATE TABLE "Order lines" ("Line no" smallint NOT NULL);
    CREATE VIEW cheap AS SELECT id, price FROM orders WHERE price < 5;
    COMMENT ON SCHEMA described IS 'for psql';
    COMMENT ON TABLE orders IS 'all orders';
    COMMENT ON COLUMN orders.price IS 'in euros';
    COMMENT ON VIEW cheap IS 'under five';
    GRANT SELECT ON orders TO PUBLIC;
"""


@pytest.fixture(scope="module")
def targets(tarn_server, postgres_server):
    both = (
        Target(True, tarn_server.port, USER, "described"),
        Target(False, postgres_server.port, "oracle", "described"),
    )
    for target in both:
        target.execute(DEFINITIONS)
    yield both
    for target in both:
        target.execute("DROP SCHEMA described CASCADE")


def describe(target, *commands):
    return target.psql(*commands, flags=["--no-align"]).replace(target.user, "USER")


# fmt: off
SAME_OUTPUT = [
    [r"\d", r"\dt", r"\dv", r"\dv+", r"\dt ord*", r"\dt described.*", r"\dt postgres.described.o*"],
    [r"\d orders", r"\d+ orders", r'\d "Order lines"', r"\d cheap", r"\d described.*"],
    [r"\dn described", r"\dn+ described", r"\dp", r"\z orders", r"\ddp", r"\dd described.*"],
    [r"\di", r"\di+", r"\ds", r"\dm", r"\dE", r"\dP", r"\df", r"\df+", r"\da", r"\do", r"\dT",
     r"\dT+", r"\dD", r"\dO", r"\dc", r"\dy", r"\dX", r"\dRp", r"\dRs", r"\des", r"\dew", r"\det",
     r"\deu", r"\drds", r"\dl", r"\db pg_default"],
    [r"\dtS pg_class", r"\dvS pg_roles", r"\dt information_schema.nothing", r"\dconfig bytea_*"],
]
# fmt: on


@pytest.mark.parametrize("commands", SAME_OUTPUT, ids=lambda commands: commands[0])
@pytest.mark.usefixtures("postgres_15")
def test_output_is_that_of_postgres(targets, commands):
    tarn, postgres = (describe(target, *commands) for target in targets)
    assert tarn == postgres


# psql 16 changed these two lists' columns.
DATABASE = r"postgres\|USER\|UTF8\|(C\|C\|\|libc|libc\|C\|C\|\|)\|"
ROLE = r"USER\|Superuser, Create role, Bypass RLS(\|\{\})?"


@pytest.mark.parametrize(
    ("command", "line"),
    [
        (r"\dt+ orders", r"described\|orders\|table\|USER\|permanent\|heap\|0 bytes\|all orders"),
        (r"\d+ cheap", r" SELECT id, price FROM orders WHERE price < 5;"),
        (r"\sv cheap", r"CREATE OR REPLACE VIEW described.cheap AS\n SELECT id, price FROM .* < 5"),
        (r"\d pg_namespace", r"nspacl\|aclitem\[\]\|\|\|"),
        (r"\l", DATABASE),
        (r"\l+", DATABASE + r"\|\d+ \w+\|pg_default\|"),
        (r"\du", ROLE),
        (r"\du+", ROLE + r"\|"),
        (r"\df repeat", r"pg_catalog\|repeat\|text\|s text, times bigint\|func"),
        (r"\df+ repeat", r"pg_catalog\|repeat\|.*\|internal\|repeat\|\w.*"),
        (r"\da bool_and", r"pg_catalog\|bool_and\|boolean\|x boolean\|\w.*"),
        (r"\do ||", r"pg_catalog\|\|\|\|text\|text\|text\|.*"),
        (r"\dT integer", r"pg_catalog\|integer\|.*"),
        (r"\dC smallint", r"smallint\|integer\|.*\|yes"),
        (r"\dx", r"\(0 rows\)"),
    ],
)
def test_output_that_is_tarns_own(targets, command, line):
    assert re.search(f"^{line}$", describe(targets[0], command), re.MULTILINE)


# In the shapes that psql sends when Tab is pressed.
COMPLETIONS = [
    """SELECT c.relname, NULL::pg_catalog.text FROM pg_catalog.pg_class c
       WHERE c.relkind IN ('r', 'S', 'v', 'm', 'f', 'p') AND (c.relname) LIKE 'ord%'
         AND pg_catalog.pg_table_is_visible(c.oid) AND c.relnamespace <>
             (SELECT oid FROM pg_catalog.pg_namespace WHERE nspname = 'pg_catalog')
       UNION ALL SELECT NULL::pg_catalog.text, n.nspname FROM pg_catalog.pg_namespace n
       WHERE n.nspname LIKE 'desc%' AND n.nspname NOT LIKE E'pg\\\\_%' LIMIT 1000""",
    """SELECT a.attname, NULL::pg_catalog.text FROM pg_catalog.pg_attribute a, pg_catalog.pg_class c
       WHERE c.oid = a.attrelid AND a.attnum > 0 AND NOT a.attisdropped AND (a.attname) LIKE 'n%'
         AND c.relname = 'orders' AND pg_catalog.pg_table_is_visible(c.oid) LIMIT 1000""",
    """SELECT pg_catalog.lower(name) FROM pg_catalog.pg_settings
       WHERE context IN ('user', 'superuser') AND pg_catalog.lower(name) LIKE 'search\\_%'""",
    """SELECT val FROM (SELECT name, pg_catalog.unnest(enumvals) AS val FROM pg_catalog.pg_settings)
       AS ss WHERE val LIKE 'h%' AND pg_catalog.lower(name) = pg_catalog.lower('bytea_output')""",
]


@pytest.mark.parametrize("query", COMPLETIONS)
def test_tab_completion(targets, query):
    tarn, postgres = (set(target.execute(query)) for target in targets)
    assert tarn == postgres != set()
