// mode, approx_top_k, histogram and entropy, which count how often each value comes. A group has an
// entry for each value in a bag, and a hash table that points to them.
#include <math.h>

#include "base/cancel_watch.h"
#include "base/stable_sort.h"
#include "expr/aggregates/pick.h"
#include "expr/aggregates/state/bag.h"
#include "expr/aggregates/state/held.h"
#include "expr/aggregates/state/keys.h"
#include "expr/aggregates/state/sort_by_key.h"
#include "expr/function.h"
#include "vector/packed.h"

typedef struct Entry {
    String key;
    Datum value;
    uint64_t count, first_position;
} Entry;

enum { ENTRY_WORDS = sizeof(Entry) / sizeof(uint64_t), FIRST_SLOT_BITS = 2, PREFETCH_ROWS = 8 };

typedef struct Tally {
    Bag entries;
    Entry **slots;
    uint32_t count, slot_bits;
} Tally;

static BagItem entry_shape(const AggregateCall *call) {
    return (BagItem){.words = ENTRY_WORDS,
                     .strings = {0, offsetof(Entry, value) / sizeof(uint64_t)},
                     .string_count = type_storage(call->arg_type) == STORAGE_STRING ? 2 : 1,
                     .has_key = true};
}

// Takes the newest entry off a copy of a bag. NULL after the last.
static Entry *next_entry(Bag *rest) {
    return (Entry *)bag_take(rest, ENTRY_WORDS);
}

static inline size_t home_slot(const Tally *tally, uint64_t hash) {
    return hash >> (64 - tally->slot_bits);
}

static inline Entry **find_slot(const Tally *tally, const String *key, uint64_t hash) {
    size_t mask = ((size_t)1 << tally->slot_bits) - 1;
    size_t at = home_slot(tally, hash);
    while (tally->slots[at] && !string_equal(&tally->slots[at]->key, key))
        at = (at + 1) & mask;
    return &tally->slots[at];
}

static bool grow(Tally *tally, Arena *heap, Error *err) {
    if (tally->count > INT32_MAX)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "too many values to count in one group");
    tally->slot_bits = MAX(tally->slot_bits + 1, FIRST_SLOT_BITS);
    TRY(tally->slots = arena_array(heap, (size_t)1 << tally->slot_bits, sizeof(Entry *), err));
    Bag rest = tally->entries;
    size_t step = 0;
    for (Entry *entry; (entry = next_entry(&rest));) {
        TRY(cancel_check_at(step++, err));
        *find_slot(tally, &entry->key, string_hash(&entry->key, hash_process_seed)) = entry;
    }
    return true;
}

// A new entry is zeroed, and the caller fills it in.
static inline Entry *find_entry(Tally *tally, const String *key, uint64_t hash, Arena *heap,
                                Error *err) {
    if ((size_t)tally->count * 2 + 1 >= (size_t)1 << tally->slot_bits && !grow(tally, heap, err))
        return NULL;
    Entry **slot = find_slot(tally, key, hash);
    if (*slot) return *slot;
    tally->count++;
    return *slot = (Entry *)bag_add(&tally->entries, ENTRY_WORDS, heap, err);
}

// A row waits for its slot and then for its entry, so those are fetched in two stages. Unless it is
// inlined, GCC drops a function that only prefetches.
static inline ALWAYS_INLINE void prefetch_after(const AggregateInput *input, const uint64_t *hashes,
                                                size_t row) {
    size_t near = row + PREFETCH_ROWS, far = near + PREFETCH_ROWS;
    if (far >= input->count) return;
    const Tally *tally = input_state(input, far);
    if (tally->slots) __builtin_prefetch(&tally->slots[home_slot(tally, hashes[far])]);
    tally = input_state(input, near);
    if (tally->slots) __builtin_prefetch(tally->slots[home_slot(tally, hashes[near])]);
}

static bool update(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                   Error *err) {
    BagItem shape = entry_shape(call);
    size_t width = type_width(call->arg_type);
    const String *keys;
    TRY(keys_for_values(args, input->count, input->scratch, &keys, err));
    uint64_t *hashes = arena_buffer(input->scratch, input->count, sizeof *hashes, err);
    TRY(hashes);
    for (size_t i = 0; i < input->count; i++)
        hashes[i] = string_hash(&keys[i], hash_process_seed);
    for (size_t i = 0; i < input->count; i++) {
        prefetch_after(input, hashes, i);
        Tally *tally = input_state(input, i);
        Entry *entry = find_entry(tally, &keys[i], hashes[i], input->heap, err);
        TRY(entry);
        uint64_t position = input->positions ? input->positions[i] : tally->count;
        if (entry->count++ > 0) {
            entry->first_position = MIN(entry->first_position, position);
            continue;
        }
        entry->key = keys[i];
        entry->first_position = position;
        memcpy(&entry->value, (const char *)args->values + i * width, width);
        TRY(bag_keep_text(&shape, (uint64_t *)entry, input->heap, err));
    }
    return true;
}

static bool merge(const AggregateCall *call, const AggregateInput *input, States from, Error *err) {
    UNUSED(call);
    size_t step = 0;
    for (size_t i = 0; i < input->count; i++) {
        Bag rest = ((const Tally *)state_at(from, i))->entries;
        for (const Entry *other; (other = next_entry(&rest));) {
            TRY(cancel_check_at(step++, err));
            uint64_t hash = string_hash(&other->key, hash_process_seed);
            Entry *entry = find_entry(input_state(input, i), &other->key, hash, input->heap, err);
            TRY(entry);
            uint64_t count = entry->count + other->count;
            if (entry->count == 0 || other->first_position < entry->first_position) *entry = *other;
            entry->count = count;
        }
    }
    return true;
}

static void save(const AggregateCall *call, const void *state, Buffer *out) {
    BagItem shape = entry_shape(call);
    bag_save(((const Tally *)state)->entries, &shape, out);
}

// A restored state is only merged from, which takes no slots.
static void restore(const AggregateCall *call, void *state, char *saved) {
    BagItem shape = entry_shape(call);
    bag_restore(&((Tally *)state)->entries, &shape, saved);
}

// ---- Finishing

// A copy of an entry that can be replaced any number of times.
typedef struct EntryCopy {
    Entry entry;
    Held key, value;
} EntryCopy;

static bool copy_entry(const AggregateCall *call, const Entry *entry, EntryCopy *copy, Arena *heap,
                       Error *err) {
    TRY(held_set(&copy->key, STORAGE_STRING, &entry->key, heap, err));
    TRY(held_set(&copy->value, type_storage(call->arg_type), &entry->value, heap, err));
    copy->entry = *entry;
    copy->entry.key = copy->key.value.string;
    copy->entry.value = copy->value.value;
    return true;
}

// Gives one entry for each value of a group.
typedef struct EntryReader {
    const AggregateCall *call;
    Arena *scratch;
    Bag rest;
    const SortEntry *sorted; // If not NULL, `count` of them take the place of the bag.
    size_t next, count, steps;
    EntryCopy total;
} EntryReader;

static void open_group(EntryReader *reader, const Tally *tally) {
    reader->rest = tally->entries;
    reader->sorted = NULL;
    reader->next = 0;
}

// A stored bag can have several entries for a value, which are next to each other.
static bool add_up_stored(EntryReader *reader, StoredItems *items, const Entry **out, Error *err) {
    Entry *total = &reader->total.entry;
    uint64_t count = 0;
    for (; reader->next < items->count; reader->next++) {
        const uint64_t *item;
        TRY(items->get(items, reader->next, &item, err));
        const Entry *entry = (const Entry *)item;
        if (count > 0 && !string_equal(&entry->key, &total->key)) break;
        if (count == 0 || entry->first_position < total->first_position)
            TRY(copy_entry(reader->call, entry, &reader->total, reader->scratch, err));
        count += entry->count;
    }
    total->count = count;
    *out = count > 0 ? total : NULL;
    return true;
}

// NULL after the last. An entry of a stored bag lasts only until the next call.
static inline bool read_entry(EntryReader *reader, const Entry **out, Error *err) {
    TRY(cancel_check_at(reader->steps++, err));
    StoredItems *items = bag_stored(reader->rest);
    if (UNLIKELY(items)) return add_up_stored(reader, items, out, err);
    if (!reader->sorted)
        *out = next_entry(&reader->rest);
    else
        *out =
            reader->next < reader->count ? (const Entry *)reader->sorted[reader->next++].row : NULL;
    return true;
}

static bool beats(const AggregateCall *call, const Entry *a, const Entry *b) {
    if (a->count != b->count) return a->count > b->count;
    if (call->flags & AGGREGATE_FOLLOWS_ORDER) return a->first_position < b->first_position;
    return (key_compare(&a->key, &b->key) > 0) == call->descending;
}

// The text of `*out` lasts as long as the reader's scratch. Its count is 0 for no rows.
static bool find_mode(EntryReader *reader, Entry *out, Error *err) {
    EntryCopy best = {0};
    const Entry *entry;
    TRY(read_entry(reader, &entry, err));
    while (entry) {
        if (beats(reader->call, entry, &best.entry)) {
            best.entry = *entry;
            if (bag_stored(reader->rest))
                TRY(copy_entry(reader->call, entry, &best, reader->scratch, err));
        }
        TRY(read_entry(reader, &entry, err));
    }
    *out = best.entry;
    return true;
}

static bool finish_mode(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                        Error *err) {
    EntryReader reader = {.call = call, .scratch = scratch};
    size_t width = type_width(call->type);
    for (size_t row = 0; row < out->value_count; row++) {
        Entry best;
        open_group(&reader, state_at(states, row));
        TRY(find_mode(&reader, &best, err));
        memcpy((char *)out->values + row * width, &best.value, width);
        if (best.count == 0) bitmap_clear(out->validity, row);
    }
    return true;
}

// Room for twice as many entries as are wanted. Whenever it is full, the rarer half is dropped.
typedef struct Leaders {
    ARRAY(EntryCopy *) copies; // Those from `count` on are spare.
    uint32_t count, wanted;
    const Entry *bar; // The last that was kept then, or NULL.
} Leaders;

static int compare_frequency(const Entry *a, const Entry *b) {
    if (a->count != b->count) return a->count > b->count ? -1 : 1;
    return key_compare(&a->key, &b->key);
}

static int compare_copies(const void *a, const void *b) {
    return compare_frequency(&(*(EntryCopy *const *)a)->entry, &(*(EntryCopy *const *)b)->entry);
}

static void keep_commonest(Leaders *leaders) {
    stable_sort((void *)leaders->copies.items, leaders->count, sizeof(EntryCopy *), compare_copies);
    leaders->count = MIN(leaders->count, leaders->wanted);
}

static bool offer_leader(const EntryReader *reader, const Entry *entry, Leaders *leaders,
                         Error *err) {
    if (leaders->bar && compare_frequency(entry, leaders->bar) > 0) return true;
    if (leaders->count == leaders->copies.count) {
        EntryCopy *spare = arena_alloc(reader->scratch, sizeof *spare, err);
        TRY(spare && ARRAY_PUSH(reader->scratch, &leaders->copies, spare, err));
    }
    TRY(copy_entry(reader->call, entry, leaders->copies.items[leaders->count++], reader->scratch,
                   err));
    if (leaders->count < 2 * leaders->wanted) return true;
    keep_commonest(leaders);
    leaders->bar = &leaders->copies.items[leaders->count - 1]->entry;
    return true;
}

static bool find_leaders(EntryReader *reader, Leaders *leaders, Error *err) {
    const Entry *entry;
    leaders->count = 0;
    leaders->bar = NULL;
    TRY(read_entry(reader, &entry, err));
    while (entry)
        TRY(offer_leader(reader, entry, leaders, err) && read_entry(reader, &entry, err));
    keep_commonest(leaders);
    return true;
}

static bool finish_commonest(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                             Error *err) {
    ListBuilder values = list_builder_new(call->arg_type, scratch);
    EntryReader reader = {.call = call, .scratch = scratch};
    Leaders leaders = {.wanted = (uint32_t)call->parameter->value.as.i64};
    for (size_t row = 0; row < out->value_count; row++) {
        open_group(&reader, state_at(states, row));
        TRY(find_leaders(&reader, &leaders, err));
        if (leaders.count == 0) bitmap_clear(out->validity, row);
        for (uint32_t i = 0; i < leaders.count; i++)
            list_builder_add(&values, &leaders.copies.items[i]->entry.value);
        TRY(list_builder_finish(&values, scratch, (String *)out->values + row, err));
    }
    return true;
}

static bool open_group_in_order(EntryReader *reader, const Tally *tally, Error *err) {
    open_group(reader, tally);
    if (bag_stored(tally->entries)) return true;
    size_t count = reader->count = tally->count;
    SortEntry *sorted = arena_buffer(reader->scratch, count * 2, sizeof *sorted, err);
    TRY(reader->sorted = sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i].row = (const uint64_t *)next_entry(&reader->rest);
    size_t key_offset = offsetof(Entry, key) / sizeof(uint64_t);
    return sort_by_key(reader->call, key_offset, sorted, sorted + count, count, err);
}

static bool finish_histogram(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                             Error *err) {
    Type pair_type = type_element(call->type);
    ListBuilder pairs = list_builder_new(pair_type, scratch);
    EntryReader reader = {.call = call, .scratch = scratch};
    for (size_t row = 0; row < out->value_count; row++) {
        const Entry *entry;
        TRY(open_group_in_order(&reader, state_at(states, row), err));
        TRY(read_entry(&reader, &entry, err));
        if (!entry) bitmap_clear(out->validity, row);
        while (entry) {
            const void *fields[] = {&entry->value, &entry->count};
            String pair;
            TRY(packed_struct_make(pair_type, fields, scratch, &pair, err));
            list_builder_add(&pairs, &pair);
            TRY(read_entry(&reader, &entry, err));
        }
        TRY(list_builder_finish(&pairs, scratch, (String *)out->values + row, err));
    }
    return true;
}

static bool find_entropy(EntryReader *reader, const Tally *tally, double *out, Error *err) {
    const Entry *entry;
    double total = 0;
    open_group(reader, tally);
    do {
        TRY(read_entry(reader, &entry, err));
        if (entry) total += (double)entry->count;
    } while (entry);

    *out = 0;
    open_group(reader, tally);
    do {
        TRY(read_entry(reader, &entry, err));
        if (entry) *out += (double)entry->count / total * log2(total / (double)entry->count);
    } while (entry);
    return true;
}

static bool finish_entropy(const AggregateCall *call, States states, Vector *out, Arena *scratch,
                           Error *err) {
    EntryReader reader = {.call = call, .scratch = scratch};
    for (size_t row = 0; row < out->value_count; row++)
        TRY(find_entropy(&reader, state_at(states, row), (double *)out->values + row, err));
    return true;
}

// ---- The functions

static bool use_tally(AggregateDraft *draft,
                      bool (*finish)(const AggregateCall *, States, Vector *, Arena *, Error *)) {
    AggregateOps ops = {.update = update,
                        .merge = merge,
                        .finish = finish,
                        .save = save,
                        .restore = restore,
                        .bag_item = entry_shape};
    TRY(draft->call->ops =
            arena_copy(draft->builder->arena, &ops, sizeof ops, draft->builder->err));
    draft->call->state_bytes = sizeof(Tally);
    draft->call->flags = AGGREGATE_GROWS;
    return draft_settle(draft, 0) &&
           build_check_comparable(draft->builder, draft->args[0]->type, true);
}

static bool resolve_mode(AggregateDraft *draft) {
    const AggregateRequest *request = draft->request;
    AggregateCall *call = draft->call;
    draft->needs_sorted_rows =
        request->keys.count > 0 && !expr_equal(request->keys.items[0], draft->args[0]);
    TRY(use_tally(draft, finish_mode));
    call->type = draft->args[0]->type;
    call->statistic = STATISTIC_MODE;
    if (request->keys.count > 0 && !draft->needs_sorted_rows)
        call->descending = request->order[0].descending;
    else if (!request->distinct)
        call->flags |= AGGREGATE_FOLLOWS_ORDER;
    return true;
}

static bool resolve_commonest(AggregateDraft *draft) {
    TRY(use_tally(draft, finish_commonest) && top_take_count(draft));
    draft->call->strict_count = draft->arg_count;
    return true;
}

static bool resolve_histogram(AggregateDraft *draft) {
    const ExprBuilder *builder = draft->builder;
    return use_tally(draft, finish_histogram) &&
           type_map(draft->args[0]->type, type_of(TYPE_UINT64), builder->arena, &draft->call->type,
                    builder->err);
}

static bool resolve_entropy(AggregateDraft *draft) {
    draft->call->type = type_of(TYPE_FLOAT64);
    return use_tally(draft, finish_entropy);
}

const AggregateFunction tally_aggregates[] = {
    {.name = "mode",
     .signature = "() WITHIN GROUP (ORDER BY x any) -> any",
     .min_args = 1,
     .max_args = 1,
     .within_group = true,
     .resolve = resolve_mode,
     .range = RANGE_OF_ARGUMENT,
     .doc = "The commonest value. Of several, it is the first in that order.",
     .example = "SELECT mode() WITHIN GROUP (ORDER BY x % 3) FROM generate_series(2, 6) x",
     .result = "0"},
    {.name = "mode",
     .signature = "(x any) -> any",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve_mode,
     .range = RANGE_OF_ARGUMENT,
     .doc = "The commonest value. Of several, it is the one that comes first.",
     .example = "SELECT mode(x % 3) FROM generate_series(2, 6) x",
     .result = "2"},
    {.name = "approx_top_k",
     .signature = "(x any, k bigint) -> array",
     .min_args = 2,
     .max_args = 2,
     .resolve = resolve_commonest,
     .doc = "The `k` commonest values, the commonest first and ties in rising order. It is exact, "
            "and takes memory as `mode` does.",
     .example = "SELECT approx_top_k(x, 2) FROM unnest([5, 7, 7, 9, 9, 9]) x",
     .result = "{9,7}"},
    {.name = "histogram",
     .signature = "(x any) -> map",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve_histogram,
     .range = RANGE_OF_TYPE,
     .doc = "A map from each value, in rising order, to how often it comes.",
     .example = "SELECT histogram(x % 2)[1] FROM generate_series(1, 5) x",
     .result = "3"},
    {.name = "entropy",
     .signature = "(x any) -> double",
     .min_args = 1,
     .max_args = 1,
     .resolve = resolve_entropy,
     .range = RANGE_OF_COUNT,
     .doc = "The entropy of the values, in bits. It is 0 for no rows.",
     .example = "SELECT entropy(x % 4) FROM generate_series(1, 8) x",
     .result = "2"},
    {0},
};
