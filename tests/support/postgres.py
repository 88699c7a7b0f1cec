"""Runs a private PostgreSQL server on a free loopback port, as an oracle."""

import contextlib

from bench import postgres
from support.client import Client

SETTINGS = {"jit": "off", "max_parallel_workers_per_gather": 0}


class Postgres:
    def __init__(self):
        self._stack = contextlib.ExitStack()
        self._server = self._stack.enter_context(postgres.started("oracle", SETTINGS))
        self.port = self._server.port

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stack.close()

    def connect(self):
        return Client(self._server.conninfo)
