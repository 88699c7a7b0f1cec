"""PostgreSQL's JDBC driver. The checks are in JdbcChecks.java, so that one JVM runs them all."""

from pathlib import Path

import pytest

from support.target import JAVA

pytestmark = pytest.mark.unsanitized


def test_the_checks_pass(target, orders):
    url = f"jdbc:postgresql://{target.host}:{target.port}/{target.dbname}"
    url += f"?user={target.user}&currentSchema={target.schema}"
    done = target.run(*JAVA, Path(__file__).with_name("JdbcChecks.java"), url)
    assert done.stdout.split() == [
        "checkConnection",
        "checkErrors",
        "checkKeysAndTypes",
        "checkParameters",
        "checkResultMetaData",
        "checkStreaming",
        "checkTablesAndColumns",
        "checkTransactions",
    ]
