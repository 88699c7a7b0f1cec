// Keeps the reads for a sequence of items (row groups, footers, small files) in flight ahead of the
// tasks that work through them. An item's reads come in stages, so that what one stage brings, such
// as an index, can decide the next. All items go through their stages side by side, and the tasks
// drive that whenever they ask for an item.
// Ownership: the arena given to read_ahead_new; releasing it abandons the reads. Threads: any.
#pragma once

#include "io/ahead/read_list.h"
#include "sched/parallel.h"

typedef struct ReadAhead ReadAhead;

// Lists the reads of one stage, once those of the item's earlier stages have arrived. `caller`
// comes from the task that happens to drive. `out->arena` lasts until the item is finished.
typedef bool ReadLister(void *caller, uint32_t item, uint32_t stage, ReadList *out, Error *err);

typedef struct ReadPlan {
    uint32_t item_count, stage_count;
    ReadLister *list;
    // How many items may be under way at first, or 0 for as many as fit. It grows as they finish.
    uint32_t first_depth;
    const atomic_bool *cancelled; // May be NULL.
} ReadPlan;

MUST_USE bool read_ahead_new(ReadPlan plan, Arena *arena, ReadAhead **out, Error *err);

// Whether the item's reads have arrived. If not, `wake` is called when it is worth asking again.
// Tasks ask for items in order, and one `wake` serves for all that wait.
MUST_USE bool read_ahead_poll(ReadAhead *ahead, uint32_t item, void *caller, IoNotice wake,
                              bool *is_ready, Error *err);

// Blocks until they have.
MUST_USE bool read_ahead_wait(ReadAhead *ahead, uint32_t item, void *caller, Error *err);

#define EVERY_ITEM UINT32_MAX

// Has the last stage listed once more, because more is wanted than was thought.
void read_ahead_repeat(ReadAhead *ahead, uint32_t number);

// Lets go of an item that has been ready.
void read_ahead_finish(ReadAhead *ahead, uint32_t number);

// As parallel_for over the plan's items, each of which is ready for its step. `context` is also the
// lister's caller. A plan without stages reads nothing ahead, and costs nothing.
MUST_USE bool read_ahead_for(ReadPlan plan, const Workers *workers, ParallelStep *step,
                             void *context, Arena *arena, Error *err);
