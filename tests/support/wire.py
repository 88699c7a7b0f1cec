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


def kinds(messages):
    return "".join(kind for kind, _ in messages)


def fields(body):
    """The fields of an error or a notice, by their letters."""
    return {chr(field[0]): field[1:].decode() for field in body.split(b"\0") if field}


def parameters(messages):
    return dict(body.decode().split("\0")[:2] for kind, body in messages if kind == "S")


class Wire:
    """Messages are (letter, body) pairs."""

    def __init__(self, server):
        self.socket = socket.create_connection((server.host, server.port), TIMEOUT_SECONDS)
        self.input = self.socket.makefile("rb")
        self.key = None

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
        self.send(message("Q", strings(sql)))
        return self.read_until()

    def fatal(self):
        """The fields of the FATAL error with which the server must now end the connection."""
        kind, body = self.read_until(None)[-1]
        assert (kind, fields(body)["S"]) == ("E", "FATAL")
        return fields(body)
