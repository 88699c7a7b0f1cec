"""A client that speaks the protocol message by message, for what libpq would not send or show."""

import socket
import struct

from support.binary import TIMEOUT_SECONDS
from support.server import USER

VERSION_3_0 = 196608
CANCEL_REQUEST = 80877102
SSL_REQUEST = 80877103
GSSENC_REQUEST = 80877104


def strings(*texts):
    return b"".join(text.encode() + b"\0" for text in texts)


def packet(code, body=b""):
    return struct.pack("!II", len(body) + 8, code) + body


def startup_packet(version=VERSION_3_0, **parameters):
    pairs = {"user": USER, **parameters}.items()
    return packet(version, strings(*(text for pair in pairs for text in pair), ""))


def message(kind, body=b""):
    return kind.encode() + struct.pack("!I", len(body) + 4) + body


def _counted(code, numbers):
    return struct.pack(f"!H{len(numbers)}{code}", len(numbers), *numbers)


def query(sql):
    return message("Q", strings(sql))


def parse(sql, name="", types=()):
    return message("P", strings(name, sql) + _counted("I", types))


def bind(*values, statement="", portal="", formats=(), results=()):
    """A value is None, bytes, or anything that has a text."""
    body = strings(portal, statement) + _counted("h", formats) + struct.pack("!H", len(values))
    for value in values:
        data = value if isinstance(value, bytes) else str(value).encode()
        body += struct.pack("!i", -1) if value is None else struct.pack("!i", len(data)) + data
    return message("B", body + _counted("h", results))


def describe(kind, name=""):
    return message("D", kind.encode() + strings(name))


def execute(portal="", limit=0):
    return message("E", strings(portal) + struct.pack("!i", limit))


def close(kind, name=""):
    return message("C", kind.encode() + strings(name))


def run(sql, *values, limit=0):
    """What a driver sends for one statement, without the Sync."""
    return parse(sql) + bind(*values) + describe("P") + execute(limit=limit)


SYNC = message("S")
FLUSH = message("H")


def kinds(messages):
    return "".join(kind for kind, _ in messages)


def fields(body):
    """The fields of an error or a notice, by their letters."""
    return {chr(field[0]): field[1:].decode() for field in body.split(b"\0") if field}


def cells(body):
    """The values of a DataRow, as bytes or None."""
    values, at = [], 2
    while at < len(body):
        (length,) = struct.unpack_from("!i", body, at)
        values.append(None if length < 0 else body[at + 4 : at + 4 + length])
        at += 4 + max(length, 0)
    return values


def columns(body):
    """Each column of a RowDescription: name, table, number, type, length, modifier and format."""
    described, rest = [], body[2:]
    while rest:
        name, rest = rest.split(b"\0", 1)
        described.append((name.decode(), *struct.unpack_from("!IhIhih", rest)))
        rest = rest[18:]
    return described


def parameters(messages):
    return dict(body.decode().split("\0")[:2] for kind, body in messages if kind == "S")


class Wire:
    """Messages are (letter, body) pairs."""

    def __init__(self, server):
        self.socket = socket.create_connection((server.host, server.port), TIMEOUT_SECONDS)
        self.input = self.socket.makefile("rb")
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.key = None

    @property
    def pid(self):
        return int.from_bytes(self.key[:4], "big")

    def close(self):
        self.input.close()
        self.socket.close()

    def send(self, *pieces):
        self.socket.sendall(b"".join(pieces))

    def read(self):
        """The next message, or None once the server has closed the connection."""
        try:
            header = self.input.read(5)
        except ConnectionResetError:
            return None
        if not header:
            return None
        return chr(header[0]), self.input.read(struct.unpack("!I", header[1:])[0] - 4)

    def read_until(self, last="Z"):
        """The messages up to one of the kind `last`, or to the end of the connection."""
        messages = []
        while received := self.read():
            messages.append(received)
            if received[0] == last:
                break
        return messages

    def start(self, version=VERSION_3_0, **options):
        self.send(startup_packet(version, **options))
        messages = self.read_until()
        self.key = dict(messages).get("K")
        return messages

    def query(self, sql):
        self.send(query(sql))
        return self.read_until()

    def cancel(self):
        """Returns once the server has dealt with a cancel request for this connection."""
        with socket.create_connection(self.socket.getpeername(), TIMEOUT_SECONDS) as canceller:
            canceller.sendall(packet(CANCEL_REQUEST, self.key))
            assert canceller.recv(1) == b""

    def fatal(self):
        """The fields of the FATAL error with which the server must now end the connection."""
        kind, body = self.read_until(None)[-1]
        assert (kind, fields(body)["S"]) == ("E", "FATAL")
        return fields(body)
