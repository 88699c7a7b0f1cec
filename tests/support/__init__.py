"""Helpers that the tests share: the binary, a server, a client and the sqllogictest runner."""
