"""Runs a new PostgreSQL server on a free loopback port."""

import contextlib
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from psycopg import pq

from bench.server import Running

START_SECONDS = 120
# Text compares by its bytes, and letters have Unicode's cases, as in tarn.
LOCALE = ["--encoding=UTF8", "--locale=C", "--lc-ctype=C.UTF-8"]
SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "timezone": "UTC",
    "fsync": "off",
    "log_min_messages": "panic",
}


def program(name: str) -> Path:
    """From the installed PostgreSQL nearest to 15, which tarn follows, or else the one on PATH."""
    versions = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    initdb = min(versions, key=lambda path: abs(float(path.parents[1].name) - 15), default=None)
    found = initdb or shutil.which("initdb")
    if not found:
        raise FileNotFoundError("PostgreSQL's server is not installed; scripts/test installs it")
    return Path(found).resolve().parent / name


@contextlib.contextmanager
def started(user: str, settings: Mapping[str, object]) -> Iterator[Running]:
    with tempfile.TemporaryDirectory(prefix="tarn-postgres-") as folder:
        options: dict[str, Any] = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
        access = ["--auth=trust", f"--username={user}"]
        initdb = [str(program("initdb")), "--no-sync", *LOCALE, *access, "data"]
        subprocess.run(initdb, check=True, **options)
        port = _free_port()
        flags = [f"--{name}={value}" for name, value in {**SETTINGS, **settings}.items()]
        command = [str(program("postgres")), "-D", "data", f"--port={port}", *flags]
        with subprocess.Popen(command, **options) as process:
            try:
                server = Running(process.pid, port, user, "postgres")
                _wait_until_ready(server, process)
                yield server
            finally:
                process.send_signal(signal.SIGQUIT)


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _wait_until_ready(server: Running, process: subprocess.Popen[Any]) -> None:
    deadline = time.monotonic() + START_SECONDS
    while pq.PGconn.ping(server.conninfo.encode()) != pq.Ping.OK:
        if process.poll() is not None or time.monotonic() > deadline:
            raise ConnectionError("PostgreSQL did not start")
        time.sleep(0.01)
