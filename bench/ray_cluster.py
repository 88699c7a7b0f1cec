"""A Ray cluster of several nodes on this machine, for a process that bench.loopback has started."""

import contextlib
import logging
import os
import secrets
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import ray
from ray.cluster_utils import Cluster

from bench import loopback
from tarn.ray._start import loopback_only

# A node that has been killed refuses connections, so asking often finds that out at no risk.
QUICK_HEALTH_CHECKS = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 300}


class LocalCluster:
    def __init__(self, folder: Path, store_bytes: int, memory_per_cpu: int) -> None:
        self._folder, self._store_bytes, self._memory_per_cpu = folder, store_bytes, memory_per_cpu
        self.cluster: Any = Cluster()

    def add_node(self, cpus: int, **options: Any) -> Any:
        """Its workers' working directory is not the driver's."""
        if self.cluster.head_node is None:
            options |= {
                "include_dashboard": False,
                "include_log_monitor": False,
                "no_monitor": True,
                "_system_config": QUICK_HEALTH_CHECKS,
            }
        directory = Path.cwd()
        os.chdir(self._folder)
        try:
            return self.cluster.add_node(
                num_cpus=cpus,
                memory=max(cpus, 1) * self._memory_per_cpu,
                object_store_memory=self._store_bytes,
                node_ip_address="127.0.0.1",
                **options,
            )
        finally:
            os.chdir(directory)

    def remove_node(self, node: Any) -> None:
        """Kills its processes, and returns once the cluster knows."""
        self.cluster.remove_node(node, allow_graceful=False)
        while any(each["Alive"] and each["NodeID"] == node.node_id for each in ray.nodes()):
            time.sleep(0.05)


@contextlib.contextmanager
def started(nodes: int, store_bytes: int, memory_per_cpu: int) -> Iterator[LocalCluster]:
    """Connects this process to `nodes` nodes of one CPU. Only their own processes are stopped."""
    if loopback.VARIABLE not in os.environ:
        raise RuntimeError("a cluster must be started under python -m bench.loopback")
    variables = {
        "PYTHONPATH": str(Path(__file__).resolve().parents[1] / "python"),
        "RAY_AUTH_TOKEN": secrets.token_hex(),  # Or Ray would keep one in the user's home.
    }
    with (
        tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder,
        mock.patch.dict(os.environ, variables, RAY_TMPDIR=folder),
        loopback_only(),
    ):
        local = LocalCluster(Path(folder), store_bytes, memory_per_cpu)
        try:
            for _ in range(nodes):
                local.add_node(cpus=1)
            ray.init(address=local.cluster.address, logging_level=logging.WARNING)
            yield local
        finally:
            ray.shutdown()
            local.cluster.shutdown()
