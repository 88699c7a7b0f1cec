#include "exec/rows/convert.h"

#include "kernel/gather.h"

// The first NULL at or after `row`, or `count` if there is none.
static size_t next_null(const Vector *vector, size_t row, size_t count) {
    for (; vector->validity && row < count; row = (row | 63) + 1) {
        uint64_t nulls = ~vector->validity[row / 64] >> (row % 64);
        if (nulls) return MIN(row + (size_t)__builtin_ctzll(nulls), count);
    }
    return count;
}

// Replaces floats and intervals by integers that are equal and ordered as the values are.
static bool make_comparable(Vector *flat, uint32_t count, Arena *scratch, Error *err) {
    if (row_key_reads_back(flat->type)) return true;
    void *out = arena_buffer(scratch, count, type_width(flat->type), err);
    TRY(out);
    if (type_is_float(flat->type))
        pack_kernels()->order_floats(type_storage(flat->type), flat->values, count, out);
    else
        for (size_t i = 0; i < count; i++)
            ((Int128 *)out)[i] = interval_span(((const Interval *)flat->values)[i]);
    flat->values = out;
    return true;
}

typedef struct Packer {
    const RowLayout *layout;
    uint64_t **columns;
    uint32_t count;
    Arena *scratch;
} Packer;

static uint64_t *open_word(const Packer *packer, uint32_t word, Error *err) {
    if (packer->columns[word]) return packer->columns[word];
    uint64_t *column = arena_buffer(packer->scratch, packer->count, sizeof *column, err);
    if (!column) return NULL;
    uint64_t flip = packer->layout->words.items[word].flip;
    gather_kernels()->fill(&flip, sizeof flip, packer->count, column);
    packer->columns[word] = column;
    return column;
}

static bool pack_bits(const Packer *packer, Storage storage, const PlacedBits *placed,
                      const Vector *flat, Error *err) {
    const BitField *bits = &placed->bits;
    if (bits->width == 0) return true;
    bool is_the_word = bits->width == 64 && storage_width(storage) == sizeof(uint64_t) &&
                       packer->layout->use != ROW_ORDER && !flat->validity;
    if (is_the_word) {
        packer->columns[placed->word] = flat->values;
        return true;
    }
    uint64_t *words = open_word(packer, placed->word, err);
    TRY(words);
    size_t count = packer->count;
    pack_kernels()->pack(storage, flat->values, count, bits, words);
    // What lies under a NULL is arbitrary, and all NULLs must come out equal.
    uint64_t mask = bit_field_mask(bits) << bits->shift;
    for (size_t row = next_null(flat, 0, count); row < count; row = next_null(flat, row + 1, count))
        words[row] &= ~mask;
    return true;
}

static bool pack_nulls(const Packer *packer, const PlacedBits *placed, const Vector *flat,
                       Error *err) {
    if (placed->bits.width == 0) return true;
    uint64_t *words = open_word(packer, placed->word, err);
    TRY(words);
    size_t count = packer->count;
    for (size_t row = next_null(flat, 0, count); row < count; row = next_null(flat, row + 1, count))
        words[row] ^= (uint64_t)1 << placed->bits.shift;
    return true;
}

static bool pack_strings(const Packer *packer, const RowField *field, const Vector *flat,
                         Error *err) {
    size_t count = packer->count;
    String *strings = flat->values;
    if (flat->validity)
        TRY(strings = arena_copy(packer->scratch, strings, count * sizeof *strings, err));
    for (size_t row = next_null(flat, 0, count); row < count; row = next_null(flat, row + 1, count))
        strings[row] = string_make(NULL, 0);
    packer->columns[packer->layout->words.count + field->string] = (uint64_t *)strings;
    return true;
}

static bool pack_field(const Packer *packer, const RowField *field, const Vector *vector,
                       Error *err) {
    Vector flat = *vector;
    if (packer->layout->use != ROW_VALUES && type_needs_order_key(field->column.type))
        TRY(order_keys(vector, packer->count, packer->scratch, &flat, err));
    TRY(vector_flatten(&flat, packer->count, packer->scratch, &flat, err));
    assert(field->null.bits.width > 0 || next_null(&flat, 0, packer->count) == packer->count);
    TRY(pack_nulls(packer, &field->null, &flat, err));
    if (field->storage == STORAGE_STRING) return pack_strings(packer, field, &flat, err);
    if (packer->layout->use != ROW_VALUES)
        TRY(make_comparable(&flat, packer->count, packer->scratch, err));
    TRY(pack_bits(packer, field->storage, &field->high, &flat, err));
    return pack_bits(packer, field->storage, &field->low, &flat, err);
}

bool rows_pack(const RowLayout *layout, const Vector *vectors, uint32_t count, Arena *scratch,
               PackedColumns *out, Error *err) {
    Packer packer = {.layout = layout, .count = count, .scratch = scratch};
    size_t column_count = layout->words.count + layout->string_count;
    TRY(packer.columns = arena_array(scratch, column_count, sizeof(uint64_t *), err));
    for (uint32_t i = 0; i < layout->field_count; i++)
        TRY(pack_field(&packer, &layout->fields[i], &vectors[i], err));
    // A key has a first word even if nothing is packed in it.
    if (layout->use == ROW_KEYS) TRY(open_word(&packer, 0, err));
    *out = (PackedColumns){.columns = (const uint64_t **)packer.columns, .count = count};
    return true;
}

static size_t column_words(const RowLayout *layout, size_t column) {
    return column < layout->words.count ? 1 : STRING_WORDS;
}

bool packed_select(const RowLayout *layout, const uint32_t *selection, uint32_t count,
                   Arena *scratch, PackedColumns *packed, Error *err) {
    for (size_t i = 0; i < layout->words.count + layout->string_count; i++) {
        size_t width = column_words(layout, i) * sizeof(uint64_t);
        uint64_t *selected = arena_buffer(scratch, count, width, err);
        TRY(selected);
        gather_kernels()->gather(packed->columns[i], width, selection, count, selected);
        packed->columns[i] = selected;
    }
    packed->count = count;
    return true;
}

void rows_interleave(const RowLayout *layout, PackedColumns packed, uint64_t *rows, size_t stride) {
    for (size_t i = 0; i < layout->words.count + layout->string_count; i++) {
        size_t words = column_words(layout, i);
        pack_kernels()->copy_strided(packed.columns[i], words, words, packed.count, rows, stride);
        rows += words;
    }
}

bool rows_make_keys(const RowLayout *layout, PackedColumns packed, Arena *scratch, uint64_t **keys,
                    Error *err) {
    TRY(*keys = arena_buffer(scratch, packed.count, row_words(layout) * sizeof(uint64_t), err));
    key_kernels()->make_keys(row_shape(layout), layout->seed, packed.columns, packed.count, *keys);
    return true;
}

bool rows_unhash_keys(const RowLayout *layout, RowSpan *keys, Arena *scratch, Error *err) {
    if (layout->words.items[0].used_bits == 0) return true;
    size_t words = row_words(layout);
    uint64_t *first_words = arena_buffer(scratch, keys->count, sizeof(uint64_t), err);
    TRY(first_words);
    key_kernels()->unhash(row_shape(layout), layout->seed, keys->first, keys->stride, keys->count,
                          first_words);

    uint64_t *rows = first_words;
    if (words > 1) {
        TRY(rows = arena_buffer(scratch, keys->count, words * sizeof(uint64_t), err));
        pack_kernels()->copy_strided(keys->first, keys->stride, words, keys->count, rows, words);
        pack_kernels()->copy_strided(first_words, 1, 1, keys->count, rows, words);
    }
    *keys = (RowSpan){.first = rows, .stride = words, .count = keys->count};
    return true;
}

bool rows_select(const uint32_t *selection, uint32_t count, Arena *scratch, RowSpan *rows,
                 Error *err) {
    if (count > 0 && count < rows->count) {
        size_t words = rows->stride;
        uint64_t *kept = arena_buffer(scratch, count, words * sizeof *kept, err);
        TRY(kept);
        pack_kernels()->take_rows(rows->first, words, words, selection, count, false, kept);
        rows->first = kept;
    }
    rows->count = count;
    return true;
}

static bool read_nulls(const PlacedBits *placed, RowSpan rows, Arena *scratch, Vector *out,
                       Error *err) {
    if (placed->bits.width == 0) return true;
    TRY(vector_add_validity(out, scratch, err));
    const uint64_t *words = rows.first + placed->word;
    uint64_t any_null = 0;
    for (size_t first = 0; first < rows.count; first += 64) {
        uint64_t nulls = 0;
        for (size_t row = first; row < MIN(first + 64, rows.count); row++)
            nulls |= ((words[row * rows.stride] >> placed->bits.shift) & 1) << (row - first);
        out->validity[first / 64] = ~nulls;
        any_null |= nulls;
    }
    if (!any_null) out->validity = NULL;
    return true;
}

bool rows_read(const RowLayout *layout, uint32_t field, RowSpan rows, Arena *scratch, Vector *out,
               Error *err) {
    const RowField *from = &layout->fields[field];
    const PackKernels *kernels = pack_kernels();
    TRY(vector_alloc(from->column.type, rows.count, scratch, out, err));
    if (from->storage == STORAGE_STRING) {
        size_t offset = layout->words.count + (size_t)from->string * STRING_WORDS;
        kernels->copy_strided(rows.first + offset, rows.stride, STRING_WORDS, rows.count,
                              out->values, STRING_WORDS);
    } else if (from->low.bits.width == 0) {
        Int128 only_value = from->low.bits.base;
        gather_kernels()->fill(&only_value, storage_width(from->storage), rows.count, out->values);
    } else {
        kernels->unpack(from->storage, rows.first + from->low.word, rows.stride, rows.count,
                        &from->low.bits, out->values);
        if (from->high.bits.width > 0)
            kernels->unpack(from->storage, rows.first + from->high.word, rows.stride, rows.count,
                            &from->high.bits, out->values);
    }
    return read_nulls(&from->null, rows, scratch, out, err);
}

bool rows_read_all(const RowLayout *layout, RowSpan rows, Arena *scratch, Batch *out, Error *err) {
    TRY(batch_alloc(layout->field_count, rows.count, scratch, out, err));
    for (uint32_t i = 0; i < layout->field_count; i++)
        TRY(rows_read(layout, i, rows, scratch, &out->columns[i], err));
    return true;
}

bool rows_keep_text(KeyShape shape, uint64_t *rows, size_t stride, size_t count, Arena *heap,
                    Error *err) {
    for (size_t row = 0; shape.strings > 0 && row < count; row++) {
        String *strings = (String *)(rows + row * stride + shape.words);
        for (size_t i = 0; i < shape.strings; i++)
            TRY(string_keep(&strings[i], heap, err));
    }
    return true;
}
