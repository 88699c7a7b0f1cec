"""Queries that keep a server busy, and ways to watch it meanwhile."""

import os
from pathlib import Path

from support import wire as w

ENDLESS_WORK = "SELECT count(*) FROM range(1000000000000000) WHERE value % 7 = value % 11"
ENDLESS_ROWS = "SELECT value FROM range(1000000000000000)"


def many_groups(count):
    return f"SELECT max(n) FROM (SELECT count(*) n FROM range({count}) GROUP BY value * 1000003)"


def stat_field(server, number):
    """A field of /proc/PID/stat, by its number in proc(5)."""
    return int(Path(f"/proc/{server.process.pid}/stat").read_text().split()[number - 1])


def resident_mib(server):
    return stat_field(server, 24) * os.sysconf("SC_PAGE_SIZE") / 2**20


def start_running(wire, sql):
    """Returns once the server has begun the query, which its RowDescription shows."""
    wire.send(w.message("Q", w.strings(sql)))
    assert wire.read()[0] == "T"
