#include "text/csv/options.h"

#include "text/csv/splitter.h"
#include "vector/text/text_format.h"

// A buffer for a part stays under 1 MiB, beyond which the pool needs a whole free block for it.
#define DEFAULT_PART_BYTES (960 * KIB)
#define DEFAULT_MAX_ROW_BYTES (64 * MIB)

static bool fail_option(FileOptions *options, const char *names, const char *expected) {
    const FileOption *option;
    return option_find(options, names, &option) && option_fail(options, option, expected);
}

static bool read_character(FileOptions *options, const char *names, char *out, bool *is_given) {
    const char *text = NULL;
    TRY(option_text(options, names, &text));
    if (!text) return true;
    if (strlen(text) > 1 || csv_is_line_end(*text))
        return fail_option(options, names, "one ASCII character, or empty");
    *out = *text;
    if (is_given) *is_given = true;
    return true;
}

static bool read_dialect(FileOptions *options, CsvOptions *out) {
    static const char names[] = "delim sep delimiter separator";
    CsvDialect *dialect = &out->dialect;
    *dialect = (CsvDialect){.delimiter = ",", .quote = '"', .trims = true};
    const char *delimiter = NULL;
    TRY(option_text(options, names, &delimiter));
    TRY(read_character(options, "quote", &dialect->quote, &out->has_quote));
    TRY(read_character(options, "escape", &dialect->escape, &out->has_escape));
    TRY(read_character(options, "comment", &dialect->comment, NULL));
    TRY(option_bool(options, "trim", &dialect->trims));
    if (dialect->comment && dialect->comment == dialect->quote)
        return fail_option(options, "comment", "different from the quote");
    if (!delimiter) return true;

    if (strcmp(delimiter, "\\t") == 0) delimiter = "\t";
    if (strlen(delimiter) > CSV_MAX_DELIMITER_BYTES || strpbrk(delimiter, "\r\n"))
        return fail_option(options, names, "up to four bytes, with no line end");
    if ((dialect->quote && strchr(delimiter, dialect->quote)) ||
        (dialect->comment && strchr(delimiter, dialect->comment)))
        return fail_option(options, names, "different from the quote and the comment");
    memcpy(dialect->delimiter, delimiter, strlen(delimiter) + 1);
    out->has_delimiter = true;
    return true;
}

static bool read_layout(FileOptions *options, CsvOptions *out) {
    const FileOption *header;
    bool detects = true, has_header = false;
    TRY(option_bool(options, "auto_detect", &detects));
    TRY(option_find(options, "header", &header) && option_bool(options, "header", &has_header));
    if (header || !detects) out->header = has_header ? HEADER_PRESENT : HEADER_ABSENT;
    out->skipped_lines = detects ? -1 : 0;
    TRY(option_integer(options, "skip", 0, INT64_MAX, &out->skipped_lines));
    if (!detects) out->has_delimiter = out->has_quote = out->has_escape = true;

    bool is_strict = true;
    TRY(option_bool(options, "strict_mode", &is_strict));
    out->pads_rows = !is_strict;
    TRY(option_bool(options, "null_padding", &out->pads_rows));
    TRY(option_bool(options, "keep_empty_rows", &out->keeps_empty_rows));
    return option_bool(options, "ignore_errors", &out->ignores_errors);
}

static bool read_limits(FileOptions *options, CsvOptions *out) {
    int64_t row_bytes = DEFAULT_MAX_ROW_BYTES, part_bytes = DEFAULT_PART_BYTES;
    TRY(option_integer(options, "max_line_size maximum_line_size", 1, INT64_MAX, &row_bytes));
    TRY(option_integer(options, "buffer_size", 1, INT64_MAX, &part_bytes));
    out->max_row_bytes = MIN((size_t)row_bytes, CSV_MAX_ROW_BYTES);
    out->part_bytes = MIN((size_t)part_bytes, DEFAULT_PART_BYTES);

    // DuckDB needs these to sample more, or to be told what tarn accepts anyway.
    static const char *const needless[] = {"sample_size", "files_to_sniff", "parallel", "new_line"};
    const FileOption *ignored;
    for (size_t i = 0; i < COUNT_OF(needless); i++)
        TRY(option_find(options, needless[i], &ignored));
    return true;
}

// ---- Names and types

static bool declare(const ReadRequest *request, const char *name, const char *type_text,
                    Arena *arena, CsvOptions *out, Error *err) {
    DeclaredType declared = {.name = name};
    TRY(request->find_type(request->finder_context, type_text, &declared.type, err));
    return ARRAY_PUSH(arena, &out->types, declared, err);
}

static bool declare_fields(const ReadRequest *request, const FileOption *option, bool by_position,
                           Arena *arena, CsvOptions *out, Error *err) {
    TextList types;
    TRY(option_field_texts(request->options, option, "a struct such as {'id': 'bigint'}", &types));
    for (uint32_t i = 0; i < types.count; i++) {
        const char *name = option->value.type.children[i].name;
        TRY(declare(request, by_position ? NULL : name, types.items[i], arena, out, err));
        if (by_position) TRY(ARRAY_PUSH(arena, &out->names, name, err));
    }
    return true;
}

static bool read_columns(const ReadRequest *request, Arena *arena, CsvOptions *out, Error *err) {
    static const char type_names[] = "types dtypes column_types";
    FileOptions *options = request->options;
    const FileOption *columns, *types;
    TRY(option_bool(options, "all_varchar", &out->all_text));
    TRY(option_bool(options, "normalize_names", &out->normalizes_names));
    TRY(option_text_list(options, "names column_names", &out->names));
    TRY(option_find(options, "columns", &columns) && option_find(options, type_names, &types));
    if (columns) {
        if (types || out->names.count > 0)
            return option_fail(options, columns, "given without names and types");
        TRY(declare_fields(request, columns, true, arena, out, err));
        out->column_count = out->names.count;
        return true;
    }
    if (types && types->value.type.id == TYPE_STRUCT)
        return declare_fields(request, types, false, arena, out, err);
    TextList list = {0};
    TRY(option_text_list(options, type_names, &list));
    for (uint32_t i = 0; i < list.count; i++)
        TRY(declare(request, NULL, list.items[i], arena, out, err));
    return true;
}

// ---- How values are spelt

// A format such as %d/%m/%Y also settles the order in dates that are spelt otherwise.
static void note_date_order(const TimeFormat *format, CsvOptions *out) {
    for (size_t i = 0; i < format->count && out->date_readings == READ_DATE; i++) {
        TimePart part = format->items[i].part;
        if (part == PART_YEAR || part == PART_SIGNED_YEAR || part == PART_MONTH_NAME) return;
        if (part == PART_DAY) out->date_readings = READ_DAY_FIRST;
        if (part == PART_MONTH) out->date_readings = READ_MONTH_FIRST;
    }
}

static bool read_time_format(FileOptions *options, const char *names, Arena *arena,
                             const TimeFormat **found, CsvOptions *out, Error *err) {
    const char *text = NULL;
    TRY(option_text(options, names, &text));
    if (!text || strcasecmp(text, "auto") == 0 || strcasecmp(text, "iso") == 0) return true;
    if (!strchr(text, '%')) return fail_option(options, names, "a format such as '%d/%m/%Y'");
    TimeFormat *format = arena_alloc(arena, sizeof *format, err);
    TRY(format && time_format_from_specifiers(cursor_over(text), arena, format, err));
    note_date_order(format, out);
    *found = format;
    return true;
}

static bool read_spelling(FileOptions *options, Arena *arena, CsvOptions *out, Error *err) {
    out->quoted_nulls = true;
    TRY(option_text_list(options, "nullstr null", &out->nulls));
    TRY(option_bool(options, "allow_quoted_nulls", &out->quoted_nulls));
    const FileOption *given;
    TRY(option_find(options, "allow_quoted_nulls", &given));
    out->has_quoted_nulls = given != NULL;

    TRY(read_character(options, "decimal_separator", &out->point, NULL));
    if (out->point && out->point != '.' && out->point != ',')
        return fail_option(options, "decimal_separator", "'.' or ','");
    TRY(option_text(options, "thousands", &out->spelling.thousands));
    const char *thousands = out->spelling.thousands;
    if (thousands && (*thousands == '.' || *thousands == ',')) {
        if (out->point == *thousands)
            return fail_option(options, "thousands", "different from the decimal separator");
        out->point = *thousands == '.' ? ',' : '.';
    }

    TimeFormats *times = &out->spelling.times;
    out->date_readings = READ_DATE;
    TRY(read_time_format(options, "dateformat date_format", arena, &times->date, out, err));
    return read_time_format(options, "timestampformat timestamp_format", arena, &times->timestamp,
                            out, err);
}

static bool take_fingerprint(const FileOptions *options, Arena *arena, CsvOptions *out,
                             Error *err) {
    Buffer text = buffer_new(arena);
    for (uint32_t i = 0; i < options->list.count; i++) {
        const FileOption *option = &options->list.items[i];
        Type type = option->value.type;
        buffer_append(&text, option->name, strlen(option->name) + 1);
        for (uint32_t field = 0; type.id == TYPE_STRUCT && field < type.child_count; field++)
            buffer_append(&text, type.children[field].name, strlen(type.children[field].name) + 1);
        if (!option->value.is_null) text_format(type, &option->value.as, NULL, &text);
        buffer_append_char(&text, '\0');
    }
    TRY(buffer_text(&text, err));
    for (size_t i = 0; i < COUNT_OF(out->fingerprint); i++)
        out->fingerprint[i] = hash_bytes(text.data, text.length, hash_word(i + 1));
    return true;
}

bool csv_options_read(const ReadRequest *request, Arena *arena, CsvOptions *out, Error *err) {
    FileOptions *options = request->options;
    *out = (CsvOptions){0};
    TRY(read_dialect(options, out) && read_layout(options, out));
    TRY(read_columns(request, arena, out, err) && read_spelling(options, arena, out, err));
    TRY(input_options(options, &out->input) && read_limits(options, out));
    return options_check_used(options, "read_csv") && take_fingerprint(options, arena, out, err);
}
