#include "expr/aggregates/state/records.h"

#include "base/cancel_watch.h"
#include "expr/aggregates/state/keys.h"
#include "expr/aggregates/state/sort_by_key.h"
#include "expr/aggregates/state/sort_entries.h"

enum { KEY_OFFSET = 1, KEY_WORDS = sizeof(String) / sizeof(uint64_t) };

_Static_assert(ROW_POSITION_BITS + RECORD_MAX_VALUES <= 64, "a position and NULLs share a word");

static RecordShape shape_of(const AggregateCall *call) {
    RecordShape shape = {.item.words = KEY_OFFSET,
                         .value_count = call->arg_count - call->order_count,
                         .item.has_key = call->order_count > 0};
    assert(shape.value_count <= RECORD_MAX_VALUES);
    if (shape.item.has_key) {
        shape.item.strings[shape.item.string_count++] = KEY_OFFSET;
        shape.item.words += KEY_WORDS;
    }
    for (uint32_t i = 0; i < shape.value_count; i++) {
        Type type = call->args[i]->type;
        if (type_storage(type) == STORAGE_STRING)
            shape.item.strings[shape.item.string_count++] = shape.item.words;
        shape.offsets[i] = shape.item.words;
        shape.widths[i] = (uint32_t)type_width(type);
        shape.item.words += (uint32_t)divide_up(shape.widths[i], sizeof(uint64_t));
    }
    return shape;
}

// ---- Keeping rows

// The record starts as zeros, which stay under a NULL.
static void write_values(const RecordShape *shape, const Vector *args, size_t row,
                         uint64_t *record) {
    for (uint32_t i = 0; i < shape->value_count; i++) {
        size_t width = shape->widths[i];
        if (validity_get(args[i].validity, row))
            memcpy(record + shape->offsets[i], (const char *)args[i].values + row * width, width);
        else
            record[0] |= (uint64_t)1 << i;
    }
}

static bool update(const AggregateCall *call, const AggregateInput *input, const Vector *args,
                   Error *err) {
    RecordShape shape = shape_of(call);
    const String *keys = NULL;
    if (shape.item.has_key)
        TRY(keys_for_order(call, args, input->count, input->scratch, &keys, err));
    for (size_t row = 0; row < input->count; row++) {
        uint64_t *record = bag_add(input_state(input, row), shape.item.words, input->heap, err);
        TRY(record);
        record[0] = input_position(input, row) << RECORD_MAX_VALUES;
        if (keys) memcpy(record + KEY_OFFSET, &keys[row], sizeof(String));
        write_values(&shape, args, row, record);
        TRY(bag_keep_text(&shape.item, record, input->heap, err));
    }
    return true;
}

static void save(const AggregateCall *call, const void *state, Buffer *out) {
    RecordShape shape = shape_of(call);
    bag_save(*(const Bag *)state, &shape.item, out);
}

static void restore(const AggregateCall *call, void *state, char *saved) {
    RecordShape shape = shape_of(call);
    bag_restore(state, &shape.item, saved);
}

static BagItem bag_item(const AggregateCall *call) {
    return shape_of(call).item;
}

// ---- Sorting them. Every step is stable.

static bool sort_records(const AggregateCall *call, Bag bag, Records *records, Arena *scratch,
                         Error *err) {
    records->stored = bag_stored(bag);
    if (records->stored) {
        records->count = records->stored->count;
        return true;
    }
    size_t words = records->shape.item.words;
    size_t count = records->count = bag_word_count(bag) / words;
    if (count == 0) return true;
    if (count > UINT32_MAX)
        return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "too many rows to sort in one group");
    if (count > records->capacity) {
        records->capacity = MAX(count, records->capacity * 2);
        TRY(records->entries = arena_buffer(scratch, records->capacity, sizeof(SortEntry), err));
        TRY(records->spare = arena_buffer(scratch, records->capacity, sizeof(SortEntry), err));
    }
    bool in_order = true;
    uint64_t next_position = UINT64_MAX;
    for (size_t index = count; bag.newest; bag = bag.newest->older) {
        for (size_t end = bag.used; end > 0; end -= words) {
            TRY(cancel_check_at(index, err));
            const uint64_t *record = bag.newest->words + end - words;
            uint64_t position = record[0] >> RECORD_MAX_VALUES;
            in_order &= position <= next_position;
            next_position = position;
            records->entries[--index] = (SortEntry){.digit = position, .row = record};
        }
    }
    if (!in_order) TRY(sort_entries(records->entries, records->spare, count, err));
    return !records->shape.item.has_key ||
           sort_by_key(call, KEY_OFFSET, records->entries, records->spare, count, err);
}

bool records_visit(const AggregateCall *call, States states, size_t count, RecordsFinish *finish,
                   void *context, Arena *scratch, Error *err) {
    Records records = {.shape = shape_of(call)};
    for (size_t row = 0; row < count; row++) {
        TRY(sort_records(call, *(const Bag *)state_at(states, row), &records, scratch, err));
        if (records.count > 0) TRY(finish(context, &records, row, err));
    }
    return true;
}

bool records_finish(const AggregateCall *call, States states, RecordsFinish *finish, void *context,
                    Vector *out, Arena *scratch, Error *err) {
    memset(out->values, 0, out->value_count * type_width(out->type));
    for (size_t row = 0; row < out->value_count; row++)
        if (!((const Bag *)state_at(states, row))->newest) bitmap_clear(out->validity, row);
    return records_visit(call, states, out->value_count, finish, context, scratch, err);
}

bool records_use(AggregateDraft *draft,
                 bool (*finish)(const AggregateCall *, States, Vector *, Arena *, Error *)) {
    AggregateOps ops = {.update = update,
                        .merge = bag_merge,
                        .finish = finish,
                        .save = save,
                        .restore = restore,
                        .bag_item = bag_item};
    AggregateCall *call = draft->call;
    call->state_bytes = sizeof(Bag);
    call->flags |= AGGREGATE_GROWS;
    call->ops = arena_copy(draft->builder->arena, &ops, sizeof ops, draft->builder->err);
    return call->ops != NULL;
}
