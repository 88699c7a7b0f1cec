"""Plans a query in one process, and runs its fragments in another. See tests/relay/relay.c."""

import shutil
import subprocess

from support.binary import BINARY, TIMEOUT_SECONDS, check_no_sanitizer_report, environment
from support.server import config_text


class RelayError(Exception):
    """Its text is the SQLSTATE, the message and the hint."""


def _relay(*arguments, cwd, env):
    process = subprocess.run(
        [BINARY.parent / "tests" / "relay" / "relay", *map(str, arguments)],
        cwd=cwd,
        env=environment(env),
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    check_no_sanitizer_report(process.stderr)
    assert process.returncode in (0, 1), process.stderr
    if process.returncode:
        raise RelayError(process.stderr)
    return process.stdout


class Relay:
    """The driver works in `home`, which is also its datastore. The worker works elsewhere."""

    def __init__(self, folder):
        self.home, self._own = folder / "home", folder / "relay"
        self.home.mkdir()
        self._own.mkdir()
        self.config = config_text(self.home, workers=2)
        self.driver_env, self.worker_env = {}, {}

    def write(self, sql, shares):
        """Gives the fragments' paths."""
        out, config = self._own / "fragments", self._own / "config.yaml"
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        config.write_text(self.config)
        _relay("write", config, out, shares, sql, cwd=self.home, env=self.driver_env)
        return sorted(out.iterdir(), key=lambda path: int(path.name))

    def run(self, fragments):
        """Gives a list for each fragment: its first column, of which no value may be empty."""
        results = [[]]
        for line in _relay("run", *fragments, cwd=self._own, env=self.worker_env).splitlines():
            if line:
                results[-1].append(line)
            else:
                results.append([])
        return results[:-1]

    def shares(self, sql, count):
        return self.run(self.write(sql, count))

    def rows(self, sql, count):
        return [row for share in self.shares(sql, count) for row in share]
