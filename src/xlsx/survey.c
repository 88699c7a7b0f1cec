// Holds a sheet's opening rows until the header is found, and then notes the kinds of all the
// cells.
#include "xlsx/survey.h"

#include "table/name_set.h"
#include "text/spelling/totals.h"
#include "xlsx/sample.h"

enum { HEADER_SEARCH_ROWS = 32 };

typedef struct Surveyor {
    const SheetOptions *options;
    Arena *arena, *work;
    SheetSurvey *result;
    SheetColumn *columns; // For every column that a sheet can have.
    uint32_t last_row;    // Of the table so far, or 0.
    bool has_stopped;
} Surveyor;

bool sheet_fail(const File *file, const Workbook *workbook, Error *err) {
    if (error_is(err, SQLSTATE_QUERY_CANCELED)) return false;
    if (workbook->sheet_name)
        error_context(err, "file \"%s\", sheet \"%s\"", file_path(file), workbook->sheet_name);
    else
        error_context(err, "file \"%s\"", file_path(file));
    return false;
}

static bool keep_row(SheetRow *row, Arena *arena, Error *err) {
    Cell *cells = arena_copy(arena, row->cells, row->count * sizeof *cells, err);
    TRY(row->cells = cells);
    for (Cell *cell = cells; cell < cells + row->count; cell++) {
        if (!(cell->kind & (CELL_TEXT | CELL_ERROR))) continue;
        size_t length = cursor_left(&cell->text);
        TRY(cell->text.at = arena_text(arena, cell->text.at, length, err));
        cell->text.end = cell->text.at + length;
    }
    return true;
}

static bool take_header(Surveyor *surveyor, const SheetRow *row, Error *err) {
    surveyor->last_row = row->number;
    for (const Cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        Datum datum;
        TRY(cell_convert(cell, type_of(TYPE_TEXT), surveyor->work, &datum, err));
        TextCursor name = cursor_trim(string_cursor(&datum.string));
        if (cursor_done(&name)) continue;
        TRY(surveyor->columns[cell->column].name =
                arena_text(surveyor->arena, name.at, cursor_left(&name), err));
    }
    return true;
}

static void take_row(Surveyor *surveyor, const SheetRow *row) {
    bool follows_gap = surveyor->last_row > 0 && row->number > surveyor->last_row + 1;
    surveyor->has_stopped |= row->count == 0 || (follows_gap && surveyor->options->stops_at_empty);
    if (surveyor->has_stopped) return;
    surveyor->last_row = row->number;
    surveyor->result->row_count++;
    surveyor->result->ends_with_totals =
        row->count > 1 && row->cells->kind == CELL_TEXT && totals_label_opens(row->cells->text);
    for (const Cell *cell = row->cells; cell < row->cells + row->count; cell++)
        surveyor->columns[cell->column].kinds |= cell->kind;
}

static bool take_opening_rows(Surveyor *surveyor, Sheet *sheet, Error *err) {
    const SheetOptions *options = surveyor->options;
    SheetRow rows[HEADER_SEARCH_ROWS];
    uint32_t count = 0;
    for (; count < COUNT_OF(rows); count++) {
        TRY(sheet_next(sheet, &rows[count], err));
        if (rows[count].count == 0) break;
        TRY(keep_row(&rows[count], surveyor->work, err));
    }

    uint32_t next = 0;
    if (options->header != HEADER_ABSENT && count > 0) {
        Sample sample;
        TRY(sheet_sample(rows, count, surveyor->work, &sample, err));
        TableStart start = header_find(&sample, !options->fixes_rows);
        next = start.row;
        if (start.has_header || options->header == HEADER_PRESENT)
            TRY(take_header(surveyor, &rows[next++], err));
    }
    surveyor->result->skipped_rows = next;
    for (; next < count; next++)
        take_row(surveyor, &rows[next]);
    return true;
}

// A column without a name takes its letters.
static bool name_columns(SheetSurvey *survey, Arena *arena, Error *err) {
    const char **names = arena_array(arena, survey->column_count, sizeof *names, err);
    TRY(names);
    for (uint32_t i = 0; i < survey->column_count; i++) {
        names[i] = survey->columns[i].name;
        if (names[i]) continue;
        TRY(names[i] =
                arena_format(arena, err, "%s", column_letters(survey->first_column + i).text));
    }
    TRY(names_make_unique(names, survey->column_count, arena, err));
    for (uint32_t i = 0; i < survey->column_count; i++)
        survey->columns[i].name = names[i];
    return true;
}

static bool is_blank(const SheetColumn *column) {
    return !column->name && column->kinds == 0;
}

static bool settle_columns(const Surveyor *surveyor, Error *err) {
    SheetSurvey *result = surveyor->result;
    uint32_t first = surveyor->options->range.first_column;
    uint32_t last = surveyor->options->range.last_column;
    if (!surveyor->options->fixes_columns) {
        while (last > first && is_blank(&surveyor->columns[last]))
            last--;
        while (first < last && is_blank(&surveyor->columns[first]))
            first++;
    }
    result->first_column = first;
    result->column_count = last - first + 1;
    TRY(result->columns = arena_copy(surveyor->arena, &surveyor->columns[first],
                                     result->column_count * sizeof *result->columns, err));
    return name_columns(result, surveyor->arena, err);
}

static bool run(Surveyor *surveyor, File *file, const atomic_bool *cancelled, Error *err) {
    Arena *work = surveyor->work;
    Workbook *workbook = &surveyor->result->workbook;
    Package *package;
    Sheet *sheet;
    TRY(package_open(file, cancelled, work, &package, err));
    TRY(workbook_read(package, surveyor->options->sheet, surveyor->arena, work, workbook, err));
    TRY(sheet_open(package, workbook, surveyor->options->range, work, &sheet, err));
    TRY(surveyor->columns = arena_array(work, SHEET_MAX_COLUMNS, sizeof *surveyor->columns, err));
    TRY(take_opening_rows(surveyor, sheet, err));
    while (!surveyor->has_stopped) {
        SheetRow row;
        TRY(sheet_next(sheet, &row, err));
        take_row(surveyor, &row);
    }
    return settle_columns(surveyor, err);
}

bool sheet_survey(File *file, const SheetOptions *options, const atomic_bool *cancelled,
                  Arena *arena, SheetSurvey *out, Error *err) {
    *out = (SheetSurvey){0};
    Arena work;
    arena_init(&work, arena->account);
    Surveyor surveyor = {.options = options, .arena = arena, .work = &work, .result = out};
    bool is_done = run(&surveyor, file, cancelled, err);
    arena_release(&work);
    return is_done || sheet_fail(file, &out->workbook, err);
}
