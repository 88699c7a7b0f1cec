#include "parquet/write/dictionary.h"

#include "kernel/gather.h"
#include "parquet/write/physical.h"

// A dictionary pays if each entry is used this often. With fewer uses of a number, its code and its
// share of the entry take more than the number does once it is compressed.
enum { USES_OF_NUMBER = 5, USES_OF_STRING = 3 };

// So that the categories of a short chunk are counted too, for arrow_schema.h.
enum { ENTRIES_ALWAYS_ALLOWED = 256 };

enum { FIRST_SLOT_BITS = 8 };

// Stand in for codes. Both have the top bit, which no code has.
#define NO_CODE UINT32_MAX
#define PENDING_CODE (UINT32_MAX - 1)

typedef struct Builder {
    const LayoutNode *leaf;
    size_t width;
    char *entries;
    uint32_t count, most;
    size_t bytes, most_bytes;
    bool gave_up;

    uint32_t *slots; // Codes, probed linearly. At most a quarter are taken.
    unsigned slot_bits;

    // The code of each entry of the input's dictionary.
    uint32_t *translation;
    uint32_t translation_room, translation_count;
    uint64_t translated_id;

    // Room for one stretch.
    void *stored;
    uint32_t *new_positions, *new_codes;

    Arena *arena;
    Error *err;
} Builder;

static inline ALWAYS_INLINE uint64_t hash_value(size_t width, const char *value) {
    if (width == sizeof(String)) return string_hash((const String *)value, hash_process_seed);
    if (width == sizeof(uint32_t)) return (load_u32(value) ^ hash_process_seed) * HASH_MULTIPLIER;
    // One multiplication spreads close integers with hardly a collision, as a better hash does not.
    return (load_u64(value) ^ load_u64(value) >> 32 ^ hash_process_seed) * HASH_MULTIPLIER;
}

static inline ALWAYS_INLINE bool values_equal(size_t width, const char *a, const char *b) {
    if (width == sizeof(String)) return string_equal((const String *)a, (const String *)b);
    return width == sizeof(uint32_t) ? load_u32(a) == load_u32(b) : load_u64(a) == load_u64(b);
}

// Codes values until the table is as full as it may be, and returns how many.
static inline ALWAYS_INLINE size_t code_until_full(size_t width, Builder *builder,
                                                   const char *values, size_t count,
                                                   uint32_t *codes) {
    uint32_t *slots = builder->slots;
    char *entries = builder->entries;
    unsigned shift = 64 - builder->slot_bits;
    size_t mask = ((size_t)1 << builder->slot_bits) - 1;
    uint32_t full = (uint32_t)MIN(builder->most, (mask + 1) / 4);
    uint32_t used = builder->count;
    size_t done = 0;
    for (; done < count; done++, values += width) {
        size_t slot = hash_value(width, values) >> shift;
        while (slots[slot] != NO_CODE &&
               !values_equal(width, entries + slots[slot] * width, values))
            slot = (slot + 1) & mask;
        if (slots[slot] == NO_CODE) {
            if (used == full) break;
            memcpy(entries + used * width, values, width);
            slots[slot] = used++;
        }
        codes[done] = slots[slot];
    }
    builder->count = used;
    return done;
}

static bool resize_table(Builder *builder, unsigned bits) {
    size_t count = (size_t)1 << bits;
    uint32_t *slots = arena_buffer(builder->arena, count, sizeof *slots, builder->err);
    TRY(builder->slots = slots);
    builder->slot_bits = bits;
    memset(slots, 0xFF, count * sizeof *slots);
    for (uint32_t code = 0; code < builder->count; code++) {
        const char *entry = builder->entries + code * builder->width;
        size_t slot = hash_value(builder->width, entry) >> (64 - bits);
        while (slots[slot] != NO_CODE)
            slot = (slot + 1) & (count - 1);
        slots[slot] = code;
    }
    return true;
}

static size_t code_some(Builder *builder, const char *values, size_t count, uint32_t *codes) {
    switch (builder->width) {
    case sizeof(uint32_t): return code_until_full(sizeof(uint32_t), builder, values, count, codes);
    case sizeof(uint64_t): return code_until_full(sizeof(uint64_t), builder, values, count, codes);
    default: return code_until_full(sizeof(String), builder, values, count, codes);
    }
}

static bool code_by_hashing(Builder *builder, const Vector *values, uint32_t count,
                            uint32_t *codes) {
    const char *stored = builder->stored;
    TRY(stored_values(builder->leaf, values, count, builder->arena, builder->stored, builder->err));
    uint32_t known = builder->count;
    size_t done = code_some(builder, stored, count, codes);
    while (done < count && builder->count < builder->most) {
        TRY(resize_table(builder, MIN(builder->slot_bits + 3, log2_up(builder->most) + 2)));
        done += code_some(builder, stored + done * builder->width, count - done, codes + done);
    }
    builder->bytes += stored_plain_bytes(builder->leaf, builder->entries + known * builder->width,
                                         builder->count - known);
    builder->gave_up = done < count || builder->bytes > builder->most_bytes;
    return true;
}

static bool start_translation(Builder *builder, const Vector *values) {
    if (values->dictionary_id != 0 && values->dictionary_id == builder->translated_id &&
        values->value_count <= builder->translation_count)
        return true;
    if (!builder->translation || values->value_count > builder->translation_room) {
        builder->translation_room = MAX(values->value_count, 2 * builder->translation_room);
        TRY(builder->translation = arena_buffer(builder->arena, builder->translation_room,
                                                sizeof(uint32_t), builder->err));
    }
    memset(builder->translation, 0xFF, values->value_count * sizeof(uint32_t));
    builder->translated_id = values->dictionary_id;
    builder->translation_count = values->value_count;
    return true;
}

// Returns whether every row had a code.
static bool translate(const uint32_t *translation, const uint32_t *index, size_t count,
                      uint32_t *codes) {
    gather_kernels()->gather(translation, sizeof *codes, index, count, codes);
    uint32_t all = 0;
    for (size_t i = 0; i < count; i++)
        all |= codes[i];
    return all >> 31 == 0;
}

static bool code_by_translating(Builder *builder, const Vector *values, uint32_t count,
                                uint32_t *codes) {
    TRY(start_translation(builder, values));
    uint32_t *translation = builder->translation;
    if (translate(translation, values->index, count, codes)) return true;

    uint32_t *positions = builder->new_positions;
    uint32_t new_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t position = values->index[i];
        positions[new_count] = position;
        new_count += translation[position] == NO_CODE;
        translation[position] = MIN(translation[position], PENDING_CODE);
    }
    Vector new_values = *values;
    new_values.index = positions;
    TRY(code_by_hashing(builder, &new_values, new_count, builder->new_codes));
    if (builder->gave_up) return true;
    gather_kernels()->scatter(builder->new_codes, sizeof *codes, positions, new_count, translation);
    gather_kernels()->gather(translation, sizeof *codes, values->index, count, codes);
    return true;
}

// A dictionary that recurs pays back the clearing of its translation over many stretches.
static bool is_worth_translating(const Stretch *stretch, size_t chunk_values) {
    const Vector *values = &stretch->values;
    if (values->encoding == ENCODING_FLAT) return false;
    return values->value_count <= (values->dictionary_id ? chunk_values : stretch->count / 2);
}

static uint32_t most_entries(const LayoutNode *leaf, const ParquetWriteOptions *options,
                             size_t values) {
    if (leaf->physical == PHYSICAL_BOOLEAN) return 0;
    if (options->dictionary_entries >= 0)
        return (uint32_t)MIN((size_t)options->dictionary_entries, values);
    size_t most = values / (stored_as_string(leaf) ? USES_OF_STRING : USES_OF_NUMBER);
    if (stored_as_string(leaf)) most = MAX(most, MIN(values, (size_t)ENTRIES_ALWAYS_ALLOWED));
    return (uint32_t)MIN(most, options->dictionary_bytes / sizeof(uint32_t));
}

bool chunk_dictionary_make(const LayoutNode *leaf, Stretches stretches,
                           const ParquetWriteOptions *options, Arena *arena, ChunkDictionary *out,
                           Error *err) {
    *out = (ChunkDictionary){0};
    size_t total = 0;
    uint32_t longest = 0;
    for (uint32_t i = 0; i < stretches.count; i++) {
        total += stretches.items[i].count;
        longest = MAX(longest, stretches.items[i].count);
    }
    Builder builder = {.leaf = leaf,
                       .width = stored_width(leaf),
                       .most = most_entries(leaf, options, total),
                       .most_bytes = options->dictionary_bytes,
                       .arena = arena,
                       .err = err};
    if (builder.most == 0) return true;
    uint32_t *codes = arena_buffer(arena, total, sizeof *codes, err);
    TRY(codes && resize_table(&builder, FIRST_SLOT_BITS));
    TRY(builder.entries = arena_buffer(arena, builder.most, builder.width, err));
    TRY(builder.stored = arena_buffer(arena, longest, builder.width, err));
    TRY(builder.new_positions = arena_buffer(arena, longest, sizeof(uint32_t), err));
    TRY(builder.new_codes = arena_buffer(arena, longest, sizeof(uint32_t), err));

    uint32_t *next = codes;
    for (uint32_t i = 0; i < stretches.count; i++) {
        const Stretch *stretch = &stretches.items[i];
        if (stretch->count == 0) continue;
        if (is_worth_translating(stretch, total))
            TRY(code_by_translating(&builder, &stretch->values, stretch->count, next));
        else
            TRY(code_by_hashing(&builder, &stretch->values, stretch->count, next));
        if (builder.gave_up) return true;
        next += stretch->count;
    }
    *out = (ChunkDictionary){.entries = builder.entries, .count = builder.count, .codes = codes};
    return true;
}
