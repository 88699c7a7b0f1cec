// The row layout that blocking operators share. A row is some 64-bit words, into which the
// fixed-width columns are packed in as few bits as their bounds allow, and then one String for each
// text column. Rows can be moved with memcpy.
#pragma once

#include "base/array.h"
#include "kernel/key.h"
#include "kernel/pack.h"
#include "vector/batch.h"
#include "vector/bounds.h"
#include "vector/order_key.h"

typedef enum RowUse {
    ROW_VALUES, // Every column reads back as it was written.
    // Equal values give equal bits, and there is at least one word. Floats, intervals and the
    // types that need order keys, whose equal values can differ, do not read back.
    ROW_KEYS,
    // Like keys, and the words compare as unsigned numbers in the columns' order. A text column
    // comes between two words: after the first `words_before` of them.
    ROW_ORDER,
} RowUse;

typedef struct RowColumn {
    Type type;
    Bounds bounds;
    bool descending, nulls_first; // For ROW_ORDER.
} RowColumn;

typedef struct PlacedBits {
    BitField bits; // No width means that they are not needed.
    uint32_t word;
} PlacedBits;

typedef struct RowField {
    RowColumn column;
    Storage storage;            // In which it is packed: an integer storage or a string.
    PlacedBits null, high, low; // `high` is for values that span more than 64 bits.
    uint32_t string, words_before;
} RowField;

typedef struct RowWord {
    uint64_t flip; // Reverses the order of descending values, and of NULLs that come first.
    uint32_t used_bits;
} RowWord;

typedef struct RowLayout {
    RowUse use;
    RowField *fields;
    uint32_t field_count;
    ARRAY(RowWord) words;
    uint32_t string_count;
    uint64_t seed; // Of the keys' hashes.
} RowLayout;

MUST_USE bool row_layout_init(RowLayout *layout, RowUse use, const RowColumn *columns,
                              uint32_t count, Arena *arena, Error *err);

// A ROW_KEYS layout whose keys are to be hashed.
MUST_USE bool row_layout_init_keys(RowLayout *layout, uint64_t seed, const RowColumn *columns,
                                   uint32_t count, Arena *arena, Error *err);

static inline KeyShape row_shape(const RowLayout *layout) {
    return (KeyShape){.words = layout->words.count, .strings = layout->string_count};
}

static inline size_t row_words(const RowLayout *layout) {
    return key_words(row_shape(layout));
}

// Whether a value of `type` in a ROW_KEYS layout reads back.
static inline bool row_key_reads_back(Type type) {
    return !type_is_float(type) && type.id != TYPE_INTERVAL && !type_needs_order_key(type);
}
