"""read_csv on the files that people have: what it works out, its options and its errors."""

import gzip
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from support.server import Server

TYPES = {
    16: "boolean", 20: "bigint", 21: "smallint", 23: "integer", 25: "text", 701: "double",
    1082: "date", 1083: "time", 1114: "timestamp", 1184: "timestamptz", 1700: "numeric",
}  # fmt: skip


class Folder:
    """Writes a file and reads it back through one server."""

    def __init__(self, path, client):
        self.path, self.client = path, client

    def write(self, name, content):
        (self.path / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def query(self, content, options, select="*"):
        self.write("t.csv", content)
        return f"SELECT {select} FROM read_csv('t.csv'{', ' if options else ''}{options})"

    def table(self, content, options=""):
        """The header and then the rows."""
        result = self.client.execute(self.query(content, options))
        return [tuple(result.columns), *result.rows]

    def column(self, cells, options="", delimiter=";"):
        """The type and the values of a column with these cells."""
        content = "".join(f"{i}{delimiter}{cell}\n" for i, cell in enumerate(cells))
        result = self.client.execute(self.query(f"i{delimiter}c\n{content}", options, "c"))
        return TYPES[result.type_oids[0]], [cell for (cell,) in result.rows]

    def error(self, content, options=""):
        return self.client.error(self.query(content, options))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    path = tmp_path_factory.mktemp("csv")
    with Server(path, workers=2) as started:
        started.path = path
        yield started


@pytest.fixture
def folder(server):
    with server.connect() as client:
        yield Folder(server.path, client)
    for file in server.path.glob("*.csv"):
        file.unlink()


CLEAN = "id,name,price\n1,Zoë,2.5\n2,Bob,10\n"
TABLE = [("id", "name", "price"), ("1", "Zoë", "2.5"), ("2", "Bob", "10")]
SAME_TABLE = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN[:-1],
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 with no bom": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "german excel": "id;name;price\r\n1;Zoë;2,5\r\n2;Bob;10\r\n;;\r\n;;\r\n".encode("cp1252"),
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "all quoted": '"id","name","price"\n"1","Zoë","2.5"\n"2","Bob","10"\n"","",""\n',
    "apostrophes": "id,name,price\n1,'Zoë',2.5\n2,'Bob',10\n",
    "spaces": '"id" "name" "price"\n1 "Zoë" 2.5\n2 "Bob" 10\n',
    "padded": 'id , name , price\n 1 , "Zoë" ,  2.5\n 2 , Bob\t, 10 \n',
    "blank lines": "\n\nid,name,price\n\n1,Zoë,2.5\n  \n,,\n2,Bob,10\n\n\n",
    "title": "Sales report\n" + CLEAN,
    "title with commas": "Sales, by name, 2024, net\n\n" + CLEAN,
    "title with one comma": "Sales, net\n" + CLEAN,
    "title as wide as the table": "Sales, net, by name\n\n" + CLEAN,
    "groups of columns": "Who,,What\n" + CLEAN,
    "padded title": "Sales,,\n,,\n" + CLEAN,
    "remarks": "# Exported: 1 May, 2024\n# By: me\n" + CLEAN,
    "details": "Account;12345\nFrom;01.02.2024\nTo;03.02.2024\n\n" + CLEAN.replace(",", ";"),
    "details with a last delimiter": '"Account:";"DE1";\n"From:";"01.02.2024";\n\n'
    + CLEAN.replace(",", ";").replace("\n", ";\n"),
    "psql": " id | name | price\n----+------+------\n 1 | Zoë | 2.5\n 2 | Bob | 10\n(2 rows)\n",
    "sqlcmd": "id,name,price\n--,----,-----\n1,Zoë,2.5\n2,Bob,10\n\n(2 rows affected)\n",
    "dos": CLEAN + "\x1a",
    "last delimiter": CLEAN.replace("\n", ",\n"),
    "last delimiter in the rows": "id,name,price\n1,Zoë,2.5,\n2,Bob,10,\n",
    "last delimiter in the header": "id,name,price,\n1,Zoë,2.5\n2,Bob,10\n",
}


def test_spellings_of_one_table(folder):
    for name, content in SAME_TABLE.items():
        assert folder.table(content) == TABLE, name
        assert folder.table(content, "buffer_size = 3") == TABLE, name


def test_headers(folder):
    two = ("column0", "column1")
    for content, expected in {
        "1,a\n2,b\n": [two, ("1", "a"), ("2", "b")],
        "1,n/a\n2,3\n": [two, ("1", "n/a"), ("2", "3")],
        "bob,1999\nann,2500\n": [two, ("bob", "1999"), ("ann", "2500")],
        "1,5;2,5\n3,5;4\n": [two, ("1.5", "2.5"), ("3.5", "4")],
        "ann,\nbob,2\n": [two, ("ann", None), ("bob", "2")],
        "ann,NA\nbob,2\n": [two, ("ann", "NA"), ("bob", "2")],
        "ann,a@b.org\nbob,c@d.org\n": [two, ("ann", "a@b.org"), ("bob", "c@d.org")],
        "site,n\nhttp://a.org,x\n": [("site", "n"), ("http://a.org", "x")],
        ",0\n0,1.5\n": [("column0", "0"), ("0", "1.5")],
        "a,a,a_1\n1,2,3\n": [("a", "a_2", "a_1"), ("1", "2", "3")],
        "Staff\nname,city\nBob,Rome\n": [("name", "city"), ("Bob", "Rome")],
        "id,2019,2020\n1,1999,5\n": [("id", "2019", "2020"), ("1", "1999", "5")],
        "Staff,\nname,city\nBob,Rome\n": [("name", "city"), ("Bob", "Rome")],
        "7,8\n": [two, ("7", "8")],
        "a,b\n": [("a", "b")],
        "x,y\n0.5,true\n": [("x", "y"), ("0.5", "t")],
        "name,city\nBob,Rome\n": [("name", "city"), ("Bob", "Rome")],
        "Staff list\nname,city\nBob,Rome\n": [("name", "city"), ("Bob", "Rome")],
        "# On 1 May, late\nname,city\nBob,Rome\n": [("name", "city"), ("Bob", "Rome")],
        "# x,y\n1,2\n": [("# x", "y"), ("1", "2")],
        "Account;7\nBank;Big\n\nwho;n\nBob;1\n": [("who", "n"), ("Bob", "1")],
        "1,a\n\n2,b\n\nx,c\n\n4,d\n": [two, ("1", "a"), ("2", "b"), ("x", "c"), ("4", "d")],
        "a,b\n\nx,unknown\ny,5\nz,6\n": [("a", "b"), ("x", "unknown"), ("y", "5"), ("z", "6")],
        "Report\ny,n\n1,2\n": [("y", "n"), ("1", "2")],
        "name,\nBob,Rome\n": [("name", "column1"), ("Bob", "Rome")],
        "land,2020,2021\nNO,5,6\n": [("land", "2020", "2021"), ("NO", "5", "6")],
        ",0,1\n0,5,6\n": [("column0", "0", "1"), ("0", "5", "6")],
        ",a\n0,5\n": [("column0", "a"), ("0", "5")],
        '"a" "b"\n"r1" 5 6\n': [("column0", "a", "b"), ("r1", "5", "6")],
        "a,A,a\n1,2,3\n": [("a", "A_1", "a_2"), ("1", "2", "3")],
        '"say ""a""","b\nc"\n1,2\n': [('say "a"', "b\nc"), ("1", "2")],
        "Name, first;n\nDoe, J;3\n": [("Name, first", "n"), ("Doe, J", "3")],
    }.items():
        assert folder.table(content) == expected, content
    # Full rows above a gap are not titles, although a last delimiter leaves a cell empty.
    two_tables = "a,b,c,\n" + "x,y,z,\n" * 3 + "\nd,e,f,\n1,2,3,\n"
    assert folder.table(two_tables)[0] == ("a", "b", "c")


def test_one_column(folder):
    for content, expected in {
        "id\n1\n3\n\n\n": ["id", "1", "3"],
        "id\n1\n\n3\n\n": ["id", "1", None, "3", None],
        "id\n\n": ["id", None],
        "id\r\n1\r\n\r\n3\r\n": ["id", "1", None, "3"],
        'id\n1\n""\n': ["id", "1", None],
        "Net amount\n1,5\n2,25\n": ["Net amount", "1.5", "2.25"],
        "name\nDoe, John\nRoe, Jane\n": ["name", "Doe, John", "Roe, Jane"],
        'full name\n"Doe, John"\nAnn Lee\n': ["full name", "Doe, John", "Ann Lee"],
    }.items():
        for options in ("", "buffer_size = 1"):
            assert [cell for (cell,) in folder.table(content, options)] == expected, content


def test_quotes(folder):
    for cell, expected in {
        '"a;b\r\nc"': "a;b\r\nc",
        '" kept "': " kept ",
        '"say ""hi"""': 'say "hi"',
        '""""': '"',
        r'"say \"hi\"; \\"': 'say "hi"; \\',
        r'"C:\dir\"': "C:\\dir\\",
        'a 5" disk': 'a 5" disk',
        '"a 5" disk"': 'a 5" disk',
        '"Ace" Smith': '"Ace" Smith',
        '"he said "no" to me"': 'he said "no" to me',
        "'t Hooft": "'t Hooft",
    }.items():
        assert folder.column([cell, "x"]) == ("text", [expected, "x"]), cell
        assert folder.column(["x"] * 200 + [cell])[1][-1] == expected, cell
    for before in (1, 200):
        cells = ["x"] * before + ['"open', "y"]
        assert folder.column(cells, delimiter="\t")[1] == cells


def test_numbers(folder):
    for cells, kind, values in [
        ("1|-2|+3|", "bigint", "1|-2|3|"),
        ("9223372036854775807|-9223372036854775808", "bigint", None),
        ("9223372036854775808|1", "numeric", None),
        ("9007199254740993|0.5", "numeric", None),
        ("0.5|1|9007199254740993", "numeric", None),
        ("0.1234567890123456789012|7", "numeric", None),
        ("1" * 39 + "|1", "text", None),
        ("9007199254740993|1e3", "text", None),
        ("1|007", "text", None),
        ("1.5|007", "text", None),
        ("+4712345678|+4787654321", "text", None),
        ("555 123 456|555 654 321", "text", None),
        ("192.168.100.200|192.168.100.201", "text", None),
        ("12E456|1E5", "text", None),
        ("12345e67|12345678", "text", None),
        ("(1)|(2)", "text", None),
        ("$5|$6.50", "text", None),
        ("1.5|2,5", "text", None),
        ("1|NA", "text", None),
        ("0.30000000000000004|1e+100|5e-324|1.7976931348623157e+308", "double", None),
        ("1.5E-3|.5|5.|nan|-inf", "double", "0.0015|0.5|5|NaN|-Infinity"),
        ("1,234.5|12,34,567|1'000", "double", "1234.5|1234567|1000"),
        ("1.234|1.234,5|1\u00a0234,5|1 234", "double", "1234|1234.5|1234.5|1234"),
        ("1,234|1,234,567", "bigint", "1234|1234567"),
        ("1.234|0.125", "double", None),
        ("(1.50)|2.50-|\u22123", "double", "-1.5|-2.5|-3"),
    ]:
        expected = [value or None for value in (values or cells).split("|")]
        assert folder.column(cells.split("|")) == (kind, expected), cells


def test_dates_and_booleans(folder):
    day, instant = "2024-01-31", "2024-01-31 14:07:00"
    for cells, kind, values in [
        ("2024-01-31|2024/1/31|2024.01.31", "date", [day] * 3),
        ("31 Jan 2024|31-JAN-24|Wed, January 31st, 2024|31JAN2024", "date", [day] * 4),
        ("01/02/2024|31/01/2024", "date", ["2024-02-01", day]),
        ("1/2/24|1/31/24", "date", ["2024-01-02", day]),
        ("01.02.2024", "date", ["2024-02-01"]),
        ("01/01/2024|2024-02-29", "date", ["2024-01-01", "2024-02-29"]),
        ("2024-01-31T14:07:00|1/31/2024 2:07 PM", "timestamp", [instant] * 2),
        ("2024-01-31|2024-01-31 14:07:00.25", "timestamp", [day + " 00:00:00", instant + ".25"]),
        ("2024-01-31T14:07:00Z|2024-01-31 19:37:00+05:30", "timestamptz", [instant + "+00"] * 2),
        ("2024-01-31 09:07-0500|2024-01-31 14:07:00 UTC", "timestamptz", [instant + "+00"] * 2),
        ("2024-01-31 23:59:59.9999999", "timestamp", [day + " 23:59:59.999999"]),
        ("14:07|12:00:01 AM", "time", ["14:07:00", "00:00:01"]),
        ("TRUE|false|Yes|n|WAHR", "boolean", list("tftft")),
        ("Y|N", "boolean", list("tf")),
        *[
            (cells, "text", cells.split("|"))
            for cells in (
                "2024-01-31|2023-02-29", "31/01/2024|01/31/2024", "1.2.10|1.3.11", "12-10-05",
                "3:45|4:10", "NO|NO", "F|F", "true|1", "2024-01-31|7",
            )
        ],
    ]:  # fmt: skip
        assert folder.column(cells.split("|")) == (kind, values), cells


def test_nulls(folder):
    assert folder.column(["1", "", '""', r"\N"]) == ("bigint", ["1", None, None, None])
    assert folder.column(["a", "", '""'])[1] == ["a", None, ""]
    assert folder.column(["a", "", '""'], "allow_quoted_nulls = true")[1] == ["a", None, None]
    all_quoted = '"n","s"\n1,""\n2,"x"\n'
    assert folder.table(all_quoted)[1] == ("1", None)
    assert folder.table(all_quoted, "allow_quoted_nulls = false")[1] == ("1", "")
    assert folder.column(["1", "NA", "-9", ""], "nullstr = ['NA', '-9']")[1] == ["1", *[None] * 3]
    from_r = '"n","code"\n1,"NA"\nNA,NA\n'
    assert folder.table(from_r) == [("n", "code"), ("1", "NA"), (None, None)]
    assert folder.table("a,b\n,\n1,2\n", "keep_empty_rows = true")[1:] == [(None, None), ("1", "2")]


def test_what_copy_writes_reads_back(folder):
    for query in (
        r"FROM (VALUES ('', ''), (NULL, ' a'), ('b ', E'\tc'), ('\N', 'NA'), ('x', NULL)) t(a, b)",
        "FROM (VALUES ($$'a'$$, $$'b'$$), ($$'c'$$, $$'d'$$)) t(a, b)",
        """FROM (VALUES ('#x', 'y'), ('z', 'w')) t("# a", b)""",
        """FROM (VALUES ('a;b'), ('c;d')) t("x;y")""",
        "FROM (VALUES (''), (NULL), ('a'), (NULL)) t(a)",
        "SELECT NULL::text AS a FROM range(2)",
        "FROM (VALUES (1.5::float8), ('NaN'), ('-Infinity')) t(a)",
    ):
        expected = folder.client.execute(query)
        for name in ("t.csv", "t.tsv", "t.json"):
            folder.client.execute(f"COPY ({query}) TO '{name}'")
            found = folder.client.execute(f"FROM '{name}'")
            assert (found.columns, found.rows) == (expected.columns, expected.rows), name


def test_a_row_of_totals_is_pointed_out(folder):
    notices = []
    folder.client.pgconn.notice_handler = lambda notice: notices.append(notice.error_message)
    for last, is_noted in [("Total,3", True), ('"Grand total:",3', True), ("Total oil,3", False)]:
        notices.clear()
        assert len(folder.table(f"item,n\na,1\nb,2\n{last}\n\n")) == 4
        assert [b"looks like totals" in notice for notice in notices] == [True] * is_noted, last


@pytest.mark.threaded
def test_queries_that_wait_for_the_same_surveys(folder, server):
    """Alone, a file is surveyed by all workers. Among others, it is surveyed by one."""
    for i in range(4):
        folder.write(f"{i}.csv", "a,b\n" + "1,x\n" * 5000)

    def add_up(pattern):
        with server.connect() as client:
            return [
                client.value(f"SELECT sum(a) FROM read_csv('{pattern}', buffer_size = {size})")
                for size in range(2000, 2008)
            ]

    with ThreadPoolExecutor(6) as pool:
        sums = list(pool.map(add_up, ["0.csv", "?.csv"] * 3))
    assert sums == [["5000"] * 8, ["20000"] * 8] * 3


def test_ambiguity(folder):
    dates = "n,day\n1,01/01/2026\n2,01/02/2026\n"
    error = folder.error(dates)
    assert 't.csv", line 3, column "day": "01/02/2026" is ambiguous' in error.message
    assert "dateformat = '%d/%m/%Y'" in error.hint
    assert folder.client.value("SELECT sum(n) FROM 't.csv'") == "3"
    assert folder.table(dates, "dateformat = '%d/%m/%Y'")[2] == ("2", "2026-02-01")
    assert folder.table(dates, "dateformat = '%m/%d/%Y'")[2] == ("2", "2026-01-02")
    assert folder.table(dates, "types = {'day': 'text'}")[2] == ("2", "01/02/2026")
    assert "ambiguous" in folder.error(dates, "types = {'day': 'date'}").message
    assert folder.table("a,b\n01/02/2026,13/02/2026\n")[1] == ("2026-02-01", "2026-02-13")

    assert "decimal_separator" in folder.error("n;x\n1;1.234\n").hint
    assert folder.column(["1.234"], "decimal_separator = ','")[1] == ["1234"]
    assert folder.column(["1.234"], "thousands = ','")[1] == ["1.234"]
    assert folder.table("a;b\n1.234;2,5\n")[1] == ("1234", "2.5")
    assert folder.table('a,b\n1.234,"1,234"\n')[1] == ("1.234", "1234")


@pytest.mark.threaded
def test_a_late_row_widens_its_column(folder):
    for early, late, kind in [
        ("1", "0.25", "double"),
        ("1", "007", "text"),
        ("1.50", "n/a", "text"),
        ("1", "123456789012345678901", "numeric"),
        ("2024-01-31", "2024-01-31 01:02:03", "timestamp"),
        ("", "5", "bigint"),
    ]:
        found, values = folder.column([early] * 3000 + [late], "buffer_size = 300")
        assert (found, values[-1], len(values)) == (kind, late, 3001)
    content = b"a,b\n" + b"1,x\n" * 20000 + b"2,\x80\n"
    assert folder.table(content, "buffer_size = 999")[-1] == ("2", "€")


def test_types_fit_all_files(folder):
    folder.write("1.csv", "n,code,day,x\n1,5.50,01/02/2026,\n")
    folder.write("2.csv", "N;code;day;x\n2,5;A1;13/02/2026;7\n")
    folder.write("3.csv", "n,code,day,x\n")
    folder.write("4.csv", "")
    result = folder.client.execute("FROM '?.csv'")
    assert [TYPES[oid] for oid in result.type_oids] == ["double", "text", "date", "bigint"]
    assert result.rows == [("1", "5.50", "2026-02-01", None), ("2.5", "A1", "2026-02-13", "7")]


def test_options(folder):
    for content, options, expected in [
        ("a||b\n1||x|y\n", "delim = '||'", [("a", "b"), ("1", "x|y")]),
        ("a\tb\n1\t2\n", r"sep = '\t'", [("a", "b"), ("1", "2")]),
        ('a,b\n"1,2"\n', "quote = ''", [("a", "b"), ('"1', '2"')]),
        ("a,b\n1,~x,!~~\n", "quote = '~', escape = '!'", [("a", "b"), ("1", "x,~")]),
        ("a,b\n", "header = false", [("column0", "column1"), ("a", "b")]),
        ("1,2\n3,4\n", "header = true", [("1", "2"), ("3", "4")]),
        ('x,"\n1,2\na,b\n3,4\n', "skip = 2", [("a", "b"), ("3", "4")]),
        ("a,b\n1,2\n", "names = ['x']", [("x", "b"), ("1", "2")]),
        ("a,b\n1.50,2\n", "all_varchar = true, sample_size = -1", [("a", "b"), ("1.50", "2")]),
        ("a,b\n1.005,07\n", "types = ['numeric(5,2)', 'int']", [("a", "b"), ("1.01", "7")]),
        (
            "a,b\n3.0,1 day\n",
            "columns = {'n': 'int', 'i': 'interval'}",
            [("n", "i"), ("3", "1 day")],
        ),
        (
            "1;2,3\n",
            "auto_detect = false, columns = {'a': 'text', 'b': 'int'}",
            [("a", "b"), ("1;2", "3")],
        ),
        ("d,n\n20240131,5\n", "dateformat = '%Y%m%d'", [("d", "n"), ("2024-01-31", "5")]),
        (
            "t\n31|01|24 7h\n",
            "timestampformat = '%d|%m|%y %Hh'",
            [("t",), ("2024-01-31 07:00:00",)],
        ),
        ('a,b\n# it"s\n1,"#" # x\n', "comment = '#'", [("a", "b"), ("1", "#")]),
        (
            "a,b,c\n1\n2,3,4\n",
            "null_padding = true",
            [("a", "b", "c"), ("1", None, None), ("2", "3", "4")],
        ),
        (
            "a,b\n1,2\n3\n4,5,6\nx,7\n8,9\n",
            "ignore_errors = true, types = {'a': 'int'}",
            [("a", "b"), ("1", "2"), ("8", "9")],
        ),
        ("a,b\n1, x \n", "trim = false", [("a", "b"), ("1", " x ")]),
        ("Café (net),2nd\n1,2\n", "normalize_names = true", [("cafe_net", "_2nd"), ("1", "2")]),
        (b"a,b\n1,\xc3\xa9\n", "encoding = 'latin-1'", [("a", "b"), ("1", "Ã©")]),
    ]:
        assert folder.table(content, options) == expected, options
    dropping = "ignore_errors = true, types = {'a': 'int'}"
    assert folder.client.value(folder.query("a,b\n1,2\nx,3\n", dropping, "count(*)")) == "1"


def test_errors_name_the_place(folder):
    rows = "a,b\n" + '1,"x\ny"\n' * 500
    for content, options, sqlstate, message in [
        (rows + "2\n", "", "22P04", 't.csv", line 1002: expected 2 cells but found 1 in "2"'),
        (rows + "2,3,4\n5,6\n", "", "22P04", "line 1002: expected 2 cells but found 3"),
        (rows + '2,"cut', "", "22P04", "line 1002: a quoted cell is not closed"),
        ('a,b\n1,"x\n2,"y"\n', "", "22P04", "line 2: a quoted cell is not closed"),
        (
            rows + "z,3\n",
            "types = {'a': 'int'}",
            "22P02",
            'line 1002, column "a": invalid input syntax for type integer: "z"',
        ),
        (rows + "99999,3\n", "types = ['smallint']", "22003", 'line 1002, column "a"'),
        ("a,b\n1,é\n2,".encode() + b"\xff\n", "", "22021", "line 3"),
        (rows + "1," + "x" * 9000, "max_line_size = 5000", "22P04", "longer than 5000 bytes"),
        (b"\x7fELF\x02\x01\x01\x00" + b"abc" * 50, "", "22P04", "not text"),
        (rows, "types = {'c': 'int'}", "42703", '"c"'),
        (rows, "names = ['a', 'b', 'c']", "22023", "3 columns"),
        ("a,b\n1,2\n", "columns = {'a': 'float8'}", "22P04", "expected 1 cell but found 2"),
        (rows, "quote = 'ab'", "22023", "quote"),
        (rows, "delimeter = ';'", "42601", "delimeter"),
    ]:
        error = folder.error(content, ", ".join(filter(None, [options, "buffer_size = 64"])))
        assert error.sqlstate == sqlstate, error
        assert message in error.message


def test_utf8_is_checked_at_any_place(folder):
    good = "\u0080\u07ff\u0800\ud7ff\ue000\U00010000\U0010ffff"
    bad = ["80", "c1bf", "e09fbf", "eda080", "f08fbfbf", "f4908080", "f5808080", "e282", "f09f98"]
    for padding in (0, *range(216, 223)):
        start = b"a,b\n1,x" + b"x" * padding
        assert folder.table(start + good.encode())[1][1].endswith(good)
        for sequence in bad:
            error = folder.error(start + bytes.fromhex(sequence), "encoding = 'utf-8'")
            assert error.sqlstate == "22021", (padding, sequence)


def test_a_stream_larger_than_the_budget(start_server, tmp_path):
    member = gzip.compress((b"1," + b"x" * 997 + b"\n") * 1000)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"a,b\n") + member * 30)
    client = start_server(workers=2, memory="24m").connect()
    assert client.value("SELECT sum(a) FROM 't.csv.gz'") == "30000"


def test_long_rows_and_wide_files(folder):
    cell = "line\n" * 300_000
    assert folder.column([f'"{cell}"', "x"]) == ("text", [cell, "x"])
    names = [f"c{i}" for i in range(1500)]
    content = ",".join(names) + "\n" + (",".join(map(str, range(1500))) + "\n") * 80
    assert folder.client.value(folder.query(content, "", "sum(c1499)")) == str(1499 * 80)
