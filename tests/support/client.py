"""A simple-query client over libpq that returns every cell as the text that the server sent."""

import select
from dataclasses import dataclass

from psycopg import pq

from support.binary import TIMEOUT_SECONDS


@dataclass
class Result:
    columns: list[str]
    type_oids: list[int]
    rows: list[tuple[str | None, ...]]  # None is NULL.
    tag: str  # Such as "SELECT 3".


class QueryError(Exception):
    """An error that the server reported. `position` counts characters from 1, or is None."""

    def __init__(self, sqlstate, message, position=None, hint=None):
        super().__init__(f"{sqlstate}: {message}")
        self.sqlstate = sqlstate
        self.message = message
        self.position = position
        self.hint = hint


class Client:
    """One connection. Losing it raises ConnectionError, so a crash never passes for an error."""

    def __init__(self, conninfo):
        self.pgconn = pq.PGconn.connect(conninfo.encode())
        if self.pgconn.status != pq.ConnStatus.OK:
            raise ConnectionError(_text(self.pgconn.error_message))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.pgconn.finish()

    def execute(self, sql):
        """Returns the Result of the last statement in `sql`, or raises QueryError."""
        self.pgconn.send_query(sql.encode(errors="surrogateescape"))
        last = None
        while (result := self._next_result(sql)) is not None:
            last = result
        if last.status == pq.ExecStatus.FATAL_ERROR:
            raise _error_of(last)
        return _result_of(last)

    def rows(self, sql):
        return self.execute(sql).rows

    def value(self, sql):
        """The only cell of the result."""
        [(cell,)] = self.rows(sql)
        return cell

    def error(self, sql):
        """The QueryError that `sql` must fail with."""
        try:
            result = self.execute(sql)
        except QueryError as error:
            return error
        raise AssertionError(f"expected an error, got {result.rows[:5]} from: {sql[:1000]}")

    def set(self, **settings):
        for name, value in settings.items():
            self.execute(f"SET {name} = {value}")

    def _next_result(self, sql):
        poller = select.poll()
        while self.pgconn.is_busy():
            poller.register(self.pgconn.socket, select.POLLIN)
            if not poller.poll(TIMEOUT_SECONDS * 1000):
                raise TimeoutError(f"no answer to: {sql[:1000]}")
            try:
                self.pgconn.consume_input()
            except Exception as cause:
                raise ConnectionError(f"lost the connection during: {sql[:1000]}") from cause
        return self.pgconn.get_result()


def _text(data):
    return None if data is None else bytes(data).decode(errors="surrogateescape")


def _error_of(result):
    def field(name):
        return _text(result.error_field(name))

    fields = pq.DiagnosticField
    if field(fields.SQLSTATE) is None:  # libpq's own complaint, such as a malformed message.
        return ConnectionError(_text(result.error_message))
    position = field(fields.STATEMENT_POSITION)
    return QueryError(
        field(fields.SQLSTATE),
        field(fields.MESSAGE_PRIMARY),
        position and int(position),
        field(fields.MESSAGE_HINT),
    )


def _result_of(result):
    columns = range(result.nfields)
    cells = [[_text(result.get_value(r, c)) for r in range(result.ntuples)] for c in columns]
    return Result(
        columns=[_text(result.fname(c)) for c in columns],
        type_oids=[result.ftype(c) for c in columns],
        rows=list(zip(*cells, strict=True)) if cells else [()] * result.ntuples,
        tag=_text(result.command_status) or "",
    )
