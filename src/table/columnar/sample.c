#include "table/columnar/sample.h"

#include <math.h>

#include "base/hash.h"
#include "table/cache.h"
#include "table/columnar/encoder.h"

// About one page, which has to be decompressed whole anyway.
enum { WINDOW_ROWS = 8 * BATCH_MAX_ROWS };

// Reads start small and double, so that a window of long strings can end early.
enum { FIRST_READ_ROWS = 8 };
#define MAX_WINDOW_TEXT_BYTES (2 * MIB)

// Writers give up on a dictionary at about 1 MiB, and store the rest of the chunk without it.
#define MAX_WHOLE_DICTIONARY_BYTES (768 * KIB)

typedef struct Tally {
    uint32_t tag, runs; // No runs in an empty slot.
} Tally;

typedef struct Sampler {
    const ColumnarSource *source;
    uint32_t part, column;
    Arena *parent; // Of the working memory.

    ChunkSample *sample;
    Arena *arena; // Holds the sample.
    uint32_t wanted_window_rows, wanted_rows;
    Tally *tallies;
    unsigned tally_bits;
    uint64_t last_hash;
    size_t text_bytes;
    Int128 min, max;
} Sampler;

uint64_t sample_pick(uint32_t number, uint32_t count, uint64_t rows) {
    uint64_t start = (uint64_t)((UInt128)number * rows / count);
    uint64_t end = (uint64_t)((UInt128)(number + 1) * rows / count);
    return start + (uint64_t)(((UInt128)hash_word(number + 1) * (end - start)) >> 64);
}

static void tally(Sampler *sampler, uint64_t hash) {
    ChunkSample *sample = sampler->sample;
    if (sample->runs > 0 && hash == sampler->last_hash) return;
    sampler->last_hash = hash;
    sample->runs++;

    // The tag alone tells values apart, so the counts do not depend on the seed.
    size_t slot = hash_word((uint32_t)hash ^ hash_process_seed) >> (64 - sampler->tally_bits);
    while (sampler->tallies[slot].runs > 0 && sampler->tallies[slot].tag != (uint32_t)hash)
        slot = (slot + 1) % ((size_t)1 << sampler->tally_bits);
    Tally *entry = &sampler->tallies[slot];
    entry->tag = (uint32_t)hash;
    entry->runs++;
    sample->distinct += entry->runs == 1;
    sample->lone_values += entry->runs == 1;
    sample->lone_values -= entry->runs == 2;
}

static void tally_rows(Sampler *sampler, const Vector *flat, uint32_t rows) {
    Storage storage = type_storage(flat->type);
    size_t width = storage_width(storage);
    for (uint32_t row = 0; row < rows; row++) {
        if (!validity_get(flat->validity, row)) continue;
        const void *value = (const uint8_t *)flat->values + row * width;
        if (storage == STORAGE_STRING) {
            sampler->text_bytes += ((const String *)value)->length;
            tally(sampler, string_hash(value, 0));
        } else if (storage_is_integer(storage)) {
            Int128 number = storage_load_integer(storage, value, 0);
            bool is_first = sampler->sample->runs == 0;
            if (is_first || number < sampler->min) sampler->min = number;
            if (is_first || number > sampler->max) sampler->max = number;
            tally(sampler, hash_word((uint64_t)number + (uint64_t)(number >> 64)));
        } else {
            tally(sampler, hash_bytes(value, width, 0));
        }
    }
}

// Copies the picks that fall among the window's next `rows` rows.
static bool keep_picks(Sampler *sampler, const Vector *flat, uint32_t rows, Error *err) {
    ChunkSample *sample = sampler->sample;
    size_t width = type_width(flat->type);
    bool is_text = type_storage(flat->type) == STORAGE_STRING;
    for (; sample->row_count < sampler->wanted_rows; sample->row_count++) {
        uint64_t pick =
            sample_pick(sample->row_count, sampler->wanted_rows, sampler->wanted_window_rows);
        uint64_t row = pick - sample->window_rows;
        if (row >= rows) break;
        void *kept = (uint8_t *)sample->rows.values + sample->row_count * width;
        if (validity_get(flat->validity, row)) {
            memcpy(kept, (const uint8_t *)flat->values + row * width, width);
            if (is_text) TRY(string_keep(kept, sampler->arena, err));
        } else {
            memset(kept, 0, width);
            if (!sample->rows.validity)
                TRY(vector_add_validity(&sample->rows, sampler->arena, err));
            bitmap_clear(sample->rows.validity, sample->row_count);
        }
    }
    return true;
}

static uint32_t whole_dictionary_size(const Vector *vector) {
    if (vector->encoding != ENCODING_DICTIONARY) return 0;
    bool is_text = type_storage(vector->type) == STORAGE_STRING;
    size_t bytes = vector->value_count * (is_text ? sizeof(uint32_t) : type_width(vector->type));
    for (uint32_t i = 0; is_text && i < vector->value_count; i++)
        bytes += ((const String *)vector->values)[i].length;
    if (bytes > MAX_WHOLE_DICTIONARY_BYTES) return 0;
    return vector->value_count - (vector->validity != NULL);
}

static bool read_window(Sampler *sampler, Arena *work, Error *err) {
    const ColumnarSource *source = sampler->source;
    ChunkSample *sample = sampler->sample;
    void *reader;
    TRY(source->ops->open_chunk(source->source, sampler->part, sampler->column, work, &reader,
                                err));
    Arena *scratch = arena_child(work, NULL, err);
    TRY(scratch);
    sampler->tally_bits = log2_up(sampler->wanted_window_rows) + 1;
    TRY(sampler->tallies = arena_array(work, (size_t)1 << sampler->tally_bits, sizeof(Tally), err));

    Vector vector, flat;
    do {
        uint32_t rows = MIN(MAX(sample->window_rows, FIRST_READ_ROWS), BATCH_MAX_ROWS);
        rows = MIN(rows, sampler->wanted_window_rows - sample->window_rows);
        arena_reset(scratch);
        TRY(source->ops->read_chunk(reader, rows, scratch, &vector, err));
        TRY(vector_flatten(&vector, rows, scratch, &flat, err));
        tally_rows(sampler, &flat, rows);
        TRY(keep_picks(sampler, &flat, rows, err));
        sample->window_rows += rows;
    } while (sample->window_rows < sampler->wanted_window_rows &&
             sampler->text_bytes < MAX_WINDOW_TEXT_BYTES);
    sample->dictionary_size = whole_dictionary_size(&vector);
    return true;
}

// Whether the window's values cover little of the chunk's range.
static bool seems_clustered(const Sampler *sampler) {
    const ColumnarSource *source = sampler->source;
    ChunkStats stats;
    source->ops->chunk_stats(source->source, sampler->part, sampler->column, &stats);
    Bounds bounds = chunk_bounds(source->columns[sampler->column].type, &stats);
    if (!bounds.has_range || !stats.has_min || !stats.has_max) return false;
    double window_range = (double)sampler->max - (double)sampler->min;
    // Outliers widen a chunk's range too, but then values come back after others.
    bool values_recur = sampler->sample->lone_values < sampler->sample->distinct / 2;
    return !values_recur && window_range < ((double)bounds.max - (double)bounds.min) / 2;
}

static bool load_sample(void *context, Arena *arena, const void **contents, Error *err) {
    Sampler *sampler = context;
    const ColumnarSource *source = sampler->source;
    uint64_t part_rows = source->ops->part_rows(source->source, sampler->part);
    sampler->wanted_window_rows = (uint32_t)MIN(part_rows, WINDOW_ROWS);
    sampler->wanted_rows = (uint32_t)MIN(part_rows, BATCH_MAX_ROWS);
    sampler->arena = arena;
    ChunkSample *sample = sampler->sample = arena_alloc(arena, sizeof *sample, err);
    TRY(sample);
    Type type = source->columns[sampler->column].type;
    TRY(vector_alloc(type, sampler->wanted_rows, arena, &sample->rows, err));

    Arena work;
    arena_init(&work, sampler->parent->account);
    bool is_read = read_window(sampler, &work, err);
    arena_release(&work);
    TRY(is_read);
    sample->is_clustered = seems_clustered(sampler);
    *contents = sample;
    return true;
}

static ChunkKey sample_key(const ColumnarSource *source, uint32_t part, uint32_t column) {
    ChunkKey key = source->ops->chunk_key(source->source, part, column);
    key.words[0] |= CHUNK_KEY_SAMPLE;
    return key;
}

bool chunk_sample_is_cached(const ColumnarSource *source, uint32_t part, uint32_t column,
                            ColumnCache *cache) {
    ChunkKey key = sample_key(source, part, column);
    return cache && cache_contains(cache, &key);
}

bool chunk_sample_reads(const ColumnarSource *source, uint32_t part, uint32_t column,
                        ColumnCache *cache, struct ReadList *out, Error *err) {
    if (chunk_sample_is_cached(source, part, column, cache)) return true;
    RowRange window = {.end = MIN(source->ops->part_rows(source->source, part), WINDOW_ROWS)};
    ChunkNeed need = {.kind = NEED_ROWS, .rows = {.items = &window, .count = 1}};
    return source->ops->chunk_reads(source->source, part, column, &need, out, err);
}

bool chunk_sample(const ColumnarSource *source, uint32_t part, uint32_t column, ColumnCache *cache,
                  Arena *holder, const ChunkSample **out, Error *err) {
    Sampler sampler = {.source = source, .part = part, .column = column, .parent = holder};
    if (source->ops->chunk_segments) cache = NULL;
    ChunkKey key = cache ? sample_key(source, part, column) : (ChunkKey){0};
    const void *contents;
    TRY(cache_fetch(cache, &key, load_sample, &sampler, holder, &contents, err));
    *out = contents;
    return true;
}

// The estimator Duj1 of Haas and Stokes. It counts runs rather than rows, since neighbouring rows
// are not independent draws.
static double extrapolate(const ChunkSample *sample, double rows) {
    if (sample->runs == 0) return 0;
    double unseen_share = 1 - sample->window_rows / rows;
    return sample->distinct / (1 - unseen_share * sample->lone_values / sample->runs);
}

double chunk_sample_distinct(const ChunkSample *sample, double part_rows, double table_rows) {
    // Values that come round in a cycle longer than the window show only in the dictionary.
    if (sample->dictionary_size > 0 &&
        extrapolate(sample, part_rows) > 2.0 * sample->dictionary_size)
        return sample->dictionary_size;
    return fmax(extrapolate(sample, table_rows), sample->dictionary_size);
}
