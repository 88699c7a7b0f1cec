"""The workloads by name. To add one, write a module with a WORKLOAD and list it here."""

from bench.workloads import (
    analytics,
    cancel,
    clickbench,
    files,
    group_by,
    hash_join,
    lakes,
    latency,
    library,
    nested_loop,
    prefetch,
    server,
    spill,
    tables,
    tpcds,
    tpch,
)

WORKLOADS = {
    "group-by": group_by.WORKLOAD,
    "hash-join": hash_join.WORKLOAD,
    "prefetch": prefetch.WORKLOAD,
    "nested-loop": nested_loop.WORKLOAD,
    "latency": latency.WORKLOAD,
    "spill": spill.WORKLOAD,
    "analytics": analytics.WORKLOAD,
    "files": files.WORKLOAD,
    "tables": tables.WORKLOAD,
    "lakes": lakes.WORKLOAD,
    "server": server.WORKLOAD,
    "library": library.WORKLOAD,
    "cancel": cancel.WORKLOAD,
    "clickbench": clickbench.WORKLOAD,
    "tpch": tpch.WORKLOAD,
    "tpcds": tpcds.WORKLOAD,
}
