#include "text/csv/file.h"

#include "base/transient.h"

// Text that has just been read should still be in L2 when its cells are.
#define PLAIN_PIECE_BYTES (240 * KIB)

static bool read_input(void *input, uint64_t offset, size_t bytes, char *out, size_t *length,
                       Error *err) {
    return input_read(input, offset, bytes, out, length, err);
}

CsvSource csv_file_source(const CsvFile *file) {
    size_t bytes = file->options->part_bytes;
    // A stream keeps little, so a part is taken from it in one call.
    if (!input_is_stream(file->input))
        bytes = MIN(MIN(bytes, PLAIN_PIECE_BYTES), file_size(file->file));
    return (CsvSource){read_input, file->input, bytes};
}

bool csv_file_fail(const CsvFile *file, uint64_t offset, const char *column, Arena *scratch,
                   Error *err) {
    if (!error_is_about_data(err)) return false;
    uint64_t line, character;
    Error ignored;
    if (!input_locate(file->input, offset, scratch, &line, &character, &ignored)) return false;
    const char *path = file_path(file->file);
    if (column)
        error_context(err, "file \"%s\", line %llu, column \"%s\"", path, (unsigned long long)line,
                      column);
    else
        error_context(err, "file \"%s\", line %llu", path, (unsigned long long)line);
    return false;
}
