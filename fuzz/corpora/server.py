"""Seeds of what a server is given: conversations, HTTP requests and configurations."""

import base64
import hashlib
import hmac
import itertools
import re
import struct
from collections.abc import Iterator
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]

# As in fuzz_wire.c. A message here is its type and its body, without the length.
RAW, SEPARATED, LOGGED_IN = b"\0", b"\1", b"\2"
SEPARATOR = b"\xf8\xf8"
SERVER_NONCE = base64.b64encode(bytes(18))

VERSION_3_0 = b"\0\3\0\0"
EXECUTE, SYNC = b"E\0\0\0\0\0", b"S"


def _field(data: bytes | None) -> bytes:
    return b"\xff" * 4 if data is None else struct.pack("!I", len(data)) + data


def _array(oid: int, *items: bytes | None) -> bytes:
    return struct.pack("!5I", 1, None in items, oid, len(items), 1) + b"".join(map(_field, items))


# A type's name and OID, and a value as text and in binary.
VALUES = (
    (b"bool", 16, b"t", b"\1"),
    (b"bytea", 17, b"\\x00ff", b"\0\xff"),
    (b"bigint", 20, b"-7", struct.pack("!q", -7)),
    (b"smallint", 21, b"7", b"\0\7"),
    (b"int", 23, b"7", b"\0\0\0\7"),
    (b"text", 25, "é".encode() * 9, "é".encode() * 9),
    (b"regclass", 2205, b"stored", b"\0\0\4\xeb"),
    (b"json", 114, b'{"a": 1}', b'{"a": 1}'),
    (b"float8", 701, b"1.5", struct.pack("!d", 1.5)),
    (b"inet", 869, b"10.0.0.1/8", b"\2\x08\0\4\x0a\0\0\1"),
    (b"int[]", 1007, b"{7,NULL}", _array(23, b"\0\0\0\7", None)),
    (b"text[]", 1009, b'{a,"b c"}', _array(25, b"a", b"b c")),
    (b"varchar(3)", 1043, b"abc", b"abc"),
    (b"date", 1082, b"2024-02-29", struct.pack("!i", 8825)),
    (b"time", 1083, b"14:07", struct.pack("!q", 10**9)),
    (b"timestamptz", 1184, b"2024-02-29 14:07+01", struct.pack("!q", 10**14)),
    (b"interval", 1186, b"1 mon 2 days", struct.pack("!qii", 0, 2, 1)),
    (b"numeric(9, 2)", 1700, b"12.50", struct.pack("!6H", 2, 0, 0, 2, 12, 5000)),
    (b"uuid", 2950, b"0" * 32, bytes(16)),
    (b"jsonb", 3802, b"[1]", b"\1[1]"),
)


def _query(sql: bytes) -> bytes:
    return b"Q" + sql + b"\0"


def _parse(sql: bytes, *oids: int, name: bytes = b"") -> bytes:
    return b"P%s\0%s\0" % (name, sql) + struct.pack(f"!H{len(oids)}I", len(oids), *oids)


def _bind(*values: bytes | None, binary: bool = False, name: bytes = b"") -> bytes:
    formats = struct.pack("!HH", 1, binary)
    parameters = struct.pack("!H", len(values)) + b"".join(map(_field, values))
    return b"B%s\0%s\0" % (name, name) + formats + parameters + formats


def _parameters() -> Iterator[list[bytes]]:
    for name, oid, text, binary in VALUES:
        for parse in (_parse(b"SELECT $1, [$1]", oid), _parse(b"SELECT $1::" + name)):
            yield [parse, b"DS\0", _bind(text), EXECUTE, _bind(binary, binary=True), EXECUTE, SYNC]


def _copies() -> Iterator[list[bytes]]:
    for name, _, text, binary in VALUES:
        streams = {
            b"text": text.replace(b"\\", b"\\\\") + b"\ta\\tb\n\\N\t\\x41\n\\.\n",
            b"csv, HEADER": b'a,b\n"%s",\n,""\n' % text.replace(b'"', b'""'),
            b"binary": b"PGCOPY\n\xff\r\n\0%s\0\2%s\xff\xff"
            % (bytes(8), _field(binary) + _field(None)),
        }
        for options, data in streams.items():
            yield [
                _query(b"CREATE TEMP TABLE t (a %s, b text)" % name),
                _query(b"COPY t FROM STDIN (FORMAT %s)" % options),
                *(b"d" + data[:5], b"d" + data[5:], b"c"),
                _query(b"COPY t TO STDOUT (FORMAT %s)" % options),
            ]


def _exchanges() -> Iterator[list[bytes]]:
    table, begin = _query(b"CREATE TEMP TABLE t (a int)"), _query(b"BEGIN; SAVEPOINT s")
    portal = [_parse(b"FROM stored WHERE id > $1", name=b"p"), _bind(b"30", name=b"p")]
    some_rows = b"Ep\0\0\0\0\2"
    endings = (b"CPp\0", b"CSp\0", b"H", SYNC, _query(b"ROLLBACK TO s"), _query(b"FETCH 1 FROM p"))
    for ending in endings:
        yield [begin, *portal, b"DPp\0", some_rows, ending, some_rows, SYNC, b"X"]
    insert = _parse(b"INSERT INTO t VALUES ($1) RETURNING *")
    yield [table, insert, _bind(b"1"), EXECUTE, _bind(None), EXECUTE, _bind(b"x"), EXECUTE, SYNC]
    yield [table, _parse(b"COPY t FROM STDIN"), _bind(), EXECUTE, b"d1\n", SYNC, b"fwhy\0", SYNC]
    yield [
        _query(b"DECLARE c BINARY SCROLL CURSOR WITH HOLD FOR VALUES (1); FETCH c"),
        b"Ec" + bytes(5),
    ]
    yield [
        _parse(b""),
        _bind(),
        EXECUTE,
        _query(b"SET TimeZone = 'CET'; DISCARD TEMP"),
        b"F\0\0\0\1",
    ]


def _scram() -> list[bytes]:
    """The messages that prove the password of the user in sandbox.c."""
    first, nonce = b"n=,r=abc", b"abc" + SERVER_NONCE
    challenge, last = b"r=%s,s=%s,i=1" % (nonce, base64.b64encode(b"salt")), b"c=biws,r=" + nonce
    key = hmac.digest(hashlib.pbkdf2_hmac("sha256", b"secret", b"salt", 1), b"Client Key", "sha256")
    transcript = b",".join((first, challenge, last))
    signature = hmac.digest(hashlib.sha256(key).digest(), transcript, "sha256")
    proof = bytes(a ^ b for a, b in zip(key, signature, strict=True))
    return [
        b"pSCRAM-SHA-256\0" + _field(b"n,," + first),
        b"p%s,p=%s" % (last, base64.b64encode(proof)),
    ]


def _logins() -> Iterator[list[bytes]]:
    settings = b"options\0-c search_path=a\\ b --batch-rows=3\0DateStyle\0ISO\0_pq_.x\0y\0"
    yield [VERSION_3_0 + b"user\0guest\0database\0d\0%s\0" % settings, _query(b"SHOW ALL")]
    yield [VERSION_3_0 + b"user\0member\0\0", *_scram(), _query(b"SELECT user")]
    yield [VERSION_3_0 + b"user\0nobody\0\0", b"pSCRAM-SHA-256\0" + _field(None), b"py,,n=,r=a"]
    yield [struct.pack("!3I", 80877102, 1, 2)]  # A cancel request.


def _counted(body: bytes) -> bytes:
    return struct.pack("!I", len(body) + 4) + body


def conversations() -> Iterator[bytes]:
    encryption_requests = struct.pack("!4I", 8, 80877104, 8, 80877103)
    for first, *rest in _logins():
        yield SEPARATED + SEPARATOR.join([first, *rest])
        framed = b"".join(message[:1] + _counted(message[1:]) for message in rest)
        yield RAW + encryption_requests + _counted(first) + framed
    for messages in itertools.chain(_parameters(), _copies(), _exchanges()):
        yield LOGGED_IN + SEPARATOR.join(messages)


def http_requests() -> Iterator[bytes]:
    for method, path in itertools.product((b"GET", b"HEAD", b"PUT"), (b"/metrics", b"/healthz?a")):
        yield b"%s %s HTTP/1.1\r\nHost: a\r\n\r\n" % (method, path)


def cloud_documents() -> Iterator[bytes]:
    yield (
        b"<ListBucketResult><IsTruncated>true</IsTruncated><EncodingType>url</EncodingType>"
        b"<NextContinuationToken>t</NextContinuationToken><Contents><Key>a%2Fb+c</Key>"
        b"<Size>1</Size><ETag>&quot;e&quot;</ETag><LastModified>2025-03-01T12:00:00Z</LastModified>"
        b"</Contents><CommonPrefixes><Prefix>d/</Prefix></CommonPrefixes></ListBucketResult>"
    )
    yield b'{"access_token": "a\\n", "expires_in": 3599, "more": [{"a": null}]}'
    yield b"[profile a]\nregion = b\ns3 =\n  region = c\n# d = e\n"
    yield from (b"bytes 0-9/100", b"s3a://bucket/a/../b//", b"HTTPS://u:p@host:1/a/%2e%2e;/b?c#d")


def configurations() -> Iterator[bytes]:
    for page in sorted(REPOSITORY.glob("docs/**/*.md")):
        yield from re.findall(rb"```yaml\n(.*?)```", page.read_bytes(), re.DOTALL)
    key = base64.b64encode(bytes(32))
    yield b"a: &a [SCRAM-SHA-256$4096:c2FsdA==$%s:%s, '[::1]:5432', 50%%]\nb: *a\n" % (key, key)
    yield "a: {b: 'I\u00adX \u2168 \u05d0', c: 'info,query=debug', d: 10s}\n".encode()
