// The options of COPY for CSV and for PostgreSQL's text format.
#include "text/input/input.h"
#include "text/write/csv_rows.h"
#include "text/write/text_writer.h"

typedef struct CsvWriter {
    TextWriter base;
    CsvStyle style;
} CsvWriter;

static bool write_rows(const TextWriter *base, const Batch *batch, bool is_first, Arena *scratch,
                       TextRows out, Error *err) {
    UNUSED(is_first);
    return csv_write_rows(&((const CsvWriter *)base)->style, batch, scratch, out, err);
}

// ---- Options

static bool read_character(FileOptions *options, const char *names, char *out) {
    const FileOption *option;
    const char *text = NULL;
    TRY(option_text(options, names, &text) && option_find(options, names, &option));
    if (!text) return true;
    *out = text[0];
    return strlen(text) <= 1 || option_fail(options, option, "a single one-byte character");
}

static bool read_separators(FileOptions *options, CsvStyle *style) {
    static const char *const spellings[] = {"\\n", "\\r\\n", "\\r", "\n", "\r\n", "\r", NULL};
    enum { NEWLINE_COUNT = 3 };
    int newline = 0;
    TRY(option_text(options, "delimiter delim sep separator", &style->delimiter));
    TRY(option_text(options, "null nullstr", &style->null));
    TRY(option_choice(options, "new_line newline", spellings, &newline));
    style->newline = spellings[NEWLINE_COUNT + newline % NEWLINE_COUNT];
    if (strcmp(style->delimiter, "\\t") == 0) style->delimiter = "\t";

    if (!*style->delimiter) return options_refuse(options, "the delimiter cannot be empty");
    if (strpbrk(style->delimiter, "\r\n") || strpbrk(style->null, "\r\n"))
        return options_refuse(options,
                              "the delimiter and the text for NULL cannot hold a line break");
    return !strstr(style->null, style->delimiter) ||
           options_refuse(options, "the text for NULL cannot hold the delimiter");
}

static bool read_quoting(const WriteRequest *request, Arena *arena, CsvStyle *style, Error *err) {
    FileOptions *options = request->options;
    TRY(read_character(options, "quote", &style->quote));
    style->escape = '\0';
    TRY(read_character(options, "escape", &style->escape));
    if (!style->escape) style->escape = style->quote;
    if (style->quote && (strchr(style->delimiter, style->quote) ||
                         strchr(style->null, style->quote) || strchr("\r\n", style->quote)))
        return options_refuse(
            options,
            "the quote cannot be a line break, or part of the delimiter or the text for NULL");
    bool *forced = arena_array(arena, request->column_count, sizeof *forced, err);
    style->force_quote = forced;
    return forced && write_request_mark_columns(request, "force_quote", forced);
}

// After a backslash, these would mean something else.
static bool check_text_delimiter(const FileOptions *options, const char *delimiter) {
    bool is_taken = strchr("\\.", *delimiter) || ascii_is_digit(*delimiter) ||
                    (*delimiter >= 'a' && *delimiter <= 'z');
    return (!delimiter[1] && !is_taken) ||
           options_refuse(options, "the delimiter of the text format must be one byte, and not a "
                                   "backslash, a full stop, a digit or a small letter");
}

static bool prepare_style(const WriteRequest *request, CsvStyle style, Arena *arena,
                          const void **out, PieceSize *size, Error *err) {
    FileOptions *options = request->options;
    bool has_header = style.suits_guessing, has_bom = false;
    TRY(read_separators(options, &style));
    TRY(style.uses_backslashes ? check_text_delimiter(options, style.delimiter)
                               : read_quoting(request, arena, &style, err));
    TRY(option_bool(options, "header", &has_header) && option_bool(options, "bom", &has_bom));
    TRY(option_bool(options, "escape_formulas", &style.escapes_formulas));
    TRY(input_option_encoding(options, &style.encoding));
    if (style.encoding >= ENCODING_UTF16 || (has_bom && encoding_is_narrow(style.encoding)))
        return options_refuse(options,
                              "the encoding must be utf8, or else latin1 or win1252 without a BOM");

    CsvWriter *writer = arena_alloc(arena, sizeof *writer, err);
    TRY(*out = writer);
    *writer = (CsvWriter){{.write_rows = write_rows, .opening = buffer_new(arena)}, style};
    Buffer *opening = &writer->base.opening;
    if (has_bom) buffer_append_text(opening, "\xEF\xBB\xBF");
    if (has_header) csv_write_header(&style, request->columns, request->column_count, opening);
    if (encoding_is_narrow(style.encoding)) TRY(encoding_narrow(style.encoding, opening, 0, err));
    return text_writer_prepare(&writer->base, request, arena, size, err);
}

// ---- The formats

static bool prepare_csv(const WriteRequest *request, Arena *arena, const void **out,
                        PieceSize *size, Error *err) {
    CsvStyle style = csv_default_style(request->style);
    style.suits_guessing = !request->is_stream;
    return prepare_style(request, style, arena, out, size, err);
}

static bool prepare_tsv(const WriteRequest *request, Arena *arena, const void **out,
                        PieceSize *size, Error *err) {
    CsvStyle style = csv_default_style(request->style);
    style.suits_guessing = !request->is_stream;
    style.delimiter = "\t";
    return prepare_style(request, style, arena, out, size, err);
}

static bool prepare_text(const WriteRequest *request, Arena *arena, const void **out,
                         PieceSize *size, Error *err) {
    CsvStyle style = {
        .delimiter = "\t", .null = "\\N", .uses_backslashes = true, .values = request->style};
    return prepare_style(request, style, arena, out, size, err);
}

const FileWriter csv_writer = {.format = "csv",
                               .extension = ".csv",
                               .allows_repeated_names = true,
                               .prepare = prepare_csv,
                               TEXT_WRITER_FUNCTIONS};
const FileWriter tsv_writer = {.format = "tsv",
                               .extension = ".tsv",
                               .allows_repeated_names = true,
                               .prepare = prepare_tsv,
                               TEXT_WRITER_FUNCTIONS};
const FileWriter postgres_text_writer = {.format = "text",
                                         .extension = ".txt",
                                         .allows_repeated_names = true,
                                         .prepare = prepare_text,
                                         TEXT_WRITER_FUNCTIONS};
