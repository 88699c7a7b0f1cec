// How a task of GROUP BY's sink empties its table, and stays within the allowance.
#include "exec/aggregate/group_by.h"
#include "exec/aggregate/saved_states.h"

void group_task_forget_lookups(GroupTask *task) {
    group_array_forget(task->array);
    task->lookups = task->lookups_at_check = task->groups_at_check = 0;
}

void group_task_release(GroupTask *task) {
    group_table_release(&task->table);
    group_heap_release(&task->heap);
    group_task_forget_lookups(task);
}

static bool add_rows(GroupTask *task, Tail tail, RowSpan span, Error *err) {
    RowParts rows = {.head = span.first, .head_words = span.stride};
    return group_partitions_add(&task->partitions, tail, &rows, span.count, err);
}

bool group_task_flush(const Op *op, GroupTask *task, Error *err) {
    const AggregateSet *aggregates = &((const GroupBy *)op->global)->aggregates;
    GroupTable *table = &task->table;
    for (size_t first = 0; first < group_count(table); first += BATCH_MAX_ROWS) {
        TRY(op_check_cancelled(op, err));
        RowSpan rows = group_rows(table, first, MIN(BATCH_MAX_ROWS, group_count(table) - first));
        TRY(add_rows(task, TAIL_STATES, rows, err));
        if (!aggregates->points_outside && group_partitions_should_spill(&task->partitions, op))
            TRY(group_partitions_spill_some(&task->partitions, op, err));
    }
    group_table_clear(table);
    group_task_forget_lookups(task);
    return true;
}

static bool save_groups(const Op *op, GroupTask *task, RowSpan groups, size_t partition,
                        Error *err) {
    const AggregateSet *aggregates = &((const GroupBy *)op->global)->aggregates;
    while (groups.count > 0) {
        TRY(op_check_cancelled(op, err));
        arena_reset(op->scratch);
        RowSpan saved;
        TRY(states_save(aggregates, &groups, op->scratch, &saved, err));
        TRY(add_rows(task, TAIL_SAVED, saved, err));
        TRY(group_partitions_spill(&task->partitions, TAIL_SAVED, partition, op, err));
    }
    return true;
}

// Moves every state in the partitions to disk with what it points to, after which the heap can go.
static bool save_states(const Op *op, GroupTask *task, Error *err) {
    const GroupBy *group_by = op->global;
    Partitions *states = task->partitions.by_tail[TAIL_STATES];
    size_t words = group_by->forms.rows[TAIL_STATES].words;
    for (size_t partition = 0; states && partition < (size_t)1 << group_by->partition_bits;
         partition++) {
        for (const Chunk *chunk = partitions_chunks(states, partition); chunk;
             chunk = chunk->next) {
            RowSpan groups = {chunk->words, words, (uint32_t)(chunk->word_count / words)};
            TRY(save_groups(op, task, groups, partition, err));
        }
        partitions_clear(states, partition);
    }
    return group_partitions_flush(&task->partitions, err);
}

bool group_task_relieve(const Op *op, GroupTask *task, Error *err) {
    GroupBy *group_by = op->global;
    bool points_outside = group_by->aggregates.points_outside;
    bool is_crowded = group_heap_is_crowded(&task->heap, group_table_bytes(&task->table), op);
    if (!is_crowded && !group_partitions_should_spill(&task->partitions, op)) return true;
    if (is_crowded || points_outside) {
        bool may_move;
        TRY(group_gate_give_way(&group_by->gates, &task->gate, &task->table, op, &may_move, err));
        if (!may_move) return true;
        TRY(group_task_flush(op, task, err));
        group_table_release(&task->table);
        if (points_outside) TRY(save_states(op, task, err));
        group_task_release(task);
    }
    return !group_partitions_should_spill(&task->partitions, op) ||
           group_partitions_spill_some(&task->partitions, op, err);
}
