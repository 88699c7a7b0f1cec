"""Parameters: their inferred types, what their values may steer, and many small inserts."""

import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from psycopg.pq import DiagnosticField

TABLE = """create temp table t (
    small smallint, i int, big bigint, n numeric(10, 2), r real, f float8, s text, v varchar(5),
    c char(3), b bool, u uuid, y bytea, d date, tm time, ts timestamp, tz timestamptz, iv interval,
    j json, jb jsonb, a int[])"""


def parameter_cases():
    lines = (Path(__file__).parent / "parameter_cases.txt").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def describe(client, case):
    """The types of the parameters, and each column's name, type and number; or a SQLSTATE."""
    given, sql = re.fullmatch(r"(?:\(([\d, ]+)\) )?(.*)", case).groups("")
    result = client.pgconn.prepare(
        b"", sql.encode(), [int(oid) for oid in re.findall(r"\d+", given)]
    )
    if sqlstate := result.error_field(DiagnosticField.SQLSTATE):
        return sqlstate.decode()
    result = client.pgconn.describe_prepared(b"")
    parameters = [result.param_type(i) for i in range(result.nparams)]
    return parameters, [
        (result.fname(i), result.ftype(i), result.ftablecol(i)) for i in range(result.nfields)
    ]


def test_statements_are_described_as_in_postgres(client, postgres):
    client.execute(TABLE)
    postgres.execute(TABLE)
    for case in parameter_cases():
        described = describe(client, case)
        assert described == describe(postgres, case), case
        if isinstance(described, str) or not case.startswith("select"):
            continue
        parameters, columns = described
        run = client.pgconn.exec_prepared(b"", [None] * len(parameters))
        if not run.error_message:
            assert [run.ftype(i) for i in range(run.nfields)] == [oid for _, oid, _ in columns], (
                case
            )
        assert run.error_field(DiagnosticField.SQLSTATE) != b"0A000", case


def test_more_parameters_get_a_type_than_in_postgres(client):
    for sql in ["select concat($1, 'a')", "select json_build_object('a', $1)", "select count($1)"]:
        assert describe(client, sql)[0] == [25], sql


def test_describing_changes_nothing(client):
    client.execute("create table t (k int); begin read only")
    assert describe(client, "insert into t values (1 / 0) returning k") == ([], [(b"k", 23, 1)])
    assert describe(client, "create table u as select $1::int") == ([23], [])
    assert client.rows("table t") == []
    assert client.error("table u").sqlstate == "42P01"


def test_an_error_points_into_the_script(client):
    sql = "select 1; prepare p as select missing"
    assert client.error(sql).position == sql.index("missing") + 1


def test_a_value_prunes_as_a_literal_does(client, tmp_path):
    pq.write_table(pa.table({"k": range(1000)}), tmp_path / "t.parquet", row_group_size=100)
    client.execute("prepare p as select * from t where k between $1 and $2")
    literal = client.rows("explain select * from t where k between 150 and 160")
    assert client.rows("explain execute p(150, 160)") == literal


def test_a_parameter_may_name_the_file(client, tmp_path):
    pq.write_table(pa.table({"k": [1, 2]}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"k": ["1", "10"], "v": [True, False]}), tmp_path / "b.parquet")
    client.execute("prepare p as select * from read_parquet($1) where k > $2")
    assert client.rows("execute p('a.parquet', '1')") == [("2",)]
    assert client.rows("execute p('b.parquet', '1')") == [("10", "f")]
    run = client.pgconn.exec_params(
        b"select k from read_parquet($1) where k > $2", [b"a.parquet", b"1"]
    )
    assert (run.ftype(0), run.get_value(0, 0)) == (20, b"2")


def test_a_path_in_a_parameter_is_confined(client, tmp_path):
    def copy_to(path):
        return client.pgconn.exec_params(b"copy (select 1 as a) to $1", [path])

    assert copy_to(b"a.csv").command_status == b"COPY 1"
    assert (tmp_path / "a.csv").read_text() == "a\n1\n"
    assert copy_to(b"../a.csv").error_field(ord("C")) == b"42501"
    assert client.error("copy (select 1) to $1").sqlstate == "42P02"
    for part in ("$1[1]", "$1.a"):
        assert client.error(f"copy (select 1) to {part}").sqlstate == "42601"


def test_parameters_in_tarns_own_syntax(client):
    client.execute("create table t as select value as k, value % 2 as parity from range(4)")
    for sql, arguments, rows in [
        ("select columns($1) from t order by 1 desc limit 1", "'par.*'", [("1",)]),
        ("pivot (from t where k > $1) on parity using sum(k)", "2", [("3",)]),
        ("select count(*) from t at (version => $1)", "1", [("4",)]),
        ("select count(*) from t using sample reservoir ($1 rows)", "3", [("3",)]),
        ("select quantile_disc(k, $1) from t", "1", [("3",)]),
        ("select list_transform([1], lambda x: x + $1)", "2", [("{3}",)]),
        ("select sum(value) from range($1)", "4", [("6",)]),
    ]:
        assert client.rows(f"deallocate all; prepare p as {sql}; execute p({arguments})") == rows


def test_a_long_fraction_is_rounded_and_a_long_whole_part_refused(client):
    client.execute("prepare p(numeric) as select $1")
    assert client.value(f"execute p('10.{'6' * 50}')") == f"10.{'6' * 35}7"
    assert client.error("execute p('1e40')").sqlstate == "22003"


def test_thirty_thousand_parameters(client):
    rows = ", ".join(f"(${n}, ${n + 1})" for n in range(1, 30_000, 2))
    client.execute(f"create table t (k int, v text); prepare p as insert into t values {rows}")
    client.execute(f"execute p({', '.join(map(str, range(30_000)))})")
    assert client.rows("select count(*), sum(v::int - k) from t") == [("15000", "15000")]


def data_files(folder):
    return len(list(folder.rglob("data/*.parquet")))


@pytest.mark.parametrize("layout", ["", "partitioned by (bucket(2, k)) sorted by (v)"])
def test_small_inserts_share_files(client, tmp_path, layout):
    client.execute(f"create table a (k int, v text) {layout}; create table b (k int)")
    inserts = [
        f"insert into a values ({k}, 'v{k}'); insert into b values ({k})" for k in range(200)
    ]
    client.execute(";".join(inserts))
    assert client.rows("select count(*), sum(k), max(v) from a join b using (k)") == [
        ("200", "19900", "v99")
    ]
    assert data_files(tmp_path) == (5 if layout else 4)


def test_waiting_rows_are_seen_and_rolled_back(client):
    def insert(*keys):
        for key in keys:
            assert client.execute(f"insert into t values ({key})").tag == "INSERT 0 1"

    client.execute("create table t (k int not null)")
    client.execute("begin")
    insert(1, 2, 3, "(select max(k) + 1 from t)", 5)
    client.execute("savepoint s")
    insert(6, 7)
    assert client.error("insert into t values (8), (null)").sqlstate == "23502"
    client.execute("rollback to s")
    insert(9)
    client.execute("rollback to s")
    assert client.rows("insert into t values (10) returning k") == [("10",)]
    client.execute("delete from t where k = 10")
    insert(11)
    client.execute("commit")
    client.execute("begin")
    insert(12, 13)
    client.execute("rollback")
    assert client.value("select array_agg(k order by k) from t") == "{1,2,3,4,5,11}"
