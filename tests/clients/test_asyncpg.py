"""asyncpg, which has the server infer every parameter's type and speaks only binary."""

import asyncio
import contextlib
import functools
import io
from datetime import date

import asyncpg
import pytest

from support.client_values import CREATE_TABLE, NULL_ROW, ROW

pytestmark = pytest.mark.unsanitized


def in_event_loop(test):
    @functools.wraps(test)
    def run(**fixtures):
        asyncio.run(test(**fixtures))

    return run


def address(target):
    return {
        "dsn": f"postgresql://{target.user}@{target.host}:{target.port}/{target.dbname}",
        "server_settings": {"search_path": target.schema},
    }


@contextlib.asynccontextmanager
async def connect(target):
    db = await asyncpg.connect(**address(target))
    try:
        yield db
    finally:
        await db.close()


@in_event_loop
async def test_a_statement_is_described_before_it_runs(target, orders):
    async with connect(target) as db:
        statement = await db.prepare(
            "SELECT id, amount * 2 AS twice FROM orders"
            " WHERE placed >= $1 AND customer <> $2 AND id = ANY($3) ORDER BY id LIMIT $4"
        )
        parameters = [each.name for each in statement.get_parameters()]
        assert parameters == ["date", "text", "int4[]", "int8"]
        columns = [(each.name, each.type.name) for each in statement.get_attributes()]
        assert columns == [("id", "int4"), ("twice", "numeric")]
        assert tuple(await statement.fetchrow(date(2024, 1, 1), "Zoë", [1, 2], 5)) == (2, 14.5)


@in_event_loop
async def test_every_type_comes_back(target):
    async with connect(target) as db:
        await db.execute(CREATE_TABLE)
        placeholders = ", ".join(f"${i + 1}" for i in range(len(ROW)))
        await db.executemany(f"INSERT INTO every_type VALUES ({placeholders})", [ROW, NULL_ROW])
        assert await db.copy_records_to_table("every_type", records=[ROW]) == "COPY 1"
        found = await db.fetch("SELECT * FROM every_type ORDER BY c0")
        assert [tuple(record) for record in found] == [ROW, ROW, NULL_ROW]


@in_event_loop
async def test_errors_undo_a_batch_or_a_savepoint(target, orders):
    async with connect(target) as db:
        with pytest.raises(asyncpg.PostgresSyntaxError):
            await db.fetch("SELECT 1; SELECT 2")
        with pytest.raises(asyncpg.NotNullViolationError):
            await db.executemany("INSERT INTO orders (id) VALUES ($1)", [(4,), (None,)])
        async with db.transaction(isolation="repeatable_read"):
            assert await db.execute("DELETE FROM orders WHERE id = $1", 1) == "DELETE 1"
            with pytest.raises(asyncpg.DivisionByZeroError):
                async with db.transaction():
                    await db.execute("DELETE FROM orders")
                    await db.fetchval("SELECT 1 / $1", 0)
        assert await db.fetchval("SELECT sum(id) FROM orders") == 5


@in_event_loop
async def test_a_cached_statement_follows_its_table(target, orders):
    async with connect(target) as db:
        assert len(await db.fetchrow("SELECT * FROM orders")) == 5
        target.execute("ALTER TABLE orders ADD COLUMN note text")
        assert len(await db.fetchrow("SELECT * FROM orders")) == 6


@in_event_loop
async def test_two_cursors_stream_in_turns(target):
    numbers = "SELECT n FROM generate_series($1::integer, 5000) AS n"
    async with connect(target) as db, db.transaction():
        first = await db.cursor(numbers, 1)
        assert await first.forward(10) == 10
        assert [n async for (n,) in db.cursor(numbers, 2, prefetch=700)] == list(range(2, 5001))
        assert [n for (n,) in await first.fetch(2)] == [11, 12]
        out = io.BytesIO()
        await db.copy_from_query(numbers, 4999, output=out, format="csv")
        assert out.getvalue() == b"4999\n5000\n"


@in_event_loop
async def test_a_timeout_cancels_the_query(target):
    async with connect(target) as db:
        with pytest.raises(asyncio.TimeoutError):
            await db.execute("SELECT pg_sleep(30)", timeout=0.1)
        assert await db.fetchval("SELECT 1") == 1


@in_event_loop
async def test_a_pool_resets_its_connections(target):
    async with asyncpg.create_pool(**address(target), min_size=1, max_size=1) as pool:
        async with pool.acquire() as db:
            process = await db.fetchval("SELECT pg_backend_pid()")
            assert process == db.get_server_pid()
            await db.execute("SET statement_timeout = '1min'")
        assert await pool.fetchval("SHOW statement_timeout") == "0"
        assert await pool.fetchval("SELECT pg_backend_pid()") == process
