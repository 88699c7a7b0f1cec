#include "exec/aggregate/stored_bags.h"

#include "exec/allowance.h"
#include "exec/rows/sorted_runs.h"
#include "expr/aggregates/state/bag.h"
#include "expr/aggregates/state/sort_by_key.h"
#include "expr/function.h"

// The most keeps one sort short, so that cancellation is not kept waiting.
enum { MIN_RUN_ITEMS = 1 << 12, MAX_RUN_ITEMS = 1 << 20 };

// One state's items.
typedef struct BagStore {
    StoredItems items;
    BagItem shape;
    RowForm form;
    SortedRuns *runs;
    RunList adopted;
    RunReader *reader;
    const ExprSession *session;
} BagStore;

static const AggregateMember *member_at(const StoredBags *bags, size_t slot) {
    return &bags->set->members.items[slot % bags->set->members.count];
}

static Bag *bag_at(const StoredBags *bags, States states, size_t slot) {
    uint64_t *group = state_at(states, slot / bags->set->members.count);
    return (Bag *)(group + member_at(bags, slot)->offset);
}

static bool find_store(StoredBags *bags, size_t slot, BagStore **out, Error *err) {
    Arena *arena = bags->arena;
    while (bags->stores.count <= slot)
        TRY(ARRAY_PUSH(arena, &bags->stores, NULL, err));
    *out = bags->stores.items[slot];
    if (*out) return true;
    BagStore *store = arena_alloc(arena, sizeof *store, err);
    TRY(*out = bags->stores.items[slot] = store);
    const AggregateCall *call = aggregate_origin(&member_at(bags, slot)->call);
    store->shape = call->ops->bag_item(call);
    store->form.words = store->shape.words;
    for (uint32_t i = 0; i < store->shape.string_count; i++)
        TRY(ARRAY_PUSH(arena, &store->form.strings, store->shape.strings[i], err));
    return sorted_runs_new(&store->form, store->shape.has_key, MAX_RUNS_MERGED, arena, &store->runs,
                           err);
}

static bool write_runs(BagStore *store, const AggregateCall *call, Bag *bag, const Op *op,
                       Error *err) {
    const BagItem *shape = &store->shape;
    size_t capacity = op_allowance(op) / 4 / (2 * sizeof(SortEntry));
    capacity = MIN(MAX(capacity, MIN_RUN_ITEMS), MAX_RUN_ITEMS);
    capacity = MIN(capacity, bag_word_count(*bag) / shape->words);
    arena_reset(op->scratch);
    SortEntry *entries = arena_buffer(op->scratch, 2 * capacity, sizeof *entries, err);
    TRY(entries);
    while (bag->newest) {
        size_t count = 0;
        for (; count < capacity && bag->newest; count++) {
            const uint64_t *item = bag_take(bag, shape->words);
            entries[count] = (SortEntry){.digit = item[0], .row = item};
        }
        sort_kernels()->sort(entries, entries + count, count);
        if (shape->has_key)
            TRY(sort_by_key(call, shape->strings[0], entries, entries + count, count, err));
        TRY(sorted_runs_add(store->runs, entries, count, op, err));
    }
    memset(bag, 0, call->state_bytes); // With whatever else the state knows of its items.
    return true;
}

bool stored_bags_add(StoredBags *bags, States states, uint32_t count, const Op *op, Error *err) {
    for (size_t slot = 0; slot < (size_t)count * bags->set->members.count; slot++) {
        const AggregateMember *member = member_at(bags, slot);
        Bag *bag = bag_at(bags, states, slot);
        if (!member->can_store || !bag->newest) continue;
        BagStore *store;
        TRY(find_store(bags, slot, &store, err));
        TRY(write_runs(store, &member->call, bag, op, err));
    }
    return true;
}

bool stored_bags_adopt(StoredBags *bags, const StoredBags *other, Error *err) {
    for (size_t slot = 0; slot < other->stores.count; slot++) {
        if (!other->stores.items[slot]) continue;
        BagStore *store;
        TRY(find_store(bags, slot, &store, err));
        TRY(sorted_runs_list(other->stores.items[slot]->runs, bags->arena, &store->adopted, err));
    }
    return true;
}

static bool get_item(StoredItems *items, size_t index, const uint64_t **out, Error *err) {
    BagStore *store = (BagStore *)items;
    if (index % BATCH_MAX_ROWS == 0) TRY(session_check_cancelled(store->session, err));
    return run_reader_get(store->reader, index, out, err);
}

bool stored_bags_finish(StoredBags *bags, States states, const Op *op, Error *err) {
    for (size_t slot = 0; slot < bags->stores.count; slot++) {
        BagStore *store = bags->stores.items[slot];
        if (!store) continue;
        const SortedRun *all;
        TRY(sorted_runs_merge(store->runs, store->adopted, op, &all, err));
        TRY(run_reader_new(bags->arena, &store->reader, err));
        run_reader_open(store->reader, all);
        store->session = member_at(bags, slot)->call.session;
        store->items = (StoredItems){.count = run_reader_count(store->reader), .get = get_item};
        *bag_at(bags, states, slot) = bag_of_stored(&store->items);
    }
    return true;
}
