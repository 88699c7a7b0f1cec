"""The fixtures that every test may use."""

import collections
import contextlib
import os
import signal
from pathlib import Path

import pytest

from support.binary import REPOSITORY
from support.bucket_store import BucketStore
from support.buckets import ObjectServer
from support.conversation import Pair
from support.faulty_proxy import FaultyProxy
from support.postgres import Postgres
from support.server import Server, config_text
from support.wire import Wire, kinds


def pytest_configure():
    # A shell has its background jobs ignore SIGINT, and their children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption(
        "--postgres",
        metavar="CONNINFO",
        help="run the files in tests/sql on this PostgreSQL server, to check what they expect",
    )
    parser.addoption(
        "--every",
        metavar="N",
        type=int,
        default=1,
        help="run only the first and then every Nth case of each test",
    )


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    seen = collections.Counter()
    kept, dropped = [], []
    for item in items:
        test = item.nodeid.partition("[")[0]
        (dropped if seen[test] % config.getoption("every") else kept).append(item)
        seen[test] += 1
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept


@pytest.fixture
def start_server(tmp_path):
    """Starts a Server, by default on `tmp_path`, that is stopped and checked after the test."""
    with contextlib.ExitStack() as servers:

        def start(datastore=tmp_path, **options):
            return servers.enter_context(Server(datastore, **options))

        yield start


@pytest.fixture
def server(start_server):
    """A server with two workers whose datastore and working directory are `tmp_path`."""
    return start_server(workers=2)


@pytest.fixture
def client(server):
    return server.connect()


@pytest.fixture
def dial():
    """Opens a Wire that is closed after the test."""
    wires = []

    def open_wire(server, start=True):
        wires.append(Wire(server))
        if start:
            assert kinds(wires[-1].start()).endswith("KZ")
        return wires[-1]

    yield open_wire
    for wire in wires:
        wire.close()


@pytest.fixture
def configured(start_server, tmp_path):
    """Starts a server with more keys under `server`, and with `ending` added to its file."""

    def start(ending="", **keys):
        lines = "".join(f"  {key}: {value}\n" for key, value in keys.items())
        text = config_text(tmp_path, workers=2)
        return start_server(config=text.replace("server:\n", "server:\n" + lines) + ending)

    return start


@pytest.fixture(scope="module")
def module_server(tmp_path_factory):
    """One server for a module's tests. It reads every `tmp_path`, by absolute paths."""
    folder = tmp_path_factory.getbasetemp()
    with Server(tmp_path_factory.mktemp("tables"), workers=2, cwd=folder) as started:
        yield started


@pytest.fixture(scope="session")
def postgres_server():
    with Postgres() as started:
        yield started


@pytest.fixture(scope="session")
def postgres_15(postgres_server):
    """Skips a test of what other releases of PostgreSQL do differently. tarn follows 15."""
    with postgres_server.connect() as connection:
        release = int(connection.value("SHOW server_version_num")) // 10000
    if release != 15:
        pytest.skip(f"needs PostgreSQL 15, and this system has {release}")


@pytest.fixture
def postgres(postgres_server):
    """A connection to a real PostgreSQL. A test leaves only temporary objects there."""
    with postgres_server.connect() as connection:
        yield connection


@pytest.fixture
def open_wire(module_server):
    """Opens a raw connection, by default to `module_server`, that is closed after the test."""
    with contextlib.ExitStack() as wires:

        def start(server=module_server):
            wire = wires.enter_context(contextlib.closing(Wire(server)))
            wire.start()
            return wire

        yield start


@pytest.fixture
def pair(module_server, postgres_server):
    """Raw connections to tarn and to PostgreSQL, whose answers must agree."""
    with contextlib.closing(Pair(module_server, postgres_server)) as connections:
        yield connections


@pytest.fixture(scope="session")
def object_server():
    with ObjectServer() as started:
        yield started


@pytest.fixture
def bucket(object_server):
    """An empty bucket in a real S3-compatible server."""
    return object_server.new_bucket()


@pytest.fixture
def proxy(object_server):
    """A FaultyProxy in front of that server, for `bucket.through(proxy)`."""
    with FaultyProxy(object_server.port) as started:
        yield started


@pytest.fixture
def bucket_store(bucket, proxy, start_server):
    """An empty datastore in that bucket."""
    return BucketStore(bucket, proxy, start_server)


@pytest.fixture(scope="session")
def shared():
    """The folder of reference files beside the repository. A test that needs it may be skipped."""
    folder = Path(os.environ.get("TARN_SHARED", REPOSITORY.parent / "shared"))
    if not folder.is_dir():
        pytest.skip(f"{folder} is absent")
    return folder.resolve()
