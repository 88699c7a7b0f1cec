"""Runs a private PostgreSQL server on a free loopback port, as an oracle."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from support.binary import TIMEOUT_SECONDS
from support.client import Client
from support.server import wait_until

SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "timezone": "UTC",
    "fsync": "off",
    "jit": "off",
    "max_parallel_workers_per_gather": "0",
    "log_min_messages": "panic",
}


def find_programs():
    """The folder of the newest PostgreSQL server that Debian's packages hold, or of one on PATH."""
    versions = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    initdb = max(versions, key=lambda path: float(path.parents[1].name), default=None)
    initdb = initdb or shutil.which("initdb")
    assert initdb, "PostgreSQL's server is not installed; scripts/test installs it"
    return Path(initdb).resolve().parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    """Text compares by its bytes, and letters have Unicode's cases, as in tarn."""

    def __init__(self):
        programs = find_programs()
        self._folder = tempfile.TemporaryDirectory(prefix="tarn-postgres-")
        options = {"cwd": self._folder.name, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(self._folder.name, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
        locale = ["--encoding=UTF8", "--locale=C", "--lc-ctype=C.UTF-8"]
        access = ["--auth=trust", "--username=oracle"]
        subprocess.run(
            [programs / "initdb", "--no-sync", *locale, *access, "data"], check=True, **options
        )
        self.port = free_port()
        settings = [f"--{name}={value}" for name, value in SETTINGS.items()]
        self._process = subprocess.Popen(
            [programs / "postgres", "-D", "data", f"--port={self.port}", *settings], **options
        )
        wait_until(self._is_ready)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait(TIMEOUT_SECONDS)
        self._folder.cleanup()

    def connect(self):
        return Client(f"host=127.0.0.1 port={self.port} user=oracle dbname=postgres")

    def _is_ready(self):
        assert self._process.poll() is None, "PostgreSQL did not start"
        try:
            self.connect().close()
        except ConnectionError:
            return False
        return True
