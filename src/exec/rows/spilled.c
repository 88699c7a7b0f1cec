#include "exec/rows/spilled.h"

#include "base/region.h"

// The size of a write, and so at most of an extent, unless one row is longer. It stays in L2.
#define WRITE_BYTES (128 * KIB)

struct RowWriter {
    const RowForm *form;
    SpillFile *file;
    Arena *arena;
    Region pending; // Finished extents, and then the rows of the open one.
    Region text;    // Of the open extent.
    size_t pending_bytes, text_bytes;
    SpilledRows *target; // Of the open extent.
    size_t row_count;
};

bool row_form_add_strings(RowForm *form, size_t offset, KeyShape shape, Arena *arena, Error *err) {
    for (size_t i = 0; i < shape.strings; i++)
        TRY(ARRAY_PUSH(arena, &form->strings, offset + shape.words + i * STRING_WORDS, err));
    return true;
}

bool spilled_rows_add(SpilledRows *rows, SpillExtent extent, Arena *arena, Error *err) {
    rows->row_count += extent.row_count;
    rows->bytes += extent.bytes;
    return ARRAY_PUSH(arena, &rows->extents, extent, err);
}

bool spilled_rows_append(SpilledRows *rows, const SpilledRows *more, Arena *arena, Error *err) {
    for (uint32_t i = 0; i < more->extents.count; i++)
        TRY(spilled_rows_add(rows, more->extents.items[i], arena, err));
    return true;
}

bool row_writer_new(const RowForm *form, SpillFile *file, Arena *arena, RowWriter **out,
                    Error *err) {
    assert(form->words > 0);
    RowWriter *writer = arena_alloc(arena, sizeof *writer, err);
    TRY(writer);
    *writer = (RowWriter){.form = form, .file = file, .arena = arena};
    *out = writer;
    return region_init(&writer->pending, arena, err) && region_init(&writer->text, arena, err);
}

static size_t row_bytes(const RowForm *form) {
    return form->words * sizeof(uint64_t);
}

static bool close_extent(RowWriter *writer, Error *err) {
    if (writer->row_count == 0) return true;
    size_t rows_bytes = writer->row_count * row_bytes(writer->form);
    char *end = (char *)writer->pending.data + writer->pending_bytes;
    if (writer->text_bytes > 0) memcpy(end, writer->text.data, writer->text_bytes);
    SpillExtent extent = {.file = writer->file,
                          .offset =
                              spill_file_size(writer->file) + writer->pending_bytes - rows_bytes,
                          .bytes = rows_bytes + writer->text_bytes,
                          .row_count = writer->row_count};
    writer->pending_bytes = round_up(writer->pending_bytes + writer->text_bytes, sizeof(uint64_t));
    writer->row_count = writer->text_bytes = 0;
    return spilled_rows_add(writer->target, extent, writer->arena, err);
}

static bool write_pending(RowWriter *writer, Error *err) {
    TRY(close_extent(writer, err));
    size_t bytes = writer->pending_bytes;
    writer->pending_bytes = 0;
    return bytes == 0 || spill_file_append(writer->file, writer->pending.data, bytes, err);
}

static size_t room(const RowWriter *writer) {
    size_t used = writer->pending_bytes + writer->text_bytes;
    return WRITE_BYTES - MIN(used, WRITE_BYTES);
}

// Makes room for a row that takes `bytes` with its text.
static bool make_room(RowWriter *writer, size_t bytes, Error *err) {
    if (LIKELY(writer->pending.data && bytes <= room(writer))) return true;
    TRY(write_pending(writer, err));
    bytes = MAX(bytes, WRITE_BYTES);
    TRY(region_reserve(&writer->pending, bytes, 0, err));
    return writer->form->strings.count == 0 || region_reserve(&writer->text, bytes, 0, err);
}

static uint64_t *copy_rows(RowWriter *writer, const uint64_t *rows, size_t count) {
    size_t bytes = count * row_bytes(writer->form);
    uint64_t *copy = memcpy((char *)writer->pending.data + writer->pending_bytes, rows, bytes);
    writer->pending_bytes += bytes;
    writer->row_count += count;
    return copy;
}

static bool add_plain_rows(RowWriter *writer, const uint64_t *rows, size_t count, Error *err) {
    size_t bytes = row_bytes(writer->form);
    while (count > 0) {
        TRY(make_room(writer, bytes, err));
        size_t taken = MIN(count, MAX(room(writer) / bytes, 1));
        copy_rows(writer, rows, taken);
        rows += taken * writer->form->words;
        count -= taken;
    }
    return true;
}

// The texts follow each other as the rows do, so reading needs no offsets.
static bool add_row_with_text(RowWriter *writer, const uint64_t *row, Error *err) {
    const RowForm *form = writer->form;
    size_t bytes = row_bytes(form);
    for (uint32_t i = 0; i < form->strings.count; i++) {
        const String *string = (const String *)(row + form->strings.items[i]);
        if (!string_is_inline(string)) bytes += string->length;
    }
    TRY(make_room(writer, bytes, err));
    copy_rows(writer, row, 1);
    for (uint32_t i = 0; i < form->strings.count; i++) {
        const String *string = (const String *)(row + form->strings.items[i]);
        if (string_is_inline(string)) continue;
        long_text_copy((char *)writer->text.data + writer->text_bytes, string->pointer,
                       string->length);
        writer->text_bytes += string->length;
    }
    return true;
}

bool row_writer_add(RowWriter *writer, const uint64_t *rows, size_t count, SpilledRows *target,
                    Error *err) {
    if (target != writer->target) TRY(close_extent(writer, err));
    writer->target = target;
    if (writer->form->strings.count == 0) return add_plain_rows(writer, rows, count, err);
    for (size_t row = 0; row < count; row++)
        TRY(add_row_with_text(writer, rows + row * writer->form->words, err));
    return true;
}

bool row_writer_flush(RowWriter *writer, Error *err) {
    TRY(write_pending(writer, err));
    region_release(&writer->pending);
    region_release(&writer->text);
    return true;
}

bool spill_extent_read(const SpillExtent *extent, const RowForm *form, uint64_t *rows, Error *err) {
    TRY(spill_file_read(extent->file, extent->offset, extent->bytes, rows, err));
    const char *text = (const char *)(rows + extent->row_count * form->words);
    for (size_t row = 0; form->strings.count > 0 && row < extent->row_count; row++) {
        for (uint32_t i = 0; i < form->strings.count; i++) {
            String *string = (String *)(rows + row * form->words + form->strings.items[i]);
            if (string_is_inline(string)) continue;
            string->pointer = text;
            text += string->length;
        }
    }
    return true;
}
