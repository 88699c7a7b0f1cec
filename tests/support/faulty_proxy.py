"""An HTTP proxy on loopback that records requests, and spoils those that it is told to.

    proxy.inject("503", method="GET", path=r"\\.parquet", times=2)

| Fault        | What the client meets                                                  |
|--------------|------------------------------------------------------------------------|
| "500", "503" | That status, or any other, with an error as S3 words it                |
| "drop"       | A closed connection. The server never sees the request                 |
| "lose_reply" | A closed connection, after the server has done what was asked          |
| "cut"        | Half of the body, and then a closed connection                         |
| "stall"      | Half of the body, and then nothing                                     |
| "hang"       | Nothing at all. The server never sees the request                      |
| a function   | It gets the Request first, and may change it, wait, or return a Reply  |
"""

import contextlib
import http.client
import http.server
import re
import socket
import threading
import time
from dataclasses import dataclass, field

_PIECE_BYTES = 256 * 1024
_ERROR_CODES = {429: "TooManyRequests", 500: "InternalError", 503: "SlowDown"}


@dataclass
class Request:
    method: str
    path: str  # With its query, as it was sent.
    headers: http.client.HTTPMessage
    body: bytes = field(repr=False)
    client_port: int
    fault: object = None
    status: int = 0
    reply_bytes: int = 0


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)


def s3_error(status, code, message="Injected.", **headers):
    body = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply(status, body.encode(), named)


@dataclass
class _Rule:
    fault: object
    method: str | None
    path: str
    times: int | None
    skip: int
    every: int
    seen: int = 0
    fired: int = 0

    def fires_on(self, request):
        if self.method not in (None, request.method) or not re.search(self.path, request.path):
            return False
        self.seen += 1
        if self.seen <= self.skip or (self.seen - self.skip - 1) % self.every:
            return False
        if self.fired == self.times:
            return False
        self.fired += 1
        return True


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    upstream = None

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(OSError, http.client.HTTPException):
            super().handle()
        if self.upstream:
            self.upstream.close()

    def serve(self):
        proxy = self.server.proxy
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionAbortedError
        request = Request(self.command, self.path, self.headers, body, self.client_address[1])
        fault = proxy.admit(request)
        time.sleep(proxy.delay_seconds)
        if fault in ("drop", "hang"):
            self.break_off(request)
        reply = fault(request) if callable(fault) else None
        if isinstance(fault, str) and fault.isdigit():
            reply = s3_error(int(fault), _ERROR_CODES.get(int(fault), "Injected"))
        if not isinstance(reply, Reply) and proxy.target_port is None:
            reply = Reply(404)
        if isinstance(reply, Reply):
            headers = {"Content-Length": len(reply.body), **reply.headers}
            self.send_head(request, reply.status, headers.items())
            self.send_body(request, b"" if request.method == "HEAD" else reply.body)
        else:
            self.forward(request)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve  # noqa: N815

    def forward(self, request):
        port = self.server.proxy.target_port
        self.upstream = self.upstream or http.client.HTTPConnection("127.0.0.1", port)
        # The Host header stays, since it is signed.
        headers = {name: text for name, text in request.headers.items() if name != "Expect"}
        self.upstream.request(request.method, request.path, request.body or None, headers)
        response = self.upstream.getresponse()
        request.status = response.status
        if request.fault == "lose_reply":
            response.read()
            self.break_off(request)
        headers = [pair for pair in response.getheaders() if pair[0] != "Transfer-Encoding"]
        if request.fault in ("cut", "stall") or response.length is None:
            body = response.read()
            if response.getheader("Content-Length") is None:
                headers.append(("Content-Length", len(body)))
            self.send_head(request, response.status, headers)
            if request.fault in ("cut", "stall"):
                self.send_body(request, body[: len(body) // 2])
                self.break_off(request)
            self.send_body(request, body)
            return
        self.send_head(request, response.status, headers)
        while piece := response.read(_PIECE_BYTES):
            self.send_body(request, piece)

    def send_head(self, request, status, headers):
        request.status = status
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, str(value))
        self.end_headers()

    def send_body(self, request, data):
        rate = self.server.proxy.bytes_per_second
        step = max(rate // 50 if rate else len(data), 1)
        for start in range(0, len(data), step):
            piece = data[start : start + step]
            request.reply_bytes += len(piece)
            self.wfile.write(piece)
            if rate:
                time.sleep(len(piece) / rate)

    def break_off(self, request):
        if request.fault in ("stall", "hang"):
            self.rfile.read()  # Until the client gives up.
        self.connection.shutdown(socket.SHUT_RDWR)
        raise ConnectionAbortedError


class _Listener(http.server.ThreadingHTTPServer):
    request_queue_size = 1024


class FaultyProxy:
    """Without a `target_port` it is a mock, whose functions give the replies.

    `tls` is an ssl.SSLContext to serve with. `delay_seconds` and `bytes_per_second` apply to each
    request, and may be changed at any time.
    """

    def __init__(self, target_port=None, tls=None):
        self.target_port = target_port
        self.delay_seconds = 0
        self.bytes_per_second = None
        self.requests = []
        self._rules = []
        self._lock = threading.Lock()
        self._listener = _Listener(("127.0.0.1", 0), _Handler)
        self._listener.proxy = self
        if tls:
            self._listener.socket = tls.wrap_socket(self._listener.socket, server_side=True)
        self.port = self._listener.server_port
        self.endpoint = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        threading.Thread(target=self._listener.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._listener.shutdown()
        self._listener.server_close()

    def inject(self, fault, *, method=None, path="", times=1, skip=0, every=1):
        """Spoils requests whose path matches the regular expression; the first rule to fire wins.

        It lets `skip` pass, and then takes one in `every`, up to `times` of them or without end if
        that is None. The result counts them in `fired`.
        """
        rule = _Rule(fault, method, path, times, skip, every)
        with self._lock:
            self._rules.append(rule)
        return rule

    def reset(self):
        """Forgets the rules and the requests."""
        with self._lock:
            self._rules, self.requests = [], []

    def admit(self, request):
        with self._lock:
            request.fault = next((r.fault for r in self._rules if r.fires_on(request)), None)
            self.requests.append(request)
        return request.fault
