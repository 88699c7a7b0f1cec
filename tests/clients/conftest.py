"""The fixture `target` runs a test on tarn and on a real PostgreSQL, which proves the test."""

import itertools

import pytest

from support.server import USER, Server
from support.target import Target

_schema_numbers = itertools.count()


@pytest.fixture(scope="session")
def tarn_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("clients"), workers=2) as started:
        yield started


@pytest.fixture(params=["tarn", "postgres"])
def target(request):
    """A shared server, and an empty schema on it that is the whole search path."""
    is_tarn = request.param == "tarn"
    server = request.getfixturevalue("tarn_server" if is_tarn else "postgres_server")
    user = USER if is_tarn else "oracle"
    target = Target(is_tarn, server.port, user, f"test_{next(_schema_numbers)}")
    target.execute(f"CREATE SCHEMA {target.schema}")
    yield target
    target.execute(f"DROP SCHEMA {target.schema} CASCADE")


@pytest.fixture
def orders(target):
    """A table of three rows, the last of which is NULL wherever it can be."""
    target.execute("""
        CREATE TABLE orders (
            id integer NOT NULL, customer varchar(20), amount numeric(10, 2) DEFAULT 0,
            placed date, paid boolean
        );
        COMMENT ON TABLE orders IS 'What was sold';
        COMMENT ON COLUMN orders.amount IS 'In euros';
        INSERT INTO orders VALUES (1, 'Zoë', 12.50, '2024-02-29', true),
            (2, 'O''Neil', 7.25, '2024-03-01', false), (3, NULL, NULL, NULL, NULL)
    """)
