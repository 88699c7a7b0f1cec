#include "exec/held_batch.h"

#include "table/write/file_writer.h"

enum {
    VECTOR_OVERHEAD_BYTES = sizeof(Vector) + (size_t)2 * CACHE_LINE_BYTES,
    // A larger dictionary costs more to copy than the rows of a morsel are likely to repay.
    MAX_ENTRIES_PER_ROW = 16,
};

// This and a Held each live in their own arena.
struct HeldDictionary {
    Arena arena;
    Vector entries;
    uint64_t id;
    uint64_t morsel; // Sharing ends with it, so sizes do not depend on which task had which.
    atomic_uint users;
};

struct Holder {
    Account *account;
    bool keeps_encodings;
    uint32_t column_count;
    HeldDictionary **latest; // For each column.
};

static void drop_dictionary(HeldDictionary *dictionary) {
    if (!dictionary || --dictionary->users > 0) return;
    Arena arena = dictionary->arena;
    arena_release(&arena);
}

void held_drop(Held *held) {
    if (--held->users > 0) return;
    for (uint32_t i = 0; held->dictionaries && i < held->batch.column_count; i++)
        drop_dictionary(held->dictionaries[i]);
    Arena arena = held->arena;
    arena_release(&arena);
}

// The vector's values as a flat one, whatever rows they make.
static bool copy_values(const Vector *vector, Arena *arena, Vector *out, size_t *bytes,
                        Error *err) {
    Vector values = {.type = vector->type,
                     .value_count = vector->value_count,
                     .values = vector->values,
                     .validity = vector->validity};
    TRY(vector_copy(&values, values.value_count, arena, out, err));
    *bytes += batch_bytes(&(Batch){out, 1, out->value_count});
    return true;
}

static bool copy_dictionary(const Holder *holder, const Vector *vector, uint64_t morsel,
                            HeldDictionary **latest, size_t *bytes, Error *err) {
    Arena arena;
    arena_init(&arena, holder->account);
    HeldDictionary *dictionary = arena_alloc(&arena, sizeof *dictionary, err);
    if (!dictionary || !copy_values(vector, &arena, &dictionary->entries, bytes, err)) {
        arena_release(&arena);
        return false;
    }
    dictionary->arena = arena;
    dictionary->id = vector->dictionary_id;
    dictionary->morsel = morsel;
    dictionary->users = 1;
    drop_dictionary(*latest);
    *latest = dictionary;
    return true;
}

static bool copy_index(const Vector *vector, uint32_t count, Arena *arena, Vector *out,
                       size_t *bytes, Error *err) {
    uint32_t *index = arena_buffer(arena, count, sizeof *index, err);
    TRY(index);
    out->index = memcpy(index, vector->index, count * sizeof *index);
    out->encoding = vector->encoding;
    out->dictionary_id = vector->dictionary_id;
    *bytes += count * sizeof *index;
    return true;
}

static bool copy_column(Holder *holder, const Batch *batch, uint32_t column, Held *held,
                        size_t *bytes, Error *err) {
    const Vector *vector = &batch->columns[column];
    Vector *out = &held->batch.columns[column];
    Arena *arena = &held->arena;
    if (holder->keeps_encodings && vector->encoding == ENCODING_RUNS)
        return copy_values(vector, arena, out, bytes, err) &&
               copy_index(vector, vector->value_count, arena, out, bytes, err);

    HeldDictionary **latest = &holder->latest[column];
    bool recurs =
        holder->keeps_encodings && vector->encoding == ENCODING_DICTIONARY && vector->dictionary_id;
    bool is_known = recurs && *latest && (*latest)->id == vector->dictionary_id &&
                    (*latest)->morsel == held->morsel &&
                    (*latest)->entries.value_count >= vector->value_count;
    if (is_known || (recurs && vector->value_count <= batch->row_count * MAX_ENTRIES_PER_ROW)) {
        if (!is_known) TRY(copy_dictionary(holder, vector, held->morsel, latest, bytes, err));
        held->dictionaries[column] = *latest;
        (*latest)->users++;
        *out = (*latest)->entries;
        out->type = vector->type;
        return copy_index(vector, batch->row_count, arena, out, bytes, err);
    }
    TRY(vector_copy(vector, batch->row_count, arena, out, err));
    *bytes += batch_bytes(&(Batch){out, 1, batch->row_count});
    return true;
}

static bool copy_columns(Holder *holder, const Batch *batch, Held *held, Error *err) {
    TRY(batch_alloc(batch->column_count, batch->row_count, &held->arena, &held->batch, err));
    TRY(held->dictionaries = (HeldDictionary **)arena_array(&held->arena, batch->column_count,
                                                            sizeof(HeldDictionary *), err));
    size_t bytes = (size_t)batch->column_count * VECTOR_OVERHEAD_BYTES;
    for (uint32_t i = 0; i < batch->column_count; i++)
        TRY(copy_column(holder, batch, i, held, &bytes, err));
    held->row_bytes = divide_up(MAX(bytes, POOL_PAGE_BYTES), batch->row_count);
    return true;
}

bool holder_copy(Holder *holder, const Batch *batch, uint64_t morsel, Held **out, Error *err) {
    Arena arena;
    arena_init(&arena, holder->account);
    Held *held = *out = arena_alloc(&arena, sizeof *held, err);
    TRY(held);
    held->arena = arena;
    held->morsel = morsel;
    held->users = 1;
    if (copy_columns(holder, batch, held, err)) return true;
    held_drop(held);
    return false;
}

static void drop_latest(void *context) {
    const Holder *holder = context;
    for (uint32_t i = 0; i < holder->column_count; i++)
        drop_dictionary(holder->latest[i]);
}

bool holder_new(uint32_t column_count, bool keeps_encodings, Arena *arena, Holder **out,
                Error *err) {
    Holder *holder = *out = arena_alloc(arena, sizeof *holder, err);
    TRY(holder);
    *holder = (Holder){.account = arena->account,
                       .keeps_encodings = keeps_encodings,
                       .column_count = column_count};
    TRY(holder->latest =
            (HeldDictionary **)arena_array(arena, column_count, sizeof(HeldDictionary *), err));
    return arena_defer(arena, drop_latest, holder, err);
}
