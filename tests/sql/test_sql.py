"""Runs each file of tests/sql under several configurations, which must not change its answers.

With `--postgres CONNINFO` the files run on PostgreSQL, to check what they expect.
"""

import re
from dataclasses import dataclass, field

import pytest

from support import sqllogic
from support.binary import REPOSITORY, cpu_supports
from support.client import Client

FILES = sorted((REPOSITORY / "tests" / "sql").glob("*.test"))


@dataclass
class Configuration:
    workers: int
    cpu_level: str | None = None
    settings: dict = field(default_factory=dict)


CONFIGURATIONS = {
    "default": Configuration(2),
    "serial": Configuration(1, "baseline", {"rewrites": "off", "column_cache": "off"}),
    "tiny": Configuration(3, None, {"batch_rows": 3, "morsel_rows": 10}),
    "radix": Configuration(
        6, "avx2", {"batch_rows": 257, "morsel_rows": 1000, "aggregate_strategy": "radix"}
    ),
    "hash": Configuration(
        2, "baseline", {"batch_rows": 65, "morsel_rows": 4096, "aggregate_strategy": "hash"}
    ),
    # So little that even a few rows spill.
    "spilling": Configuration(2, "avx512", {"batch_rows": 1023, "operator_memory": "'1kB'"}),
    "staged": Configuration(2, None, {"partitions": 3, "partition_min_rows": 0}),
}
LARGE_OPERATOR_MEMORY = "'256kB'"
# These join in blocks, each of which costs a pass over the other side.
BLOCK_JOIN_MEMORY = {"join_range_large": "'24MB'", "subquery_large": "'8MB'"}
MUST_SPILL = (
    *("with", "recursion", "group_by", "join", "join_hash_large", "sort", "window_large"),
    *BLOCK_JOIN_MEMORY,
)

# PostgreSQL has no range(), and finds a temporary function only under its qualified name.
POSTGRES_SETUP = """
    SET timezone = 'UTC';
    CREATE FUNCTION pg_temp.range(bigint, bigint, bigint DEFAULT 1) RETURNS TABLE (value bigint)
        AS 'SELECT generate_series($1, $2 - sign($3)::bigint, $3)' LANGUAGE sql;
    CREATE FUNCTION pg_temp.range(bigint) RETURNS TABLE (value bigint)
        AS 'SELECT generate_series(0, $1 - 1)' LANGUAGE sql;
"""


def run_of(path, name):
    is_large = path.stem.endswith("_large")
    # Only tiny morsels spread a small table over several workers.
    marks = [pytest.mark.threaded] if name == ("radix" if is_large else "tiny") else []
    if is_large and name != "radix":
        marks.append(pytest.mark.unsanitized)
    return pytest.param(path, name, marks=marks, id=f"{path.stem}-{name}")


def load(path):
    return sqllogic.parse(str(path.relative_to(REPOSITORY)), path.read_text(encoding="utf-8"))


def fail_on(reports):
    if reports:
        pytest.fail("\n\n".join([*reports, f"{len(reports)} records failed"]), pytrace=False)


@pytest.mark.parametrize(
    ("path", "name"),
    [
        run_of(path, name)
        for path in FILES
        for name in CONFIGURATIONS
        if name != "staged" or not path.stem.endswith("_large")  # TARN_PARTITIONS stages those.
    ],
)
def test_on_tarn(path, name, start_server, pytestconfig):
    if pytestconfig.getoption("postgres"):
        pytest.skip("the files are running on PostgreSQL")
    configuration = CONFIGURATIONS[name]
    level = configuration.cpu_level
    if level and not cpu_supports(level):
        level = None
    script = load(path)
    env = {"TARN_CPU_LEVEL": level} if level else {}
    workers = 1 if "max_workers" in script.fixed_settings else configuration.workers
    client = start_server(workers=workers, env=env).connect()
    # A seed of its own for each configuration, so that a failure can be repeated.
    settings = {"hash_seed": 1 + list(CONFIGURATIONS).index(name), **configuration.settings}
    if name == "spilling" and path.stem.endswith("_large"):
        settings["operator_memory"] = BLOCK_JOIN_MEMORY.get(path.stem, LARGE_OPERATOR_MEMORY)
    for setting, value in settings.items():
        if setting not in script.fixed_settings:
            client.set(**{setting: value})
    fail_on(sqllogic.run(script, client.execute))
    if name == "spilling" and path.stem in MUST_SPILL:
        assert int(client.value("SELECT sum(spilled_bytes) FROM system.queries")) > 0


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_on_postgres(path, pytestconfig):
    conninfo = pytestconfig.getoption("postgres")
    script = load(path)
    if not conninfo or script.tarn_only:
        pytest.skip("the file is for tarn only" if conninfo else "needs --postgres CONNINFO")
    with Client(conninfo) as client:
        client.execute(POSTGRES_SETUP)

        def execute(sql):
            return client.execute(re.sub(r"\brange\(", "pg_temp.range(", sql))

        fail_on(sqllogic.run(script, execute, on_postgres=True))
