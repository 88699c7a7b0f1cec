// Reads the options, surveys each file's sheet or finds that in the cache, and types the columns.
#include "xlsx/xlsx.h"

#include <strings.h>

#include "table/surveys.h"
#include "vector/carry.h"
#include "xlsx/source.h"

enum { SURVEY_FORMAT = 0x58534C58 }; // "XLSX"

typedef struct Opening {
    const ReadRequest *request;
    SheetOptions *options;
    bool is_all_text;
    SheetSource *sources;
    ARRAY(SheetColumn) all_columns; // One for each name in any file.
} Opening;

// "B3:F20". An end may lack its row or its column, and "B3" alone runs to the end of the sheet.
static bool parse_range(TextCursor text, SheetOptions *out) {
    uint32_t first_column, first_row, last_column = 0, last_row = 0;
    TRY(cell_take_address(&text, &first_column, &first_row));
    if (cursor_accept(&text, ':')) TRY(cell_take_address(&text, &last_column, &last_row));
    out->fixes_rows = first_row > 0;
    out->fixes_columns = last_column > 0;
    CellRange *range = &out->range;
    if (first_column > 0) range->first_column = first_column - 1;
    if (last_column > 0) range->last_column = last_column - 1;
    if (last_row > 0) range->last_row = last_row;
    range->first_row = first_row;
    return cursor_done(&text) && range->first_column <= range->last_column &&
           range->first_row <= range->last_row;
}

static bool read_options(FileOptions *options, Opening *opening) {
    SheetOptions *out = opening->options;
    const FileOption *option;
    const char *range = NULL;
    out->range = (CellRange){.last_column = SHEET_MAX_COLUMNS - 1, .last_row = UINT32_MAX};
    TRY(option_text(options, "range", &range) && option_find(options, "range", &option));
    if (range && !parse_range(cursor_over(range), out))
        return option_fail(options, option, "a range of cells, such as 'B3:F20'");

    bool has_header = false, ignored;
    TRY(option_bool(options, "header", &has_header) && option_find(options, "header", &option));
    if (option) out->header = has_header ? HEADER_PRESENT : HEADER_ABSENT;
    TRY(option_text(options, "sheet", &out->sheet));
    TRY(option_bool(options, "stop_at_empty", &out->stops_at_empty));
    TRY(option_bool(options, "all_varchar", &opening->is_all_text));
    // Every cell fits its column's type, and an empty column is text.
    TRY(option_bool(options, "ignore_errors", &ignored));
    TRY(option_bool(options, "empty_as_varchar", &ignored));
    return options_check_used(options, xlsx_reader.function);
}

static bool survey_file(void *context, uint32_t index, const Workers *workers, Arena *arena,
                        const void **out, Error *err) {
    const SheetSource *source = (const SheetSource *)context + index;
    SheetSurvey *survey = arena_alloc(arena, sizeof *survey, err);
    TRY(*out = survey);
    return sheet_survey(source->file, source->options, workers->cancelled, arena, survey, err);
}

static bool find_surveys(const Opening *opening, Arena *arena, Error *err) {
    const SheetOptions *options = opening->options;
    uint32_t choices[] = {options->header, options->stops_at_empty, options->fixes_columns};
    uint64_t layout =
        hash_bytes(&options->range, sizeof options->range, hash_bytes(choices, sizeof choices, 0));
    uint64_t sheet = options->sheet ? hash_bytes(options->sheet, strlen(options->sheet), 1) : 0;
    SurveyMethod method = {.format = SURVEY_FORMAT,
                           .options_hash = {layout, sheet},
                           .run = survey_file,
                           .context = opening->sources};
    const void **surveys;
    TRY(surveys_fetch(opening->request, &method, arena, &surveys, err));
    for (uint32_t i = 0; i < opening->request->file_count; i++)
        opening->sources[i].survey = surveys[i];
    return true;
}

// Files mostly have their columns in one order, so the search starts at `position`.
static SheetColumn *find_column(const Opening *opening, const char *name, uint32_t position) {
    for (uint32_t i = 0; i < opening->all_columns.count; i++) {
        SheetColumn *column =
            &opening->all_columns.items[(position + i) % opening->all_columns.count];
        if (strcasecmp(column->name, name) == 0) return column;
    }
    return NULL;
}

static bool gather_columns(Opening *opening, const SheetSurvey *survey, Arena *arena, Error *err) {
    for (uint32_t i = 0; i < survey->column_count; i++) {
        SheetColumn *known = find_column(opening, survey->columns[i].name, i);
        if (known)
            known->kinds |= survey->columns[i].kinds;
        else
            TRY(ARRAY_PUSH(arena, &opening->all_columns, survey->columns[i], err));
    }
    return true;
}

static bool describe_source(const Opening *opening, SheetSource *source, Arena *arena,
                            FileSource *out, Error *err) {
    const SheetSurvey *survey = source->survey;
    TRY(source->columns = arena_array(arena, survey->column_count, sizeof *source->columns, err));
    for (uint32_t i = 0; i < survey->column_count; i++) {
        const char *name = survey->columns[i].name;
        uint32_t kinds = opening->is_all_text ? CELL_TEXT : find_column(opening, name, i)->kinds;
        source->columns[i] = (TableColumn){.name = name, .type = cell_column_type(kinds)};
    }
    RowwiseSource rowwise = {.ops = &sheet_source_ops,
                             .source = source,
                             .part_count = survey->row_count > 0,
                             .row_count = survey->row_count};
    *out = (FileSource){.columns = source->columns,
                        .column_count = survey->column_count,
                        .rowwise = arena_copy(arena, &rowwise, sizeof rowwise, err)};
    return out->rowwise != NULL;
}

static bool open_xlsx(const ReadRequest *request, Arena *arena, FileSource *out, Error *err) {
    uint32_t count = request->file_count;
    Opening opening = {.request = request};
    TRY(opening.options = arena_alloc(arena, sizeof *opening.options, err));
    TRY(read_options(request->options, &opening));
    TRY(opening.sources = arena_array(arena, count, sizeof *opening.sources, err));
    for (uint32_t i = 0; i < count; i++)
        opening.sources[i] = (SheetSource){.file = request->files[i],
                                           .options = opening.options,
                                           .cancelled = request->workers.cancelled,
                                           .keeps_errors = opening.is_all_text};
    TRY(find_surveys(&opening, arena, err));

    for (uint32_t i = 0; i < count; i++)
        TRY(gather_columns(&opening, opening.sources[i].survey, arena, err));
    for (uint32_t i = 0; i < count; i++)
        TRY(describe_source(&opening, &opening.sources[i], arena, &out[i], err));
    for (uint32_t i = 0; i < count; i++)
        if (opening.sources[i].survey->ends_with_totals)
            return surveys_note_totals(request, i, "a range that ends above it", err);
    return true;
}

// A survey holds the workbook's shared text, so it is made again instead of being sent. The types
// are sent, since the other files had a say in them.
static bool carry_xlsx(Crate *crate, const ReadRequest *request, FileSource *sources,
                       PartRange *parts) {
    UNUSED(parts);
    if (crate_is_reading(crate)) TRY(open_xlsx(request, crate->arena, sources, crate->err));
    for (const FileSource *file = sources; file < sources + request->file_count; file++) {
        const SheetSource *source = file->rowwise->source;
        for (uint32_t i = 0; i < file->column_count; i++)
            TRY(crate_type(crate, &source->columns[i].type));
    }
    return true;
}

const FileReader xlsx_reader = {.function = "read_xlsx", .open = open_xlsx, .carry = carry_xlsx};
