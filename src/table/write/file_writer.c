#include "table/write/file_writer.h"

#include <strings.h>

bool write_request_find_column(const WriteRequest *request, const char *option, const char *name,
                               uint32_t *out, Error *err) {
    for (*out = 0; *out < request->column_count; ++*out)
        if (strcmp(request->columns[*out].name, name) == 0) return true;
    for (*out = 0; *out < request->column_count; ++*out)
        if (strcasecmp(request->columns[*out].name, name) == 0) return true;
    return FAIL(err, SQLSTATE_UNDEFINED_COLUMN,
                "option \"%s\" names column \"%s\", which is not among those written", option,
                name);
}

bool write_request_mark_columns(const WriteRequest *request, const char *option, bool *marks) {
    TextList names = {0};
    TRY(option_text_list(request->options, option, &names));
    if (names.count == 1 && strcmp(names.items[0], "*") == 0) {
        memset(marks, true, request->column_count);
        return true;
    }
    for (uint32_t i = 0; i < names.count; i++) {
        uint32_t column;
        TRY(write_request_find_column(request, option, names.items[i], &column,
                                      request->options->err));
        marks[column] = true;
    }
    return true;
}

size_t batch_bytes(const Batch *batch) {
    size_t bytes = 0;
    for (uint32_t i = 0; i < batch->column_count; i++) {
        const Vector *column = &batch->columns[i];
        bytes += column->value_count * type_width(column->type);
        if (type_storage(column->type) != STORAGE_STRING) continue;
        for (uint32_t row = 0; row < column->value_count; row++)
            bytes += ((const String *)column->values)[row].length;
    }
    return bytes;
}
