"""Chooses how many tasks a stage has, and what each asks of Ray."""

import re
import warnings
from numbers import Integral, Real
from typing import Any, NamedTuple

import ray

from tarn._errors import misuse

MAX_PARTITIONS = 4096
# Larger tasks share more of their work and shuffle fewer pieces, but one that needs a whole node
# waits for ever if anything else holds a CPU there.
MAX_DEFAULT_CPUS = 8
# For a cluster that has no workers until it is asked for some.
MEMORY_PER_UNSEEN_CPU = 2**30
MEMORY_SHARE = 0.9  # The rest of a node's is left to the program's other tasks.


class Resources(NamedTuple):
    partitions: int
    cpus: int  # These two are for each task.
    memory: int


def choose_resources(
    partitions: int | None, cpus: int | None, memory: float | str | None
) -> Resources:
    """What is not given is chosen so that one stage's tasks fill the cluster once."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    sizes = [(int(n["CPU"]), n.get("memory", 0)) for n in nodes if n.get("CPU", 0) >= 1]
    sizes = sizes or [(1, MEMORY_PER_UNSEEN_CPU)]
    if cpus is None:
        half_a_node = min(count for count, _ in sizes) // 2
        fair_share = sum(count for count, _ in sizes) // (partitions or 1)
        cpus = max(1, min(half_a_node, fair_share, MAX_DEFAULT_CPUS))
    if memory is None:
        memory = int(min(size / count for count, size in sizes) * cpus * MEMORY_SHARE)
    memory, cpus = _bytes(memory), int(cpus)
    slots = sum(min(count // cpus, int(size // memory)) for count, size in sizes)
    if slots == 0:
        message = f"no node has {cpus} CPUs and {memory} bytes for a task: waiting for one to join"
        warnings.warn(message, RuntimeWarning, stacklevel=4)
    if partitions is None:
        partitions = max(1, min(slots, MAX_PARTITIONS))
    return Resources(int(partitions), cpus, memory)


def check_resources(partitions: Any, cpus: Any, memory: Any) -> None:
    for name, value, most in (("partitions", partitions, MAX_PARTITIONS), ("cpus", cpus, 1024)):
        is_whole = isinstance(value, Integral) and not isinstance(value, bool)
        if value is not None and not (is_whole and 1 <= value <= most):
            raise misuse(f"{name} must be a whole number from 1 to {most}, not {value!r}", "22023")
    if memory is not None:
        _bytes(memory)


def _bytes(memory: float | str) -> int:
    text = f"{memory:.0f}" if isinstance(memory, Real) else str(memory)  # Ray's own are floats.
    found = re.fullmatch(r"([1-9][0-9]*) ?([kmgt]?)b?", text.lower())
    if not found:
        raise misuse(f'memory must be a size such as "4g" or bytes, not {memory!r}', "22023")
    return int(found[1]) << 10 * ["", "k", "m", "g", "t"].index(found[2])
