// Works on whole vectors, from the leaves up. Every node of the type has one slot in each value of
// its parent, or in each element if that is a list. The levels of any leaf below a node tell which
// entries begin its slots, which of those are NULL, and where its lists end.
#include "parquet/nested/assemble.h"

#include "kernel/decode.h"
#include "kernel/levels.h"
#include "parquet/nested/leaf.h"
#include "parquet/nested/map_entries.h"
#include "parquet/nested/variant.h"
#include "vector/packed.h"

// A step takes as many rows as had about this many entries in the step before, so that its levels,
// values and inner vectors stay in L2.
enum { STEP_ENTRIES = 16384, FIRST_STEP_ROWS = 64, MIN_STEP_ENTRIES_PER_LEAF = 256 };

struct NestedReader {
    const ParquetColumn *column;
    LeafReader **leaves;
    LeafEntries *entries;
    Arena *step_arena;
    uint32_t step_rows;
};

// An entry begins a slot if it is defined at least this far, and repeats at most this deep.
typedef struct SlotLevels {
    uint8_t definition, repetition;
} SlotLevels;

// A node's slots in the current step.
typedef struct Slots {
    SlotLevels levels;
    uint32_t count;
    Arena *text; // Where the bytes of its values go.
} Slots;

static bool open_leaves(NestedReader *reader, File *file, const Footer *footer,
                        const RowGroup *group, const ParquetColumn *node, Arena *arena,
                        Error *err) {
    if (node->shape == SHAPE_LEAF)
        return leaf_open(file, footer, group, node, arena,
                         &reader->leaves[node->leaf - reader->column->leaf], err);
    for (uint32_t i = 0; i < node->child_count; i++)
        TRY(open_leaves(reader, file, footer, group, &node->children[i], arena, err));
    return true;
}

bool nested_open(File *file, const Footer *footer, const RowGroup *group,
                 const ParquetColumn *column, Arena *arena, NestedReader **out, Error *err) {
    NestedReader *reader = arena_alloc(arena, sizeof *reader, err);
    TRY(*out = reader);
    *reader = (NestedReader){.column = column, .step_rows = FIRST_STEP_ROWS};
    TRY(reader->leaves =
            (LeafReader **)arena_array(arena, column->leaf_count, sizeof(void *), err));
    TRY(reader->entries = arena_array(arena, column->leaf_count, sizeof *reader->entries, err));
    TRY(reader->step_arena = arena_child(arena, NULL, err));
    return open_leaves(reader, file, footer, group, column, arena, err);
}

// ---- From levels to bitmaps

static const LeafEntries *entries_below(const NestedReader *reader, const ParquetColumn *node) {
    return &reader->entries[node->leaf - reader->column->leaf];
}

static uint64_t *new_bitmap(const NestedReader *reader, size_t bits, Error *err) {
    return arena_buffer(reader->step_arena, bitmap_words(bits) + 1, sizeof(uint64_t), err);
}

static uint64_t *mark_levels(const NestedReader *reader, const uint32_t *levels, uint32_t count,
                             uint32_t low, uint32_t high, Error *err) {
    uint64_t *bits = new_bitmap(reader, count, err);
    if (bits) level_kernels()->mark_between(levels, count, low, high, bits);
    return bits;
}

// The entries that begin a slot. The leaf has levels of both kinds.
static uint64_t *mark_slots(const NestedReader *reader, const ParquetColumn *node,
                            SlotLevels levels, Error *err) {
    const LeafEntries *entries = entries_below(reader, node);
    uint32_t count = entries->count;
    if (levels.definition == 0)
        return mark_levels(reader, entries->repetition, count, 0, levels.repetition, err);
    uint64_t *bits =
        mark_levels(reader, entries->definition, count, levels.definition, UINT8_MAX, err);
    if (!bits || levels.repetition == parquet_first_leaf(node)->repetition) return bits;
    uint64_t *begins = mark_levels(reader, entries->repetition, count, 0, levels.repetition, err);
    if (!begins) return NULL;
    for (size_t i = 0; i < bitmap_words(count); i++)
        bits[i] &= begins[i];
    return bits;
}

static bool leaves_disagree(Error *err) {
    return DAMAGED(err, "the levels of the column's leaves do not fit together");
}

// `*out` is NULL if every entry is a slot.
static bool find_slots(const NestedReader *reader, const ParquetColumn *node, Slots slots,
                       uint64_t **out, Error *err) {
    const LeafEntries *entries = entries_below(reader, node);
    *out = NULL;
    if (!entries->repetition) return true;
    TRY(*out = mark_slots(reader, node, slots.levels, err));
    return bitmap_count(*out, entries->count) == slots.count || leaves_disagree(err);
}

// `*out` is NULL if no slot is NULL.
static bool find_validity(const NestedReader *reader, const ParquetColumn *node, Slots slots,
                          const uint64_t *slot_bits, uint64_t **out, Error *err) {
    const LeafEntries *entries = entries_below(reader, node);
    *out = NULL;
    if (node->definition == slots.levels.definition) return true;
    uint64_t *valid =
        mark_levels(reader, entries->definition, entries->count, node->definition, UINT8_MAX, err);
    TRY(valid);
    // The result never overtakes its input, so it can take its place.
    if (slots.count < entries->count)
        level_kernels()->compress_bits(valid, slot_bits, bitmap_words(entries->count), valid);
    if (bitmap_count(valid, slots.count) < slots.count) *out = valid;
    return true;
}

// ---- From bitmaps to values

static bool assemble(const NestedReader *reader, const ParquetColumn *node, Slots slots,
                     Vector *out, Error *err);

static bool assemble_leaf(const NestedReader *reader, const ParquetColumn *leaf, Slots slots,
                          Vector *out, Error *err) {
    static const Datum zero;
    const LeafEntries *entries = entries_below(reader, leaf);
    if (leaf->is_always_null) {
        TRY(out->validity = new_bitmap(reader, slots.count, err));
        memset(out->validity, 0, bitmap_words(slots.count) * sizeof(uint64_t));
    }
    out->values = entries->values;
    if (out->validity)
        decode_kernels()->spread(out->values, type_width(leaf->type), entries->value_count,
                                 slots.count, out->validity, 0, &zero);
    return true;
}

static Vector *assemble_fields(const NestedReader *reader, const ParquetColumn *node, Slots slots,
                               Error *err) {
    Vector *fields = arena_array(reader->step_arena, node->child_count, sizeof *fields, err);
    slots.text = reader->step_arena;
    for (uint32_t i = 0; fields && i < node->child_count; i++)
        if (!assemble(reader, &node->children[i], slots, &fields[i], err)) return NULL;
    return fields;
}

static bool assemble_struct(const NestedReader *reader, const ParquetColumn *node, Slots slots,
                            String *out, Error *err) {
    Vector *fields = assemble_fields(reader, node, slots, err);
    return fields && packed_structs_pack(node->type, fields, slots.count, slots.text, out, err);
}

// A map's entries are never NULL.
static bool assemble_entries(const NestedReader *reader, const ParquetColumn *entry, Slots slots,
                             uint32_t *offsets, uint32_t map_count, Vector *out, Error *err) {
    Vector *fields = assemble_fields(reader, entry, slots, err);
    return fields && vector_alloc(entry->type, slots.count, slots.text, out, err) &&
           packed_structs_pack(entry->type, fields, slots.count, slots.text, out->values, err) &&
           map_entries_settle(fields[0], out->values, offsets, map_count, slots.text, err);
}

static bool assemble_list(const NestedReader *reader, const ParquetColumn *node, Slots slots,
                          const uint64_t *slot_bits, String *out, Error *err) {
    Arena *scratch = reader->step_arena;
    SlotLevels levels = {node->definition + 1, node->repetition + 1};
    uint64_t *element_bits = mark_slots(reader, node, levels, err);
    uint32_t *offsets = arena_buffer(scratch, (size_t)slots.count + 1, sizeof *offsets, err);
    TRY(element_bits && offsets);
    size_t words = bitmap_words(entries_below(reader, node)->count);
    level_kernels()->rank_bits(element_bits, slot_bits, words, offsets);

    Vector elements;
    Slots inner = {levels, offsets[slots.count], scratch};
    if (node->shape == SHAPE_MAP)
        TRY(assemble_entries(reader, node->children, inner, offsets, slots.count, &elements, err));
    else
        TRY(assemble(reader, node->children, inner, &elements, err));
    return packed_lists_pack(&elements, offsets, slots.count, slots.text, out, err);
}

static bool assemble_variant(const NestedReader *reader, const ParquetColumn *node, Slots slots,
                             String *out, Error *err) {
    Vector stored;
    Slots inner = {slots.levels, slots.count, reader->step_arena};
    return assemble(reader, node->children, inner, &stored, err) &&
           variants_rebuild(&stored, reader->step_arena, slots.text, out, err);
}

static bool assemble(const NestedReader *reader, const ParquetColumn *node, Slots slots,
                     Vector *out, Error *err) {
    uint64_t *slot_bits;
    *out = (Vector){.type = node->type, .encoding = ENCODING_FLAT, .value_count = slots.count};
    TRY(find_slots(reader, node, slots, &slot_bits, err));
    TRY(find_validity(reader, node, slots, slot_bits, &out->validity, err));
    if (node->shape == SHAPE_LEAF) return assemble_leaf(reader, node, slots, out, err);

    TRY(out->values = arena_buffer(reader->step_arena, slots.count, sizeof(String), err));
    switch (node->shape) {
    case SHAPE_STRUCT: return assemble_struct(reader, node, slots, out->values, err);
    case SHAPE_VARIANT: return assemble_variant(reader, node, slots, out->values, err);
    default: return assemble_list(reader, node, slots, slot_bits, out->values, err);
    }
}

// ---- Steps

static bool read_step(NestedReader *reader, uint32_t rows, Arena *text, Vector *out, Error *err) {
    arena_reset(reader->step_arena);
    uint64_t leaf_count = reader->column->leaf_count;
    uint64_t entry_count = 0;
    for (uint32_t i = 0; i < leaf_count; i++) {
        TRY(leaf_read(reader->leaves[i], rows, reader->step_arena, &reader->entries[i], err));
        entry_count += reader->entries[i].count;
    }
    uint64_t wanted = MAX(STEP_ENTRIES, leaf_count * MIN_STEP_ENTRIES_PER_LEAF);
    uint64_t next_rows = MIN(wanted * rows / MAX(entry_count, 1), BATCH_MAX_ROWS);
    reader->step_rows = (uint32_t)MAX(next_rows, 1);
    return assemble(reader, reader->column, (Slots){.count = rows, .text = text}, out, err);
}

static bool append_step(const Vector *step, uint32_t first, Arena *scratch, Vector *out,
                        Error *err) {
    String *values = (String *)out->values + first;
    memcpy(values, step->values, step->value_count * sizeof *values);
    if (!step->validity) return true;
    TRY(vector_add_validity(out, scratch, err));
    for (uint32_t word = 0; word < step->value_count; word += 64) {
        for (uint64_t nulls = ~step->validity[word / 64]; nulls; nulls &= nulls - 1) {
            uint32_t row = word + (uint32_t)__builtin_ctzll(nulls);
            if (row >= step->value_count) break;
            bitmap_clear(out->validity, first + row);
            values[row] = (String){.words = {0, 0}};
        }
    }
    return true;
}

bool nested_read(NestedReader *reader, uint32_t rows, Arena *scratch, Arena *text, Vector *out,
                 Error *err) {
    TRY(vector_alloc(reader->column->type, rows, scratch, out, err));
    for (uint32_t done = 0; done < rows;) {
        Vector step;
        TRY(read_step(reader, MIN(reader->step_rows, rows - done), text, &step, err));
        TRY(append_step(&step, done, scratch, out, err));
        done += step.value_count;
    }
    return true;
}
