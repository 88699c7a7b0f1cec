"""Sends a server many small queries at once, since waiting for each costs more than running it."""

import contextlib
import functools
import socket
import struct
import threading

from support.client import QueryError, Result
from support.wire import Wire, fields, message

_HEADER = struct.Struct("!cI")
_LENGTH = struct.Struct("!i")
_WAKE_BYTES = 64 * 1024


def outcomes(server, statements):
    """A Result or QueryError for each statement. There are fewer if the server dies or hangs."""
    with contextlib.closing(Wire(server)) as wire:
        wire.start()
        queries = [message("Q", sql.encode() + b"\0") for sql in statements]
        return _decode(_exchange(wire.socket, b"".join([*queries, message("X")])))


def _exchange(connection, request):
    def send():
        # A piece at a time, since the socket's timeout is for a whole call.
        with contextlib.suppress(OSError):
            for start in range(0, len(request), _WAKE_BYTES):
                connection.sendall(request[start : start + _WAKE_BYTES])

    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, _WAKE_BYTES)
    sender = threading.Thread(target=send)
    sender.start()
    pieces = []
    with contextlib.suppress(OSError):
        while piece := connection.recv(4 * _WAKE_BYTES):
            pieces.append(piece)
    sender.join()
    return b"".join(pieces)


def _decode(data):
    found, outcome = [], None
    end = 0
    while end + _HEADER.size <= len(data):
        kind, length = _HEADER.unpack_from(data, end)
        start, end = end + _HEADER.size, end + 1 + length
        if end > len(data):
            break
        if kind == b"D":
            outcome.rows.append(_row(data, start + 2, end))
        elif kind == b"T":
            outcome = Result(*_description(data[start:end]), [], "")
        elif kind == b"C":
            outcome = outcome or Result([], [], [], "")
            outcome.tag = data[start : end - 1].decode()
        elif kind == b"E":
            error = fields(data[start:end])
            outcome = QueryError(error["C"], error["M"])
        elif kind == b"Z":
            found.append(outcome or Result([], [], [], ""))
            outcome = None
    return found


def _row(data, position, end):
    cells = []
    while position < end:
        (length,) = _LENGTH.unpack_from(data, position)
        position += _LENGTH.size
        if length < 0:
            cells.append(None)
        else:
            cells.append(data[position : position + length].decode())
            position += length
    return tuple(cells)


@functools.lru_cache(maxsize=4096)
def _description(body):
    names, type_oids = [], []
    rest = body[2:]
    while rest:
        name, _, rest = rest.partition(b"\0")
        names.append(name.decode())
        type_oids.append(int.from_bytes(rest[6:10], "big"))
        rest = rest[18:]
    return names, type_oids
