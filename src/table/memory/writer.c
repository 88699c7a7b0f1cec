// Gathers batches until they fill a part, and then encodes each of its columns as a segment.
#include "expr/cast/cast.h"
#include "table/columnar/encoder.h"
#include "table/memory/memory.h"
#include "table/memory/part_file.h"

// Text becomes a dictionary if each value serves this many rows on average.
enum { MIN_ROWS_PER_ENTRY = 4 };

// A part ends early once its text is this long, which bounds what is held twice.
#define MAX_GATHERED_TEXT_BYTES (16 * MIB)
enum { GATHERED_TEXT_SHARE = 32 }; // Of a small budget.

struct MemoryWriter {
    MemoryRows *rows;
    Arena *gathering, *scratch;
    Vector *gathered; // Flat, with room for a part.
    uint32_t gathered_rows, room_rows;
    size_t text_bytes, max_text_bytes;
    SpillSpace *spill_space; // NULL if it may not spill.
};

static bool keep_name(const char **name, Arena *arena, Error *err) {
    return !*name || (*name = arena_text(arena, *name, strlen(*name), err));
}

bool memory_writer_new(const TableColumn *columns, uint32_t count, Arena *arena, MemoryWriter **out,
                       Error *err) {
    MemoryWriter *writer = *out = arena_alloc(arena, sizeof *writer, err);
    TRY(writer);
    TRY(writer->gathering = arena_child(arena, NULL, err));
    TRY(writer->scratch = arena_child(arena, NULL, err));
    TRY(writer->gathered = arena_array(arena, count, sizeof(Vector), err));
    size_t budget_bytes = pool_budget(arena->account->pool);
    writer->max_text_bytes = MIN(MAX_GATHERED_TEXT_BYTES, budget_bytes / GATHERED_TEXT_SHARE);

    SharedArena *shared = shared_new(arena, err);
    TRY(shared && (writer->rows = arena_alloc(&shared->arena, sizeof(MemoryRows), err)));
    TableColumn *own = arena_array(&shared->arena, count, sizeof *own, err);
    TRY(own);
    for (uint32_t i = 0; i < count; i++) {
        own[i] = columns[i];
        TRY(keep_name(&own[i].name, &shared->arena, err));
        TRY(type_keep(&own[i].type, &shared->arena, err));
    }
    *writer->rows = (MemoryRows){.shared = shared, .columns = own, .column_count = count};
    return true;
}

void memory_writer_allow_spilling(MemoryWriter *writer, SpillSpace *space) {
    writer->spill_space = space;
}

// ---- Encoding

// Leaves the vector flat if it has too many values.
static bool try_dictionary(Vector *vector, uint32_t rows, Arena *scratch, Error *err) {
    uint32_t max_entries = rows / MIN_ROWS_PER_ENTRY;
    if (max_entries == 0) return true;
    size_t slot_count = (size_t)2 << log2_up(max_entries);
    uint32_t *slots = arena_array(scratch, slot_count, sizeof *slots, err); // A code plus one.
    uint32_t *codes = arena_buffer(scratch, rows, sizeof *codes, err);
    String *entries = arena_buffer(scratch, max_entries + 1, sizeof *entries, err);
    TRY(slots && codes && entries);

    const String *strings = vector->values;
    uint32_t count = 0;
    for (uint32_t row = 0; row < rows; row++) {
        if (!validity_get(vector->validity, row)) continue;
        size_t slot = string_hash(&strings[row], hash_process_seed) >> 32 & (slot_count - 1);
        while (slots[slot] && !string_equal(&entries[slots[slot] - 1], &strings[row]))
            slot = (slot + 1) & (slot_count - 1);
        if (!slots[slot]) {
            if (count == max_entries) return true;
            entries[count] = strings[row];
            slots[slot] = ++count;
        }
        codes[row] = slots[slot] - 1;
    }

    const uint64_t *validity = vector->validity;
    *vector = (Vector){.type = vector->type,
                       .encoding = ENCODING_DICTIONARY,
                       .value_count = count,
                       .values = entries,
                       .index = codes};
    if (!validity) return true;
    for (uint32_t row = 0; row < rows; row++)
        if (!bitmap_get(validity, row)) codes[row] = count;
    entries[vector->value_count++] = string_make(NULL, 0);
    TRY(vector_add_validity(vector, scratch, err));
    bitmap_clear(vector->validity, count);
    return true;
}

// The part may outlive these rows, so its arena gets the type.
static bool gathered_column(const MemoryWriter *writer, uint32_t column, Arena *arena, Vector *out,
                            Error *err) {
    *out = writer->gathered[column];
    uint32_t rows = out->value_count = writer->gathered_rows;
    if (bitmap_count(out->validity, rows) == rows) out->validity = NULL;
    return type_keep(&out->type, arena, err);
}

static bool encode_column(MemoryWriter *writer, Vector vector, Arena *arena, Segment *out,
                          Error *err) {
    uint32_t rows = vector.value_count;
    ChunkStats declared = {.may_have_nulls = vector.validity != NULL, .may_have_values = true};
    arena_reset(writer->scratch);
    if (type_storage(vector.type) == STORAGE_STRING)
        TRY(try_dictionary(&vector, rows, writer->scratch, err));
    Encoder encoder = encoder_new(vector.type, &declared, arena);
    return encoder_encode(&encoder, &vector, rows, writer->scratch, out, err);
}

// Gives a segment that has only statistics.
static bool describe_column(MemoryWriter *writer, const Vector *vector, Segment *out, Error *err) {
    ChunkStats stats = {.may_have_nulls = vector->validity != NULL, .may_have_values = true};
    if (type_storage(vector->type) != STORAGE_STRING) {
        TRY(encode_column(writer, *vector, writer->gathering, out, err));
        stats = out->stats;
    }
    *out = (Segment){.type = vector->type, .stats = stats};
    return true;
}

// The next insert writes a short last part again, so that one stays in memory.
static bool should_spill(const MemoryWriter *writer) {
    bool is_short =
        writer->gathered_rows < BATCH_MAX_ROWS && writer->text_bytes <= writer->max_text_bytes;
    return writer->spill_space && !is_short && account_is_crowded(writer->scratch->account);
}

static bool finish_part(MemoryWriter *writer, Error *err) {
    MemoryRows *rows = writer->rows;
    SharedArena *shared = shared_new(&rows->shared->arena, err);
    TRY(shared);
    Arena *arena = &shared->arena;
    Segment *segments = arena_array(arena, rows->column_count, sizeof *segments, err);
    TRY(segments);
    const SpilledBatch **spilled = NULL;
    if (should_spill(writer)) {
        TRY(rows->file ||
            part_file_new(writer->spill_space, &rows->shared->arena, &rows->file, err));
        TRY(spilled = arena_array(arena, rows->column_count, sizeof(SpilledBatch *), err));
    }
    for (uint32_t i = 0; i < rows->column_count; i++) {
        Vector column;
        TRY(gathered_column(writer, i, arena, &column, err));
        if (spilled)
            TRY(part_file_write(rows->file, &column, arena, writer->scratch, &spilled[i], err) &&
                describe_column(writer, &column, &segments[i], err));
        else
            TRY(encode_column(writer, column, arena, &segments[i], err));
    }
    MemoryPart part = {.shared = shared,
                       .row_count = writer->gathered_rows,
                       .segments = segments,
                       .spilled = spilled};
    arena_reset(writer->gathering);
    writer->gathered_rows = writer->room_rows = 0;
    writer->text_bytes = 0;
    return ARRAY_PUSH(&rows->shared->arena, &rows->parts, part, err);
}

// ---- Gathering

// Room for a whole part is taken only once the rows outgrow one batch.
static bool make_room(MemoryWriter *writer, uint32_t wanted_rows, Error *err) {
    if (wanted_rows <= writer->room_rows) return true;
    bool is_small = wanted_rows <= BATCH_MAX_ROWS && writer->rows->parts.count == 0;
    writer->room_rows = is_small ? BATCH_MAX_ROWS : SEGMENT_ROWS;
    for (uint32_t i = 0; i < writer->rows->column_count; i++) {
        Vector *vector = &writer->gathered[i], before = *vector;
        Type type = writer->rows->columns[i].type;
        TRY(vector_alloc(type, writer->room_rows, writer->gathering, vector, err));
        TRY(vector_add_validity(vector, writer->gathering, err));
        if (writer->gathered_rows == 0) continue;
        memcpy(vector->values, before.values, writer->gathered_rows * type_width(type));
        memcpy(vector->validity, before.validity, BATCH_MAX_ROWS / 8);
    }
    return true;
}

static bool gather(MemoryWriter *writer, Vector from, uint32_t rows, Vector *to, Error *err) {
    TRY(vector_flatten(&from, rows, writer->scratch, &from, err));
    from.value_count = rows;
    if (!type_equal(from.type, to->type))
        TRY(cast_vector(&from, to->type, NULL, writer->scratch, &from, err));
    size_t width = type_width(to->type), first = writer->gathered_rows;
    memcpy((uint8_t *)to->values + first * width, from.values, rows * width);
    for (uint32_t row = 0; from.validity && row < rows; row++)
        if (!bitmap_get(from.validity, row)) bitmap_clear(to->validity, first + row);
    if (type_storage(to->type) != STORAGE_STRING) return true;

    String *strings = (String *)to->values + first;
    for (uint32_t row = 0; row < rows; row++) {
        if (!validity_get(from.validity, row)) strings[row] = string_make(NULL, 0);
        writer->text_bytes += strings[row].length;
        TRY(string_keep(&strings[row], writer->gathering, err));
    }
    return true;
}

bool memory_writer_add(MemoryWriter *writer, const Batch *batch, Error *err) {
    for (uint32_t first = 0, rows; first < batch->row_count; first += rows) {
        rows = MIN(batch->row_count - first, SEGMENT_ROWS - writer->gathered_rows);
        TRY(make_room(writer, writer->gathered_rows + rows, err));
        for (uint32_t i = 0; i < writer->rows->column_count; i++) {
            Vector slice;
            arena_reset(writer->scratch);
            TRY(vector_slice(&batch->columns[i], first, rows, writer->scratch, &slice, err));
            TRY(gather(writer, slice, rows, &writer->gathered[i], err));
        }
        writer->gathered_rows += rows;
        if (writer->gathered_rows == SEGMENT_ROWS || writer->text_bytes > writer->max_text_bytes)
            TRY(finish_part(writer, err));
    }
    return true;
}

static bool drop_marked(const FileMarks *marks, uint32_t first, Arena *arena, Batch *batch,
                        Error *err) {
    uint32_t *kept = arena_buffer(arena, batch->row_count, sizeof *kept, err), count = 0;
    TRY(kept);
    for (uint32_t row = 0; row < batch->row_count; row++) {
        kept[count] = row;
        count += !file_marks_has(marks, first + row);
    }
    if (count == 0) batch->row_count = 0;
    return count == 0 || batch_select(batch, kept, count, arena, batch, err);
}

static bool copy_part(MemoryWriter *writer, const MemoryPart *part, const FileMarks *marks,
                      Arena *arena, Error *err) {
    for (uint32_t first = 0; first < part->row_count; first += BATCH_MAX_ROWS) {
        Batch batch;
        uint32_t rows = MIN(part->row_count - first, BATCH_MAX_ROWS);
        arena_reset(arena);
        TRY(memory_part_read_as_held(part, writer->rows->column_count, first, rows, arena, &batch,
                                     err));
        if (marks->bitmap) TRY(drop_marked(marks, first, arena, &batch, err));
        TRY(memory_writer_add(writer, &batch, err));
    }
    return true;
}

bool memory_writer_keep(MemoryWriter *writer, const MemoryRows *earlier, Error *err) {
    return memory_writer_keep_unmarked(writer, earlier, NULL, err);
}

// A short last part is written again, so that many small inserts do not make many parts.
bool memory_writer_keep_unmarked(MemoryWriter *writer, const MemoryRows *earlier,
                                 const RowMarks *dropped, Error *err) {
    MemoryRows *rows = writer->rows;
    if (earlier->file && !rows->file) {
        TRY(part_file_hold(earlier->file, &rows->shared->arena, err));
        rows->file = earlier->file;
    }
    bool same_types = true;
    for (uint32_t i = 0; i < rows->column_count; i++)
        same_types &= type_equal(rows->columns[i].type, earlier->columns[i].type);
    for (uint32_t i = 0; i < earlier->parts.count; i++) {
        MemoryPart part = earlier->parts.items[i];
        bool is_short_tail = i + 1 == earlier->parts.count && part.row_count < BATCH_MAX_ROWS;
        FileMarks marks = dropped ? dropped->files[i] : (FileMarks){0};
        if (marks.marked_rows == part.row_count) continue;
        if (same_types && !is_short_tail && !marks.bitmap) {
            if (writer->gathered_rows > 0) TRY(finish_part(writer, err));
            TRY(shared_hold(part.shared, &rows->shared->arena, err));
            TRY(ARRAY_PUSH(&rows->shared->arena, &rows->parts, part, err));
            continue;
        }
        Arena arena;
        arena_init(&arena, writer->scratch->account);
        bool copied = copy_part(writer, &part, &marks, &arena, err);
        arena_release(&arena);
        TRY(copied);
    }
    return true;
}

bool memory_writer_finish(MemoryWriter *writer, const MemoryRows **out, Error *err) {
    *out = writer->rows;
    return writer->gathered_rows == 0 || finish_part(writer, err);
}
