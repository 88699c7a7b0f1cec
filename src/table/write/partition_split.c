#include "table/write/partition_split.h"

#include "base/buffer.h"

// ---- Numbering keys

static uint32_t *find_slot(const KeyNumbers *numbers, const String *key) {
    size_t mask = ((size_t)1 << numbers->slot_bits) - 1;
    size_t slot = string_hash(key, hash_process_seed) >> (64 - numbers->slot_bits);
    if (numbers->keys.count == 0) return &numbers->slots[slot];
    while (numbers->slots[slot] &&
           !string_equal(&numbers->keys.items[numbers->slots[slot] - 1], key))
        slot = (slot + 1) & mask;
    return &numbers->slots[slot];
}

static bool grow(KeyNumbers *numbers, Arena *arena, Error *err) {
    enum { FIRST_SLOT_BITS = 8 };
    numbers->slot_bits = MAX(numbers->slot_bits + 1, FIRST_SLOT_BITS);
    TRY(numbers->slots =
            arena_array(arena, (size_t)1 << numbers->slot_bits, sizeof(uint32_t), err));
    for (uint32_t i = 0; i < numbers->keys.count; i++)
        *find_slot(numbers, &numbers->keys.items[i]) = i + 1;
    return true;
}

bool key_number(KeyNumbers *numbers, String key, Arena *arena, uint32_t *out, Error *err) {
    if (numbers->keys.count >= ((size_t)1 << numbers->slot_bits) / 2)
        TRY(grow(numbers, arena, err));
    uint32_t *slot = find_slot(numbers, &key);
    if (!*slot) {
        TRY(string_keep(&key, arena, err) && ARRAY_PUSH(arena, &numbers->keys, key, err));
        *slot = numbers->keys.count;
    }
    *out = *slot - 1;
    return true;
}

// ---- Splitting

static inline uint32_t position_of(const Vector *vector, uint32_t row) {
    return vector->encoding == ENCODING_FLAT ? row : 0;
}

static void append_key(const Vector *vector, uint32_t row, Buffer *key) {
    uint32_t position = position_of(vector, row);
    bool is_valid = validity_get(vector->validity, position);
    buffer_append_char(key, (char)is_valid);
    if (!is_valid) return;
    Storage storage = type_storage(vector->type);
    size_t width = storage_width(storage);
    const void *value = (const char *)vector->values + position * width;
    if (storage == STORAGE_STRING) {
        const String *text = value;
        buffer_append(key, &text->length, sizeof text->length);
        buffer_append(key, string_text(text), text->length);
    } else {
        buffer_append(key, value, width);
    }
}

// A counting sort.
static bool order_rows(PartitionSplit *split, uint32_t batch_count, const uint32_t *parts,
                       size_t row_count, Arena *arena, Error *err) {
    uint32_t *next = arena_array(arena, split->part_count, sizeof *next, err);
    TRY(next && (split->starts = arena_array(arena, split->part_count + 1, sizeof(uint32_t), err)));
    TRY(split->rows = arena_buffer(arena, row_count, sizeof(RowPlace), err));
    for (size_t i = 0; i < row_count; i++)
        split->starts[parts[i] + 1]++;
    for (uint32_t part = 0; part < split->part_count; part++) {
        next[part] = split->starts[part];
        split->starts[part + 1] += split->starts[part];
    }
    for (uint32_t batch = 0; batch < batch_count; batch++)
        for (uint32_t row = 0; row < split->batches[batch].row_count; row++)
            split->rows[next[*parts++]++] = (RowPlace){batch, row};
    return true;
}

bool partition_split(const Batch *batches, uint32_t batch_count, const uint32_t *keys,
                     uint32_t key_count, Arena *arena, PartitionSplit *out, Error *err) {
    size_t row_count = 0;
    for (uint32_t i = 0; i < batch_count; i++)
        row_count += batches[i].row_count;
    uint32_t *parts = arena_buffer(arena, row_count, sizeof *parts, err);
    TRY(parts);
    KeyNumbers numbers = {0};
    Buffer key = buffer_new(arena);
    uint32_t *part = parts;
    for (const Batch *batch = batches; batch < batches + batch_count; batch++) {
        for (uint32_t row = 0; row < batch->row_count; row++) {
            key.length = 0;
            for (uint32_t i = 0; i < key_count; i++)
                append_key(&batch->columns[keys[i]], row, &key);
            TRY(buffer_check(&key, err));
            TRY(key_number(&numbers, string_make(key.data, key.length), arena, part++, err));
        }
    }
    *out = (PartitionSplit){.batches = batches, .part_count = numbers.keys.count};
    return order_rows(out, batch_count, parts, row_count, arena, err);
}

// ---- Gathering

// Gives whether any value is NULL.
static inline ALWAYS_INLINE bool gather_width(const Batch *batches, const RowPlace *rows,
                                              uint32_t column, size_t width, Vector *out) {
    bool has_nulls = false;
    for (uint32_t i = 0; i < out->value_count; i++) {
        const Vector *source = &batches[rows[i].batch].columns[column];
        uint32_t position = position_of(source, rows[i].row);
        memcpy((char *)out->values + i * width, (char *)source->values + position * width, width);
        if (validity_get(source->validity, position)) continue;
        bitmap_clear(out->validity, i);
        has_nulls = true;
    }
    return has_nulls;
}

static bool gather_column(const Batch *batches, const RowPlace *rows, uint32_t column,
                          Vector *out) {
    switch (type_width(out->type)) {
    case 1: return gather_width(batches, rows, column, 1, out);
    case 2: return gather_width(batches, rows, column, 2, out);
    case 4: return gather_width(batches, rows, column, 4, out);
    case 8: return gather_width(batches, rows, column, 8, out);
    default: return gather_width(batches, rows, column, 16, out);
    }
}

bool partition_gather(const PartitionSplit *split, uint32_t first, uint32_t count,
                      const uint32_t *columns, uint32_t column_count, Arena *arena, Batch *out,
                      Error *err) {
    TRY(batch_alloc(column_count, count, arena, out, err));
    for (uint32_t i = 0; i < column_count; i++) {
        Vector *vector = &out->columns[i];
        TRY(vector_alloc(split->batches->columns[columns[i]].type, count, arena, vector, err));
        TRY(vector_add_validity(vector, arena, err));
        if (!gather_column(split->batches, split->rows + first, columns[i], vector))
            vector->validity = NULL;
    }
    return true;
}
