#include "parquet/write/shred.h"

#include "parquet/write/variant.h"
#include "vector/packed.h"

typedef ARRAY(Stretch) StretchList;

static bool is_present(const Stretch *stretch, uint32_t entry) {
    return !stretch->definitions || stretch->definitions[entry] == LEVEL_PRESENT;
}

static uint32_t position_of(const Vector *values, uint32_t at) {
    return values->encoding == ENCODING_FLAT ? at : values->index[at];
}

// Ends the entries whose values are NULL at the level above the node's.
static bool drop_nulls(const LayoutNode *node, Stretch *stretch, Arena *arena, Error *err) {
    Vector *values = &stretch->values;
    if (!values->validity) return true;
    uint32_t *definitions = arena_buffer(arena, stretch->entries, sizeof *definitions, err);
    uint32_t *index = arena_buffer(arena, stretch->count, sizeof *index, err);
    TRY(definitions && index);
    uint32_t null_level = node->definition - 1;
    uint32_t kept = 0;
    for (uint32_t entry = 0, at = 0; entry < stretch->entries; entry++) {
        if (!is_present(stretch, entry)) {
            definitions[entry] = stretch->definitions[entry];
            continue;
        }
        uint32_t position = position_of(values, at++);
        uint32_t is_valid = bitmap_get(values->validity, position);
        definitions[entry] = null_level | -is_valid; // LEVEL_PRESENT, without a branch.
        index[kept] = position;
        kept += is_valid;
    }
    values->validity = NULL;
    if (kept == stretch->count) return true;
    if (node->occurrence == REPETITION_REQUIRED)
        return FAIL(err, SQLSTATE_NOT_NULL_VIOLATION, "\"%s\" cannot be NULL", node->name);
    if (values->encoding == ENCODING_FLAT) values->dictionary_id = 0;
    values->encoding = ENCODING_DICTIONARY;
    values->index = index;
    stretch->definitions = definitions;
    stretch->count = kept;
    return true;
}

// Puts the elements of lists in their place. An empty list keeps one entry, which ends there.
static bool expand_lists(const LayoutNode *node, Stretch *stretch, Arena *arena, Error *err) {
    Vector lists;
    uint32_t *offsets;
    TRY(vector_flatten(&stretch->values, stretch->count, arena, &lists, err));
    TRY(packed_lists_unpack(&lists, arena, &offsets, &stretch->values, err));
    size_t most = (size_t)stretch->entries + stretch->values.value_count;
    uint32_t *repetitions = arena_buffer(arena, most, sizeof *repetitions, err);
    uint32_t *definitions = arena_buffer(arena, most, sizeof *definitions, err);
    TRY(repetitions && definitions);
    uint32_t made = 0;
    for (uint32_t entry = 0; entry < stretch->entries; entry++) {
        repetitions[made] = stretch->repetitions ? stretch->repetitions[entry] : 0;
        if (!is_present(stretch, entry)) {
            definitions[made++] = stretch->definitions[entry];
            continue;
        }
        uint32_t length = offsets[1] - offsets[0];
        offsets++;
        definitions[made++] = length > 0 ? LEVEL_PRESENT : node->definition - 1;
        for (uint32_t i = 1; i < length; i++) {
            repetitions[made] = node->repetition;
            definitions[made++] = LEVEL_PRESENT;
        }
    }
    stretch->entries = made;
    stretch->repetitions = repetitions;
    stretch->definitions = definitions;
    stretch->count = stretch->values.value_count;
    return true;
}

// Leaves flat structs of the node's children, if it has several.
static bool enter(const LayoutNode *node, Stretch *stretch, Arena *arena, Error *err) {
    if (node->occurrence == REPETITION_REPEATED)
        TRY(expand_lists(node, stretch, arena, err));
    else
        TRY(drop_nulls(node, stretch, arena, err));
    if (node->role != ROLE_STRUCT && node->role != ROLE_VARIANT) return true;
    TRY(vector_flatten(&stretch->values, stretch->count, arena, &stretch->values, err));
    return node->role == ROLE_STRUCT || variant_encode_all(&stretch->values, arena, err);
}

static bool shred(const Shredder *shredder, const LayoutNode *node, Stretch *stretches,
                  uint32_t count, Arena *arena) {
    Error *err = shredder->err;
    for (uint32_t i = 0; i < count; i++)
        TRY(enter(node, &stretches[i], arena, err));
    if (node->role == ROLE_LEAF)
        return shredder->visit(shredder->context, node, (Stretches){stretches, count}, arena, err);
    if (node->role == ROLE_WRAPPER) return shred(shredder, node->children, stretches, count, arena);

    Arena *field_arena = arena_child(arena, NULL, err);
    TRY(field_arena);
    for (uint32_t field = 0; field < node->child_count; field++) {
        Stretch *fields = arena_copy(field_arena, stretches, count * sizeof *stretches, err);
        TRY(fields);
        for (uint32_t i = 0; i < count; i++)
            TRY(packed_structs_unpack(&stretches[i].values, field, field_arena, &fields[i].values,
                                      err));
        TRY(shred(shredder, &node->children[field], fields, count, field_arena));
        arena_reset(field_arena);
    }
    return true;
}

// How many of the first `rows` take about `bytes`. At least one does.
static uint32_t rows_within(const Vector *values, uint32_t rows, size_t bytes) {
    if (type_storage(values->type) != STORAGE_STRING)
        return (uint32_t)MIN(rows, divide_up(bytes, type_width(values->type)));
    const String *strings = values->values;
    if (values->value_count < rows) {
        size_t longest = 0;
        for (uint32_t i = 0; i < values->value_count; i++)
            longest = MAX(longest, strings[i].length);
        if (longest * rows <= bytes) return rows;
    }
    size_t total = 0;
    for (uint32_t row = 0; row < rows; row++) {
        total += strings[position_of(values, row)].length;
        if (total > bytes) return MAX(row, 1);
    }
    return rows;
}

// Makes runs and constants dictionaries.
static bool index_values(const Vector *vector, uint32_t rows, Arena *arena, Vector *out,
                         Error *err) {
    VectorView view;
    TRY(vector_view(vector, rows, arena, &view, err));
    *out = *vector;
    if (vector->encoding != ENCODING_DICTIONARY) out->dictionary_id = 0;
    if (view.index) out->encoding = ENCODING_DICTIONARY;
    out->index = view.index;
    return true;
}

bool shred_column(const Shredder *shredder, const LayoutNode *node, const Batch *batches,
                  uint32_t count, uint32_t position, Arena *scratch) {
    const ParquetWriteOptions *options = shredder->options;
    Error *err = shredder->err;
    StretchList stretches = {0};
    uint64_t done = 0;
    for (const Batch *batch = batches; batch < batches + count; batch++) {
        Vector whole;
        TRY(index_values(&batch->columns[position], batch->row_count, scratch, &whole, err));
        for (uint32_t first = 0; first < batch->row_count;) {
            uint32_t page_room = options->page_rows - (uint32_t)(done % options->page_rows);
            uint32_t rows = MIN(batch->row_count - first, page_room);
            Vector values;
            TRY(vector_slice(&whole, first, rows, scratch, &values, err));
            rows = rows_within(&values, rows, options->page_bytes);
            if (values.encoding == ENCODING_FLAT) values.value_count = rows;
            Stretch stretch = {.rows = rows, .entries = rows, .count = rows, .values = values};
            TRY(ARRAY_PUSH(scratch, &stretches, stretch, err));
            first += rows;
            done += rows;
        }
    }
    return shred(shredder, node, stretches.items, stretches.count, scratch);
}
