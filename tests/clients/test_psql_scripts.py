"""psql as a runner of scripts: variables, transactions, errors, streaming and \\copy."""

import pytest

pytestmark = pytest.mark.unsanitized


def run_script(target, script, *flags, status=0):
    return target.run("psql", "-XAtq", *flags, "--file=-", stdin=script, status=status)


def test_variables_are_quoted_and_set_from_results(target, orders):
    script = """
        SELECT amount AS found FROM orders WHERE customer = :'name' \\gset
        SELECT :found * 2, :ROW_COUNT;
        SELECT id, customer, amount FROM orders \\gdesc
    """
    assert run_script(target, script, "--set=name=O'Neil").stdout.splitlines() == [
        "14.50|1",
        "id|integer",
        "customer|character varying(20)",
        "amount|numeric(10,2)",
    ]


def test_an_error_is_pointed_at_and_undoes_a_single_transaction(target, orders):
    script = "DELETE FROM orders;\nSELECT absent FROM orders;"
    done = run_script(target, script, "--single-transaction", "--set=ON_ERROR_STOP=1", status=3)
    assert 'column "absent" does not exist\nLINE 1: SELECT absent FROM orders;\n' in done.stderr
    assert target.execute("SELECT count(*) FROM orders") == [("3",)]


def test_a_transaction_can_go_on_after_an_error(target, orders):
    script = "BEGIN; DELETE FROM orders WHERE id = 1; SELECT 1 / 0;\n\\echo :SQLSTATE\nCOMMIT;"
    assert run_script(target, script, "--set=ON_ERROR_ROLLBACK=on").stdout == "22012\n"
    assert target.execute("SELECT count(*) FROM orders") == [("2",)]


def test_a_result_is_fetched_in_parts(target):
    done = run_script(target, "SELECT generate_series(1, 2500);", "--set=FETCH_COUNT=1000")
    assert done.stdout.split() == [str(n) for n in range(1, 2501)]


@pytest.mark.parametrize("options", ["", "csv header", "(format binary)"])
def test_copy_writes_a_file_that_it_can_read(target, orders, tmp_path, options):
    path = tmp_path / "orders"
    tags = target.psql(
        f"\\copy orders to '{path}' {options}",
        "CREATE TABLE copied (LIKE orders)",
        f"\\copy copied from '{path}' {options}",
    )
    assert tags == "COPY 3\nCREATE TABLE\nCOPY 3\n"
    assert target.execute("TABLE copied ORDER BY id") == target.execute("TABLE orders ORDER BY id")


def test_the_preamble_and_rows_of_a_dump_are_restored(target, orders):
    script = f"""
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
COPY {target.schema}.orders (id, customer) FROM stdin;
4\ttwo\\nlines
\\.
"""
    run_script(target, script, "--set=ON_ERROR_STOP=1")
    assert target.execute("SELECT customer FROM orders WHERE id = 4") == [("two\nlines",)]
