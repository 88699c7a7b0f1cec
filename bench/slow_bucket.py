"""Serves a folder as an S3 bucket on loopback, with a delay before every reply.

It stands in for both a store and the network to it. Each connection has a thread, which sleeps and
then has the kernel send the file, so neither the delays nor the bytes of one hold up another. It
only reads, and checks no signature.
"""

import bisect
import contextlib
import functools
import http.server
import json
import re
import threading
import time
import urllib.parse
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape

BUCKET = "lake"
PAGE_KEYS = 1000


class SlowBucket(http.server.ThreadingHTTPServer):
    url = f"s3://{BUCKET}"
    request_queue_size = 1024

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder = folder
        self.delay_seconds = 0.0
        self.reply_sizes: list[int] = []  # Of each request, the bytes of objects that it got.

    @functools.cached_property
    def keys(self) -> list[str]:
        files = filter(Path.is_file, self.folder.rglob("*"))
        return sorted(str(path.relative_to(self.folder)) for path in files)

    def secrets(self) -> str:
        """The section of a configuration that leads here."""
        secret = {
            "type": "s3",
            "endpoint": f"http://127.0.0.1:{self.server_port}",
            "region": "us-east-1",
            "access_key_id": "made-up",
            "secret_access_key": "made-up",
        }
        return f"secrets:\n  bench: {json.dumps(secret)}\n"


@contextlib.contextmanager
def serving(folder: Path) -> Iterator[SlowBucket]:
    with SlowBucket(folder) as bucket:
        threading.Thread(target=bucket.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield bucket
        finally:
            bucket.shutdown()


def _etag(path: Path) -> str:
    return f'"{path.stat().st_mtime_ns:x}"'


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: SlowBucket

    def log_message(self, *_: object) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_HEAD(self) -> None:
        self.do_GET()

    def do_GET(self) -> None:
        time.sleep(self.server.delay_seconds)
        url = urllib.parse.urlsplit(self.path)
        key = urllib.parse.unquote(url.path).removeprefix(f"/{BUCKET}").removeprefix("/")
        path = self.server.folder / key
        if not key:
            self._send_text(200, self._listing(dict(urllib.parse.parse_qsl(url.query))))
        elif ".." not in key and not key.startswith("/") and path.is_file():
            self._send_object(path)
        else:
            self._send_text(404, "<Error><Code>NoSuchKey</Code></Error>")

    def _send_head(self, status: int, length: int, headers: dict[str, str]) -> None:
        self.send_response_only(status)
        for name, value in {"Content-Length": str(length), **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def _send_text(self, status: int, text: str) -> None:
        self.server.reply_sizes.append(0)
        self._send_head(status, len(text.encode()), {})
        if self.command == "GET":
            self.wfile.write(text.encode())

    def _send_object(self, path: Path) -> None:
        size = path.stat().st_size
        start, end, headers = 0, size, {"ETag": _etag(path)}
        if asked := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")):
            start, end = int(asked[1]), min(int(asked[2]) + 1, size)
            headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
        sent = end - start if self.command == "GET" else 0
        self.server.reply_sizes.append(sent)
        self._send_head(206 if asked else 200, end - start, headers)
        if sent:
            with path.open("rb") as file:
                self.connection.sendfile(file, start, sent)

    def _listing(self, query: dict[str, str]) -> str:
        keys, prefix = self.server.keys, query.get("prefix", "")
        after = query.get("continuation-token", query.get("start-after", ""))
        limit = min(int(query.get("max-keys", PAGE_KEYS)), PAGE_KEYS)
        at = max(bisect.bisect_left(keys, prefix), bisect.bisect_right(keys, after))
        entries: list[str] = []
        while (has_more := at < len(keys) and keys[at].startswith(prefix)) and len(entries) < limit:
            name, slash, _ = keys[at].removeprefix(prefix).partition("/")
            if slash and "delimiter" in query:
                folder = f"{prefix}{name}/"
                entries.append(
                    f"<CommonPrefixes><Prefix>{escape(folder)}</Prefix></CommonPrefixes>"
                )
                at = bisect.bisect_left(keys, f"{prefix}{name}0")  # The character after a slash.
            else:
                path = self.server.folder / keys[at]
                entries.append(
                    f"<Contents><Key>{escape(keys[at])}</Key><ETag>{_etag(path)}</ETag>"
                    f"<Size>{path.stat().st_size}</Size></Contents>"
                )
                at += 1
        entries.append(f"<IsTruncated>{str(has_more).lower()}</IsTruncated>")
        if has_more:
            entries.append(f"<NextContinuationToken>{escape(keys[at - 1])}</NextContinuationToken>")
        return f"<ListBucketResult>{''.join(entries)}</ListBucketResult>"
