"""An S3-compatible server on loopback, and buckets in it.

It is MinIO, which checks signatures. Where that is not installed it is moto, which does not.
"""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

from support.server import config_text, wait_until

ACCESS_KEY = "tarn-tests"
SECRET_KEY = "made-up/secret+key"
REGION = "eu-north-1"

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))

_PYTHON_FOLDER = Path(sys.executable).parent
MINIO = shutil.which("minio", path=f"{_PYTHON_FOLDER}{os.pathsep}{os.environ['PATH']}")


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _memory_folder():
    """MinIO syncs every write, which on a disk takes most of these tests' time."""
    folder = Path("/dev/shm")
    return folder if os.access(folder, os.W_OK) and shutil.disk_usage(folder).free > 2**31 else None


def aws_client(service, endpoint):
    """A boto3 client that is told everything, so that it looks for nothing."""
    import botocore.config  # Only the tests of buckets should pay for these.
    import botocore.session

    return botocore.session.get_session().create_client(
        service,
        endpoint_url=endpoint,
        region_name=REGION,
        aws_access_key_id=ACCESS_KEY,
        aws_secret_access_key=SECRET_KEY,
        config=botocore.config.Config(
            signature_version="s3v4" if service == "s3" else None,
            s3={"addressing_style": "path"},
            proxies={},
        ),
    )


class ObjectServer:
    def __init__(self):
        self.port = _free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self._bucket_count = 0
        self._folder = tempfile.TemporaryDirectory(prefix="tarn-objects-", dir=_memory_folder())
        self._process = self._start(Path(self._folder.name))
        self.client = aws_client("s3", self.endpoint)
        wait_until(self._is_ready)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        self._folder.cleanup()

    def new_bucket(self):
        self._bucket_count += 1
        name = f"bucket-{self._bucket_count}"
        self.client.create_bucket(
            Bucket=name, CreateBucketConfiguration={"LocationConstraint": REGION}
        )
        return Bucket(self.client, name, self.endpoint)

    def _start(self, folder):
        command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(self.port)]
        if MINIO:
            address = f"127.0.0.1:{self.port}"
            command = [MINIO, "server", "--quiet", "--address", address, folder / "data"]
        settings = {
            "HOME": str(folder),
            "MINIO_ROOT_USER": ACCESS_KEY,
            "MINIO_ROOT_PASSWORD": SECRET_KEY,
            "MINIO_SITE_REGION": REGION,
            "MINIO_DOMAIN": "localhost",
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_CALLHOME_ENABLE": "off",
            "MINIO_CI_CD": "on",  # It then sets aside less memory.
            "_MINIO_DRIVE_ACTIVE_MONITORING": "off",
        }
        with (folder / "log").open("wb") as log:
            return subprocess.Popen(
                command, env=settings, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def _is_ready(self):
        assert self._process.poll() is None, (Path(self._folder.name) / "log").read_text()
        probe = self.endpoint + ("/minio/health/cluster" if MINIO else "/")
        with contextlib.suppress(OSError), DIRECT.open(probe):
            return True
        return False


class Bucket:
    """One bucket. Its own methods go straight to the server, whatever its `endpoint`."""

    def __init__(self, client, name, endpoint):
        self.client, self.name, self.endpoint = client, name, endpoint
        self.url = f"s3://{name}"

    def through(self, proxy):
        """The same bucket, with settings that lead through the proxy."""
        return Bucket(self.client, self.name, proxy.endpoint)

    def put(self, key, data):
        self.client.put_object(Bucket=self.name, Key=key, Body=data)
        return f"{self.url}/{key}"

    def put_folder(self, prefix, folder):
        for path in sorted(path for path in Path(folder).rglob("*") if path.is_file()):
            self.put(f"{prefix}/{path.relative_to(folder)}", path.read_bytes())
        return f"{self.url}/{prefix}"

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def delete(self, key):
        self.client.delete_object(Bucket=self.name, Key=key)

    def keys(self, prefix=""):
        lister = self.client.get_paginator("list_objects_v2")
        pages = lister.paginate(Bucket=self.name, Prefix=prefix)
        return [entry["Key"] for page in pages for entry in page.get("Contents", [])]

    def env(self):
        """The variables with which tarn reaches it."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_REGION": REGION,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def secrets(self, **changes):
        """The same as a section of a configuration. A key that is None is left out."""
        secret = {
            "type": "s3",
            "endpoint": self.endpoint,
            "region": REGION,
            "access_key_id": ACCESS_KEY,
            "secret_access_key": SECRET_KEY,
            **changes,
        }
        given = {key: value for key, value in secret.items() if value is not None}
        return f"secrets:\n  keys: {json.dumps(given)}\n"

    def server_config(self, datastore, **keys):
        """As config_text, for a server whose SQL may name the bucket."""
        allowed = f"server:\n  allowed_paths: [{json.dumps(self.url)}]\n"
        return config_text(datastore, **keys).replace("server:\n", allowed) + self.secrets()

    def iceberg_properties(self):
        return {
            "s3.endpoint": self.endpoint,
            "s3.region": REGION,
            "s3.access-key-id": ACCESS_KEY,
            "s3.secret-access-key": SECRET_KEY,
        }

    def delta_options(self):
        return {**self.env(), "AWS_ALLOW_HTTP": "true"}
