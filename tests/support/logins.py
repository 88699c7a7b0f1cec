"""Servers with users of their own, and certificates for them."""

import base64
import hashlib
import hmac
import json
import subprocess

from support.client import Client
from support.server import USER, Server

TRUSTED = {"auth": {"method": "trust"}}


def with_password(password, **keys):
    return {"auth": {"method": "password", "password": password}, **keys}


def with_verifier(verifier):
    return {"auth": {"method": "scram-sha-256", "verifier": verifier}}


def configuration(folder, users=None, server=None, **sections):
    """A configuration with the datastore `folder`, in which USER is a trusted administrator."""
    return json.dumps(
        {
            "workers": 2,
            "server": {"bind": "127.0.0.1:0", **(server or {})},
            "datastores": {
                "store": {"kind": "pivotlake", "location": str(folder), "default": True}
            },
            "users": {USER: TRUSTED, **(users or {})},
            **sections,
        },
        ensure_ascii=False,
    )


def serve(folder, *, env=None, **parts):
    return Server(folder, config=configuration(folder, **parts), env=env)


def log_in(server, user, password=None, **options):
    if password is not None:
        options["password"] = password
    words = [f"{name}='{value}'" for name, value in options.items()]
    return Client(" ".join([server.conninfo(user=user), *words]))


def can_log_in(server, user, password=None, **options):
    try:
        log_in(server, user, password, **options).close()
    except ConnectionError:
        return False
    return True


def scram_keys(password, salt, iterations=4096):
    """SaltedPassword, ClientKey and ServerKey, by RFC 5802."""
    salted = hashlib.pbkdf2_hmac("sha256", password.encode(), salt, iterations)
    return salted, *(hmac.digest(salted, name, "sha256") for name in (b"Client Key", b"Server Key"))


def encode(data):
    return base64.b64encode(data).decode()


def make_certificate(folder, name, algorithm=("ec", "-pkeyopt", "ec_paramgen_curve:P-256")):
    """The keys of `server.tls`, for a self-signed certificate of 127.0.0.1."""
    cert, key = folder / f"{name}.crt", folder / f"{name}.key"
    subject = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-nodes", "-keyout", key, "-out", cert]
    command = ["openssl", "req", "-x509", "-newkey", *algorithm, *subject, *files]
    subprocess.run(command, check=True, capture_output=True)
    return {"cert": str(cert), "key": str(key)}
