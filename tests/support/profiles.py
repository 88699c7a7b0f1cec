"""Reads what EXPLAIN ANALYZE reports, through its JSON format."""

import json


def profile(client, sql):
    """The query's totals, with the root node under "Plan"."""
    [document] = json.loads(client.value(f"EXPLAIN (ANALYZE, FORMAT json) {sql}"))
    return document


def nodes(node):
    """The node and all below it, each before its inputs."""
    return [node, *(below for child in node.get("Plans", []) for below in nodes(child))]


def only_node(document, node_type):
    [node] = [node for node in nodes(document["Plan"]) if node["Node Type"] == node_type]
    return node


def scan_facts(client, sql):
    """The node of a query's one scan."""
    return only_node(profile(client, sql), "Seq Scan")


def kept_row_groups(client, sql):
    """How many row groups the statistics left, and how many there are."""
    scan = scan_facts(client, sql)
    return scan["Row Groups"] - scan["Row Groups Pruned"], scan["Row Groups"]


def chunks(client, sql):
    """How many chunks the first scan found cached, decoded, and decoded without keeping."""
    scan = next(node for node in nodes(profile(client, sql)["Plan"]) if "Chunks Cached" in node)
    return scan["Chunks Cached"], scan["Chunks Decoded"], scan.get("Chunks Not Kept", 0)
