"""EXPLAIN's formats, and what EXPLAIN ANALYZE measures."""

import json
import re
from html.parser import HTMLParser

import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.binary import REPOSITORY, run_cli
from support.profiles import nodes, only_node, profile, scan_facts
from support.server import wait_until

SPREAD = "value * 900000000007"  # Keys that no array can index.
JOIN = "SELECT count(*) FROM range(60000) a JOIN (SELECT {} AS k FROM range({})) b ON a.value = k"
MANY_KINDS = f"""
    WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 5),
         g AS MATERIALIZED (SELECT {SPREAD} AS k, count(*) AS c FROM range(500) GROUP BY 1)
    SELECT a.k, rank() OVER (ORDER BY a.c), unnest(ARRAY[1, n])
    FROM g a JOIN g b USING (k) JOIN r ON n < a.c + 3 AND n > b.c - 3
    WHERE (a.k + n) % 2 = 0 UNION ALL VALUES (1, 2, 3) ORDER BY 1 LIMIT 5"""
AWKWARD = "</pre><script>alert('x')</script> & \\ \n é"


@pytest.fixture
def client(module_server):
    with module_server.connect() as connection:
        yield connection


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.open_tags, self.text = set(), set(), [], ""
        self.feed(html)
        assert not self.open_tags

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)
        if tag != "meta":
            self.open_tags.append(tag)

    def handle_endtag(self, tag):
        assert self.open_tags.pop() == tag

    def handle_data(self, data):
        self.text += data


def test_json_is_shaped_as_postgres_shapes_it(module_server, client, postgres):
    sql = """EXPLAIN (ANALYZE, FORMAT JSON)
             SELECT a % 7, count(*) FROM generate_series(1, 900) a
             LEFT JOIN generate_series(1, 20) b ON a = b GROUP BY 1 ORDER BY 2 LIMIT 3"""
    keys = ["Actual Rows", "Actual Loops", "Join Type", "Parent Relationship"]

    def shape(connection):
        result = connection.execute(sql)
        [document] = json.loads(result.rows[0][0])
        assert document["Planning Time"] > 0 and document["Execution Time"] > 0
        found = [only_node(document, kind) for kind in ("Aggregate", "Hash Join")]
        assert all(node["Plan Rows"] > 0 and node["Actual Total Time"] > 0 for node in found)
        return (
            (result.columns, result.type_oids, len(result.rows)),
            [[node.get(key) for key in keys] for node in found],
            (type(found[0]["Group Key"]), type(found[1]["Hash Cond"])),
        )

    assert shape(client) == shape(postgres)
    with psycopg.connect(module_server.conninfo()) as driver:  # Its type is told before it runs.
        [([document],)] = driver.execute(sql, prepare=True).fetchall()
    assert document["Plan"]["Node Type"] == "Limit"


def test_the_formats_agree_and_every_key_is_documented(client):
    document = profile(client, MANY_KINDS)
    every = nodes(document["Plan"])
    text = "\n".join(line for (line,) in client.rows(f"EXPLAIN ANALYZE {MANY_KINDS}"))
    assert re.findall(r"actual rows=(\d+)", text) == [str(node["Actual Rows"]) for node in every]
    page = Page(client.value(f"EXPLAIN (ANALYZE, FORMAT html) {MANY_KINDS}"))
    assert all(node["Title"] in text and node["Title"] in page.text for node in every)
    manual = (REPOSITORY / "docs/tuning/profiling.md").read_text()
    names = {*document, *(name for node in every for name in [*node, node["Node Type"]])}
    assert {name for name in names if f"`{name}`" not in manual} == set()


@pytest.mark.parametrize("options", ["", "ANALYZE,"])
def test_names_stay_text(client, options):
    literal = AWKWARD.replace("'", "''")
    sql = f"""SELECT value + 1 AS "{AWKWARD}" FROM range(3) WHERE value::text <> '{literal}\x1b'"""
    [document] = json.loads(client.value(f"EXPLAIN ({options} FORMAT json) {sql}"))
    assert document["Plan"]["Output"][0].endswith(AWKWARD)
    html = client.value(f"EXPLAIN ({options} FORMAT html) {sql}")
    page = Page(html)
    assert page.text.count(AWKWARD) == 2  # In the statement, and as a column's name.
    assert "script" not in page.tags
    assert page.attributes <= {"lang", "charset", "name", "content", "http-equiv", "class", "style"}
    assert not re.search(r"\x1b|url\(|@import", html)


@pytest.mark.parametrize(("build_rows", "setting"), [(100, "on"), (30000, "off")])
def test_a_join_reports_its_table(client, build_rows, setting):
    client.set(join_prefetch=setting)
    document = profile(client, JOIN.format(SPREAD, build_rows))
    join = only_node(document, "Hash Join")
    assert (join["Build Rows"], join["Prefetch"]) == (build_rows, setting == "on")
    size, l2, l3 = join["Table Size"], document["L2 Size"], document["L3 Size"]
    assert 8 * build_rows <= size <= join["Peak Memory"]
    assert (join["Times L2"], join["Times L3"]) == pytest.approx((size / l2, size / l3), abs=1e-4)
    assert join["Fits In"] == ("L2" if size <= l2 else "L3" if size <= l3 else "DRAM")


def test_partitions_shrink_the_table_of_a_grouping(client):
    found = {}
    for strategy in ("hash", "radix"):
        client.set(aggregate_strategy=strategy, max_workers=1)
        document = profile(client, f"SELECT {SPREAD}, count(*) FROM range(200000) GROUP BY 1")
        found[strategy] = only_node(document, "Aggregate")
        assert found[strategy]["Strategy"] == strategy
    assert 200000 * 16 <= found["hash"]["Table Size"] <= found["hash"]["Peak Memory"]
    share = 200000 * 16 / found["radix"]["Partitions"]
    assert share <= found["radix"]["Table Size"] < found["hash"]["Table Size"] / 2


def test_skipped_bytes_are_those_of_the_footer(client, tmp_path):
    path = tmp_path / "t.parquet"
    columns = {"id": range(4000), "note": map(str, range(4000)), "unread": range(4000)}
    pq.write_table(pa.table({k: list(v) for k, v in columns.items()}), path, row_group_size=1000)
    groups = map(pq.read_metadata(path).row_group, range(4))
    sizes = [sum(group.column(i).total_compressed_size for i in (0, 1)) for group in groups]
    scan = scan_facts(client, f"SELECT note FROM '{path}' WHERE id BETWEEN 1500 AND 1600")
    assert (scan["Bytes Scanned"], scan["Bytes Skipped"]) == (sizes[1], sum(sizes) - sizes[1])


@pytest.mark.unsanitized
def test_page_faults_go_to_the_operator_that_takes_them(start_server):
    client = start_server(workers=1).connect()
    client.set(aggregate_strategy="hash")
    document = profile(client, f"SELECT {SPREAD}, count(*) FROM range(300000) GROUP BY 1")
    faults = {node["Node Type"]: node["Page Faults"] for node in nodes(document["Plan"])}
    assert sum(faults.values()) <= document["Page Faults"] < 2 * faults["Aggregate"]
    assert document["Serial Share"] == 1


@pytest.mark.threaded
def test_parallel_work_is_not_serial_and_counters_are_closed(start_server):
    server = start_server(workers=2)
    client = server.connect()
    assert profile(client, "SELECT 1")["Serial Share"] == 1
    descriptors = server.descriptor_count()
    document = profile(client, "SELECT sum(value % 7) FROM range(1000000)")
    assert document["Serial Share"] < 1
    own_times = sum(node["Actual Self Time"] for node in nodes(document["Plan"]))
    assert document["Plan"]["Actual Total Time"] == pytest.approx(own_times, abs=0.01)
    assert own_times <= 2 * document["Execution Time"]
    wait_until(lambda: server.descriptor_count() == descriptors)


def test_counts_appear_only_if_they_were_measured(client):
    document = profile(client, JOIN.format(SPREAD, 100))
    is_counted = not document["Hardware Counters"].startswith("unavailable: ")
    assert ("Cycles" in document) == ("Cycles" in only_node(document, "Hash Join")) == is_counted
    assert ("Memory Stalls" in document) != ("not measured" in document["Verdict"])


@pytest.mark.parametrize(
    ("operation", "sql"),
    [
        ("Insert", "INSERT INTO t SELECT a + $1 FROM t"),
        ("Update", "WITH one AS (SELECT 1 AS n) UPDATE t SET a = n FROM one WHERE a > $1"),
        ("Delete", "DELETE FROM t WHERE a > $1 RETURNING a"),
        ("Merge", "MERGE INTO t USING range(3) ON a = value + $1 WHEN MATCHED THEN DELETE"),
    ],
)
@pytest.mark.parametrize("kind", ["", "TEMP"])
def test_a_change_is_explained_and_not_made(module_server, client, kind, operation, sql):
    client.execute(f"DROP TABLE IF EXISTS t; CREATE {kind} TABLE t AS SELECT 2 AS a")
    client.execute(f"PREPARE change(int) AS {sql}; BEGIN READ ONLY")
    rows = client.rows(f"EXPLAIN {sql.replace('$1', '1')}")
    assert rows[0] == (f"{operation} on t",) and "Scan" in str(rows)
    [document] = json.loads(client.value("EXPLAIN (FORMAT json) EXECUTE change(1)"))
    assert only_node(document, "ModifyTable")["Operation"] == operation
    client.execute("COMMIT")
    if not kind:
        with psycopg.connect(module_server.conninfo(), cursor_factory=psycopg.RawCursor) as other:
            assert other.execute(f"EXPLAIN {sql}", [1]).fetchone() == rows[0]
    assert client.rows("TABLE t") == [("2",)]


@pytest.mark.parametrize(
    ("sql", "title", "rows", "total"),
    [
        ("INSERT INTO t SELECT 10 FROM range(3)", "Insert on t", 3, "40"),
        ("UPDATE t SET a = 0 WHERE a > 2", "Update on t", 2, "3"),
        ("DELETE FROM t WHERE a = 4 RETURNING a", "Delete on t", 1, "6"),
        ("MERGE INTO t USING range(3) ON a = value WHEN MATCHED THEN DELETE", "Merge on t", 3, "7"),
        ("CREATE OR REPLACE {} TABLE t AS FROM t WHERE a < 3", "Create table t", 3, "3"),
    ],
)
@pytest.mark.parametrize("kind", ["", "TEMP"])
def test_analyze_makes_the_change_within_the_transaction(client, kind, sql, title, rows, total):
    sql = sql.format(kind)
    client.execute(f"DROP TABLE IF EXISTS t; CREATE {kind} TABLE t AS SELECT value a FROM range(5)")
    assert client.rows(f"EXPLAIN {sql}")[0] == (title,)
    client.execute(f"BEGIN; EXPLAIN (ANALYZE, FORMAT html) {sql}; ROLLBACK")
    assert client.value("SELECT sum(a) FROM t") == "10"
    change = profile(client, sql)["Plan"]
    assert (change["Title"], change["Actual Rows"]) == (title, rows)
    assert client.value("SELECT sum(a) FROM t") == total


def test_the_profile_of_an_update_has_its_rewrite(client):
    client.execute("DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT value a FROM range(5000)")
    client.execute("PREPARE change(int) AS UPDATE t SET a = 0 WHERE a < $1; BEGIN READ ONLY")
    assert client.error("EXPLAIN ANALYZE EXECUTE change(10)").sqlstate == "25006"
    client.execute("ROLLBACK")
    document = profile(client, "EXECUTE change(10)")
    change = document["Plan"]
    inputs = [(node["Parent Relationship"], node["Actual Rows"]) for node in change["Plans"]]
    assert inputs == [("Outer", 10), ("Rewrite", 5000)]
    assert change["Peak Memory"] > 0 and change["Actual Self Time"] > 0
    assert 0 < change["Time Outside Queries"] < document["Execution Time"]


@pytest.mark.parametrize("name", ["rows.csv", "rows.parquet"])
def test_copy_writes_and_loads_only_under_analyze(tmp_path, name):
    def change(options, sql):
        statements = ["CREATE TEMP TABLE t (a int)", f"EXPLAIN ({options} FORMAT json) {sql}"]
        script = "; ".join([*statements, "SELECT count(*) FROM t"])
        output = run_cli("--format", "plain", "-c", script, cwd=tmp_path).stdout
        text, count = output.rsplit("]", 1)
        root = json.loads(text + "]")[0]["Plan"]
        return root["Title"], root.get("Actual Rows"), int(count)

    write = f"COPY (FROM range(7)) TO '{name}'" + (" (HEADER false)" if "csv" in name else "")
    assert change("", write) == (f"Copy to {name}", None, 0)
    assert not list(tmp_path.iterdir())
    assert change("ANALYZE,", write) == (f"Copy to {name}", 7, 0)
    assert change("", f"COPY t FROM '{name}'") == ("Copy into t", None, 0)
    assert change("ANALYZE,", f"COPY t FROM '{name}'") == ("Copy into t", 7, 7)


def test_a_load_in_several_stretches_is_added_up(tmp_path):
    (tmp_path / "long.csv").write_text(("x" * 999 + "\n") * 12000)
    sql = "CREATE TEMP TABLE t (s text); EXPLAIN (ANALYZE, FORMAT json) COPY t FROM 'long.csv'"
    output = run_cli("--memory", "64m", "--format", "plain", "-c", sql, cwd=tmp_path).stdout
    [scanned] = json.loads(output)[0]["Plan"]["Plans"]
    assert scanned["Actual Rows"] == 12000


def test_create_table_as_takes_parameters_and_may_run_no_query(module_server, client):
    client.execute("PREPARE few(int) AS FROM range($1)")
    assert profile(client, "CREATE TEMP TABLE u AS EXECUTE few(4)")["Plan"]["Actual Rows"] == 4
    skipped = "EXPLAIN ANALYZE CREATE TEMP TABLE IF NOT EXISTS u AS SELECT 1"
    assert client.rows(skipped) == [("Create table u",)]
    with psycopg.connect(module_server.conninfo(), cursor_factory=psycopg.RawCursor) as other:
        other.execute("EXPLAIN ANALYZE SELECT $1 + 1 AS n INTO TEMP v", [2], prepare=True)
        assert other.execute("TABLE v").fetchall() == [(3,)]


@pytest.mark.parametrize(
    "sql", ["DROP TABLE t", "CREATE TABLE w (a int)", "COMMIT", "COPY (SELECT 1) TO STDOUT"]
)
def test_a_statement_without_a_plan_is_refused(client, sql):
    assert client.error(f"EXPLAIN {sql}").sqlstate == "0A000"
    assert client.error(f"EXPLAIN ANALYZE {sql}").sqlstate == "0A000"


def test_costs_are_shown_on_request(client):
    sql = "SELECT value FROM range(1000) ORDER BY -value"

    def costs(options=""):
        lines = [line for (line,) in client.rows(f"EXPLAIN {options} {sql}")]
        return lines, re.findall(r"cost=([\d.]+)\.\.([\d.]+)", "\n".join(lines))

    assert not costs()[1]
    lines, found = costs("(COSTS)")
    assert "cost=" in lines[0]
    assert found[-1] == ("0.00", "1000.00")
    # The sort waits for all that is below it, and each operator gives 1,000 rows.
    assert 0 < float(found[0][0]) < float(found[0][1]) == 1000 * len(found)
    client.set(explain_costs="on")
    assert costs() == (lines, found)
    assert not costs("(COSTS off)")[1]
