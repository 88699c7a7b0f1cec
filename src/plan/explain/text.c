// EXPLAIN as text: for each node a heading, its properties and then its inputs, further indented.
#include <inttypes.h>

#include "base/size.h"
#include "plan/explain/outline.h"
#include "plan/node.h"

enum { INDENT_STEP = 5, DETAIL_INDENT = 2 };

// A line of facts takes no more once it is this long.
enum { FULL_LINE_BYTES = 72 };

static void begin_line(int indent, Buffer *out) {
    buffer_append_char(out, '\0');
    buffer_format(out, "%*s", indent, "");
}

static void write_fact(const Fact *fact, Buffer *out) {
    buffer_format(out, "%s: ", fact->name);
    fact_format(fact, out);
}

static void write_time(uint64_t nanoseconds, Buffer *out) {
    fact_format(&(Fact){.unit = FACT_NANOSECONDS, .number = (double)nanoseconds}, out);
}

// The rows that a node and those below it are estimated to give: before its first, and in all.
typedef struct Cost {
    double startup, total;
} Cost;

static bool waits_for_input(const OutlineNode *node, uint32_t input) {
    if (!node->plan) return true;
    PlanKind kind = node->plan->kind;
    if (kind == PLAN_JOIN || kind == PLAN_SHARE)
        return node->inputs[input].plan != node_input(node->plan);
    return kind == PLAN_AGGREGATE || kind == PLAN_SORT || kind == PLAN_WINDOW;
}

static Cost cost_of(const OutlineNode *node) {
    Cost cost = {.total = node->plan ? node->estimated_rows : 0};
    for (uint32_t i = 0; i < node->input_count; i++) {
        Cost input = cost_of(&node->inputs[i]);
        cost.startup += waits_for_input(node, i) ? input.total : input.startup;
        cost.total += input.total;
    }
    return cost;
}

static void write_heading(const OutlineNode *node, bool shows_costs, Buffer *out) {
    if (node->role) buffer_format(out, "%s: ", node->role);
    buffer_append_text(out, node->title);
    if (shows_costs) {
        Cost cost = cost_of(node);
        buffer_format(out, "  (cost=%.2f..%.2f)", cost.startup, cost.total);
    }
    if (node->plan)
        buffer_format(out, "%s(estimated rows=%.0f)", shows_costs ? " " : "  ",
                      node->estimated_rows);
    if (!node->actual) return;
    buffer_format(out, " (actual rows=%" PRIu64 ", time=", node->actual->rows);
    write_time(node->actual->usage.busy_ns, out);
    buffer_format(out, ", peak memory=%s)", size_text(node->actual->peak_bytes).text);
}

static void write_properties(Properties properties, int indent, Buffer *out) {
    for (uint32_t i = 0; i < properties.count; i++) {
        const Property *property = &properties.items[i];
        if (property->form == PROPERTY_NEXT_ITEM) {
            buffer_append_text(out, ", ");
        } else {
            begin_line(indent, out);
            buffer_format(out, "%s: ", property->name);
        }
        buffer_append_text(out, property->value.data);
    }
}

static void write_measures(const OutlineNode *node, int indent, Buffer *out) {
    size_t line_start = 0;
    for (uint32_t i = 0; i < node->facts.list.count; i++) {
        if (i == 0 || out->length - line_start >= FULL_LINE_BYTES) {
            begin_line(indent, out);
            line_start = out->length;
        } else {
            buffer_append_text(out, "  ");
        }
        write_fact(&node->facts.list.items[i], out);
    }
    const Usage *usage = &node->actual->usage;
    if (usage->page_faults == 0 && usage->system_ns == 0) return;
    begin_line(indent, out);
    buffer_format(out, "Page faults: %" PRIu64 "  Sampled system time: ", usage->page_faults);
    write_time(usage->system_ns, out);
}

static void write_node(const OutlineNode *node, bool shows_costs, int indent, Buffer *out) {
    write_heading(node, shows_costs, out);
    write_properties(node->properties, indent + DETAIL_INDENT, out);
    if (node->actual) write_measures(node, indent + DETAIL_INDENT, out);
    for (uint32_t i = 0; i < node->input_count; i++) {
        begin_line(indent + DETAIL_INDENT, out);
        buffer_append_text(out, "-> ");
        write_node(&node->inputs[i], shows_costs, indent + INDENT_STEP, out);
    }
}

void outline_write_text(const Outline *outline, Buffer *out) {
    write_node(&outline->root, outline->request->shows_costs, 0, out);
    for (uint32_t i = 0; i < outline->totals.list.count; i++) {
        begin_line(0, out);
        write_fact(&outline->totals.list.items[i], out);
    }
}
