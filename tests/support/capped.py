"""A server under caps on memory and CPU time. Unlike a clock, those do not depend on the load."""

import resource


def capped_server(start_server, cpu_seconds, memory):
    """A server that the kernel kills once it has used `cpu_seconds`."""
    server = start_server(workers=1, memory=memory)
    resource.prlimit(server.process.pid, resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
    return server


def listed(pattern, count, separator=", "):
    """`count` copies of `pattern`, with {0} as each one's number from 0 and {1} as the next."""
    return separator.join(pattern.format(i, i + 1) for i in range(count))
