#include "exec/progress.h"

#include "exec/pipeline_state.h"

typedef struct Tally {
    double done_rows, rows;
} Tally;

// A scan's own estimate is of the rows that pass its filters.
static double rows_of(const PlanNode *source) {
    bool reads_table = source->kind == PLAN_SCAN && source->inputs.count == 0;
    return MAX(reads_table ? (double)source->scan.table->row_count : source->estimated_rows, 1);
}

static bool add_pipeline(const Pipeline *pipeline, Tally *tally) {
    TRY(!pipeline->repeats);
    double position = atomic_load_explicit(&pipeline->position, memory_order_relaxed);
    for (uint32_t level = 0; level < sink_level(pipeline); level++) {
        const Link *link = &pipeline->links.items[level];
        for (uint32_t i = 0; i < link->prerequisites.count; i++)
            TRY(add_pipeline(link->prerequisites.items[i], tally));
        if (!link->is_source) continue;
        double rows = rows_of(link->state->shared.node);
        tally->rows += rows;
        tally->done_rows += rows * MIN(MAX(position - level, 0), 1);
    }
    return true;
}

double pipeline_progress(const Pipeline *pipeline) {
    Tally tally = {0};
    return add_pipeline(pipeline, &tally) ? tally.done_rows / tally.rows : -1;
}
