// The handlers for a worksheet's XML, which pause after each row.
#include "xlsx/sheet.h"

#include "base/stable_sort.h"
#include "xlsx/rich_text.h"

// How a cell's value is stored: its attribute "t".
typedef enum ValueForm {
    VALUE_NUMBER,
    VALUE_SHARED_STRING,
    VALUE_STRING, // Its own, or a formula's result.
    VALUE_BOOLEAN,
    VALUE_ERROR,
    VALUE_ISO_DATE,
} ValueForm;

struct Sheet {
    const Workbook *workbook;
    CellRange range;
    Xml *xml;
    Arena *arena, *row_arena;
    bool has_ended;

    bool is_in_data;
    uint32_t row;
    uint32_t column; // From 1. It is 0 before a row's first cell.
    ARRAY(Cell) cells;
    ValueForm form;
    CellKind format;
    RichText value;
};

static bool fail_attribute(const char *what, const char *value, Error *err) {
    return FAIL(err, SQLSTATE_DATA_CORRUPTED, "invalid %s \"%.100s\"", what, value);
}

// A row or a cell without an address follows the one before.
static bool start_row(Sheet *sheet, const char **attributes, Error *err) {
    const char *address = xml_attribute(attributes, "r");
    sheet->column = 0;
    sheet->row++;
    if (!address) return true;
    TextCursor text = cursor_over(address);
    uint32_t column;
    bool is_valid = cell_take_address(&text, &column, &sheet->row) && cursor_done(&text);
    return (is_valid && column == 0) || fail_attribute("row number", address, err);
}

static bool read_form(const char *type, ValueForm *out, Error *err) {
    static const struct {
        const char *name;
        ValueForm form;
    } types[] = {
        {"s", VALUE_SHARED_STRING}, {"n", VALUE_NUMBER},  {"inlineStr", VALUE_STRING},
        {"str", VALUE_STRING},      {"b", VALUE_BOOLEAN}, {"e", VALUE_ERROR},
        {"d", VALUE_ISO_DATE},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        *out = types[i].form;
        if (xml_is(type, types[i].name)) return true;
    }
    return fail_attribute("cell type", type, err);
}

static bool start_cell(Sheet *sheet, const char **attributes, Error *err) {
    sheet->column++;
    sheet->form = VALUE_NUMBER;
    sheet->value.text.length = 0;
    Int128 style = 0;
    for (; *attributes; attributes += 2) {
        TextCursor text = cursor_over(attributes[1]);
        uint32_t row;
        if (xml_is(attributes[0], "r")) {
            if (!cell_take_address(&text, &sheet->column, &row) || sheet->column == 0)
                return fail_attribute("cell address", attributes[1], err);
        } else if (xml_is(attributes[0], "s")) {
            cursor_take_number(&text, &style);
        } else if (xml_is(attributes[0], "t")) {
            TRY(read_form(attributes[1], &sheet->form, err));
        }
    }
    const Workbook *workbook = sheet->workbook;
    sheet->format = style < workbook->styles.count ? workbook->styles.items[style] : CELL_NUMBER;
    return sheet->column <= SHEET_MAX_COLUMNS ||
           FAIL(err, SQLSTATE_DATA_CORRUPTED, "a row has over %d cells", SHEET_MAX_COLUMNS);
}

static bool start_element(void *context, Xml *xml, const char *name, const char **attributes,
                          Error *err) {
    Sheet *sheet = context;
    if (!sheet->is_in_data)
        sheet->is_in_data = xml_is(name, "sheetData");
    else if (xml_is(name, "c"))
        return start_cell(sheet, attributes, err);
    else if (xml_is(name, "v"))
        xml_collect_text(xml, &sheet->value.text);
    else if (xml_is(name, "row"))
        return start_row(sheet, attributes, err);
    else if (xml_is(name, "is"))
        sheet->value.text.length = 0; // It takes the place of any <v>.
    else
        rich_text_start(&sheet->value, xml, name);
    return true;
}

static bool read_shared_string(const Workbook *workbook, TextCursor text, Cell *cell, Error *err) {
    TextCursor rest = text;
    Int128 index;
    if (cursor_take_number(&rest, &index) == 0 || !cursor_done(&rest) ||
        index >= workbook->strings.count)
        return FAIL(err, SQLSTATE_DATA_CORRUPTED, "there is no shared string \"%.*s\"",
                    QUOTED(text));
    cell->text = workbook->strings.items[index];
    return true;
}

static bool read_value(Sheet *sheet, TextCursor text, Cell *cell, Error *err) {
    switch (sheet->form) {
    case VALUE_NUMBER:
        return cell_read_number(cell, text, sheet->format, sheet->workbook->counts_from_1904,
                                sheet->row_arena, err);
    case VALUE_ISO_DATE: return cell_read_iso(cell, text, sheet->format, err);
    case VALUE_SHARED_STRING: return read_shared_string(sheet->workbook, text, cell, err);
    case VALUE_BOOLEAN:
        cell->kind = CELL_BOOLEAN;
        cell->integer = !cursor_is_word(text, "0") && !cursor_is_word(text, "false");
        return true;
    default:
        cell->kind = sheet->form == VALUE_ERROR ? CELL_ERROR : CELL_TEXT;
        return rich_text_take(&sheet->value, sheet->row_arena, &cell->text, err);
    }
}

static bool end_cell(Sheet *sheet, Error *err) {
    const CellRange *range = &sheet->range;
    Cell cell = {.column = sheet->column - 1, .kind = CELL_TEXT};
    if (cell.column < range->first_column || cell.column > range->last_column ||
        sheet->row < range->first_row || sheet->row > range->last_row)
        return true;
    Buffer *value = &sheet->value.text;
    TRY(buffer_check(value, err));
    if (value->length == 0) return true;
    TextCursor text = cursor_trim((TextCursor){value->data, value->data + value->length});
    if (cursor_done(&text) && sheet->form != VALUE_STRING) return true;

    if (!read_value(sheet, text, &cell, err)) {
        error_context(err, "cell %s%u", column_letters(cell.column).text, sheet->row);
        return false;
    }
    if (cell.kind == CELL_TEXT && cursor_done(&cell.text)) return true;
    return ARRAY_PUSH(sheet->arena, &sheet->cells, cell, err);
}

static bool end_element(void *context, Xml *xml, const char *name, Error *err) {
    Sheet *sheet = context;
    if (!sheet->is_in_data) return true;
    if (xml_is(name, "c")) return end_cell(sheet, err);
    if (xml_is(name, "row") && (sheet->cells.count > 0 || sheet->row > sheet->range.last_row))
        xml_pause(xml);
    sheet->is_in_data = !xml_is(name, "sheetData");
    rich_text_end(&sheet->value, name);
    return true;
}

bool sheet_open(Package *package, const Workbook *workbook, CellRange range, Arena *arena,
                Sheet **out, Error *err) {
    static const XmlHandlers handlers = {start_element, end_element};
    Sheet *sheet = arena_alloc(arena, sizeof *sheet, err);
    TRY(*out = sheet);
    *sheet = (Sheet){.workbook = workbook,
                     .range = range,
                     .arena = arena,
                     .row_arena = arena_child(arena, NULL, err),
                     .value = {.text = buffer_new(arena)}};
    return sheet->row_arena &&
           xml_open(package, workbook->sheet_part, &handlers, sheet, arena, &sheet->xml, err);
}

static int compare_columns(const void *a, const void *b) {
    return (int)((const Cell *)a)->column - (int)((const Cell *)b)->column;
}

// Excel wants a row's cells in order, but other programs do not always oblige.
static void sort_cells(Cell *cells, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        if (cells[i].column >= cells[i - 1].column) continue;
        stable_sort(cells, count, sizeof *cells, compare_columns);
        return;
    }
}

bool sheet_next(Sheet *sheet, SheetRow *out, Error *err) {
    sheet->cells.count = 0;
    arena_reset(sheet->row_arena);
    if (!sheet->has_ended) TRY(xml_run(sheet->xml, &sheet->has_ended, err));
    sheet->has_ended |= sheet->cells.count == 0;
    sort_cells(sheet->cells.items, sheet->cells.count);
    *out = (SheetRow){sheet->row, sheet->cells.items, sheet->cells.count};
    return true;
}
