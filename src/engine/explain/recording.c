#include "engine/explain/recording.h"

#include "base/clock.h"
#include "exec/profiler.h"

struct Recording {
    Arena *arena;
    ExplainedPlans plans;
    QueryProfile total;
    uint64_t planning_ns, between_ns;
    uint64_t idle_since_ns; // No query has run since.
};

Recording *recording_new(Arena *arena, Error *err) {
    Recording recording = {
        .arena = arena, .total.sink.facts = facts_new(arena), .idle_since_ns = clock_now_ns()};
    return arena_copy(arena, &recording, sizeof recording, err);
}

void recording_begin_query(Recording *recording) {
    uint64_t *spent_ns =
        recording->plans.count == 0 ? &recording->planning_ns : &recording->between_ns;
    *spent_ns += clock_now_ns() - recording->idle_since_ns;
}

static void add_node(NodeProfile *sum, const NodeProfile *part) {
    sum->rows += part->rows;
    usage_add(&sum->usage, &part->usage);
    sum->peak_bytes = MAX(sum->peak_bytes, part->peak_bytes);
    sum->spilled_bytes += part->spilled_bytes;
}

static void add_query(QueryProfile *sum, const QueryProfile *part) {
    add_node(&sum->sink, &part->sink);
    sum->elapsed_ns += part->elapsed_ns;
    sum->peak_bytes = MAX(sum->peak_bytes, part->peak_bytes);
    sum->workers = MAX(sum->workers, part->workers);
    usage_add(&sum->usage, &part->usage);
    sum->cpu_ns += part->cpu_ns;
    sum->serial_ns += part->serial_ns;
    sum->overhead_ns += part->overhead_ns;
    sum->pool_growth_bytes += part->pool_growth_bytes;
    if (sum->event_refusal) return;
    sum->events = part->events;
    sum->event_refusal = part->event_refusal;
}

// The query's own are freed with it.
static bool copy_facts(const Facts *facts, Arena *arena, Facts *out, Error *err) {
    *out = facts_new(arena);
    facts_add_all(out, facts);
    for (uint32_t i = 0; i < out->list.count; i++)
        if (out->list.items[i].text) TRY(arena_keep_text(arena, &out->list.items[i].text, err));
    return facts_check(out, err);
}

static bool add_plan(Recording *recording, const Plan *plan, const NodeProfile *first_run,
                     Error *err) {
    Arena *arena = recording->arena;
    NodeProfile *nodes = arena_array(arena, plan->node_count, sizeof *nodes, err);
    TRY(nodes);
    for (uint32_t i = 0; i < plan->node_count; i++)
        TRY(copy_facts(&first_run[i].facts, arena, &nodes[i].facts, err));
    return ARRAY_PUSH(arena, &recording->plans, ((ExplainedPlan){plan, nodes}), err);
}

bool recording_end_query(Recording *recording, const Plan *plan, const QueryProfile *profile,
                         Error *err) {
    ExplainedPlans *plans = &recording->plans;
    if (plans->count == 0 || plans->items[plans->count - 1].plan != plan)
        TRY(add_plan(recording, plan, profile->nodes, err));
    for (uint32_t i = 0; i < plan->node_count; i++)
        add_node(&plans->items[plans->count - 1].nodes[i], &profile->nodes[i]);
    add_query(&recording->total, profile);
    recording->idle_since_ns = clock_now_ns();
    return true;
}

bool recording_finish(Recording *recording, bool is_change, uint64_t rows, ExplainRequest *out,
                      Error *err) {
    if (recording->plans.count == 0) return true;
    QueryProfile *total = &recording->total;
    out->plans = recording->plans;
    out->planning_ns = recording->planning_ns;
    out->profile = total;
    if (!is_change) return true;
    uint64_t outside_ns = recording->between_ns + clock_now_ns() - recording->idle_since_ns;
    total->elapsed_ns += outside_ns;
    total->serial_ns += outside_ns;
    total->sink.rows = rows;
    facts_add(&total->sink.facts, "Time outside queries", FACT_NANOSECONDS, (double)outside_ns);
    return facts_check(&total->sink.facts, err);
}
