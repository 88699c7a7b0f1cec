#include "expr/aggregates/state/keys.h"

#include "kernel/specialize.h"
#include "vector/order_key.h"

// Each sort key starts with one of these bytes.
enum { MARK_NULL_FIRST, MARK_VALUE, MARK_NULL_LAST };

static inline uint64_t sign_flip(Storage storage) {
    return storage < STORAGE_U8 ? RANK_SIGN : 0;
}

static inline ALWAYS_INLINE void rank_loop(Storage storage, const void *values, size_t count,
                                           uint64_t *ranks) {
    for (size_t i = 0; i < count; i++) {
        if (storage == STORAGE_F64)
            ranks[i] = double_rank(((const double *)values)[i]);
        else if (storage == STORAGE_F32)
            ranks[i] = double_rank(((const float *)values)[i]);
        else
            ranks[i] = (uint64_t)storage_load_integer(storage, values, i) ^ sign_flip(storage);
    }
}

bool ranks_of(const Vector *flat, uint32_t count, Arena *scratch, uint64_t **out, Error *err) {
    assert(type_has_ranks(flat->type));
    uint64_t *ranks = arena_buffer(scratch, count, sizeof *ranks, err);
    TRY(*out = ranks);
    WITH_FLAT_STORAGE(type_storage(flat->type), rank_loop, flat->values, count, ranks)
    return true;
}

Datum rank_value(Storage storage, uint64_t rank) {
    Datum value = {.i128 = 0};
    if (!storage_is_float(storage)) {
        storage_store_integer(storage, &value, 0, rank ^ sign_flip(storage));
        return value;
    }
    value.u64 = rank & RANK_SIGN ? rank ^ RANK_SIGN : ~rank;
    if (storage == STORAGE_F32) value.f32 = (float)value.f64;
    return value;
}

// Ranks that are equal where the values are.
static bool equal_ranks(const Vector *flat, uint32_t count, Arena *scratch, uint64_t **out,
                        Error *err) {
    TRY(ranks_of(flat, count, scratch, out, err));
    uint64_t *ranks = *out;
    if (type_is_float(flat->type))
        for (size_t i = 0; i < count; i++)
            ranks[i] += ranks[i] == double_rank(-0.0);
    return true;
}

// The mark and then the rank, highest byte first.
static inline String rank_key(uint64_t mark, uint64_t rank) {
    uint64_t bytes = __builtin_bswap64(rank);
    return (String){.words = {(1 + sizeof rank) | mark << 32 | bytes << 40, bytes >> 24}};
}

static bool rank_keys(const Vector *flat, AggregateOrder order, uint32_t count, Arena *scratch,
                      String *keys, Error *err) {
    uint64_t *ranks;
    TRY(equal_ranks(flat, count, scratch, &ranks, err));
    uint64_t flip = order.descending ? UINT64_MAX : 0;
    String null = rank_key(order.nulls_first ? MARK_NULL_FIRST : MARK_NULL_LAST, 0);
    for (size_t i = 0; i < count; i++)
        keys[i] = validity_get(flat->validity, i) ? rank_key(MARK_VALUE, ranks[i] ^ flip) : null;
    return true;
}

static void append_key(const Vector *flat, size_t row, AggregateOrder order, Buffer *out) {
    if (!validity_get(flat->validity, row)) {
        buffer_append_char(out, order.nulls_first ? MARK_NULL_FIRST : MARK_NULL_LAST);
        return;
    }
    buffer_append_char(out, MARK_VALUE);
    size_t start = out->length;
    order_key_append(flat->type, (const char *)flat->values + row * type_width(flat->type), out);
    for (size_t i = start; order.descending && i < out->length; i++)
        out->data[i] = (char)~out->data[i];
}

bool keys_for_order(const AggregateCall *call, const Vector *args, uint32_t count, Arena *scratch,
                    const String **out, Error *err) {
    String *keys = arena_array(scratch, count, sizeof *keys, err);
    TRY(*out = keys);
    if (call->order_count == 0) return true;
    const Vector *columns = args + call->arg_count - call->order_count;
    if (call->order_count == 1 && type_has_ranks(columns->type))
        return rank_keys(columns, *call->order, count, scratch, keys, err);

    Buffer bytes = buffer_new(scratch);
    for (size_t row = 0; row < count; row++) {
        bytes.length = 0;
        for (uint32_t k = 0; k < call->order_count; k++)
            append_key(&columns[k], row, call->order[k], &bytes);
        TRY(buffer_check(&bytes, err));
        if (bytes.length > STRING_MAX_BYTES)
            return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "a sort key of %s is too long",
                        call->name);
        keys[row] = string_make(bytes.data, bytes.length);
        TRY(string_keep(&keys[row], scratch, err));
    }
    return true;
}

bool keys_for_values(const Vector *flat, uint32_t count, Arena *scratch, const String **out,
                     Error *err) {
    if (type_has_ranks(flat->type)) {
        String *keys = arena_buffer(scratch, count, sizeof *keys, err);
        TRY(*out = keys);
        return rank_keys(flat, (AggregateOrder){0}, count, scratch, keys, err);
    }
    Vector keys = *flat;
    if (type_storage(flat->type) != STORAGE_STRING || type_needs_order_key(flat->type))
        TRY(order_keys(flat, count, scratch, &keys, err));
    *out = keys.values;
    return true;
}
