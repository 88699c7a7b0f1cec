"""A datastore in a bucket, and the processes that use it."""

import http.client
import json
import re
import threading

from support import datastore
from support.binary import TIMEOUT_SECONDS
from support.client import QueryError
from support.faulty_proxy import Reply, s3_error

PREFIX = "shop"
ENTRY = r"/log/\d+\.json"


class BucketStore:
    """Servers and commands go straight to the bucket, unless they are `proxied`."""

    def __init__(self, bucket, proxy, start_server):
        self.bucket, self.proxy, self._start_server = bucket, proxy, start_server
        self.location = f"{bucket.url}/{PREFIX}"

    def reached(self, proxied):
        return self.bucket.through(self.proxy) if proxied else self.bucket

    def run(self, *scripts, proxied=False):
        return datastore.run(self.location, *scripts, env=self.reached(proxied).env())

    def start(self, *scripts, proxied=False):
        return datastore.start(self.location, *scripts, env=self.reached(proxied).env())

    def values(self, query):
        return self.run(query)[1:]

    def config(self, proxied=False, refresh="1h", **keys):
        """There is no background work unless `keys` ask for it."""
        keys = {"compact": "false", "vacuum": "false", **keys}
        return (
            datastore.config_with(self.location, **keys)
            + f"datastore_refresh_interval: {refresh}\n"
            + self.reached(proxied).secrets()
        )

    def serve(self, **options):
        return self._start_server(config=self.config(**options))

    def keys(self, pattern=""):
        return [key for key in self.bucket.keys(PREFIX) if re.search(pattern, key)]

    def entry_numbers(self):
        return [int(key[-23:-5]) for key in self.keys(ENTRY)]

    def table_url(self, name):
        [hint] = self.keys(rf"/tables/{name}-\w+/metadata/version-hint")
        return f"{self.bucket.url}/{hint.rpartition('/metadata/')[0]}"

    def exported_row_count(self, name):
        """As an outside reader finds it."""
        [hint] = self.keys(rf"/tables/{name}-\w+/metadata/version-hint")
        file = f"{hint.rpartition('/')[0]}/v{self.bucket.get(hint).decode()}.metadata.json"
        snapshots = json.loads(self.bucket.get(file))["snapshots"]
        return int(snapshots[-1]["summary"]["total-records"]) if snapshots else 0

    def _send(self, request):
        connection = http.client.HTTPConnection("127.0.0.1", self.proxy.target_port)
        headers = {name: text for name, text in request.headers.items() if name != "Expect"}
        connection.request(request.method, request.path, request.body or None, headers)
        response = connection.getresponse()
        reply = Reply(response.status, response.read(), {"Date": response.getheader("Date")})
        connection.close()
        return reply

    def deliver(self, request):
        """Has a request that the proxy turned away arrive after all. Gives the status."""
        return self._send(request).status

    def backdate(self, last):
        """A fault that has listings say that the entries up to `last` were written long ago."""

        def change_year(match):
            return match[0][:-4] + b"2001" if int(match[1]) <= last else match[0]

        def answer(request):
            reply = self._send(request)
            pattern = rb"(\d{18})\.json</Key>\s*<LastModified>\d{4}"
            reply.body = re.sub(pattern, change_year, reply.body)
            return reply

        return answer


def refuse(request):
    """A fault that is not worth repeating the request for."""
    return s3_error(400, "BadRequest")


class Gate:
    """A fault that holds a request back until it is opened."""

    def __init__(self):
        self._reached, self._opened = threading.Event(), threading.Event()

    def __call__(self, request):
        self._reached.set()
        assert self._opened.wait(TIMEOUT_SECONDS)

    def wait(self):
        assert self._reached.wait(TIMEOUT_SECONDS)

    def open(self):
        self._opened.set()


def outcome(client, sql):
    """The SQLSTATE that it fails with, or None."""
    try:
        client.execute(sql)
    except QueryError as error:
        return error.sqlstate
    return None
