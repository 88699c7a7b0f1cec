// Each cell names its row, which a piece does not know until its turn comes. So a piece is only a
// copy of its batches, and the sheet is written as they are appended.
#include "xlsx/write/writer.h"

#include "base/utf8.h"
#include "xlsx/write/archive.h"
#include "xlsx/write/cells.h"

enum { MAX_ROWS = 1048576, MAX_COLUMNS = 16384, MAX_SHEET_NAME_CHARACTERS = 31 };
enum { PIECE_BYTES = 256 * KIB, XML_BYTES_HELD = 64 * KIB };

#define DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n"
#define SCHEMAS "http://schemas.openxmlformats.org/"
#define MAIN_NAMESPACE " xmlns=\"" SCHEMAS "spreadsheetml/2006/main\""
#define RELATIONSHIP_TYPES SCHEMAS "officeDocument/2006/relationships"
#define RELATIONSHIPS "<Relationships xmlns=\"" SCHEMAS "package/2006/relationships\">"
#define RELATIONSHIP(type, target)                                                                 \
    "<Relationship Id=\"" type "\" Type=\"" RELATIONSHIP_TYPES "/" type "\" Target=\"" target "\"" \
    "/>"
#define CONTENT_TYPE(part, type)                                                                   \
    "<Override PartName=\"/xl/" part "\" ContentType=\"application/"                               \
    "vnd.openxmlformats-officedocument.spreadsheetml." type "+xml\"/>"
#define CELL_FORMAT(number_format, font)                                                           \
    "<xf numFmtId=\"" #number_format "\" fontId=\"" #font "\" fillId=\"0\" borderId=\"0\""         \
    " xfId=\"0\" applyNumberFormat=\"1\" applyFont=\"1\"/>"

// clang-format off
static const struct {
    const char *name, *xml;
} fixed_parts[] = {
    {"[Content_Types].xml",
     "<Types xmlns=\"" SCHEMAS "package/2006/content-types\">"
     "<Default Extension=\"rels\""
     " ContentType=\"application/vnd.openxmlformats-package.relationships+xml\"/>"
     "<Default Extension=\"xml\" ContentType=\"application/xml\"/>"
     CONTENT_TYPE("workbook.xml", "sheet.main")
     CONTENT_TYPE("worksheets/sheet1.xml", "worksheet")
     CONTENT_TYPE("styles.xml", "styles")
     "</Types>"},
    {"_rels/.rels",
     RELATIONSHIPS RELATIONSHIP("officeDocument", "xl/workbook.xml") "</Relationships>"},
    {"xl/_rels/workbook.xml.rels",
     RELATIONSHIPS RELATIONSHIP("worksheet", "worksheets/sheet1.xml")
     RELATIONSHIP("styles", "styles.xml") "</Relationships>"},
    {"xl/styles.xml",
     "<styleSheet" MAIN_NAMESPACE "><numFmts count=\"3\">"
     "<numFmt numFmtId=\"164\" formatCode=\"yyyy-mm-dd\"/>"
     "<numFmt numFmtId=\"165\" formatCode=\"hh:mm:ss\"/>"
     "<numFmt numFmtId=\"166\" formatCode=\"yyyy-mm-dd hh:mm:ss\"/></numFmts>"
     "<fonts count=\"2\"><font><sz val=\"11\"/><name val=\"Calibri\"/></font>"
     "<font><b/><sz val=\"11\"/><name val=\"Calibri\"/></font></fonts>"
     "<fills count=\"2\"><fill><patternFill patternType=\"none\"/></fill>"
     "<fill><patternFill patternType=\"gray125\"/></fill></fills>"
     "<borders count=\"1\"><border/></borders>"
     "<cellStyleXfs count=\"1\"><xf/></cellStyleXfs><cellXfs count=\"5\">"
     CELL_FORMAT(0, 0) CELL_FORMAT(0, 1) CELL_FORMAT(164, 0) CELL_FORMAT(165, 0) CELL_FORMAT(166, 0)
     "</cellXfs><cellStyles count=\"1\"><cellStyle name=\"Normal\" xfId=\"0\" builtinId=\"0\"/>"
     "</cellStyles></styleSheet>"},
};
// clang-format on

typedef struct BookWriter {
    const Field *columns;
    uint32_t column_count;
    const char *sheet;
    bool has_header;
    const TimeZone *zone;
} BookWriter;

typedef struct Piece {
    uint32_t count;
    Batch batches[];
} Piece;

typedef struct Book {
    Archive *archive;
    CellWriter cells;
} Book;

static bool is_sheet_name(const char *name) {
    size_t length = strlen(name);
    for (size_t i = 0; i < length; i++)
        TRY((uint8_t)name[i] >= ' ' && !strchr("[]:*?/\\", name[i]));
    return length > 0 && utf8_count_characters(name, length) <= MAX_SHEET_NAME_CHARACTERS &&
           name[0] != '\'' && name[length - 1] != '\'';
}

static bool prepare(const WriteRequest *request, Arena *arena, const void **out, PieceSize *size,
                    Error *err) {
    BookWriter *writer = arena_alloc(arena, sizeof *writer, err);
    TRY(*out = writer);
    *writer =
        (BookWriter){request->columns, request->column_count, "Sheet1", true, request->style.zone};
    *size = (PieceSize){.rows = UINT64_MAX, .bytes = PIECE_BYTES};
    TRY(option_bool(request->options, "header", &writer->has_header) &&
        option_text(request->options, "sheet", &writer->sheet));
    if (!is_sheet_name(writer->sheet)) {
        error_set(err, 0, SQLSTATE_INVALID_PARAMETER_VALUE, "\"%s\" cannot name a sheet",
                  writer->sheet);
        error_hint(err, "Use 1 to 31 characters, none of []:*?/\\, and no ' at either end.");
        return false;
    }
    return request->column_count <= MAX_COLUMNS ||
           FAIL(err, SQLSTATE_TOO_MANY_COLUMNS, "a sheet can have at most %d columns", MAX_COLUMNS);
}

static bool encode(const void *writer, const Batch *batches, uint32_t count, Arena *scratch,
                   Arena *arena, void **out, Error *err) {
    UNUSED(writer), UNUSED(scratch);
    Piece *piece = *out = arena_alloc(arena, sizeof *piece + count * sizeof(Batch), err);
    TRY(piece);
    for (; piece->count < count; piece->count++)
        TRY(batch_copy(&batches[piece->count], arena, &piece->batches[piece->count], err));
    return true;
}

// ---- The sheet

static bool begin_row(Book *book, Error *err) {
    if (book->cells.row == MAX_ROWS) {
        error_set(err, 0, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "a sheet can have at most %d rows",
                  MAX_ROWS);
        error_hint(err, "Write CSV or Parquet, or split the rows with PARTITION_BY.");
        return false;
    }
    buffer_format(&book->cells.xml, "<row r=\"%u\">", ++book->cells.row);
    book->cells.column = 0;
    return true;
}

static bool end_row(Book *book, Error *err) {
    Buffer *xml = &book->cells.xml;
    buffer_append_text(xml, "</row>");
    return xml->length < XML_BYTES_HELD || archive_write(book->archive, xml, err);
}

// A date that does not fit its column is shown as ####.
static size_t column_width(const Field *column) {
    enum { USUAL = 12, WIDE = 20, WIDEST = 50, MARGIN = 2 };
    bool is_wide = type_is_timestamp(column->type) || type_storage(column->type) == STORAGE_STRING;
    size_t name = utf8_count_characters(column->name, strlen(column->name)) + MARGIN;
    return MAX(is_wide ? WIDE : USUAL, MIN(name, WIDEST));
}

static bool begin_sheet(const BookWriter *writer, Book *book, Error *err) {
    Buffer *xml = &book->cells.xml;
    buffer_append_text(xml, "<worksheet" MAIN_NAMESPACE ">");
    for (uint32_t i = 0; i < writer->column_count; i++)
        buffer_format(xml, "%s<col min=\"%u\" max=\"%u\" width=\"%zu\" customWidth=\"1\"/>%s",
                      i == 0 ? "<cols>" : "", i + 1, i + 1, column_width(&writer->columns[i]),
                      i + 1 == writer->column_count ? "</cols>" : "");
    buffer_append_text(xml, "<sheetData>");
    if (!writer->has_header) return true;
    TRY(begin_row(book, err));
    for (CellWriter *cells = &book->cells; cells->column < writer->column_count; cells->column++)
        TRY(cell_write_text(cells, cursor_over(writer->columns[cells->column].name), STYLE_HEADER,
                            err));
    return end_row(book, err);
}

static bool append(void *file, const void *context, Error *err) {
    Book *book = file;
    const Piece *piece = context;
    for (const Batch *batch = piece->batches; batch < piece->batches + piece->count; batch++) {
        for (uint32_t row = 0; row < batch->row_count; row++) {
            TRY(begin_row(book, err));
            for (; book->cells.column < batch->column_count; book->cells.column++) {
                Value value = vector_get(&batch->columns[book->cells.column], row);
                TRY(cell_write_value(&book->cells, &value, err));
            }
            TRY(end_row(book, err));
        }
    }
    return true;
}

// ---- The workbook

// What is left of the part before it is written first.
static bool begin_part(Book *book, const char *name, Error *err) {
    Buffer *xml = &book->cells.xml;
    TRY(buffer_check(xml, err) && (xml->length == 0 || archive_write(book->archive, xml, err)));
    buffer_append_text(xml, DECLARATION);
    return archive_add_entry(book->archive, name, err);
}

static bool begin_file(const void *context, Output *output, Arena *arena, void **file, Error *err) {
    const BookWriter *writer = context;
    Book *book = *file = arena_alloc(arena, sizeof *book, err);
    TRY(book && archive_begin(output, arena, &book->archive, err));
    book->cells = (CellWriter){buffer_new(arena), buffer_new(arena), writer->zone};
    Buffer *xml = &book->cells.xml;
    for (size_t i = 0; i < COUNT_OF(fixed_parts); i++) {
        TRY(begin_part(book, fixed_parts[i].name, err));
        buffer_append_text(xml, fixed_parts[i].xml);
    }
    TRY(begin_part(book, "xl/workbook.xml", err));
    buffer_append_text(xml, "<workbook" MAIN_NAMESPACE " xmlns:r=\"" RELATIONSHIP_TYPES "\">"
                            "<sheets><sheet name=\"");
    cell_escape_text(cursor_over(writer->sheet), xml);
    buffer_append_text(xml, "\" sheetId=\"1\" r:id=\"worksheet\"/></sheets></workbook>");
    return begin_part(book, "xl/worksheets/sheet1.xml", err) && begin_sheet(writer, book, err);
}

static bool end_file(void *file, Error *err) {
    Book *book = file;
    buffer_append_text(&book->cells.xml, "</sheetData></worksheet>");
    return archive_write(book->archive, &book->cells.xml, err) && archive_end(book->archive, err);
}

const FileWriter xlsx_writer = {.allows_repeated_names = true,
                                .format = "xlsx",
                                .extension = ".xlsx",
                                .prepare = prepare,
                                .encode = encode,
                                .begin_file = begin_file,
                                .append = append,
                                .end_file = end_file};
