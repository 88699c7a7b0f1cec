#include "table/files/deleted_keys.h"

#include "base/cancel.h"
#include "base/hash.h"
#include "io/ahead/read_ahead.h"
#include "table/cache.h"
#include "table/columnar/encoder.h"
#include "vector/order_key.h"
#include "vector/packed.h"

enum { KEY_DELETED_ROWS = 0x44454C53, MIN_SLOTS = 16 };

typedef struct Entry {
    String key;
    int64_t sequence; // The highest.
} Entry;

typedef struct Slot {
    uint32_t tag;   // The hash's low half.
    uint32_t entry; // Counted from 1. 0 in an empty slot.
} Slot;

struct KeySet {
    uint64_t id; // No other set has it.
    ARRAY(Entry) entries;
    Slot *slots;
    size_t slot_count; // A power of two.
    Bounds first;      // Of the first column. It has no range until a key gives it one.
    Arena *arena;
};

// ---- Keys as bytes

typedef struct KeyReader {
    const Batch *batch;
    VectorView *views;
    Buffer bytes;
} KeyReader;

static bool key_reader_init(const Batch *batch, Arena *scratch, KeyReader *out, Error *err) {
    *out = (KeyReader){.batch = batch, .bytes = buffer_new(scratch)};
    TRY(out->views = arena_array(scratch, batch->column_count, sizeof *out->views, err));
    for (uint32_t i = 0; i < batch->column_count; i++)
        TRY(vector_view(&batch->columns[i], batch->row_count, scratch, &out->views[i], err));
    return true;
}

// NULL for a NULL.
static const void *datum_at(const KeyReader *reader, uint32_t column, uint32_t row) {
    const VectorView *view = &reader->views[column];
    size_t at = view_position(view, row);
    if (!validity_get(view->validity, at)) return NULL;
    return (const char *)view->values + at * type_width(reader->batch->columns[column].type);
}

// The key lasts until the next.
static bool read_key(KeyReader *reader, uint32_t row, String *out, Error *err) {
    Buffer *bytes = &reader->bytes;
    bytes->length = 0;
    for (uint32_t i = 0; i < reader->batch->column_count; i++) {
        const void *datum = datum_at(reader, i, row);
        buffer_append_char(bytes, (char)(datum != NULL));
        if (datum) order_key_append(reader->batch->columns[i].type, datum, bytes);
    }
    TRY(buffer_check(bytes, err) && packed_check_size(bytes->length, err));
    *out = string_make(bytes->data, bytes->length);
    return true;
}

// ---- The set

static uint64_t hash_key(const String *key) {
    return hash_bytes(string_text(key), key->length, hash_process_seed);
}

// The slot that has the key, or the empty one where it belongs.
static Slot *find_slot(const KeySet *set, const String *key, uint64_t hash) {
    size_t mask = set->slot_count - 1;
    for (size_t at = hash >> 32 & mask;; at = (at + 1) & mask) {
        Slot *slot = &set->slots[at];
        if (slot->entry == 0) return slot;
        if (slot->tag != (uint32_t)hash) continue;
        const String *held = &set->entries.items[slot->entry - 1].key;
        if (held->length == key->length &&
            memcmp(string_text(held), string_text(key), key->length) == 0)
            return slot;
    }
}

static bool make_room(KeySet *set, uint64_t keys, Error *err) {
    if (keys > INT32_MAX)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED,
                    "too many rows are deleted by their keys");
    if (set->slots && 2 * keys <= set->slot_count) return true;
    for (set->slot_count = MIN_SLOTS; set->slot_count < 2 * keys;)
        set->slot_count *= 2;
    TRY(set->slots = arena_array(set->arena, set->slot_count, sizeof(Slot), err));
    for (uint32_t i = 0; i < set->entries.count; i++) {
        const String *key = &set->entries.items[i].key;
        uint64_t hash = hash_key(key);
        *find_slot(set, key, hash) = (Slot){(uint32_t)hash, i + 1};
    }
    return true;
}

bool key_set_new(uint64_t expected, Arena *arena, KeySet **out, Error *err) {
    KeySet *set = *out = arena_alloc(arena, sizeof *set, err);
    TRY(set);
    *set = (KeySet){.id = vector_new_dictionary_id(), .arena = arena};
    TRY(make_room(set, expected, err));
    set->entries.capacity = (uint32_t)expected;
    set->entries.items = arena_buffer(arena, expected, sizeof(Entry), err);
    return set->entries.items != NULL;
}

static void extend_bounds(Bounds *bounds, Type type, const void *datum) {
    bounds->may_be_null |= !datum;
    if (!datum || !storage_is_integer(type_storage(type))) return;
    Int128 number = storage_load_integer(type_storage(type), datum, 0);
    bounds->min = bounds->has_range ? MIN(bounds->min, number) : number;
    bounds->max = bounds->has_range ? MAX(bounds->max, number) : number;
    bounds->has_range = true;
}

bool key_set_add(KeySet *set, const Batch *keys, int64_t sequence, Arena *scratch, Error *err) {
    KeyReader reader;
    TRY(key_reader_init(keys, scratch, &reader, err));
    TRY(make_room(set, (uint64_t)set->entries.count + keys->row_count, err));
    for (uint32_t row = 0; row < keys->row_count; row++) {
        Entry entry = {.sequence = sequence};
        TRY(read_key(&reader, row, &entry.key, err));
        extend_bounds(&set->first, keys->columns[0].type, datum_at(&reader, 0, row));
        uint64_t hash = hash_key(&entry.key);
        Slot *slot = find_slot(set, &entry.key, hash);
        if (slot->entry == 0) {
            TRY(string_keep(&entry.key, set->arena, err));
            TRY(ARRAY_PUSH(set->arena, &set->entries, entry, err));
            *slot = (Slot){(uint32_t)hash, set->entries.count};
        }
        Entry *held = &set->entries.items[slot->entry - 1];
        held->sequence = MAX(held->sequence, sequence);
    }
    return true;
}

// ---- Finding the rows

static bool may_match(const DeletedKeys *keys, const ColumnarSource *source, uint32_t part) {
    ChunkStats stats;
    source->ops->chunk_stats(source->source, part, keys->positions[0], &stats);
    Bounds rows = chunk_bounds(source->columns[keys->positions[0]].type, &stats);
    Bounds deleted = keys->set->first;
    if (rows.may_be_null && deleted.may_be_null) return true;
    return stats.may_have_values && (!rows.has_range || !deleted.has_range ||
                                     (rows.min <= deleted.max && deleted.min <= rows.max));
}

bool deleted_keys_may_match(const DeletedKeys *keys, const ColumnarSource *source, uint32_t part) {
    while (keys && !may_match(keys, source, part))
        keys = keys->next;
    return keys != NULL;
}

typedef struct Search {
    const DeletedKeys *keys;
    const ColumnarSource *source;
    uint32_t part;
    const atomic_bool *cancelled;
    uint64_t *bitmap;
    Arena *reading;
} Search;

static bool mark_batch(const Search *search, const Batch *batch, uint64_t first, Arena *scratch,
                       Error *err) {
    const KeySet *set = search->keys->set;
    KeyReader reader;
    TRY(key_reader_init(batch, scratch, &reader, err));
    for (uint32_t row = 0; row < batch->row_count; row++) {
        String key;
        TRY(read_key(&reader, row, &key, err));
        uint32_t entry = find_slot(set, &key, hash_key(&key))->entry;
        if (entry > 0 && set->entries.items[entry - 1].sequence > search->keys->sequence)
            bitmap_set(search->bitmap, first + row);
    }
    return true;
}

static bool list_key_reads(const Search *search, ReadList *out, Error *err) {
    const ColumnarSource *source = search->source;
    for (uint32_t i = 0; i < search->keys->column_count; i++)
        TRY(source->ops->chunk_reads(source->source, search->part, search->keys->positions[i],
                                     &(ChunkNeed){NEED_ROWS}, out, err));
    return true;
}

static bool list_reads(void *context, uint32_t item, uint32_t stage, ReadList *out, Error *err) {
    UNUSED(item);
    UNUSED(stage);
    return list_key_reads(context, out, err);
}

static bool mark_part(void *context, uint32_t member, uint64_t item, Error *err) {
    UNUSED(member);
    UNUSED(item);
    const Search *search = context;
    Arena *arena = search->reading;
    const ColumnarOps *ops = search->source->ops;
    const void *source = search->source->source;
    uint32_t count = search->keys->column_count;
    void **readers = (void **)arena_array(arena, count, sizeof(void *), err);
    Arena *scratch = arena_child(arena, NULL, err);
    TRY(readers && scratch);
    for (uint32_t i = 0; i < count; i++)
        TRY(ops->open_chunk(source, search->part, search->keys->positions[i], arena, &readers[i],
                            err));
    uint64_t rows = ops->part_rows(source, search->part);
    for (uint64_t first = 0; first < rows; first += BATCH_MAX_ROWS) {
        arena_reset(scratch);
        Batch batch;
        TRY(cancel_check(search->cancelled, err));
        TRY(batch_alloc(count, (uint32_t)MIN(rows - first, BATCH_MAX_ROWS), scratch, &batch, err));
        for (uint32_t i = 0; i < count; i++)
            TRY(ops->read_chunk(readers[i], batch.row_count, scratch, &batch.columns[i], err));
        TRY(mark_batch(search, &batch, first, scratch, err));
    }
    return true;
}

static size_t words_of_part(const Search *search) {
    return bitmap_words(search->source->ops->part_rows(search->source->source, search->part));
}

static bool load_bitmap(void *context, Arena *arena, const void **contents, Error *err) {
    Search *search = context;
    TRY(*contents = search->bitmap =
            arena_array(arena, words_of_part(search), sizeof(uint64_t), err));
    Arena reading;
    arena_init(&reading, arena->account);
    search->reading = &reading;
    ReadPlan plan = {.item_count = 1,
                     .stage_count = search->source->remote_files.count > 0,
                     .list = list_reads,
                     .cancelled = search->cancelled};
    Workers alone = {.count = 1, .cancelled = search->cancelled};
    bool was_marked = read_ahead_for(plan, &alone, mark_part, search, &reading, err);
    arena_release(&reading);
    return was_marked;
}

static ChunkKey cache_key(const Search *search) {
    const DeletedKeys *keys = search->keys;
    const ColumnarSource *source = search->source;
    ChunkKey key = {{KEY_DELETED_ROWS, keys->set->id, (uint64_t)keys->sequence}};
    for (uint32_t i = 0; i < keys->column_count; i++) {
        ChunkKey chunk = source->ops->chunk_key(source->source, search->part, keys->positions[i]);
        key.words[3] = hash_more_bytes(&chunk, sizeof chunk, key.words[3], hash_process_seed);
        key.words[4] = hash_more_bytes(&chunk, sizeof chunk, key.words[4], ~hash_process_seed);
    }
    return key;
}

bool deleted_keys_mark(const DeletedKeys *keys, const ColumnarSource *source, uint32_t part,
                       const ScanRequest *request, Arena *scratch, uint64_t *bitmap, Error *err) {
    for (; keys; keys = keys->next) {
        if (!may_match(keys, source, part)) continue;
        Search search = {keys, source, part, request->cancelled};
        ChunkKey key = cache_key(&search);
        const void *found;
        TRY(cache_fetch(request->cache, &key, load_bitmap, &search, scratch, &found, err));
        for (size_t i = 0, words = words_of_part(&search); i < words; i++)
            bitmap[i] |= ((const uint64_t *)found)[i];
    }
    return true;
}

bool deleted_keys_reads(const DeletedKeys *keys, const ColumnarSource *source, uint32_t part,
                        ColumnCache *cache, struct ReadList *out, Error *err) {
    for (; keys; keys = keys->next) {
        if (!may_match(keys, source, part)) continue;
        Search search = {keys, source, part};
        ChunkKey key = cache_key(&search);
        if (!cache || !cache_contains(cache, &key)) TRY(list_key_reads(&search, out, err));
    }
    return true;
}
