"""One Ray cluster for all the tests here, which test_ray.py starts in a network namespace."""

import os
from pathlib import Path

import pytest

from bench import loopback
from support.binary import BINARY

collect_ignore_glob = [] if loopback.VARIABLE in os.environ else ["test_*.py"]


def packets_without_a_route():
    """In a namespace with only loopback, every attempt to reach another address counts."""
    names, values = Path("/proc/net/snmp").read_text().splitlines()[:2]
    ipv6 = Path("/proc/net/snmp6")
    counts = dict(map(str.split, ipv6.read_text().splitlines())) if ipv6.exists() else {}
    counts |= dict(zip(names.split(), values.split(), strict=True))
    return int(counts["OutNoRoutes"]) + int(counts.get("Ip6OutNoRoutes", 0))


@pytest.fixture(scope="session", autouse=True)
def cluster():
    from bench import ray_cluster

    os.environ["TARN_LIBRARY"] = str(BINARY.with_name("libtarn.so"))
    with ray_cluster.started(nodes=2, store_bytes=200 << 20, memory_per_cpu=1 << 30) as started:
        yield started
    if os.environ[loopback.VARIABLE] == "namespace":
        assert packets_without_a_route() == 0
