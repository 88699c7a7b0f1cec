"""Keys that are made to collide, and what must not depend on a hash's seed."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.binary import run_cli
from support.capped import capped_server
from support.workloads import stat_field

KEYS = 200_000
MULTIPLIER = 0x9E3779B97F4A7C15  # Of base/hash.h.
INVERSE = np.uint64(pow(MULTIPLIER, -1, 2**64))
NUMBERS = np.arange(KEYS, dtype=np.uint64)


def unhashed(hashes):
    """The words to which hash_word gives these hashes."""
    words = hashes * INVERSE
    return (words ^ words >> np.uint64(32)) * INVERSE


def zeroed_products():
    """32 bytes each, whose second and fourth words zero a factor of the unseeded hash."""
    multiplier = np.full(KEYS, MULTIPLIER, dtype=np.uint64)
    state = (NUMBERS ^ np.uint64(32 * MULTIPLIER % 2**64)) + multiplier
    words = np.column_stack([NUMBERS, multiplier, state, multiplier])
    return pa.array([row.tobytes() for row in words])


COLLIDING = {
    "multiples of 2^32": lambda: (NUMBERS << np.uint64(32)).view(np.int64),
    "inverted": lambda: unhashed(NUMBERS).view(np.int64),
    # A packed key is its distance from the least.
    "inverted and packed": lambda: (unhashed(NUMBERS) + np.uint64(2**63)).view(np.int64),
    "common prefix": lambda: [f"{'x' * 40}{i}" for i in range(KEYS)],
    "zeroed products": zeroed_products,
}


@pytest.mark.unsanitized
@pytest.mark.parametrize("keys", COLLIDING)
def test_colliding_keys_take_linear_time(start_server, tmp_path, keys):
    pq.write_table(pa.table({"k": COLLIDING[keys]()}), tmp_path / "t.parquet")
    client = capped_server(start_server, cpu_seconds=8, memory="512m").connect()
    for query in (
        "SELECT count(DISTINCT k) FROM t",
        "SELECT count(*) FROM t a JOIN t b USING (k)",
        "SELECT round(2 ^ entropy(k)) FROM t",
        "SELECT count(*) FROM (FROM t QUALIFY row_number() OVER (PARTITION BY k) = 1)",
        "COPY t TO 'copy.parquet'; SELECT count(k) FROM 'copy.parquet'",
    ):
        assert client.value(query) == str(KEYS), query


@pytest.mark.unsanitized
def test_a_list_of_colliding_constants_takes_linear_time(start_server):
    items = ", ".join(map(str, unhashed(NUMBERS).view(np.int64)))
    client = capped_server(start_server, cpu_seconds=8, memory="512m").connect()
    assert client.value(f"SELECT count(*) FROM range(1000) WHERE value IN ({items})") == "1"


def test_each_query_draws_a_seed_unless_one_is_set(start_server):
    client = start_server(workers=1).connect()
    client.set(aggregate_strategy="radix")
    query = "SELECT DISTINCT value * 1000003 FROM range(1000)"
    first, second = client.rows(query), client.rows(query)
    assert first != second
    assert sorted(first) == sorted(second)
    client.set(hash_seed=7)
    assert client.rows(query) == client.rows(query)


def test_hashes_sketches_and_plans_are_the_same_in_each_process(tmp_path):
    keys = pa.table({"k": [f"key number {i % 5000}" for i in range(20_000)]})
    pq.write_table(keys, tmp_path / "t.parquet")
    script = """
        SELECT max(hash(k)), approx_count_distinct(k) FROM 't.parquet';
        EXPLAIN SELECT count(*) FROM 't.parquet' a JOIN 't.parquet' b USING (k) GROUP BY k;
        COPY (FROM 't.parquet') TO 'copy.parquet'"""

    def run():
        process = run_cli("-c", script, cwd=tmp_path)
        assert process.returncode == 0, process.stderr
        return process.stdout, (tmp_path / "copy.parquet").read_bytes()

    assert run() == run()


@pytest.mark.unsanitized
@pytest.mark.parametrize("partitions", [0, 2])
def test_a_grouping_of_groups_is_not_quadratic(start_server, partitions):
    """The lower one gives its keys in the order of their hashes, within a stage or across two."""
    server = start_server(workers=1, memory="1g")
    client = server.connect()

    def user_ticks(groups):
        before = stat_field(server, 14)
        assert client.rows(f"SELECT count(*), sum(n) FROM ({groups})") == [("2000000", "2000000")]
        return stat_field(server, 14) - before

    groups = "SELECT value * 1000003 AS k, count(*) AS n FROM range(2000000) GROUP BY 1"
    once = user_ticks(groups)
    client.set(partitions=partitions)
    assert (
        user_ticks(f"SELECT k, max(n) AS n FROM ({groups}) WHERE n > 0 GROUP BY 1") < 8 * once + 50
    )
