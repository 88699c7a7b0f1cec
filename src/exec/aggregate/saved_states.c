#include "exec/aggregate/saved_states.h"

#include "expr/aggregates/state/bag.h"

#define BAG_PART_BYTES (32 * KIB)
#define SAVED_AT_ONCE_BYTES (128 * KIB)

enum { SAVED_AT_ONCE_ROWS = 512 };

// The call that saves the member's state, or NULL if there is nothing to save.
static const AggregateCall *saving_call(const AggregateMember *member) {
    const AggregateCall *call = aggregate_origin(&member->call);
    return member->owns_state && call->ops->save ? call : NULL;
}

// Moves a part of each bag, and all of each other state, from `states` to `copy` and `out`. Returns
// whether any bag has more.
static bool save_part(const AggregateSet *set, uint64_t *states, uint64_t *copy, Buffer *out) {
    bool has_more = false;
    for (uint32_t i = 0; i < set->members.count; i++) {
        const AggregateMember *member = &set->members.items[i];
        if (!member->owns_state) continue;
        const AggregateCall *call = aggregate_origin(&member->call);
        uint64_t *state = states + member->offset, length = 0;
        size_t start = out->length + sizeof length;
        if (call->ops->save) buffer_append(out, &length, sizeof length);
        if (call->ops->bag_item) {
            BagItem shape = call->ops->bag_item(call);
            bag_save_part((Bag *)state, &shape, BAG_PART_BYTES, out);
            has_more |= ((const Bag *)state)->newest != NULL;
        } else {
            if (call->ops->save) call->ops->save(call, state, out);
            memcpy(copy + member->offset, state, call->state_bytes);
            memset(state, 0, call->state_bytes);
        }
        if (!call->ops->save || out->failed) continue;
        length = out->length - start;
        memcpy(out->data + start - sizeof length, &length, sizeof length);
    }
    return has_more;
}

bool states_save(const AggregateSet *set, RowSpan *groups, Arena *scratch, RowSpan *out,
                 Error *err) {
    size_t words = groups->stride, key_length = words - set->state_words;
    *out = (RowSpan){.stride = words + STRING_WORDS};
    uint64_t *row = arena_buffer(scratch, SAVED_AT_ONCE_ROWS, out->stride * sizeof *row, err);
    TRY(out->first = row);
    Buffer bytes = buffer_new(scratch);
    size_t total_bytes = 0;
    while (groups->count > 0 && out->count < SAVED_AT_ONCE_ROWS &&
           total_bytes < SAVED_AT_ONCE_BYTES) {
        uint64_t *group = (uint64_t *)groups->first;
        memcpy(row, group, key_length * sizeof *row);
        memset(row + key_length, 0, set->state_words * sizeof *row);
        bytes.length = 0;
        if (!save_part(set, group + key_length, row + key_length, &bytes)) {
            groups->first += words;
            groups->count--;
        }
        TRY(buffer_check(&bytes, err));
        if (bytes.length > STRING_MAX_BYTES)
            return FAIL(err, SQLSTATE_PROGRAM_LIMIT_EXCEEDED, "a group is too large to spill");
        String *saved = (String *)(row + words);
        *saved = string_make(bytes.data, bytes.length);
        TRY(string_keep(saved, scratch, err));
        total_bytes += bytes.length;
        row += out->stride;
        out->count++;
    }
    return true;
}

static bool restore_group(const AggregateSet *set, const AggregateInput *target, const char *saved,
                          uint64_t *states, Arena *scratch, Error *err) {
    for (uint32_t i = 0; i < set->members.count; i++) {
        const AggregateMember *member = &set->members.items[i];
        const AggregateCall *call = saving_call(member);
        if (!call) continue;
        uint64_t length = load_u64(saved);
        saved += sizeof length;
        if (length == 0) continue;
        Arena *home = call->ops->bag_item ? aggregate_member_heap(member, target) : scratch;
        char *copy = arena_copy(home, saved, length, err);
        TRY(copy);
        call->ops->restore(call, states + member->offset, copy);
        saved += length;
    }
    return true;
}

bool states_restore(const AggregateSet *set, const AggregateInput *target, RowSpan *rows,
                    Arena *scratch, Error *err) {
    size_t words = rows->stride - STRING_WORDS;
    uint64_t *groups = arena_buffer(scratch, rows->count, words * sizeof *groups, err);
    TRY(groups);
    for (size_t i = 0; i < rows->count; i++) {
        const uint64_t *row = rows->first + i * rows->stride;
        uint64_t *group = memcpy(groups + i * words, row, words * sizeof *row);
        TRY(restore_group(set, target, string_text((const String *)(row + words)),
                          group + words - set->state_words, scratch, err));
    }
    *rows = (RowSpan){groups, words, rows->count};
    return true;
}
