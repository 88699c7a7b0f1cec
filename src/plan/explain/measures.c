#include "plan/explain/measures.h"

#include <math.h>

#include "base/machine.h"
#include "base/size.h"

// Where the verdict turns. These are conventions, so it always gives the share too.
#define STALLED_SHARE 0.3
#define KERNEL_SHARE 0.25

// Below this, the kernel has taken too few samples of system time to judge by.
#define MIN_JUDGED_CPU_NS 100e6

static double share_of(uint64_t part, uint64_t whole) {
    return whole > 0 ? fmin((double)part / (double)whole, 1) : 0;
}

static bool is_counted(const QueryProfile *query, EventKind kind) {
    return query->events.codes[kind].name != NULL;
}

// ---- Hardware counters

static void add_events(const EventCounts *events, const QueryProfile *query, Facts *out) {
    const uint64_t *counts = events->counts;
    uint64_t cycles = counts[EVENT_CYCLES];
    if (!is_counted(query, EVENT_CYCLES) || cycles == 0) return;
    facts_add_count(out, "Cycles", cycles);
    if (is_counted(query, EVENT_INSTRUCTIONS)) {
        facts_add_count(out, "Instructions", counts[EVENT_INSTRUCTIONS]);
        facts_add(out, "Instructions per cycle", FACT_RATIO,
                  (double)counts[EVENT_INSTRUCTIONS] / (double)cycles);
    }
    if (is_counted(query, EVENT_CACHE_MISSES))
        facts_add_count(out, "Cache misses", counts[EVENT_CACHE_MISSES]);
    if (is_counted(query, EVENT_DRAM_READS))
        facts_add_bytes(out, "Bytes from DRAM", counts[EVENT_DRAM_READS] * CACHE_LINE_BYTES);
    if (is_counted(query, EVENT_MEMORY_STALLS))
        facts_add(out, FACT_MEMORY_STALLS, FACT_SHARE,
                  share_of(counts[EVENT_MEMORY_STALLS], cycles));
    if (events->counted_ns < events->wanted_ns)
        facts_add(out, "Counter coverage", FACT_SHARE,
                  share_of(events->counted_ns, events->wanted_ns));
}

static void add_counter_status(const QueryProfile *query, Facts *out) {
    Buffer text = buffer_new(out->arena);
    if (!is_counted(query, EVENT_CYCLES)) {
        buffer_format(&text, "unavailable: %s", event_refusal_text(query->event_refusal));
    } else if (query->usage.events.counts[EVENT_CYCLES] == 0) {
        buffer_append_text(&text, "unavailable: they were in other use, or counted nothing");
    } else {
        for (EventKind kind = 0; kind < EVENT_KIND_COUNT; kind++)
            if (is_counted(query, kind))
                buffer_format(&text, "%s%s", text.length > 0 ? ", " : "",
                              query->events.codes[kind].name);
    }
    facts_add_buffer(out, FACT_COUNTERS, &text);
}

// ---- The verdict

static size_t largest_table_bytes(const ExplainRequest *request) {
    double bytes = 0;
    for (uint32_t i = 0; i < request->plans.count; i++) {
        ExplainedPlan explained = request->plans.items[i];
        for (uint32_t node = 0; node < explained.plan->node_count; node++) {
            const Fact *size = facts_find(&explained.nodes[node].facts, FACT_TABLE_SIZE);
            if (size) bytes = fmax(bytes, size->number);
        }
    }
    return (size_t)bytes;
}

static void judge_by_tables(size_t bytes, Buffer *out) {
    buffer_append_text(out, "stalls were not measured; ");
    if (bytes == 0) {
        buffer_append_text(out, "no operator reports a hash table");
        return;
    }
    const char *finding = "outgrows L3, so its lookups probably wait for DRAM";
    if (bytes <= machine()->l3_bytes) finding = "outgrows L2 but fits L3";
    if (bytes <= machine()->l2_bytes) finding = "fits L2";
    buffer_format(out, "the largest hash table (%s) %s", size_text(bytes).text, finding);
}

static void add_verdict(const ExplainRequest *request, Facts *out) {
    const QueryProfile *query = request->profile;
    const Fact *stalls = facts_find(out, FACT_MEMORY_STALLS);
    Buffer text = buffer_new(out->arena);
    if (stalls)
        buffer_format(&text, "%s: %.0f%% of cycles stalled on memory",
                      stalls->number >= STALLED_SHARE ? "waiting for memory" : "computing",
                      stalls->number * 100);
    else
        judge_by_tables(largest_table_bytes(request), &text);
    double kernel_share = share_of(query->usage.system_ns, query->cpu_ns);
    if ((double)query->cpu_ns >= MIN_JUDGED_CPU_NS && kernel_share >= KERNEL_SHARE)
        buffer_format(&text, "; the kernel took about %.0f%% of the CPU time", kernel_share * 100);
    facts_add_buffer(out, FACT_VERDICT, &text);
}

// ---- Nodes and totals

void measure_node(const NodeProfile *node, const QueryProfile *query, Facts *out) {
    if (node->spilled_bytes > 0) facts_add_bytes(out, "Spilled", node->spilled_bytes);
    facts_add_all(out, &node->facts);
    add_events(&node->usage.events, query, out);
}

static void add_time(Facts *facts, const char *name, uint64_t nanoseconds) {
    facts_add(facts, name, FACT_NANOSECONDS, (double)nanoseconds);
}

void measure_query(const ExplainRequest *request, Facts *out) {
    const QueryProfile *query = request->profile;
    add_time(out, "Planning time", request->planning_ns);
    add_time(out, "Execution time", query->elapsed_ns);
    facts_add_count(out, "Workers", query->workers);
    facts_add(out, "Serial share", FACT_SHARE, share_of(query->serial_ns, query->elapsed_ns));
    add_time(out, "CPU time", query->cpu_ns);
    add_time(out, "Sampled system time", query->usage.system_ns);
    add_time(out, "Profiling overhead", query->overhead_ns);
    facts_add_bytes(out, "Peak memory", query->peak_bytes);
    facts_add_bytes(out, "Pool growth", query->pool_growth_bytes);
    facts_add_count(out, "Page faults", query->usage.page_faults);
    facts_add_bytes(out, "L2 size", machine()->l2_bytes);
    facts_add_bytes(out, "L3 size", machine()->l3_bytes);
    add_counter_status(query, out);
    add_events(&query->usage.events, query, out);
    add_verdict(request, out);
}
