"""The workloads by name. To add one, write a module with a WORKLOAD and list it here."""

from bench.workloads import group_by

WORKLOADS = {"group-by": group_by.WORKLOAD}
