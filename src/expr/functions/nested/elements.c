#include "expr/functions/nested/elements.h"

#include "expr/build/overload.h"
#include "vector/order_key.h"

bool comparison_keys(const Call *call, const Vector *values, Vector *out) {
    Vector source = *values;
    *out = source;
    return !type_needs_order_key(source.type) ||
           order_keys(&source, source.value_count, call->scratch, out, call->err);
}

bool elements_of_arg(const Call *call, size_t arg, Elements *out) {
    Vector lists = call_values(call, arg);
    out->is_constant = call_arg_is_constant(call, arg);
    TRY(packed_lists_unpack(&lists, call->scratch, &out->offsets, &out->values, call->err));
    out->keys = out->values;
    if (lists.type.id == TYPE_MAP)
        TRY(packed_structs_unpack(&out->values, 0, call->scratch, &out->keys, call->err));
    TRY(comparison_keys(call, &out->keys, &out->keys));
    out->storage = type_storage(out->keys.type);
    out->key_width = storage_width(out->storage);
    return true;
}

bool key_set_clear(KeySet *set, const Call *call, Storage storage, size_t count) {
    set->storage = storage;
    set->slot_bits = log2_up(count + 1) + 1;
    size_t slot_count = (size_t)1 << set->slot_bits;
    if (set->slot_bits > set->capacity_bits) {
        TRY(set->slots = arena_buffer(call->scratch, slot_count, sizeof(void *), call->err));
        set->capacity_bits = set->slot_bits;
    }
    memset(set->slots, 0, slot_count * sizeof(void *));
    return true;
}

static uint64_t float_bits(double number) {
    if (number != number || number == 0) return number == 0;
    return load_u64(&number);
}

static inline ALWAYS_INLINE uint64_t hash_key(Storage storage, const void *key) {
    Int128 number;
    switch (storage) {
    case STORAGE_STRING: return string_hash(key, hash_process_seed);
    case STORAGE_F32: return float_bits(*(const float *)key);
    case STORAGE_F64: return float_bits(*(const double *)key);
    case STORAGE_INTERVAL: number = interval_span(*(const Interval *)key); break;
    case STORAGE_I128: number = *(const Int128 *)key; break;
    default: return (uint64_t)storage_load_integer(storage, key, 0);
    }
    return hash_word((uint64_t)(number >> 64) ^ hash_process_seed) + (uint64_t)number;
}

static inline ALWAYS_INLINE const void **find_slot(const KeySet *set, Storage storage,
                                                   const void *key) {
    size_t mask = ((size_t)1 << set->slot_bits) - 1;
    size_t at = hash_word(hash_key(storage, key) ^ hash_process_seed) >> (64 - set->slot_bits);
    for (; set->slots[at]; at = (at + 1) & mask)
        if (storage == STORAGE_STRING ? string_equal(set->slots[at], key)
                                      : storage_compare(storage, set->slots[at], key) == 0)
            break;
    return &set->slots[at];
}

const void **key_set_slot(const KeySet *set, const void *key) {
    switch (set->storage) {
    case STORAGE_I32: return find_slot(set, STORAGE_I32, key);
    case STORAGE_I64: return find_slot(set, STORAGE_I64, key);
    case STORAGE_STRING: return find_slot(set, STORAGE_STRING, key);
    default: return find_slot(set, set->storage, key);
    }
}

static bool is_list_arg(uint32_t lists, uint32_t arg) {
    return lists >> MIN(arg, 31) & 1;
}

bool unify_elements(const ExprBuilder *builder, const Function *function, const Expr **args,
                    uint32_t count, uint32_t lists) {
    const Expr **samples = arena_copy(builder->arena, args, count * sizeof(Expr *), builder->err);
    TRY(samples);
    for (uint32_t i = 0; i < count; i++)
        if (is_list_arg(lists, i))
            TRY(samples[i] = build_null(builder, type_element(args[i]->type)));
    if (!build_common_type(builder, samples, count, function->name)) {
        if (error_is(builder->err, SQLSTATE_DATATYPE_MISMATCH))
            overload_error(builder, function->name, args, count, false);
        return false;
    }
    Type list;
    TRY(type_list(samples[0]->type, builder->arena, &list, builder->err));
    for (uint32_t i = 0; i < count; i++)
        TRY(args[i] = is_list_arg(lists, i) ? build_cast(builder, args[i], list, CAST_EXPLICIT)
                                            : samples[i]);
    return true;
}
