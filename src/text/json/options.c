// Reads and checks the options of read_json.
#include "text/json/options.h"

#include "vector/json/scan.h"
#include "vector/text/text_format.h"

enum { DEFAULT_MAP_THRESHOLD = 200, DEFAULT_MAX_KEYS = 4096 };

static bool read_layout(FileOptions *options, JsonLayout *out) {
    static const char *const names[] = {"auto",         "array", "newline_delimited",
                                        "unstructured", "nd",    NULL};
    int choice = -1;
    TRY(option_choice(options, "format", names, &choice));
    if (choice >= 0)
        *out = choice == 0 ? LAYOUT_AUTO : choice == 1 ? LAYOUT_ARRAY : LAYOUT_SEQUENCE;
    return true;
}

static bool read_records(FileOptions *options, JsonRecords *out) {
    const FileOption *option;
    TRY(option_find(options, "records", &option));
    if (!option) return true;
    bool is_text = type_storage(option->value.type) == STORAGE_STRING, has_records = false;
    if (is_text && cursor_is_word(string_cursor(&option->value.as.string), "auto")) return true;
    TRY(option_bool(options, "records", &has_records));
    *out = has_records ? RECORDS_YES : RECORDS_NO;
    return true;
}

static bool read_map_rules(FileOptions *options, JsonOptions *out) {
    out->map_threshold = DEFAULT_MAP_THRESHOLD;
    out->sparse_threshold = 0.1;
    TRY(option_integer(options, "map_inference_threshold", -1, INT64_MAX, &out->map_threshold));
    if (out->map_threshold < 0 || out->map_threshold > UINT16_MAX) out->map_threshold = UINT16_MAX;
    out->max_keys = (uint32_t)MAX(out->map_threshold, DEFAULT_MAX_KEYS);
    return option_real(options, "field_appearance_threshold", 0, 1, "a number from 0 to 1",
                       &out->sparse_threshold);
}

static bool read_time_format(FileOptions *options, const char *names, Arena *arena,
                             const TimeFormat **out, uint64_t *hash) {
    const char *text = "iso";
    TRY(option_text(options, names, &text));
    *hash = hash_bytes(text, strlen(text), *hash);
    if (cursor_is_word(cursor_over(text), "iso")) return true;
    TimeFormat *format = arena_alloc(arena, sizeof *format, options->err);
    *out = format;
    return format && time_format_from_specifiers(cursor_over(text), arena, format, options->err);
}

static bool read_columns(const ReadRequest *request, Arena *arena, JsonOptions *out, Error *err) {
    static const char expected[] = "a struct of type names, such as {'id': 'bigint'}";
    const FileOption *option;
    TRY(option_find(request->options, "columns", &option));
    if (!option) return true;
    TextList types;
    TRY(option_field_texts(request->options, option, expected, &types));
    if (types.count == 0) return option_fail(request->options, option, expected);
    out->column_count = types.count;
    TRY(out->columns = arena_array(arena, out->column_count, sizeof *out->columns, err));
    for (uint32_t i = 0; i < out->column_count; i++) {
        TableColumn *column = &out->columns[i];
        column->name = option->value.type.children[i].name;
        TRY(request->find_type(request->finder_context, types.items[i], &column->type, err));
    }
    return true;
}

// tarn reads every record and takes one of any size, so these have nothing to limit.
static bool accept_limits(FileOptions *options) {
    int64_t limit;
    bool detects;
    return option_integer(options, "sample_size", -1, INT64_MAX, &limit) &&
           option_integer(options, "maximum_sample_files", -1, INT64_MAX, &limit) &&
           option_integer(options, "maximum_object_size", 0, INT64_MAX, &limit) &&
           option_bool(options, "auto_detect", &detects);
}

bool json_options_read(const ReadRequest *request, const char *function, Arena *arena,
                       JsonOptions *out, Error *err) {
    FileOptions *options = request->options;
    TRY(input_options(options, &out->input) && read_layout(options, &out->layout));
    TRY(read_records(options, &out->records) && read_columns(request, arena, out, err));
    TRY(option_bool(options, "ignore_errors", &out->ignores_errors));
    TRY(option_integer(options, "maximum_depth", -1, INT64_MAX, &out->max_depth));
    if (out->max_depth < 0) out->max_depth = INT64_MAX;
    TRY(read_map_rules(options, out) && accept_limits(options));

    uint32_t choices[] = {out->input.compression, out->input.encoding, out->layout,
                          out->ignores_errors, out->max_keys};
    out->survey_hash = hash_bytes(choices, sizeof choices, 0);
    TRY(read_time_format(options, "dateformat date_format", arena, &out->formats.date,
                         &out->survey_hash));
    TRY(read_time_format(options, "timestampformat timestamp_format", arena,
                         &out->formats.timestamp, &out->survey_hash));
    return options_check_used(options, function);
}
