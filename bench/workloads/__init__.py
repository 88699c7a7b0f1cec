"""One module for each workload. This imports none, so the demo needs no other one's packages."""
