// EXPLAIN as JSON, in PostgreSQL's shape and with its names wherever they mean the same.
#include <math.h>

#include "base/clock.h"
#include "plan/explain/outline.h"
#include "vector/json/scan.h"

typedef struct Writer {
    const ExplainRequest *request;
    Buffer *out;
    int depth;
    bool is_first; // Nothing is in the innermost array or object yet.
} Writer;

// ---- Syntax

static void begin_element(Writer *writer) {
    buffer_format(writer->out, "%s\n%*s", writer->is_first ? "" : ",", 2 * writer->depth, "");
    writer->is_first = false;
}

static void open_bracket(Writer *writer, char bracket) {
    buffer_append_char(writer->out, bracket);
    writer->depth++;
    writer->is_first = true;
}

static void close_bracket(Writer *writer, char bracket) {
    writer->depth--;
    writer->is_first = false;
    buffer_format(writer->out, "\n%*s%c", 2 * writer->depth, "", bracket);
}

// Quotes one of tarn's own names, with each word capitalised.
static void write_name(const char *name, Buffer *out) {
    buffer_append_char(out, '"');
    for (const char *at = name; *at; at++) {
        bool is_raised = (at == name || at[-1] == ' ') && *at >= 'a' && *at <= 'z';
        buffer_append_char(out, (char)(is_raised ? *at - 'a' + 'A' : *at));
    }
    buffer_append_char(out, '"');
}

static void begin_member(Writer *writer, const char *name) {
    begin_element(writer);
    write_name(name, writer->out);
    buffer_append_text(writer->out, ": ");
}

static void write_text(Writer *writer, const char *name, const char *text) {
    begin_member(writer, name);
    json_quote(cursor_over(text), writer->out);
}

static void write_number(Writer *writer, const char *name, FactUnit unit, double number) {
    begin_member(writer, name);
    if (unit == FACT_SWITCH)
        buffer_append_text(writer->out, number != 0 ? "true" : "false");
    else if (!isfinite(number))
        buffer_append_text(writer->out, "null");
    else if (unit == FACT_NANOSECONDS)
        format_decimal(number / NS_PER_MS, 3, writer->out);
    else
        format_decimal(number, unit == FACT_SHARE || unit == FACT_RATIO ? 4 : 0, writer->out);
}

static void write_facts(Writer *writer, const Facts *facts) {
    for (uint32_t i = 0; i < facts->list.count; i++) {
        const Fact *fact = &facts->list.items[i];
        if (fact->unit == FACT_TEXT)
            write_text(writer, fact->name, fact->text);
        else
            write_number(writer, fact->name, fact->unit, fact->number);
    }
}

// ---- Names

static const char *node_type(const PlanNode *node) {
    switch (node->kind) {
    case PLAN_SCAN: return node->inputs.count > 0 ? "Fetch" : "Seq Scan";
    case PLAN_VALUES: return "Values Scan";
    case PLAN_FILTER: return "Filter";
    case PLAN_PROJECT: return "Result";
    case PLAN_AGGREGATE: return "Aggregate";
    case PLAN_SORT: return "Sort";
    case PLAN_LIMIT: return "Limit";
    case PLAN_SHARE: return "Share";
    case PLAN_REUSE: return "CTE Scan";
    case PLAN_EXPAND: return "ProjectSet";
    case PLAN_NUMBER: return "Number Rows";
    case PLAN_WINDOW: return "WindowAgg";
    case PLAN_UNION: return "Append";
    case PLAN_RECURSION: return "Recursive Union";
    case PLAN_RECEIVE: return "Receive";
    case PLAN_JOIN: break;
    }
    if (node->join.keys.count > 0) return "Hash Join";
    if (node->join.nearest) return "As-of Join";
    return node->join.ranges.count > 0 ? "Range Join" : "Nested Loop";
}

static const char *relationship(const OutlineNode *parent, uint32_t input) {
    if (!parent->plan) return input == 0 ? "Outer" : "Rewrite";
    if (parent->stage) return input == 0 ? "Outer" : "Sample";
    if (parent->plan->kind == PLAN_UNION) return "Member";
    if (input == 0) return "Outer";
    return parent->plan->kind == PLAN_SHARE ? "InitPlan" : "Inner";
}

static const char *property_key(const PlanNode *node, const char *name) {
    if (strcmp(name, "Condition") == 0) return node->kind == PLAN_JOIN ? "Join Filter" : "Filter";
    if (strcmp(name, "Key") == 0) return "Hash Cond";
    if (strcmp(name, "Group by") == 0) return "Group Key";
    if (strcmp(name, "Order by") == 0) return "Sort Key";
    return strcmp(name, "Columns") == 0 ? "Output" : name;
}

// ---- Nodes

// Conditions make one string, and other properties an array.
static void write_values(const Property *properties, uint32_t count, Buffer *out) {
    bool are_conditions = properties[0].form == PROPERTY_CONDITION;
    buffer_append_text(out, are_conditions ? "\"(" : "[\"");
    for (uint32_t i = 0; i < count; i++) {
        if (i > 0) buffer_append_text(out, are_conditions ? ") AND (" : "\", \"");
        json_escape(cursor_over(properties[i].value.data), out);
    }
    buffer_append_text(out, are_conditions ? ")\"" : "\"]");
}

static void write_properties(Writer *writer, const OutlineNode *node) {
    const Property *items = node->properties.items;
    for (uint32_t first = 0, end = 0; first < node->properties.count; first = end) {
        while (end < node->properties.count && strcmp(items[end].name, items[first].name) == 0)
            end++;
        begin_member(writer, property_key(node->plan, items[first].name));
        write_values(&items[first], end - first, writer->out);
    }
}

static void write_kind(Writer *writer, const PlanNode *node) {
    write_text(writer, "Node Type", node ? node_type(node) : "ModifyTable");
    if (!node) {
        write_text(writer, "Operation", writer->request->change.operation);
        write_text(writer, "Relation Name", writer->request->change.name);
    } else if (node->kind == PLAN_SCAN) {
        write_text(writer, "Relation Name", node->scan.table->label);
    } else if (node->kind == PLAN_JOIN) {
        begin_member(writer, "Join Type");
        write_name(join_kind_name(node->join.kind), writer->out);
    }
}

static void write_measures(Writer *writer, const OutlineNode *node) {
    const NodeProfile *actual = node->actual;
    write_number(writer, "Actual Rows", FACT_COUNT, (double)actual->rows);
    write_number(writer, "Actual Loops", FACT_COUNT, 1); // Every figure is a total already.
    write_number(writer, "Actual Total Time", FACT_NANOSECONDS, (double)node->total_ns);
    write_number(writer, "Actual Self Time", FACT_NANOSECONDS, (double)actual->usage.busy_ns);
    write_number(writer, "Peak Memory", FACT_BYTES, (double)actual->peak_bytes);
    write_number(writer, "Page Faults", FACT_COUNT, (double)actual->usage.page_faults);
    write_number(writer, "Sampled System Time", FACT_NANOSECONDS, (double)actual->usage.system_ns);
    write_facts(writer, &node->facts);
}

static void write_node(Writer *writer, const OutlineNode *node, const char *to_parent) {
    open_bracket(writer, '{');
    if (node->stage) {
        write_text(writer, "Node Type", "Stage");
        write_number(writer, "Tasks", FACT_COUNT, node->stage->task_count);
    } else {
        write_kind(writer, node->plan);
    }
    if (to_parent) write_text(writer, "Parent Relationship", to_parent);
    write_text(writer, "Title", node->title);
    write_number(writer, "Plan Rows", FACT_COUNT, node->estimated_rows);
    if (node->plan) write_properties(writer, node);
    if (node->actual) write_measures(writer, node);
    if (node->input_count > 0) {
        begin_member(writer, "Plans");
        open_bracket(writer, '[');
        for (uint32_t i = 0; i < node->input_count; i++) {
            begin_element(writer);
            write_node(writer, &node->inputs[i], relationship(node, i));
        }
        close_bracket(writer, ']');
    }
    close_bracket(writer, '}');
}

void outline_write_json(const Outline *outline, Buffer *out) {
    Writer writer = {.request = outline->request, .out = out};
    open_bracket(&writer, '[');
    begin_element(&writer);
    open_bracket(&writer, '{');
    begin_member(&writer, "Plan");
    write_node(&writer, &outline->root, NULL);
    write_facts(&writer, &outline->totals);
    close_bracket(&writer, '}');
    close_bracket(&writer, ']');
}
