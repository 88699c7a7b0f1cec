"""Where a test of a third-party client connects: a schema of tarn or of a real PostgreSQL."""

import os
import subprocess
from dataclasses import dataclass

from support.binary import TIMEOUT_SECONDS
from support.client import Client

# The JVM starts in half the time without its optimising compiler.
JAVA = [
    "java",
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-cp",
    "/usr/share/java/postgresql.jar",
]


@dataclass(frozen=True)
class Target:
    is_tarn: bool
    port: int
    user: str
    schema: str
    host: str = "127.0.0.1"
    dbname: str = "postgres"

    @property
    def options(self):
        return f"-csearch_path={self.schema}"

    def conninfo(self):
        return (
            f"host={self.host} port={self.port} user={self.user} dbname={self.dbname} "
            f"options={self.options} gssencmode=disable connect_timeout={TIMEOUT_SECONDS}"
        )

    def environment(self):
        """For a program that finds its server as libpq does."""
        inherited = {name: value for name, value in os.environ.items() if name[:2] != "PG"}
        return inherited | {
            "PGHOST": self.host,
            "PGPORT": str(self.port),
            "PGUSER": self.user,
            "PGDATABASE": self.dbname,
            "PGOPTIONS": self.options,
            "LC_ALL": "C.UTF-8",
        }

    def connect(self):
        return Client(self.conninfo())

    def execute(self, sql):
        """The last statement's rows, as text, from a connection of its own."""
        with self.connect() as client:
            return client.rows(sql)

    def run(self, *command, stdin="", cwd=None, status=0):
        """Runs a client program, which must end with `status`."""
        done = subprocess.run(
            command,
            input=stdin,
            env=self.environment(),
            cwd=cwd,
            capture_output=True,
            encoding="utf-8",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def psql(self, *commands, flags=("--no-align", "--tuples-only"), stdin=""):
        """What psql prints for the commands, none of which may fail."""
        arguments = [f"--command={command}" for command in commands]
        done = self.run("psql", "-X", "--set=ON_ERROR_STOP=1", *flags, *arguments, stdin=stdin)
        assert "ERROR" not in done.stderr, done.stderr
        return done.stdout
