#include "text/copy/options.h"

#include "table/write/file_writer.h"

static bool read_character(FileOptions *options, const char *names, char *out) {
    const FileOption *option;
    const char *text = NULL;
    TRY(option_text(options, names, &text) && option_find(options, names, &option));
    if (!text) return true;
    if (strcmp(text, "\\t") == 0) text = "\t";
    *out = text[0];
    return (strlen(text) == 1 && !strchr("\r\n", *out)) ||
           option_fail(options, option, "a single one-byte character, and no line break");
}

static bool read_header(FileOptions *options, CopyHeader *out) {
    const FileOption *option;
    const char *text = "";
    bool skips = false;
    TRY(option_find(options, "header", &option));
    if (!option) return true;
    if (type_is_text(option->value.type)) TRY(option_text(options, "header", &text));
    bool matches = cursor_is_word(cursor_over(text), "match");
    if (!matches) TRY(option_bool(options, "header", &skips));
    *out = matches ? COPY_MATCH_HEADER : skips ? COPY_SKIP_HEADER : COPY_NO_HEADER;
    return true;
}

static bool read_quoting(FileOptions *options, CopyFormat *format) {
    CopyDialect *dialect = &format->dialect;
    dialect->quote = '"';
    TRY(read_character(options, "quote", &dialect->quote));
    dialect->escape = dialect->quote;
    TRY(read_character(options, "escape", &dialect->escape));
    if (dialect->quote == dialect->delimiter || strchr(dialect->null, dialect->quote))
        return options_refuse(options,
                              "the quote cannot be the delimiter, or be in the text for NULL");
    WriteRequest columns = {
        .columns = format->columns, .column_count = format->column_count, .options = options};
    return write_request_mark_columns(&columns, "force_null", format->force_null) &&
           write_request_mark_columns(&columns, "force_not_null", format->force_not_null);
}

bool copy_refuse_csv_options(FileOptions *options, bool is_binary) {
    static const char *const names[] = {"quote", "escape", "force_quote", "force_null",
                                        "force_not_null"};
    const FileOption *option;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        TRY(option_find(options, names[i], &option));
        if (option)
            return FAIL_AT(options->err, option->position, SQLSTATE_FEATURE_NOT_SUPPORTED,
                           "option \"%s\" is available only in the CSV format", names[i]);
    }
    bool has_header = false;
    TRY(!is_binary || option_bool(options, "header", &has_header));
    return !has_header ||
           FAIL(options->err, SQLSTATE_FEATURE_NOT_SUPPORTED, "the binary format has no header");
}

bool copy_format_read(FileOptions *options, CopyFormat *out) {
    CopyDialect *dialect = &out->dialect;
    bool ignored;
    TRY(option_bool(options, "freeze", &ignored));
    if (out->is_binary || !dialect->is_csv) TRY(copy_refuse_csv_options(options, out->is_binary));
    if (out->is_binary) return true;
    TRY(out->force_null = arena_alloc(options->arena, out->column_count, options->err));
    TRY(out->force_not_null = arena_alloc(options->arena, out->column_count, options->err));
    dialect->null = dialect->is_csv ? "" : "\\N";
    TRY(read_character(options, "delimiter delim sep separator", &dialect->delimiter));
    TRY(option_text(options, "null nullstr", &dialect->null));
    TRY(read_header(options, &out->header));
    dialect->null_length = strlen(dialect->null);
    if (strpbrk(dialect->null, "\r\n") || strchr(dialect->null, dialect->delimiter))
        return options_refuse(options,
                              "the text for NULL cannot hold a line break or the delimiter");
    if (dialect->is_csv) return read_quoting(options, out);
    return !strchr("\\.abcdefghijklmnopqrstuvwxyz0123456789", dialect->delimiter) ||
           options_refuse(options,
                          "in the text format, the delimiter cannot be what an escape may hold");
}
