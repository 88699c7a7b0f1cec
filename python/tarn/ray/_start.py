"""Connects to Ray if the program has not, and keeps a Ray that tarn starts to this machine."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock

import ray

_starting = threading.Lock()


@contextmanager
def loopback_only() -> Iterator[None]:
    """Nodes that are started meanwhile take a loopback address, and contact no other.

    Ray otherwise finds its address by connecting a socket towards a public DNS server. Even with
    the dashboard and usage statistics off, its API server asks the clouds' metadata services where
    it runs. That server then has no other job, so it is not started.
    """
    from ray._private import node, ray_constants

    variables = {"RAY_USAGE_STATS_ENABLED": "0", ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0"}
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        with (
            mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
            mock.patch.object(node.Node, "start_api_server"),
        ):
            yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def ensure_connected() -> None:
    """Joins the cluster that `ray.init()` would, or else starts a Ray on this machine."""
    from ray._private.services import get_ray_address_from_environment

    with _starting:
        if ray.is_initialized():
            return
        if get_ray_address_from_environment(None, None):  # type: ignore[arg-type]
            ray.init()
            return
        with loopback_only():
            ray.init(address="local", include_dashboard=False)
