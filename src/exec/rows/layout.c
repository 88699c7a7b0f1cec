#include "exec/rows/layout.h"

// How many of the newest words are searched for a gap, which keeps very wide rows linear.
enum { OPEN_WORDS = 8 };

typedef struct Placer {
    RowLayout *layout;
    Arena *arena;
    uint32_t first_open_word;
} Placer;

// Bits fill a word from the top, so that earlier columns weigh more.
static bool place(Placer *placer, unsigned width, bool flipped, PlacedBits *out, Error *err) {
    if (width == 0) return true;
    RowLayout *layout = placer->layout;
    uint32_t open_words = layout->use == ROW_ORDER ? 1 : OPEN_WORDS;
    uint32_t number = layout->words.count - MIN(layout->words.count, open_words);
    number = MAX(number, placer->first_open_word);
    while (number < layout->words.count && layout->words.items[number].used_bits + width > 64)
        number++;
    if (number == layout->words.count)
        TRY(ARRAY_PUSH(placer->arena, &layout->words, (RowWord){0}, err));

    RowWord *word = &layout->words.items[number];
    word->used_bits += width;
    out->word = number;
    out->bits.width = (uint8_t)width;
    out->bits.shift = (uint8_t)(64 - word->used_bits);
    if (flipped) word->flip |= bit_field_mask(&out->bits) << out->bits.shift;
    return true;
}

static Storage packed_storage(Type type) {
    switch (type_storage(type)) {
    case STORAGE_F32: return STORAGE_U32;
    case STORAGE_F64: return STORAGE_U64;
    case STORAGE_INTERVAL: return STORAGE_I128;
    default: return type_storage(type);
    }
}

// The lowest packed value, and how far above it the highest lies.
static UInt128 packed_span(const RowField *field, Int128 *base) {
    Bounds bounds = field->column.bounds;
    if (!bounds.has_range) bounds = bounds_of_type(field->column.type);
    if (bounds.has_range) {
        *base = bounds.min;
        return bounds.max > bounds.min ? (UInt128)bounds.max - (UInt128)bounds.min : 0;
    }
    *base = field->storage == STORAGE_I128 ? (Int128)((UInt128)1 << 127) : 0;
    return ~(UInt128)0 >> (128 - 8 * storage_width(field->storage));
}

static bool place_value(Placer *placer, RowField *field, Error *err) {
    Int128 base;
    UInt128 span = packed_span(field, &base);
    unsigned high_width = bit_width((uint64_t)(span >> 64));
    unsigned low_width = high_width > 0 ? 64 : bit_width((uint64_t)span);
    // A value that fills a word is that word, with no packing at all, unless order matters.
    bool ordered = placer->layout->use == ROW_ORDER;
    if (!ordered && low_width == 64 && storage_width(field->storage) == sizeof(uint64_t)) base = 0;
    field->high.bits = (BitField){.base = base, .dropped_bits = 64};
    field->low.bits = (BitField){.base = base};
    TRY(place(placer, high_width, field->column.descending, &field->high, err));
    return place(placer, low_width, field->column.descending, &field->low, err);
}

static bool place_field(Placer *placer, RowField *field, Error *err) {
    RowLayout *layout = placer->layout;
    field->storage = packed_storage(field->column.type);
    if (field->column.bounds.may_be_null)
        TRY(place(placer, 1, field->column.nulls_first, &field->null, err));
    if (field->storage != STORAGE_STRING) return place_value(placer, field, err);

    field->string = layout->string_count++;
    field->words_before = layout->words.count;
    if (layout->use == ROW_ORDER) placer->first_open_word = layout->words.count;
    return true;
}

bool row_layout_init(RowLayout *layout, RowUse use, const RowColumn *columns, uint32_t count,
                     Arena *arena, Error *err) {
    *layout = (RowLayout){.use = use, .field_count = count};
    TRY(layout->fields = arena_array(arena, count, sizeof *layout->fields, err));
    if (use == ROW_KEYS) TRY(ARRAY_PUSH(arena, &layout->words, (RowWord){0}, err));
    Placer placer = {.layout = layout, .arena = arena};
    for (uint32_t i = 0; i < count; i++) {
        layout->fields[i].column = columns[i];
        TRY(place_field(&placer, &layout->fields[i], err));
    }
    return true;
}

bool row_layout_init_keys(RowLayout *layout, uint64_t seed, const RowColumn *columns,
                          uint32_t count, Arena *arena, Error *err) {
    TRY(row_layout_init(layout, ROW_KEYS, columns, count, arena, err));
    layout->seed = seed;
    return true;
}
