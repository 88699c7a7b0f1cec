"""Connects to Ray if the program has not, and keeps a Ray that tarn starts to this machine.

Ray has no public way to do the latter. This file alone uses its private names, and with a version
that lacks one, tarn starts nothing and asks the program to call `ray.init`.
"""

import os
import pkgutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import ray

from tarn._errors import misuse

_PRIVATE_VARIABLES = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}

_starting = threading.Lock()


def _find_private(name: str) -> Any:
    try:
        return pkgutil.resolve_name(f"ray._private.{name}")
    except (ImportError, AttributeError) as error:
        message = f"tarn cannot start Ray {ray.__version__} by itself: call ray.init() first"
        raise misuse(message, "55000") from error


def _replace_private(name: str, value: object, undoing: ExitStack) -> None:
    before = _find_private(name)
    owner, _, attribute = name.rpartition(".")
    undoing.callback(setattr, _find_private(owner), attribute, before)
    setattr(_find_private(owner), attribute, value)


def _replace_variable(name: str, value: str, undoing: ExitStack) -> None:
    if name in os.environ:
        undoing.callback(os.environ.update, {name: os.environ[name]})
    else:
        undoing.callback(os.environ.pop, name, None)
    os.environ[name] = value


@contextmanager
def loopback_only() -> Iterator[None]:
    """Nodes that are started meanwhile take a loopback address, and contact no other.

    Ray otherwise finds its address by connecting a socket towards a public DNS server. Even with
    the dashboard and usage statistics off, its API server asks the clouds' metadata services where
    it runs. That server then has no other job, so it is not started.
    """
    with ExitStack() as undoing:
        _replace_private("ray_constants.ENABLE_RAY_CLUSTER", False, undoing)
        _replace_private("node.Node.start_api_server", lambda *_, **__: None, undoing)
        for name, value in _PRIVATE_VARIABLES.items():
            _replace_variable(name, value, undoing)
        yield


def ensure_connected() -> None:
    """Joins the cluster that `ray.init()` would, or else starts a Ray on this machine."""
    with _starting:
        if ray.is_initialized():
            return
        if os.environ.get("RAY_ADDRESS", "") not in ("", "local") or _has_running_cluster():
            ray.init()
            return
        with loopback_only():
            ray.init(address="local", include_dashboard=False)


def _has_running_cluster() -> bool:
    """Whether `ray start` has left one for `ray.init()` to find."""
    find_address = _find_private("services.get_ray_address_from_environment")
    return find_address(None, None) not in (None, "local")
