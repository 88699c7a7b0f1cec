#include "exec/aggregate/group_split.h"

#include "exec/aggregate/saved_states.h"

// Few enough that each part's extents are long even in little memory.
enum { SPLIT_BITS = 5, SPLIT_PARTS = 1 << SPLIT_BITS };

// The bits that are set in some of a part's hashes, and those that are clear in some.
typedef struct SeenBits {
    uint64_t set, clear;
} SeenBits;

typedef struct GroupSplit {
    struct GroupSplit *parent; // The one that gave the part which this splits.
    GroupPartitions *partitions;
    unsigned turn, rotation; // Of the hashes: by this split, and in all.
    SeenBits seen[SPLIT_PARTS];
    uint32_t next_part;
} GroupSplit;

static uint64_t turn_left(uint64_t hash, unsigned bits) {
    return hash << (bits % HASH_BITS) | hash >> (-bits % HASH_BITS);
}

void group_part_restore_hashes(const GroupPart *part, RowSpan groups) {
    for (size_t i = 0; part->rotation != 0 && i < groups.count; i++) {
        uint64_t *hash = (uint64_t *)groups.first + i * groups.stride;
        *hash = turn_left(*hash, HASH_BITS - part->rotation);
    }
}

bool group_splits_init(GroupSplits *splits, const GroupForms *forms, Arena *arena, Error *err) {
    *splits = (GroupSplits){.forms = forms, .arena = arena_child(arena, NULL, err)};
    return splits->arena != NULL;
}

bool group_splits_open(GroupSplits *splits, const GroupPart *part, Error *err) {
    GroupSplit *parent = splits->newest;
    Arena *arena = parent ? arena_child(parent->partitions->arena, NULL, err) : splits->arena;
    GroupSplit *split = arena ? arena_alloc(arena, sizeof *split, err) : NULL;
    TRY(split);
    *split = (GroupSplit){.parent = parent,
                          .turn = part->shared_bits,
                          .rotation = (part->rotation + part->shared_bits) % HASH_BITS};
    TRY(split->partitions = arena_alloc(arena, sizeof *split->partitions, err));
    *split->partitions = group_partitions_new(splits->forms, SPLIT_BITS, arena);
    splits->newest = split;
    return true;
}

bool group_splits_add(GroupSplits *splits, Tail tail, RowSpan rows, const Op *op, Error *err) {
    GroupSplit *split = splits->newest;
    size_t row_bytes = rows.stride * sizeof(uint64_t);
    uint64_t *copies = arena_buffer(op->scratch, rows.count, row_bytes, err);
    TRY(copies);
    memcpy(copies, rows.first, rows.count * row_bytes);
    for (size_t i = 0; i < rows.count; i++) {
        uint64_t hash = copies[i * rows.stride] = turn_left(copies[i * rows.stride], split->turn);
        SeenBits *seen = &split->seen[hash >> (HASH_BITS - SPLIT_BITS)];
        seen->set |= hash;
        seen->clear |= ~hash;
    }
    RowParts whole = {.head = copies, .head_words = rows.stride};
    TRY(group_partitions_add(split->partitions, tail, &whole, rows.count, err));
    return !group_partitions_should_spill(split->partitions, op) ||
           group_partitions_spill_all(split->partitions, op, err);
}

bool group_splits_add_groups(GroupSplits *splits, const AggregateSet *aggregates, RowSpan groups,
                             const Op *op, Error *err) {
    while (groups.count > 0) {
        TRY(op_check_cancelled(op, err));
        arena_reset(op->scratch);
        RowSpan rows = {groups.first, groups.stride, MIN(groups.count, BATCH_MAX_ROWS)};
        if (aggregates->points_outside) {
            TRY(states_save(aggregates, &groups, op->scratch, &rows, err));
        } else {
            groups.first += rows.count * groups.stride;
            groups.count -= rows.count;
        }
        Tail tail = aggregates->points_outside ? TAIL_SAVED : TAIL_STATES;
        TRY(group_splits_add(splits, tail, rows, op, err));
    }
    return true;
}

bool group_splits_close(GroupSplits *splits, const Op *op, Error *err) {
    return group_partitions_spill_all(splits->newest->partitions, op, err);
}

bool group_splits_next(GroupSplits *splits, GroupPart *out) {
    while (splits->newest) {
        GroupSplit *split = splits->newest;
        if (split->next_part == SPLIT_PARTS) {
            splits->newest = split->parent;
            Arena *arena = split->partitions->arena;
            arena_release(arena);
            continue;
        }
        uint32_t part = split->next_part++;
        SeenBits seen = split->seen[part];
        if ((seen.set | seen.clear) == 0) continue;
        *out = (GroupPart){.feed = group_feed_new(&split->partitions, 1, part),
                           .rotation = split->rotation,
                           .shared_bits = HASH_BITS - bit_width(seen.set & seen.clear)};
        return true;
    }
    return false;
}
