"""Runs `tarn server` on a free loopback port for the length of a test."""

import json
import os
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from support.binary import BINARY, TIMEOUT_SECONDS, check_no_sanitizer_report, environment
from support.client import Client

USER = "tester"

_READY = re.compile(r"listening on (\S+):(\d+)\n")


def _staging_options():
    """TARN_PARTITIONS=N[:MIN_ROWS] has every connection run its queries in stages."""
    partitions, _, min_rows = os.environ.get("TARN_PARTITIONS", "").partition(":")
    if not partitions:
        return ""
    return f" options='-c partitions={partitions} -c partition_min_rows={min_rows or 0}'"


def config_text(datastore, workers=None, memory=None, bind="127.0.0.1:0", **top_keys):
    lines = ["server:", f"  bind: {bind}"]
    if workers is not None:
        lines.append(f"  workers: {workers}")
    if memory is not None:
        lines.append(f"  memory: {memory}")
    lines += [
        "datastores:",
        "  default:",
        "    kind: pivotlake",
        f"    location: {json.dumps(str(datastore))}",
        "    default: true",
        "users:",
        f"  {USER}:",
        "    auth:",
        "      method: trust",
    ]
    lines += [f"{key}: {json.dumps(str(value))}" for key, value in top_keys.items()]
    return "\n".join(lines) + "\n"


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class Server:
    """A running server. Stopping it fails the test unless it exits cleanly on SIGINT.

    `datastore` is the folder of its tables and, unless `cwd` is given, its working directory.
    `config` is the text of a configuration to use in place of the generated one, to which any other
    argument adds a key.
    """

    def __init__(
        self, datastore, *, workers=None, memory=None, env=None, cwd=None, config=None, **top_keys
    ):
        self._clients = []
        self._folder = tempfile.TemporaryDirectory(prefix="tarn-server-")
        self._log_path = Path(self._folder.name) / "log"
        self._final_log = None
        self.config_path = Path(self._folder.name) / "config.yaml"
        self.config_path.write_text(
            config or config_text(Path(datastore).resolve(), workers, memory, **top_keys)
        )
        with self._log_path.open("wb") as log:
            self.process = subprocess.Popen(
                [BINARY, "server", "--config", self.config_path],
                cwd=cwd or datastore,
                env=environment(env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.host, self.port = self._wait_until_ready()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def log(self):
        """All that the server has written to its standard output and error."""
        if self._final_log is not None:
            return self._final_log
        return self._log_path.read_text(errors="replace")

    def descriptor_count(self):
        return len(list(Path(f"/proc/{self.process.pid}/fd").iterdir()))

    def conninfo(self, user=USER, dbname="tarn"):
        return (
            f"host={self.host} port={self.port} user={user} dbname={dbname} "
            f"gssencmode=disable connect_timeout={TIMEOUT_SECONDS}{_staging_options()}"
        )

    def connect(self, **options):
        """A new Client, which is closed when the server stops."""
        self._clients.append(Client(self.conninfo(**options)))
        return self._clients[-1]

    def stop(self):
        if self._final_log is not None:
            return
        self.process.send_signal(signal.SIGINT)
        status = self._reap()
        check_no_sanitizer_report(self.log())
        assert status == 0, f"the server ended with status {status}:\n{self.log()}"

    def kill(self):
        """Ends the server as a crash would, and returns its log."""
        self.process.kill()
        self._reap()
        check_no_sanitizer_report(self.log())
        return self.log()

    def _reap(self):
        try:
            self.process.wait(TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        for client in self._clients:
            client.close()
        self._final_log = self.log()
        self._folder.cleanup()
        return self.process.returncode

    def _wait_until_ready(self):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            if ready := _READY.search(self.log()):
                return ready[1], int(ready[2])
            time.sleep(0.002)
        self.process.kill()
        status = self._reap()
        raise AssertionError(f"the server did not start (status {status}):\n{self.log()}")
