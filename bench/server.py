"""Runs a new tarn server on a free loopback port."""

import contextlib
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.slow_bucket import SlowBucket

REPOSITORY = Path(__file__).resolve().parents[1]
BINARY = Path(os.environ.get("TARN_BINARY", REPOSITORY / "build" / "tarn"))

CONFIG = """\
log: error
server:
  bind: 127.0.0.1:0
  workers: {workers}
  allowed_paths: {allowed}
datastores:
  default:
    kind: pivotlake
    location: {location}
    default: true
users:
  pivot:
    auth:
      method: trust
"""


@dataclass(frozen=True)
class Running:
    pid: int
    port: int
    user: str
    database: str

    @property
    def conninfo(self) -> str:
        return f"host=127.0.0.1 port={self.port} user={self.user} dbname={self.database}"


@contextlib.contextmanager
def started(
    datastore: Path, workers: int, memory_mib: int | None = None, bucket: SlowBucket | None = None
) -> Iterator[Running]:
    with tempfile.TemporaryDirectory(prefix="tarn-bench-") as folder:
        config = Path(folder) / "config.yaml"
        location = json.dumps(str(datastore.resolve()))
        memory = f"memory: {memory_mib}m\n" if memory_mib else ""
        allowed = json.dumps([bucket.url] if bucket else [])
        text = CONFIG.format(workers=workers, location=location, allowed=allowed)
        config.write_text(text + memory + (bucket.secrets() if bucket else ""))
        command = [str(BINARY), "server", "--config", str(config)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield Running(process.pid, _port(process), "pivot", "tarn")
            finally:
                process.terminate()


def peak_resident_kib(pid: int) -> int:
    """0 once the process has ended. wait4's figure would include the parent's size at the fork."""
    found = re.search(r"^VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE)
    return int(found[1]) if found else 0


def _port(process: subprocess.Popen[str]) -> int:
    for line in process.stdout or ():
        if ready := re.search(r"listening on \S+:(\d+)$", line):
            return int(ready[1])
    raise ConnectionError(f"the server did not start (status {process.wait()})")
