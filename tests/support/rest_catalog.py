"""The reading half of an Iceberg REST catalog on loopback, over one of pyiceberg's catalogs."""

import json
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import NoSuchTableError


@dataclass
class Request:
    path: str
    fields: dict[str, str]  # Of the query, or of the form.
    headers: Message


class RefusalError(Exception):
    def __init__(self, status, message):
        self.status = status
        self.body = {"error": {"message": message, "type": "RESTException", "code": status}}


class RestCatalog:
    """`tables` is the catalog to write to. The other attributes may be changed at any time."""

    def __init__(self, folder, warehouse=None, **storage):
        database = f"sqlite:///{folder}/catalog.db"
        warehouse = warehouse or folder.as_uri()
        self.tables = SqlCatalog("rest", uri=database, warehouse=warehouse, **storage)
        self.namespaces = []
        self.reset()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.catalog = self
        self.uri = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def reset(self):
        self.requests = []
        self.warehouse = None  # If set, the only one.
        self.defaults, self.overrides = {}, {}
        self.page_size = 1000
        self.tokens = None  # If set, those that are accepted.
        self.client, self.token_seconds = ("id", "s3cr&t:x"), 3600
        self.table_extras = {}  # More members for a table's reply, by its name.
        self.intercept = lambda request: None  # May give a status, a body and headers.

    def create(self, namespace, name, rows, **options):
        """pyiceberg's catalog would split names at their dots, so it gets numbers instead."""
        for depth in range(1, len(namespace) + 1):
            if namespace[:depth] not in self.namespaces:
                self.namespaces.append(namespace[:depth])
                self.tables.create_namespace(self._stored(namespace[:depth]))
        stored = (self._stored(namespace), name.encode().hex())
        table = self.tables.create_table(stored, rows.schema, **options)
        table.append(rows)
        return table

    def paths(self):
        return [request.path for request in self.requests]

    def answer(self, request):
        if request.path.endswith("/tokens"):
            return self._issue_token(request.fields)
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.tokens is not None and token not in self.tokens:
            raise RefusalError(401, "Not authorized")
        if request.path == "/v1/config":
            if self.warehouse not in (None, request.fields.get("warehouse")):
                raise RefusalError(404, "Unknown warehouse")
            return {"defaults": self.defaults, "overrides": self.overrides}
        start = f"/v1/{self.overrides.get('prefix', '')}".rstrip("/") + "/namespaces"
        if not request.path.startswith(start):
            raise RefusalError(400, "No such route")
        parts = [unquote(part) for part in request.path.removeprefix(start).split("/")[1:]]
        if not parts:
            parent = self._split(request.fields.get("parent"))
            inner = [name for name in self.namespaces if name[:-1] == parent]
            return self._page("namespaces", inner, request.fields)
        namespace = self._split(parts[0])
        if len(parts) == 3:
            return self._load(namespace, parts[2])
        stored = self.tables.list_tables(self._stored(namespace))
        names = [{"namespace": namespace, "name": bytes.fromhex(n).decode()} for _, n in stored]
        return self._page("identifiers", names, request.fields)

    def _stored(self, namespace):
        if namespace not in self.namespaces:
            raise RefusalError(404, "Namespace does not exist")
        return f"n{self.namespaces.index(namespace)}"

    def _split(self, text):
        separator = unquote(self.overrides.get("namespace-separator", "%1F"))
        return tuple(text.split(separator)) if text else ()

    def _page(self, member, items, fields):
        start = int(fields.get("pageToken", "").removeprefix("a+b/= ") or 0)
        end = start + int(fields.get("pageSize", self.page_size))
        token = f"a+b/= {end}" if end < len(items) else None
        return {member: items[start:end], "next-page-token": token}

    def _load(self, namespace, name):
        try:
            table = self.tables.load_table((self._stored(namespace), name.encode().hex()))
        except NoSuchTableError:
            raise RefusalError(404, "Table does not exist") from None
        metadata = json.loads(table.metadata.model_dump_json())
        reply = {"metadata-location": table.metadata_location, "metadata": metadata}
        return reply | self.table_extras.get(name, {})

    def _issue_token(self, form):
        client = (form.get("client_id"), form.get("client_secret"))
        if form.get("grant_type") != "client_credentials" or client != self.client:
            refusal = RefusalError(401, "")
            refusal.body = {"error": "invalid_client", "error_description": "Unknown client"}
            raise refusal
        token = f"issued-{len(self.requests)}"
        self.tokens.add(token)
        return {"access_token": token, "token_type": "bearer", "expires_in": self.token_seconds}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        catalog = self.server.catalog
        url = urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        request = Request(url.path, dict(parse_qsl(form or url.query)), self.headers)
        catalog.requests.append(request)
        try:
            status, body, headers = catalog.intercept(request) or (200, catalog.answer(request), {})
        except RefusalError as refusal:
            status, body, headers = refusal.status, refusal.body, {}
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
