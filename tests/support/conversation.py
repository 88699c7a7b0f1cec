"""Holds the same conversation with tarn and with PostgreSQL, and compares what they answer."""

import difflib
import types

from support import wire

# How many ReadyForQuery come depends on what fails, so the end of an exchange is marked by the
# answer to this, which works in any state and leaves nothing behind.
_MARK = wire.parse("", "mark", [20, 20, 20, 20, 20]) + wire.describe("S", "mark")
_MARK += wire.close("S", "mark") + wire.SYNC
_MARK_ANSWER = ("t", b"\0\5" + b"\0\0\0\x14" * 5)


def outline(received):
    """A message, without what may differ: the wording of a report, and which OID a table has."""
    kind, body = received
    if kind in "EN":
        return kind, wire.fields(body)["S"], wire.fields(body)["C"]
    if kind == "T":
        return kind, [(name, table != 0, *rest) for name, table, *rest in wire.columns(body)]
    if kind == "D":
        return kind, wire.cells(body)
    return kind, body


def exchange(connection, *messages):
    """Sends the messages, where a string stands for a Query, and a Sync. Outlines the answers."""
    messages = [wire.query(each) if isinstance(each, str) else each for each in messages]
    connection.send(*messages, wire.SYNC, _MARK)
    answers = []
    while answers[-4:-3] != [_MARK_ANSWER]:
        received = connection.read()
        assert received, f"the connection ended after {answers}"
        answers.append(outline(received))
    # PostgreSQL warns of its own housekeeping when it drops a portal that has failed.
    return [answer for answer in answers[:-5] if answer != ("N", "WARNING", "01000")]


def values(answers):
    """The first cell of each row, as text."""
    return [answer[1][0].decode() for answer in answers if answer[0] == "D"]


def errors(answers):
    return [answer[2] for answer in answers if answer[0] == "E"]


def letters(answers):
    return "".join(answer[0] for answer in answers)


class Pair:
    """A connection to each server."""

    def __init__(self, server, postgres_server):
        self.tarn = wire.Wire(server)
        self.tarn.start()
        self.postgres = wire.Wire(
            types.SimpleNamespace(host="127.0.0.1", port=postgres_server.port)
        )
        self.postgres.start(user="oracle", database="postgres")

    def close(self):
        self.tarn.close()
        self.postgres.close()

    def agree(self, *messages):
        """As `exchange`, with both."""
        expected = exchange(self.postgres, *messages)
        actual = exchange(self.tarn, *messages)
        lines = [[str(answer) for answer in answers] for answers in (expected, actual)]
        difference = difflib.unified_diff(*lines, "PostgreSQL", "tarn", lineterm="")
        assert actual == expected, "\n".join([str(messages), *difference])
        return expected
