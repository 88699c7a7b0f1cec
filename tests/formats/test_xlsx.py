"""read_xlsx, on workbooks from openpyxl and on XML in the shapes that other programs write.

TARN_RANDOM_SEEDS=1000 makes the random test long.
"""

import datetime as dt
import os
import random
import struct
import zipfile

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from support.server import Server

SEEDS = range(*map(int, os.environ.get("TARN_RANDOM_SEEDS", "6").split(":")))

TRANSITIONAL = (
    "http://schemas.openxmlformats.org/spreadsheetml/2006/main",
    "http://schemas.openxmlformats.org/officeDocument/2006/relationships",
)
STRICT = (
    "http://purl.oclc.org/ooxml/spreadsheetml/main",
    "http://purl.oclc.org/ooxml/officeDocument/relationships",
)


def relationships(namespace, **targets):
    items = "".join(
        f'<Relationship Id="{kind}1" Type="{namespace}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    package = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{package}">{items}</Relationships>'


class Books:
    """Writes a workbook and queries it, all through one server."""

    def __init__(self, folder, client):
        self.path = folder / "book.xlsx"
        self.client = client

    def save(self, rows, **properties):
        book = openpyxl.Workbook()
        for name, value in properties.items():
            setattr(book, name, value)
        for row in rows:
            book.active.append(row)
        book.save(self.path)
        return book

    def build(self, rows, strings="", styles="", namespaces=TRANSITIONAL, prefix="", prolog=""):
        main, related = namespaces

        def part(root, body):
            text = f'<{root} xmlns{prefix and ":"}{prefix}="{main}" xmlns:r="{related}">'
            text += f"{body}</{root}>"
            if prefix:
                text = text.replace("<", f"<{prefix}:").replace(f"<{prefix}:/", f"</{prefix}:")
            return text

        parts = {
            "_rels/.rels": relationships(related, officeDocument="xl/book.xml"),
            "xl/_rels/book.xml.rels": relationships(
                related, worksheet="/xl/a/Sheet.xml", sharedStrings="../s.xml", styles="styles.xml"
            ),
            "xl/book.xml": part("workbook", '<sheets><sheet name="S" r:id="worksheet1"/></sheets>'),
            "xl/a/sheet.xml": prolog + part("worksheet", f"<sheetData>{rows}</sheetData>"),
            "s.xml": part("sst", strings),
            "xl/styles.xml": part("styleSheet", styles),
        }
        with zipfile.ZipFile(self.path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in parts.items():
                archive.writestr(name, text)

    def source(self, options=""):
        return f"read_xlsx('book.xlsx'{options and ', '}{options})"

    def table(self, options=""):
        """The names of the columns, and then the rows."""
        result = self.client.execute(f"FROM {self.source(options)}")
        return [tuple(result.columns), *result.rows]

    def types(self):
        return [row[1] for row in self.client.rows("DESCRIBE SELECT * FROM 'book.xlsx'")]

    def error(self, options=""):
        return self.client.error(f"FROM {self.source(options)}")


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    folder = tmp_path_factory.mktemp("xlsx")
    with Server(folder, workers=2) as server, server.connect() as client:
        yield Books(folder, client)


COLUMNS = [
    ("bigint", [1, -2.0], ["1", "-2"]),
    ("double precision", [1, 2.5], ["1", "2.5"]),
    ("text", ["007", " a\n"], ["007", " a\n"]),
    ("text", [1.5, "n/a"], ["1.5", "n/a"]),
    ("text", [dt.date(2024, 1, 2), True], ["2024-01-02", "true"]),
    ("boolean", [True, False], ["t", "f"]),
    ("bigint", ["#N/A", 3], [None, "3"]),
    ("text", [None, None], [None, None]),
    ("date", [dt.date(1904, 3, 1), dt.date(9999, 12, 31)], ["1904-03-01", "9999-12-31"]),
    (
        "timestamp without time zone",
        [dt.date(2024, 2, 29), dt.datetime(2024, 2, 29, 23, 59, 59, 999000)],
        ["2024-02-29 00:00:00", "2024-02-29 23:59:59.999"],
    ),
    ("time without time zone", [dt.time(0), dt.time(13, 30, 1)], ["00:00:00", "13:30:01"]),
    ("interval", [dt.timedelta(hours=30), dt.timedelta(minutes=1)], ["30:00:00", "00:01:00"]),
]


@pytest.mark.parametrize("properties", [{}, {"epoch": CALENDAR_MAC_1904}, {"iso_dates": True}])
def test_types(books, properties):
    types, values, cells = zip(*COLUMNS, strict=True)
    names = tuple(f"c{i}" for i in range(len(COLUMNS)))
    books.save([names, *zip(*values, strict=True)], **properties)
    assert books.types() == list(types)
    assert books.table() == [names, *zip(*cells, strict=True)]


@pytest.mark.parametrize(
    ("code", "number", "cell"),
    [
        ("dd/mm/yyyy;@", 59, "1900-02-28"),
        ("[$-409]mmmm\\ d", 61, "1900-03-01"),
        ("mm-dd-yy", 45000.5, "2023-03-15 12:00:00"),
        ("h:mm AM/PM", 0.75, "18:00:00"),
        ("mm:ss.0", 1.5, "36:00:00"),
        ("[mm]:ss", -0.5, "-12:00:00"),
        ('0.0" days"', 2.5, "2.5"),
        ("#,##0\\ \\d_h;[Red]0", 2, "2"),
        ("[Red][$USD] 0.00E+00", 2, "2"),
        ("yyyy", 1e9, "1000000000"),
    ],
)
def test_number_formats(books, code, number, cell):
    book = books.save([["v"], [number]])
    book.active["A2"].number_format = code
    book.save(books.path)
    assert books.table()[1:] == [(cell,)]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([["Sales"], ["a", "b"], [1, 2]], [("a", "b"), ("1", "2")]),
        (
            [["Sales"], ["As of", 5], [], [None, "a", "b", "c"], [None, 1, 2, 3]],
            [("a", "b", "c"), ("1", "2", "3")],
        ),
        ([["in", None, "out"], [*"abcd"], [1, 2, 3, 4]], [(*"abcd",), (*"1234",)]),
        ([[1, "x"], [2, "y"]], [("A", "B"), ("1", "x"), ("2", "y")]),
        ([[None, "v"], ["p", "q"], ["r", "s"]], [("A", "v"), ("p", "q"), ("r", "s")]),
        ([["at", 2023, 2024], ["n", 1, 2]], [("at", "2023", "2024"), ("n", "1", "2")]),
        ([[" a ", "A", None, "a"], [1, 2, 3, 4]], [("a", "A_1", "C", "a_2"), ("1", "2", "3", "4")]),
        ([["a"], [1], [], [2]], [("a",), ("1",), ("2",)]),
        ([["a"], ["x"], ["y", "note"]], [("a", "B"), ("x", None), ("y", "note")]),
        ([["at", 2000, 2010], ["n", 1, 2]], [("at", "2000", "2010"), ("n", "1", "2")]),
        ([["at", dt.date(2024, 1, 1)], ["n", 1]], [("at", "2024-01-01"), ("n", "1")]),
        ([[None, 0, 1], [0, 5, 6]], [("A", "0", "1"), ("0", "5", "6")]),
        ([["al", None], ["bo", 2]], [("A", "B"), ("al", None), ("bo", "2")]),
        ([["#N/A"], ["x"]], [("A",), (None,), ("x",)]),
        ([["Staff"], ["a", "b"], ["x", "y"]], [("a", "b"), ("x", "y")]),
        ([["a", "b"]], [("a", "b")]),
        ([], [("A",)]),
    ],
)
def test_the_header_is_found(books, rows, expected):
    books.save(rows)
    assert books.table() == expected


def test_options(books):
    books.save([["a", "b", "c"], [1, 2, "#REF!"], [], [4, 5, 6]])
    assert books.table("range = 'B2:D4'") == [("B", "C", "D"), ("2", None, None), ("5", "6", None)]
    assert books.table("range = 'b:b', header = false") == [("B",), ("b",), ("2",), ("5",)]
    assert books.table("range = 'A2:B9', header = true") == [("1", "2"), ("4", "5")]
    assert books.table("stop_at_empty = true, all_varchar = true")[1:] == [("1", "2", "#REF!")]
    assert "range of cells" in books.error("range = 'C1:A2'").message


def test_sheets(books):
    book = books.save([["hidden"]])
    book.active.sheet_state = "hidden"
    book.create_sheet("Q1 & Q2").append(["first"])
    book.create_sheet("Last").append(["last"])
    book.active = 2
    book.save(books.path)
    assert books.table() == [("first",)]
    assert books.table("sheet = 'LAST'") == [("last",)]
    assert books.error("sheet = 'Q3'").message.endswith('has "Sheet", "Q1 & Q2", "Last"')


def test_a_late_row_and_another_file_widen_a_column(books):
    books.save([["n", "m"], *([i, i] for i in range(3000)), [0.5, 1]])
    books.path.rename(books.path.with_name("book-1.xlsx"))
    books.save([["M", "N"], ["x", 1]])
    sums = books.client.rows("SELECT count(*), sum(n), max(m) FROM 'book*.xlsx'")
    assert sums == [("3002", "4498501.5", "x")]


@pytest.mark.parametrize("dialect", [{}, {"namespaces": STRICT}, {"prefix": "x"}])
def test_what_excel_and_libreoffice_write(books, dialect):
    books.build(
        '<row r="1" spans="1:4"><c r="A1" t="s"><v>0</v></c><c r="B1" t="s"><v>1</v></c>'
        '<c r="C1" t="inlineStr"><is><r><t>i</t></r><r><t>d</t></r></is></c><c r="F1" s="1"/></row>'
        '<row r="2"><c r="A2" t="str"><f>T("a")</f><v>a_x000D_b_x005F_x0041_</v></c>'
        '<c r="B2" s="1" t="n"><f t="shared" si="0"/><v>4.5E4</v></c>'
        '<c r="C2" s="2"><v>12345678901234567</v></c></row>'
        '<row r="3" customFormat="1"><c r="A3" s="1"/><c r="B3" t="str"><v></v></c></row>'
        '<row><c t="s"><v>2</v></c><c t="e"><f>1/0</f><v>#DIV/0!</v></c><c><v> 7 </v></c></row>'
        '<row r="1048576" s="1"/>',
        strings='<si><r><rPr><b/></rPr><t xml:space="preserve">rich </t></r><r><t>text</t></r></si>'
        '<si><t>東京</t><rPh sb="0" eb="2"><t>トウキョウ</t></rPh></si><si><t/></si>',
        styles='<numFmts><numFmt numFmtId="164" formatCode="General"/></numFmts>'
        '<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>'
        '<cellXfs><xf numFmtId="164"/><xf numFmtId="14"/><xf numFmtId="1"/></cellXfs>'
        '<dxfs><dxf><numFmt numFmtId="1" formatCode="yyyy"/></dxf></dxfs>',
        **dialect,
    )
    assert books.table() == [
        ("rich text", "東京", "id"),
        ("a\rb_x0041_", "2023-03-15", "12345678901234567"),
        (None, None, "7"),
    ]


@pytest.mark.parametrize(
    ("content", "sqlstate", "message"),
    [
        ({"rows": '<row r="3"><c r="B3"><v>x</v></c></row>'}, "22P02", 'sheet "S": cell B3'),
        ({"rows": '<row><c t="s"><v>0</v></c></row>'}, "XX001", "no shared string"),
        ({"rows": '<row><c r="XFE1"><v>0</v></c></row>'}, "XX001", "invalid cell address"),
        ({"rows": "<row>"}, "XX001", "invalid XML at line 1"),
        ({"rows": "&a;", "prolog": '<!DOCTYPE worksheet [<!ENTITY a "b">]>'}, "XX001", "DTD"),
    ],
)
def test_damage_is_named(books, content, sqlstate, message):
    books.build(**content)
    error = books.error()
    assert error.sqlstate == sqlstate
    assert "book.xlsx" in error.message
    assert message in error.message


def test_backslashes_in_the_names_of_entries(books):
    books.save([["a"], [1]])
    with zipfile.ZipFile(books.path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(books.path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name.replace("/", "\\"), content)
    assert books.table() == [("a",), ("1",)]


def test_only_deflate_is_unpacked(books):
    books.save([["a"], [1]])
    with zipfile.ZipFile(books.path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(books.path, "w", zipfile.ZIP_BZIP2) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    assert books.error().sqlstate == "0A000"


def test_a_row_of_totals_is_pointed_out(books):
    books.save([["item", "n"], ["a", 1], ["Total", 1]])
    notices = []
    books.client.pgconn.notice_handler = lambda notice: notices.append(notice.error_message)
    assert books.table()[-1] == ("Total", "1")
    assert [b"looks like totals" in notice for notice in notices] == [True]


def test_a_zip_bomb_is_refused(books):
    books.build(" " * (17 << 20))
    assert books.error().sqlstate == "54000"


def compound_file(stream_name):
    header = bytes.fromhex("D0CF11E0A1B11AE1").ljust(30, b"\0") + struct.pack("<H16xI", 9, 0)
    directory = b"".join(n.encode("utf-16-le").ljust(128, b"\0") for n in ("Root", stream_name))
    return header.ljust(512, b"\0") + directory.ljust(512, b"\0")


def test_other_files_are_refused_by_name(books):
    books.save([["a"]])
    for content, message in [
        (books.path.read_bytes()[:-30], "not a workbook"),
        (b"a,b\n1,2\n", "not a workbook"),
        (b"", "it is empty"),
        (compound_file("Workbook"), ".xls format"),
        (compound_file("EncryptedPackage"), "encrypted"),
    ]:
        books.path.write_bytes(content)
        assert message in books.error().message


def random_moment(rng):
    return dt.datetime(1905, 1, 1) + dt.timedelta(milliseconds=rng.randrange(6 * 10**12))


KINDS = [
    (lambda rng: rng.randrange(-(10**15), 10**15), int),
    (lambda rng: round(rng.uniform(-1e6, 1e6), 6), float),
    (lambda rng: "".join(rng.choices("a0 <&>\né😀", k=rng.randint(1, 20))), str),
    (lambda rng: random_moment(rng).date(), dt.date.fromisoformat),
    (random_moment, dt.datetime.fromisoformat),
    (lambda rng: random_moment(rng).time(), dt.time.fromisoformat),
]


def test_random_sheets_come_back_unchanged(books):
    for seed in SEEDS:
        rng = random.Random(seed)
        kinds = rng.choices(KINDS, k=rng.randint(1, 30))
        rows = [[make(rng) if rng.random() < 0.8 else None for make, _ in kinds] for _ in range(40)]
        properties = rng.choice([{}, {"epoch": CALENDAR_MAC_1904}, {"iso_dates": True}])
        books.save([[f"c{i}" for i in range(len(kinds))], *rows], **properties)
        found = [
            [cell and parse(cell) for cell, (_, parse) in zip(row, kinds, strict=True)]
            for row in books.table()[1:]
        ]
        assert found == [row for row in rows if any(cell is not None for cell in row)], seed
