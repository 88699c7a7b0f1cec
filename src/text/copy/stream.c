#include "text/copy/stream.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "table/scan_filter.h"
#include "text/copy/binary.h"
#include "text/csv/convert.h"
#include "vector/text/fixed_text.h"

#define PART_BYTES (512 * KIB)
#define READ_BYTES (1 * MIB)
#define MAX_ROW_BYTES (1024 * MIB)

struct CopyStream {
    Table table;
    CopyFormat format;
    CopySource source;
    TextStyle style;
    Arena *arena;

    Buffer text;
    size_t taken_bytes;    // Of `text`: the stretch. The rest belongs to the next one.
    uint64_t lines_before; // The stretch. In the binary format, a row counts as a line.
    uint64_t taken_rows;   // Only in the binary format.
    bool has_ended, is_past_header;
    ARRAY(TextCursor) parts;
};

typedef struct Scan {
    const CopyStream *stream;
    const ScanRequest *request;
} Scan;

typedef struct Cursor {
    Scan scan;
    TextCursor text; // What is left of the part.
    Filter *filter;
    CopyCell *row;
    TextCursor *cells; // Column after column, each with room for a batch.
    const char **row_starts;
} Cursor;

// ---- Errors

// From the start of the stretch.
static uint64_t count_lines(const CopyStream *stream, const char *end) {
    TextCursor text = {stream->text.data, end};
    uint64_t count = 0;
    if (stream->format.is_binary) {
        copy_binary_skip_rows(&text, end, stream->format.column_count, &count);
        return count;
    }
    for (; text.at < end; text.at++)
        count += *text.at == '\n';
    return count;
}

// `column` may be NULL.
static bool fail_at(const CopyStream *stream, const char *at, const char *column, Error *err) {
    uint64_t line = stream->lines_before + count_lines(stream, at) + 1;
    if (column)
        error_context(err, "\"%s\", line %" PRIu64 ", column \"%s\"", stream->source.label, line,
                      column);
    else
        error_context(err, "\"%s\", line %" PRIu64, stream->source.label, line);
    return false;
}

static bool split_row(const CopyStream *stream, TextCursor *text, Arena *scratch, CopyCell *cells,
                      Error *err) {
    const CopyFormat *format = &stream->format;
    const char *start = text->at;
    uint32_t count;
    if (copy_row_split(&format->dialect, text, scratch, cells, format->column_count, &count, err)) {
        if (count == format->column_count) return true;
        if (count > format->column_count)
            error_set(err, 0, SQLSTATE_BAD_COPY_FILE_FORMAT,
                      "extra data after last expected column");
        else
            error_set(err, 0, SQLSTATE_BAD_COPY_FILE_FORMAT, "missing data for column \"%s\"",
                      format->columns[count].name);
    }
    return fail_at(stream, start, NULL, err);
}

// ---- Scanning a stretch

static bool begin_scan(const Table *table, const ScanRequest *request, Arena *arena, void **out,
                       uint64_t *morsel_count, Error *err) {
    Scan scan = {(const CopyStream *)table, request};
    *morsel_count = scan.stream->parts.count;
    return (*out = arena_copy(arena, &scan, sizeof scan, err)) != NULL;
}

static bool open_cursor(void *scan, Arena *arena, void **out, Error *err) {
    Cursor *cursor = *out = arena_alloc(arena, sizeof *cursor, err);
    TRY(cursor);
    cursor->scan = *(const Scan *)scan;
    const ScanRequest *request = cursor->scan.request;
    size_t width = cursor->scan.stream->format.column_count;
    TRY(cursor->row = arena_array(arena, width, sizeof(CopyCell), err));
    TRY(cursor->cells = arena_buffer(arena, width * BATCH_MAX_ROWS, sizeof(TextCursor), err));
    TRY(cursor->row_starts =
            (const char **)arena_buffer(arena, BATCH_MAX_ROWS, sizeof(char *), err));
    return scan_filter_of_all(request, arena, &cursor->filter, err);
}

static bool seek(void *context, uint64_t morsel, Error *err) {
    Cursor *cursor = context;
    const CopyStream *stream = cursor->scan.stream;
    TextCursor checked = cursor->text = stream->parts.items[morsel];
    if (stream->format.is_binary) return true;
    if (stream->source.encoding != ENCODING_UTF8) { // Only a NUL is wrong.
        checked.at = memchr(checked.at, '\0', cursor_left(&checked));
        if (!checked.at) return true;
    }
    return copy_check_utf8(&checked, err) || fail_at(stream, checked.at, NULL, err);
}

static bool is_null(const CopyFormat *format, uint32_t column, CopyCell cell) {
    if (cell.is_null) return !format->force_not_null[column];
    return format->force_null[column] && copy_is_null_text(&format->dialect, cell.text);
}

static bool split_rows(Cursor *cursor, Arena *scratch, uint32_t *rows, Error *err) {
    const CopyStream *stream = cursor->scan.stream;
    const CopyFormat *format = &stream->format;
    uint32_t row = 0;
    for (; row < cursor->scan.request->batch_rows && !cursor_done(&cursor->text); row++) {
        cursor->row_starts[row] = cursor->text.at;
        if (format->is_binary) {
            TRY(copy_binary_split(&cursor->text, format->column_count, cursor->cells + row,
                                  BATCH_MAX_ROWS, err) ||
                fail_at(stream, cursor->text.at, NULL, err));
            continue;
        }
        TRY(split_row(stream, &cursor->text, scratch, cursor->row, err));
        for (uint32_t i = 0; i < format->column_count; i++)
            cursor->cells[(size_t)i * BATCH_MAX_ROWS + row] =
                is_null(format, i, cursor->row[i]) ? (TextCursor){0} : cursor->row[i].text;
    }
    *rows = row;
    return true;
}

static bool check_lengths(CsvFormat format, const TextCursor *cells, uint32_t rows, Arena *scratch,
                          uint32_t *failed_row, Error *err) {
    Type limited = format.type;
    Vector whole;
    *failed_row = 0;
    TRY(type_lists(type_of(TYPE_TEXT), type_list_depth(limited), scratch, &format.type, err));
    TRY(csv_convert(&format, cells, rows, scratch, NULL, &whole, failed_row, err));
    for (*failed_row = 0; *failed_row < rows; ++*failed_row) {
        Value value = vector_get(&whole, *failed_row);
        if (!value.is_null) TRY(text_check_length(limited, &value.as.string, err));
    }
    return true;
}

static bool convert(const CopyStream *stream, Type type, const TextCursor *cells, uint32_t rows,
                    Arena *scratch, Vector *out, uint32_t *failed_row, Error *err) {
    if (stream->format.is_binary)
        return copy_binary_convert(type, stream->style.zone, cells, rows, scratch, out, failed_row,
                                   err);
    CsvFormat format = {.type = type,
                        .is_strict = true,
                        .point = '.',
                        .style = stream->style,
                        .encoding = stream->source.encoding};
    // The plan checks the length of plain text, but not of an array's elements.
    if (type_is_text(type_leaf(type)) && type_leaf(type).length > 0)
        TRY(check_lengths(format, cells, rows, scratch, failed_row, err));
    return csv_convert(&format, cells, rows, scratch, NULL, out, failed_row, err);
}

static bool next(void *context, Arena *scratch, Batch *out, bool *ended, Error *err) {
    Cursor *cursor = context;
    const CopyStream *stream = cursor->scan.stream;
    const ScanRequest *request = cursor->scan.request;
    uint32_t rows, failed_row;
    *ended = cursor_done(&cursor->text);
    if (*ended) return true;
    TRY(split_rows(cursor, scratch, &rows, err));
    TRY(batch_alloc(request->columns.count, rows, scratch, out, err));
    for (uint32_t slot = 0; slot < out->column_count; slot++) {
        size_t position = request->positions[slot];
        const Field *column = &stream->format.columns[position];
        if (!convert(stream, column->type, cursor->cells + position * BATCH_MAX_ROWS, rows, scratch,
                     &out->columns[slot], &failed_row, err))
            return fail_at(stream, cursor->row_starts[failed_row], column->name, err);
    }
    return scan_filter_apply(cursor->filter, request, scratch, out, err);
}

static const TableOps stream_ops = {.bounds = table_type_bounds,
                                    .begin_scan = begin_scan,
                                    .open_cursor = open_cursor,
                                    .seek = seek,
                                    .next = next};

// ---- Loading a stretch

static bool read_until(CopyStream *stream, size_t wanted_bytes, Error *err) {
    Buffer *text = &stream->text;
    while (!stream->has_ended && text->length < wanted_bytes) {
        size_t bytes = MIN(wanted_bytes - text->length, READ_BYTES), length;
        // Room for all is taken once the stream has shown that it is not short.
        size_t room = text->length < READ_BYTES ? bytes : wanted_bytes - text->length;
        char *out = buffer_room(text, room + BUFFER_SLACK_BYTES);
        TRY(buffer_check(text, err));
        TRY(stream->source.bytes.read(stream->source.bytes.context, out, bytes, &length, err));
        text->length += length;
        stream->has_ended = length == 0;
    }
    return true;
}

// What follows the mark is read and dropped: a client may yet take its data back.
static bool stop_at_end_mark(CopyStream *stream, Error *err) {
    Buffer *text = &stream->text;
    TextCursor all = {text->data, text->data + text->length};
    const char *mark = copy_find_end_mark(&stream->format.dialect, all, stream->has_ended);
    if (!mark) return true;
    size_t kept = (size_t)(mark - text->data);
    for (text->length = kept; !stream->has_ended; text->length = kept)
        TRY(read_until(stream, kept + READ_BYTES, err));
    return true;
}

static bool cut_text(CopyStream *stream, Error *err) {
    TRY(stop_at_end_mark(stream, err));
    TextCursor rest = {stream->text.data, stream->text.data + stream->text.length};
    while (!cursor_done(&rest)) {
        const char *end = NULL;
        if (cursor_left(&rest) > PART_BYTES)
            end = copy_row_end(&stream->format.dialect, rest, rest.at + PART_BYTES);
        if (!end && !stream->has_ended) break;
        TextCursor part = {rest.at, end ? end : rest.end};
        TRY(ARRAY_PUSH(stream->arena, &stream->parts, part, err));
        rest.at = part.end;
    }
    stream->taken_bytes = (size_t)(rest.at - stream->text.data);
    return true;
}

// What is malformed goes into a part too, whose scan says what is wrong with it.
static bool cut_tuples(CopyStream *stream, Error *err) {
    TextCursor rest = {stream->text.data, stream->text.data + stream->text.length};
    stream->taken_rows = 0;
    while (!cursor_done(&rest) && !copy_binary_is_end(rest)) {
        const char *start = rest.at, *wanted = start + MIN(cursor_left(&rest), PART_BYTES);
        bool is_sound =
            copy_binary_skip_rows(&rest, wanted, stream->format.column_count, &stream->taken_rows);
        if (rest.at == start && is_sound && !stream->has_ended) break;
        if (rest.at == start) rest.at = rest.end;
        TRY(ARRAY_PUSH(stream->arena, &stream->parts, ((TextCursor){start, rest.at}), err));
    }
    stream->taken_bytes = (size_t)(rest.at - stream->text.data);
    return true;
}

static bool take_binary_header(CopyStream *stream, Error *err) {
    Buffer *text = &stream->text;
    size_t left;
    TRY(read_until(stream, COPY_BINARY_HEADER_BYTES, err));
    TRY(copy_binary_check_header((TextCursor){text->data, text->data + text->length}, &left, err));
    for (text->length = 0; left > 0; left -= text->length, text->length = 0) {
        TRY(read_until(stream, MIN(left, READ_BYTES), err));
        if (stream->has_ended)
            return FAIL(err, SQLSTATE_BAD_COPY_FILE_FORMAT,
                        "invalid COPY file header (wrong length)");
    }
    stream->is_past_header = true;
    return true;
}

// The first column whose name is not in its cell, or the number of columns.
static uint32_t find_other_name(const CopyFormat *format, const CopyCell *cells) {
    for (uint32_t i = 0; i < format->column_count; i++)
        if (!cursor_equal(cells[i].text, cursor_over(format->columns[i].name))) return i;
    return format->column_count;
}

static bool take_header(CopyStream *stream, TextCursor *text, Error *err) {
    const CopyFormat *format = &stream->format;
    const char *start = text->at;
    uint32_t count;
    if (format->header == COPY_SKIP_HEADER)
        return copy_row_split(&format->dialect, text, stream->arena, NULL, 0, &count, err) ||
               fail_at(stream, start, NULL, err);
    CopyCell *cells = arena_array(stream->arena, format->column_count, sizeof *cells, err);
    TRY(cells && split_row(stream, text, stream->arena, cells, err));
    uint32_t other = find_other_name(format, cells);
    if (other == format->column_count) return true;
    if (format->header == COPY_HEADER_IF_NAMES) {
        text->at = start;
        return true;
    }
    error_set(err, 0, SQLSTATE_BAD_COPY_FILE_FORMAT,
              "column name mismatch in header line field %u: got \"%.*s\", expected \"%s\"",
              other + 1, QUOTED(cells[other].text), format->columns[other].name);
    return fail_at(stream, start, NULL, err);
}

bool copy_stream_load(CopyStream *stream, bool *is_last, Error *err) {
    Buffer *text = &stream->text;
    bool is_binary = stream->format.is_binary;
    if (is_binary && !stream->is_past_header) TRY(take_binary_header(stream, err));
    if (stream->taken_bytes > 0) {
        stream->lines_before +=
            is_binary ? stream->taken_rows : count_lines(stream, text->data + stream->taken_bytes);
        text->length -= stream->taken_bytes;
        memmove(text->data, text->data + stream->taken_bytes, text->length);
    }
    stream->parts.count = 0;
    for (size_t wanted = MAX(stream->source.stretch_bytes, 2 * PART_BYTES);; wanted *= 2) {
        TRY(read_until(stream, wanted, err));
        TRY(is_binary ? cut_tuples(stream, err) : cut_text(stream, err));
        if (stream->parts.count > 0 || stream->has_ended) break;
        if (wanted < MAX_ROW_BYTES) continue;
        error_set(err, 0, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "a row is longer than 1 GB");
        return fail_at(stream, text->data, NULL, err);
    }
    *is_last = stream->has_ended;
    if (stream->is_past_header || stream->parts.count == 0) return true;
    stream->is_past_header = true;
    return take_header(stream, &stream->parts.items[0], err);
}

CopyStream *copy_stream_new(const CopyFormat *format, CopySource source, TextStyle style,
                            Arena *arena, Error *err) {
    CopyStream *stream = arena_alloc(arena, sizeof *stream, err);
    TableColumn *columns = arena_array(arena, format->column_count, sizeof *columns, err);
    if (!stream || !columns) return NULL;
    for (uint32_t i = 0; i < format->column_count; i++)
        columns[i] =
            (TableColumn){.name = format->columns[i].name, .type = format->columns[i].type};
    *stream =
        (CopyStream){.table = {.ops = &stream_ops,
                               .label = source.label,
                               .columns = columns,
                               .column_count = format->column_count,
                               .row_count = BATCH_MAX_ROWS},
                     .format = *format,
                     .source = source,
                     .style = style,
                     .arena = arena,
                     .text = buffer_new(arena),
                     .is_past_header = !format->is_binary && format->header == COPY_NO_HEADER};
    return stream;
}

const Table *copy_stream_table(const CopyStream *stream) {
    return &stream->table;
}
