"""COPY through a Client's connection, to tarn or to PostgreSQL."""

import struct

from psycopg import pq

BINARY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
BINARY_END = b"\xff\xff"


def field(data):
    return struct.pack("!i", -1) if data is None else struct.pack("!i", len(data)) + data


def binary_row(*fields):
    return struct.pack("!h", len(fields)) + b"".join(map(field, fields))


def binary_file(*rows):
    return BINARY_HEADER + b"".join(binary_row(*row) for row in rows) + BINARY_END


def _outcome(connection, result):
    """The tag, or the SQLSTATE of an error."""
    assert connection.get_result() is None
    return (result.error_field(pq.DiagnosticField.SQLSTATE) or result.command_status).decode()


def copy_in(client, sql, data, piece_bytes=1 << 16):
    """Sends `data` in CopyData messages of `piece_bytes`, and gives the tag or the SQLSTATE."""
    connection = client.pgconn
    connection.send_query(sql.encode())
    result = connection.get_result()
    if result.status == pq.ExecStatus.COPY_IN:
        for start in range(0, len(data), piece_bytes):
            connection.put_copy_data(data[start : start + piece_bytes])
        connection.put_copy_end()
        result = connection.get_result()
    return _outcome(connection, result)


def copy_out(client, sql):
    """The tag or the SQLSTATE, and the bodies of the CopyData messages."""
    connection = client.pgconn
    connection.send_query(sql.encode())
    result = connection.get_result()
    pieces = []
    if result.status == pq.ExecStatus.COPY_OUT:
        while (piece := connection.get_copy_data(0))[0] >= 0:
            pieces.append(bytes(piece[1]))
        result = connection.get_result()
    return _outcome(connection, result), pieces
