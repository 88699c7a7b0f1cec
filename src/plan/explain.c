// Prints a plan: for each node a heading, its properties and then its inputs, further indented.
#include "plan/explain.h"

#include <inttypes.h>

#include "base/size.h"
#include "plan/labels.h"

enum { INDENT_STEP = 5 };

typedef struct Printer {
    const QueryProfile *profile;
    ColumnInfo *columns; // The plan's, under the names that are printed.
    Buffer text;         // Every line, each ended by a NUL.
    int indent;
} Printer;

static void end_line(Printer *printer) {
    buffer_append_char(&printer->text, '\0');
}

static void begin_property(Printer *printer, const char *name) {
    buffer_format(&printer->text, "%*s%s: ", printer->indent + 2, "", name);
}

// Starts item `index` of a property that is a list. An empty list has no line.
static void begin_item(Printer *printer, const char *name, uint32_t index) {
    if (index == 0)
        begin_property(printer, name);
    else
        buffer_append_text(&printer->text, ", ");
}

static void end_list(Printer *printer, uint32_t count) {
    if (count > 0) end_line(printer);
}

static void print_columns(Printer *printer, const char *name, ColumnList columns) {
    for (uint32_t i = 0; i < columns.count; i++) {
        begin_item(printer, name, i);
        buffer_append_text(&printer->text, printer->columns[columns.items[i]].name);
    }
    end_list(printer, columns.count);
}

static void print_conditions(Printer *printer, const char *name, ExprList conditions) {
    for (uint32_t i = 0; i < conditions.count; i++) {
        begin_property(printer, name);
        expr_format(conditions.items[i], printer->columns, &printer->text);
        end_line(printer);
    }
}

static void print_project(Printer *printer, const PlanNode *node, const ColumnInfo *original) {
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        const Expr *expr = node->project.exprs.items[i];
        ColumnId output = node->outputs.items[i];
        begin_item(printer, "Output", i);
        expr_format(expr, printer->columns, &printer->text);
        bool passes_through = expr->kind == EXPR_COLUMN && expr->column == output;
        if (!passes_through && !column_is_unnamed(&original[output]))
            buffer_format(&printer->text, " AS %s", original[output].name);
    }
    end_list(printer, node->outputs.count);
}

static void print_aggregate(Printer *printer, const PlanNode *node) {
    const AggregatePlan *plan = &node->aggregate;
    for (uint32_t i = 0; i < plan->keys.count; i++) {
        begin_item(printer, "Group by", i);
        expr_format(plan->keys.items[i].expr, printer->columns, &printer->text);
    }
    end_list(printer, plan->keys.count);
    for (uint32_t i = 0; i < plan->aggregates.count; i++) {
        begin_item(printer, "Aggregates", i);
        format_aggregate(&plan->aggregates.items[i], printer->columns, &printer->text);
    }
    end_list(printer, plan->aggregates.count);
    if (plan->keys.count > 0) print_columns(printer, "Output", node->outputs);
}

static void print_exprs(Printer *printer, const char *label, ExprList exprs) {
    for (uint32_t i = 0; i < exprs.count; i++) {
        begin_item(printer, label, i);
        expr_format(exprs.items[i], printer->columns, &printer->text);
    }
    end_list(printer, exprs.count);
}

static void print_order(Printer *printer, const SortKey *keys, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        SortKey key = keys[i];
        begin_item(printer, "Order by", i);
        buffer_append_text(&printer->text, printer->columns[key.column].name);
        if (key.descending) buffer_append_text(&printer->text, " DESC");
        if (key.nulls_first != key.descending)
            buffer_append_text(&printer->text, key.nulls_first ? " NULLS FIRST" : " NULLS LAST");
    }
    end_list(printer, count);
}

static void print_window(Printer *printer, const WindowPlan *plan) {
    print_columns(printer, "Partition by", plan->partition);
    print_order(printer, plan->order.items, plan->order.count);
    for (uint32_t i = 0; i < plan->calls.count; i++) {
        begin_item(printer, "Calls", i);
        format_window_call(&plan->calls.items[i], printer->columns, &printer->text);
    }
    end_list(printer, plan->calls.count);
}

static void print_key_filters(Printer *printer, const ScanPlan *scan) {
    for (uint32_t i = 0; i < scan->key_filters.count; i++) {
        ScanKeyFilter filter = scan->key_filters.items[i];
        begin_item(printer, "Key filters", i);
        buffer_format(&printer->text, "#%" PRIu32 " on %s", filter.filter,
                      printer->columns[filter.column].name);
    }
    end_list(printer, scan->key_filters.count);
}

static void begin_comparison(Printer *printer, const char *name, JoinRange comparison) {
    const Expr *args[] = {comparison.left, comparison.right};
    Expr expr = {.kind = EXPR_COMPARE,
                 .type = type_of(TYPE_BOOL),
                 .op = comparison.op,
                 .args = args,
                 .arg_count = 2};
    begin_property(printer, name);
    expr_format(&expr, printer->columns, &printer->text);
}

static void print_key(Printer *printer, const JoinKey *key) {
    CompareOp op = key->nulls == NULLS_MATCH ? COMPARE_NOT_DISTINCT : COMPARE_EQUAL;
    begin_comparison(printer, "Key", (JoinRange){.left = key->left, .right = key->right, .op = op});
    if (key->nulls == NULLS_UNKNOWN) buffer_append_text(&printer->text, " (null-aware)");
    if (key->filter != NO_KEY_FILTER)
        buffer_format(&printer->text, " (makes key filter #%" PRIu32 ")", key->filter);
    end_line(printer);
}

static void print_join(Printer *printer, JoinPlan join) {
    for (uint32_t i = 0; i < join.keys.count; i++)
        print_key(printer, &join.keys.items[i]);
    for (uint32_t i = 0; i < join.ranges.count; i++) {
        begin_comparison(printer, join.ranges_are_alternatives ? "Alternative" : "Range",
                         join.ranges.items[i]);
        end_line(printer);
    }
    print_conditions(printer, "Condition", join.conditions);
    if (join.test) print_conditions(printer, "Test", (ExprList){.items = &join.test, .count = 1});
    if (join.kind == JOIN_MARK)
        print_columns(printer, "Mark", (ColumnList){.items = &join.mark, .count = 1});
}

static void print_properties(Printer *printer, const Plan *plan, const PlanNode *node) {
    switch (node->kind) {
    case PLAN_SCAN:
        print_columns(printer, "Columns", node->scan.columns);
        print_conditions(printer, "Filter", node->scan.filters);
        print_key_filters(printer, &node->scan);
        if (node->scan.threshold.key)
            print_exprs(
                printer, "Threshold on",
                (ExprList){.items = (const Expr *[]){node->scan.threshold.key}, .count = 1});
        break;
    case PLAN_UNION:
    case PLAN_RECURSION:
    case PLAN_REUSE:
    case PLAN_VALUES: print_columns(printer, "Columns", node->outputs); break;
    case PLAN_FILTER: print_conditions(printer, "Condition", node->filter.conditions); break;
    case PLAN_PROJECT: print_project(printer, node, plan->columns.items); break;
    case PLAN_AGGREGATE: print_aggregate(printer, node); break;
    case PLAN_EXPAND:
        for (uint32_t i = 0; i < node->expand.generators.count; i++)
            print_exprs(printer, "Arguments", node->expand.generators.items[i].args);
        break;
    case PLAN_NUMBER: print_exprs(printer, "Within", node->numbering.keys); break;
    case PLAN_SORT: print_order(printer, node->sort.keys.items, node->sort.keys.count); break;
    case PLAN_WINDOW: print_window(printer, &node->window); break;
    case PLAN_JOIN: print_join(printer, node->join); break;
    case PLAN_SHARE:
    case PLAN_LIMIT: break;
    }
}

static void format_join_title(const JoinPlan *join, Buffer *out) {
    static const char *const kinds[] = {
        [JOIN_INNER] = "inner",
        [JOIN_LEFT] = "left",
        [JOIN_RIGHT] = "right",
        [JOIN_FULL] = "full",
        [JOIN_SEMI] = "semi",
        [JOIN_ANTI] = "anti",
        [JOIN_RIGHT_SEMI] = "right semi",
        [JOIN_RIGHT_ANTI] = "right anti",
        [JOIN_MARK] = "mark",
    };
    const char *method = join->ranges.count > 0 ? "Range" : "Nested loop";
    if (join->nearest) method = "As-of";
    buffer_format(out, "%s %s join", join->keys.count > 0 ? "Hash" : method, kinds[join->kind]);
}

// What a node does with its second input.
static const char *input_role(const PlanNode *node, uint32_t input) {
    if (input == 0 || node->kind == PLAN_UNION) return "";
    if (node->kind == PLAN_RECURSION) return "Step: ";
    return node->kind == PLAN_SHARE ? "Shared: " : "Build: ";
}

static void format_expand_title(const ExpandPlan *plan, Buffer *out) {
    buffer_append_text(out, plan->keeps_empty_rows ? "Left expand" : "Expand");
    for (uint32_t i = 0; i < plan->generators.count; i++) {
        const SetFunction *function = plan->generators.items[i].function;
        buffer_format(out, "%s %s", i == 0 ? "" : ",", function ? function->name : "ordinality");
    }
}

static void format_title(const PlanNode *node, Buffer *out) {
    switch (node->kind) {
    case PLAN_SCAN:
        buffer_format(out, "%s %s", node->inputs.count > 0 ? "Fetch" : "Scan",
                      node->scan.table->label);
        break;
    case PLAN_VALUES: buffer_append_text(out, "Values"); break;
    case PLAN_FILTER: buffer_append_text(out, "Filter"); break;
    case PLAN_EXPAND: format_expand_title(&node->expand, out); break;
    case PLAN_WINDOW:
        buffer_append_text(out, "Window");
        if (node->window.rank_limit > 0)
            buffer_format(out, " top %" PRIu64, node->window.rank_limit);
        break;
    case PLAN_UNION: buffer_append_text(out, "Union all"); break;
    case PLAN_RECURSION:
        buffer_format(out, "Recursive union%s #%" PRIu32, node->recursion.distinct ? "" : " all",
                      node->recursion.id);
        break;
    case PLAN_NUMBER: buffer_append_text(out, "Number rows"); break;
    case PLAN_PROJECT: buffer_append_text(out, "Project"); break;
    case PLAN_AGGREGATE: buffer_append_text(out, "Aggregate"); break;
    case PLAN_SORT:
        buffer_append_text(out, "Sort");
        if (node->sort.limit != NO_LIMIT) buffer_format(out, " top %" PRIu64, node->sort.limit);
        break;
    case PLAN_JOIN: format_join_title(&node->join, out); break;
    case PLAN_SHARE: buffer_format(out, "Share #%" PRIu32, node->share.id); break;
    case PLAN_REUSE: buffer_format(out, "Reuse #%" PRIu32, node->reuse.id); break;
    case PLAN_LIMIT:
        if (node->limit.limit == NO_LIMIT)
            buffer_append_text(out, "Limit all");
        else
            buffer_format(out, "Limit %" PRIu64, node->limit.limit);
        if (node->limit.offset > 0) buffer_format(out, " offset %" PRIu64, node->limit.offset);
        break;
    }
}

static double milliseconds(uint64_t nanoseconds) {
    return (double)nanoseconds / 1e6;
}

static void print_node(Printer *printer, const Plan *plan, const PlanNode *node, const char *role) {
    const NodeProfile *actual = printer->profile ? &printer->profile->nodes[node->number] : NULL;
    Buffer *text = &printer->text;
    if (printer->indent > 0) buffer_format(text, "%*s%s", printer->indent, "-> ", role);
    format_title(node, text);
    buffer_format(text, "  (estimated rows=%.0f)", node->estimated_rows);
    if (actual)
        buffer_format(text, " (actual rows=%" PRIu64 ", time=%.3f ms, peak memory=%s)",
                      actual->rows, milliseconds(actual->busy_ns),
                      size_text(actual->peak_bytes).text);
    end_line(printer);

    print_properties(printer, plan, node);
    if (actual && actual->spilled_bytes > 0) {
        buffer_format(text, "%*sSpilled: %s", printer->indent + 2, "",
                      size_text(actual->spilled_bytes).text);
        end_line(printer);
    }
    if (actual && actual->detail && actual->detail[0] != '\0') {
        buffer_format(text, "%*s%s", printer->indent + 2, "", actual->detail);
        end_line(printer);
    }

    printer->indent += INDENT_STEP;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        print_node(printer, plan, node->inputs.items[i], input_role(node, i));
    printer->indent -= INDENT_STEP;
}

static void print_totals(Printer *printer, const QueryProfile *profile) {
    Buffer *text = &printer->text;
    buffer_format(text, "Execution time: %.3f ms", milliseconds(profile->elapsed_ns));
    end_line(printer);
    buffer_format(text, "Workers: %" PRIu32, profile->workers);
    end_line(printer);
    buffer_format(text, "Peak memory: %s", size_text(profile->peak_bytes).text);
    end_line(printer);
    buffer_format(text, "Pool growth: %s", size_text(profile->pool_growth_bytes).text);
    end_line(printer);
    buffer_format(text, "Page faults: %" PRIu64, profile->page_faults);
    end_line(printer);
}

bool plan_explain(const Plan *plan, const QueryProfile *profile, Arena *arena, ExplainLines *out,
                  Error *err) {
    Printer printer = {.profile = profile, .text = buffer_new(arena)};
    TRY(label_columns(plan, arena, &printer.columns, err));

    print_node(&printer, plan, plan->root, "");
    if (profile) print_totals(&printer, profile);
    TRY(buffer_check(&printer.text, err));

    const char *end = printer.text.data + printer.text.length;
    for (const char *line = printer.text.data; line < end; line += strlen(line) + 1)
        TRY(ARRAY_PUSH(arena, out, line, err));
    return true;
}
