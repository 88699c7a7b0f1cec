"""Runs SQL on a datastore in a process of its own, and looks at the datastore's files."""

import csv
import json
import os
import subprocess

from support.binary import BINARY, TIMEOUT_SECONDS, check_no_sanitizer_report, environment
from support.server import config_text


def random_seeds(default):
    """TARN_RANDOM_SEEDS is a count, or FIRST:END."""
    bounds = os.environ.get("TARN_RANDOM_SEEDS", str(default))
    return range(*map(int, bounds.split(":")))


def is_long_run():
    return "TARN_RANDOM_SEEDS" in os.environ


def config_with(folder, **keys):
    """A server's configuration with more keys for its datastore."""
    lines = "".join(f"    {key}: {value}\n" for key, value in keys.items())
    return config_text(folder, workers=2).replace("users:", lines + "users:")


def start(folder, *scripts, env=None):
    """Each script is a transaction. One worker makes file operations come in one order."""
    commands = [word for script in scripts for word in ("-c", script)]
    return subprocess.Popen(
        [BINARY, "open", folder, "--format", "csv", "--workers", "1", *commands],
        env=environment(env),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    output, errors = process.communicate(timeout=TIMEOUT_SECONDS)
    check_no_sanitizer_report(errors)
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)


def attempt(folder, *scripts, env=None):
    return finish(start(folder, *scripts, env=env))


def run(folder, *scripts, env=None):
    """The lines that the scripts print, which must succeed."""
    process = attempt(folder, *scripts, env=env)
    assert process.returncode == 0, process.stderr
    return process.stdout.splitlines()


def rows(folder, query):
    return [tuple(row) for row in csv.reader(run(folder, query)[1:])]


def files(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def contents(folder):
    return {path: path.read_bytes() for path in files(folder)}


def entries(folder):
    return sorted((folder / "_tarn" / "log").glob("[0-9]*.json"))


def table_folder(folder, name):
    [found] = (folder / "_tarn" / "tables").glob(f"{name}-*")
    return found


def exported(table):
    """The metadata that an outside reader finds in a table's folder."""
    number = (table / "metadata" / "version-hint.text").read_text()
    return json.loads((table / "metadata" / f"v{number}.metadata.json").read_text())


def exported_row_count(table):
    snapshots = exported(table)["snapshots"]
    return int(snapshots[-1]["summary"]["total-records"]) if snapshots else 0
