// approx_count_distinct. A group starts as a small set of short hashes, which counts all but
// exactly. Once that would be as large as HyperLogLog's registers, it turns into those. Either way
// the result depends only on the set of values, so it is the same for any number of workers.
#include <math.h>

#include "expr/aggregates/ops.h"
#include "expr/aggregates/state/keys.h"

enum {
    INDEX_BITS = 14, // The standard error is 1.04 / sqrt(REGISTERS), or 0.8%.
    REGISTERS = 1 << INDEX_BITS,
    MAX_LEVEL = 64 - INDEX_BITS + 1,
    LEVEL_BITS = 6,
    FIRST_SLOTS = 8,
    MAX_SLOTS = REGISTERS / sizeof(uint32_t),
    PREFETCH_ROWS = 16,
};

// A token is the highest bits of a hash and then its level: one more than the number of zeros that
// follow the register's index. So it is never zero.
typedef uint32_t Token;

typedef struct Sketch {
    union {
        Token *slots;
        uint8_t *registers; // The highest level of each.
    };
    uint16_t count, slot_count;
    bool has_registers;
} Sketch;

static inline Token token_of(uint64_t hash) {
    unsigned level = (unsigned)__builtin_clzll(hash << INDEX_BITS | 1 << (INDEX_BITS - 1)) + 1;
    return (Token)(hash >> (32 + LEVEL_BITS) << LEVEL_BITS) | level;
}

static size_t sketch_bytes(const Sketch *sketch) {
    return sketch->has_registers ? REGISTERS : sketch->slot_count * sizeof(Token);
}

static inline size_t register_of(Token token) {
    return token >> (32 - INDEX_BITS);
}

static inline size_t home_slot(const Sketch *sketch, Token token) {
    return token >> LEVEL_BITS & (sketch->slot_count - 1U);
}

static inline void put(Sketch *sketch, Token token) {
    if (sketch->has_registers) {
        uint8_t *highest = &sketch->registers[register_of(token)];
        *highest = MAX(*highest, token & ((1 << LEVEL_BITS) - 1));
        return;
    }
    size_t mask = sketch->slot_count - 1;
    size_t at = home_slot(sketch, token);
    while (sketch->slots[at] != 0 && sketch->slots[at] != token)
        at = (at + 1) & mask;
    sketch->count += sketch->slots[at] == 0;
    sketch->slots[at] = token;
}

static bool rebuild(Sketch *sketch, size_t slot_count, Arena *heap, Error *err) {
    Sketch larger = {.has_registers = slot_count > MAX_SLOTS};
    if (!larger.has_registers) larger.slot_count = (uint16_t)slot_count;
    TRY(larger.slots = arena_alloc(heap, sketch_bytes(&larger), err));
    for (size_t i = 0; sketch->slots && i < sketch->slot_count; i++)
        if (sketch->slots[i] != 0) put(&larger, sketch->slots[i]);
    *sketch = larger;
    return true;
}

static inline bool add(Sketch *sketch, Token token, Arena *heap, Error *err) {
    if (!sketch->slots) TRY(rebuild(sketch, FIRST_SLOTS, heap, err));
    put(sketch, token);
    return sketch->count <= sketch->slot_count / 4 * 3 ||
           rebuild(sketch, (size_t)sketch->slot_count * 2, heap, err);
}

// The sketches of a few dozen groups outgrow the cache.
static inline ALWAYS_INLINE void prefetch_place(const Sketch *sketch, Token token) {
    if (sketch->has_registers)
        __builtin_prefetch(&sketch->registers[register_of(token)]);
    else if (sketch->slots)
        __builtin_prefetch(&sketch->slots[home_slot(sketch, token)]);
}

static bool update(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                   Error *err) {
    UNUSED(call);
    const String *keys;
    TRY(keys_for_values(args, input->count, input->scratch, &keys, err));
    Token *tokens = arena_buffer(input->scratch, input->count, sizeof *tokens, err);
    TRY(tokens);
    for (size_t i = 0; i < input->count; i++)
        tokens[i] = token_of(hash_word(string_hash(&keys[i], 0)));
    for (size_t i = 0; i < input->count; i++) {
        size_t ahead = MIN(i + PREFETCH_ROWS, input->count - 1);
        prefetch_place(input_state(input, ahead), tokens[ahead]);
        TRY(add(input_state(input, i), tokens[i], input->heap, err));
    }
    return true;
}

static bool merge(const AggregateCall *call, const AggregateInput *input, States from, Error *err) {
    UNUSED(call);
    for (size_t i = 0; i < input->count; i++) {
        Sketch *sketch = input_state(input, i);
        Sketch other = *(const Sketch *)state_at(from, i);
        if (!other.slots) continue;
        if (other.has_registers > sketch->has_registers || !sketch->slots) {
            Sketch smaller = *sketch;
            *sketch = other;
            TRY(sketch->slots = arena_copy(input->heap, other.slots, sketch_bytes(&other), err));
            other = smaller;
        }
        if (!other.slots) continue;
        uint8_t *registers = sketch->registers;
        for (size_t k = 0; other.has_registers && k < REGISTERS; k++)
            registers[k] = MAX(registers[k], other.registers[k]);
        for (size_t k = 0; k < other.slot_count; k++)
            if (other.slots[k] != 0) TRY(add(sketch, other.slots[k], input->heap, err));
    }
    return true;
}

// What the share of registers that are empty stands for.
static double empty_weight(double share) {
    double sum = share;
    double factor = 1;
    double before = -1;
    while (sum != before) {
        before = sum;
        share *= share;
        sum += share * factor;
        factor *= 2;
    }
    return sum;
}

// The estimator of Ertl (2017), which needs no table of corrections. No input is large enough to
// fill a register, so its term for those is left out.
static double estimate(const uint8_t *registers) {
    uint32_t counts[MAX_LEVEL + 1] = {0};
    for (size_t i = 0; i < REGISTERS; i++)
        counts[registers[i]]++;
    double sum = 0;
    for (size_t level = MAX_LEVEL; level > 0; level--)
        sum = (sum + counts[level]) / 2;
    sum += REGISTERS * empty_weight((double)counts[0] / REGISTERS);
    return (double)REGISTERS * REGISTERS / (2 * M_LN2 * sum);
}

static bool finish(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                   Error *err) {
    UNUSED(call), UNUSED(scratch), UNUSED(err);
    int64_t *counts = out->values;
    for (size_t i = 0; i < out->value_count; i++) {
        const Sketch *sketch = state_at(states, i);
        counts[i] = sketch->has_registers ? llround(estimate(sketch->registers)) : sketch->count;
    }
    return true;
}

static void save(const AggregateCall *call, const void *state, Buffer *out) {
    UNUSED(call);
    const Sketch *sketch = state;
    buffer_append(out, sketch->slots, sketch_bytes(sketch));
}

static void restore(const AggregateCall *call, void *state, char *saved) {
    UNUSED(call);
    ((Sketch *)state)->slots = (Token *)saved;
}

static bool resolve(AggregateDraft *draft) {
    static const AggregateOps ops = {
        .update = update, .merge = merge, .finish = finish, .save = save, .restore = restore};
    AggregateCall *call = draft->call;
    call->ops = &ops;
    call->type = type_of(TYPE_INT64);
    call->state_bytes = sizeof(Sketch);
    call->flags = AGGREGATE_GROWS | AGGREGATE_IGNORES_DUPLICATES;
    return draft_settle(draft, 0) &&
           build_check_comparable(draft->builder, draft->args[0]->type, true);
}

const AggregateFunction distinct_sketch_aggregates[] = {
    {.name = "approx_count_distinct",
     .signature = "(x any) -> bigint",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve,
     .range = RANGE_OF_COUNT,
     .doc = "An estimate of `count(DISTINCT x)`: all but exact up to 3,000, and usually within 1% "
            "beyond.",
     .example = "SELECT approx_count_distinct(x % 10) FROM generate_series(1, 99) x",
     .result = "10"},
    {0},
};
