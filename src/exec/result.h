// The queue between a query's last pipeline and its caller. It hands batches out in morsel order,
// and parks the tasks that get too far ahead, so a slow client holds no worker and little memory.
// Ownership: `arena`. Threads: the query's tasks on one side, one caller on the other.
#pragma once

#include "exec/pipeline.h"

typedef struct ResultQueue ResultQueue;

// Its global state is the queue.
extern const OperatorOps result_operator;

// `packing` may be NULL.
MUST_USE bool result_queue_new(struct ResultPacking *packing, uint32_t task_count, Arena *arena,
                               ResultQueue **out, Error *err);

// No batch will follow. `failure` may be NULL.
void result_queue_end(ResultQueue *queue, const Error *failure);

// As query_next.
MUST_USE bool result_queue_take(ResultQueue *queue, Crew *crew, uint32_t wait_ms, Batch *out,
                                QueryStep *step, Error *err);
