// The hash here is the exchange's own. It follows from the values and the query's seed alone, not
// from bounds, encodings, an integer's width or the CPU, so both sides of a join agree on it. It
// shares no bits with the operators' hashes, whose partitions therefore stay even within a task.
#include "exec/exchange/router.h"

#include <math.h>

#include "exec/operator.h"
#include "vector/order_key.h"

#define SEED_SALT 0x6A09E667F3BCC908ULL
#define NULL_WORD 0xBB67AE8584CAA73BULL

bool router_init(Router *router, const Plan *plan, uint64_t hash_seed, const ExchangeInput *inputs,
                 Arena *arena, Error *err) {
    const ExchangePlan *exchange = &plan->exchange;
    *router = (Router){.plan = exchange, .seed = hash_word(hash_seed ^ SEED_SALT)};
    ColumnList keys = {0};
    for (uint32_t i = 0; i < exchange->keys.count; i++)
        TRY(ARRAY_PUSH(arena, &keys, exchange->keys.items[i].column, err));
    TRY(column_positions(keys, plan->root->outputs, arena, &router->key_positions, err));
    return exchange->kind != EXCHANGE_RANGE ||
           boundaries_choose(plan, &inputs[exchange->sample_input], arena, &router->boundaries,
                             err);
}

// ---- Hashes

static inline uint64_t word_of_integer(Int128 number, uint64_t seed) {
    bool fits = number == (int64_t)number || number == (uint64_t)number;
    return fits ? (uint64_t)number
                : hash_pair((uint64_t)number, (uint64_t)(number >> 64), seed, seed);
}

static inline uint64_t word_of_float(double number) {
    if (isnan(number)) return UINT64_MAX;
    number += 0.0; // Without the sign of a zero.
    return load_u64(&number);
}

// Equal values give equal words.
static inline ALWAYS_INLINE uint64_t word_of(Storage storage, const void *values, size_t at,
                                             uint64_t seed) {
    switch (storage) {
    case STORAGE_F32: return word_of_float(((const float *)values)[at]);
    case STORAGE_F64: return word_of_float(((const double *)values)[at]);
    case STORAGE_STRING: return string_hash((const String *)values + at, seed);
    case STORAGE_INTERVAL:
        return word_of_integer(interval_span(((const Interval *)values)[at]), seed);
    case STORAGE_I128: return word_of_integer(((const Int128 *)values)[at], seed);
    default: return (uint64_t)storage_load_integer(storage, values, at);
    }
}

static inline ALWAYS_INLINE void mix_as(Storage storage, const Vector *key, uint64_t seed,
                                        uint64_t *restrict hashes) {
    const void *values = key->values;
    const uint64_t *validity = key->validity;
    for (size_t row = 0, count = key->value_count; row < count; row++) {
        uint64_t word =
            validity_get(validity, row) ? word_of(storage, values, row, seed) : NULL_WORD;
        hashes[row] = hash_word(hashes[row] ^ word);
    }
}

static void mix_key(const Vector *key, uint64_t seed, uint64_t *hashes) {
    Storage storage = type_storage(key->type);
    switch (storage) {
    case STORAGE_I32: mix_as(STORAGE_I32, key, seed, hashes); break;
    case STORAGE_I64: mix_as(STORAGE_I64, key, seed, hashes); break;
    case STORAGE_STRING: mix_as(STORAGE_STRING, key, seed, hashes); break;
    default: mix_as(storage, key, seed, hashes); break;
    }
}

static bool route_by_hash(const Router *router, const Batch *keys, Arena *scratch,
                          OutputNumber *outputs, Error *err) {
    uint32_t count = keys->row_count;
    uint64_t *hashes = arena_buffer(scratch, count, sizeof *hashes, err);
    TRY(hashes);
    uint64_t seed = router->seed, output_count = router->plan->output_count;
    for (uint32_t row = 0; row < count; row++)
        hashes[row] = seed;
    for (uint32_t i = 0; i < keys->column_count; i++)
        mix_key(&keys->columns[i], seed, hashes);
    for (uint32_t row = 0; row < count; row++)
        outputs[row] = (OutputNumber)((hashes[row] >> 32) * output_count >> 32);
    return true;
}

// ---- Any kind

static void route_by_number(const ExchangePlan *plan, const Vector *numbers,
                            OutputNumber *outputs) {
    for (uint32_t row = 0; row < numbers->value_count; row++) {
        uint64_t slice = (((const uint64_t *)numbers->values)[row] - 1) / plan->slice_rows;
        outputs[row] = (OutputNumber)MIN(slice, plan->output_count - 1);
    }
}

bool router_route(const Router *router, const Batch *batch, Arena *scratch, OutputNumber *outputs,
                  Error *err) {
    const ExchangePlan *plan = router->plan;
    Batch keys;
    TRY(batch_pick(batch, router->key_positions, plan->keys.count, scratch, &keys, err));
    for (uint32_t i = 0; i < keys.column_count; i++) {
        Vector *key = &keys.columns[i];
        if (type_needs_order_key(key->type))
            TRY(order_keys(key, keys.row_count, scratch, key, err));
        TRY(vector_flatten(key, keys.row_count, scratch, key, err));
        key->value_count = keys.row_count;
    }
    if (plan->kind == EXCHANGE_HASH) return route_by_hash(router, &keys, scratch, outputs, err);
    if (plan->kind == EXCHANGE_SLICE)
        route_by_number(plan, &keys.columns[0], outputs);
    else
        boundaries_route(&router->boundaries, &keys, outputs);
    return true;
}
