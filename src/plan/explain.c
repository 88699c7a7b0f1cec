// Prints a plan: for each node a heading, its properties and then its inputs, further indented.
#include "plan/explain.h"

#include <inttypes.h>

#include "base/size.h"

enum {
    INDENT_STEP = 5,
    MAX_LABEL_BYTES = 60, // A computed column is called by its expression, up to this length.
};

typedef struct Printer {
    const QueryProfile *profile;
    ColumnInfo *columns; // The plan's, under the names that are printed.
    Arena *arena;
    Buffer text; // Every line, each ended by a NUL.
    int indent;
} Printer;

static void format_aggregate(const PlanAggregate *aggregate, const ColumnInfo *columns,
                             Buffer *out) {
    const AggregateCall *call = &aggregate->call;
    buffer_format(out, "%s(%s", call->name, call->arg_count == 0 ? "*" : "");
    for (uint32_t i = 0; i < call->arg_count; i++) {
        if (i > 0) buffer_append_text(out, ", ");
        expr_format(call->args[i], columns, out);
    }
    buffer_append_char(out, ')');
    if (!aggregate->filter) return;
    buffer_append_text(out, " FILTER (WHERE ");
    expr_format(aggregate->filter, columns, out);
    buffer_append_char(out, ')');
}

// ---- Names for the columns that the query leaves unnamed

static bool set_label(Printer *printer, ColumnId column, Buffer *label, Error *err) {
    const char *text = buffer_text(label, err);
    TRY(text);
    if (label->length <= MAX_LABEL_BYTES) printer->columns[column].name = text;
    return true;
}

static bool label_by_expr(Printer *printer, ColumnId column, const Expr *expr, Error *err) {
    Buffer label = buffer_new(printer->arena);
    bool is_operation = expr->arg_count > 0;
    if (is_operation) buffer_append_char(&label, '(');
    expr_format(expr, printer->columns, &label);
    if (is_operation) buffer_append_char(&label, ')');
    return set_label(printer, column, &label, err);
}

static bool label_aggregate(Printer *printer, const AggregatePlan *plan, Error *err) {
    for (uint32_t i = 0; i < plan->keys.count; i++)
        TRY(label_by_expr(printer, plan->keys.items[i].output, plan->keys.items[i].expr, err));
    for (uint32_t i = 0; i < plan->aggregates.count; i++) {
        Buffer label = buffer_new(printer->arena);
        format_aggregate(&plan->aggregates.items[i], printer->columns, &label);
        TRY(set_label(printer, plan->aggregates.items[i].output, &label, err));
    }
    return true;
}

static bool is_unnamed(const ColumnInfo *column) {
    return strcmp(column->name, UNNAMED_COLUMN) == 0;
}

static bool label_columns(Printer *printer, const PlanNode *node, Error *err) {
    for (uint32_t i = 0; i < node->inputs.count; i++)
        TRY(label_columns(printer, node->inputs.items[i], err));
    if (node->kind == PLAN_AGGREGATE) return label_aggregate(printer, &node->aggregate, err);
    if (node->kind != PLAN_PROJECT) return true;
    for (uint32_t i = 0; i < node->outputs.count; i++) {
        ColumnId output = node->outputs.items[i];
        if (is_unnamed(&printer->columns[output]))
            TRY(label_by_expr(printer, output, node->project.exprs.items[i], err));
    }
    return true;
}

// ---- Lines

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
        if (!passes_through && !is_unnamed(&original[output]))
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

static void print_sort(Printer *printer, const SortPlan *sort) {
    for (uint32_t i = 0; i < sort->keys.count; i++) {
        SortKey key = sort->keys.items[i];
        begin_item(printer, "Order by", i);
        buffer_append_text(&printer->text, printer->columns[key.column].name);
        if (key.descending) buffer_append_text(&printer->text, " DESC");
        if (key.nulls_first != key.descending)
            buffer_append_text(&printer->text, key.nulls_first ? " NULLS FIRST" : " NULLS LAST");
    }
    end_list(printer, sort->keys.count);
}

static void print_properties(Printer *printer, const Plan *plan, const PlanNode *node) {
    switch (node->kind) {
    case PLAN_SCAN:
        print_columns(printer, "Columns", node->scan.columns);
        print_conditions(printer, "Filter", node->scan.filters);
        break;
    case PLAN_VALUES: print_columns(printer, "Columns", node->outputs); break;
    case PLAN_FILTER: print_conditions(printer, "Condition", node->filter.conditions); break;
    case PLAN_PROJECT: print_project(printer, node, plan->columns.items); break;
    case PLAN_AGGREGATE: print_aggregate(printer, node); break;
    case PLAN_SORT: print_sort(printer, &node->sort); break;
    case PLAN_JOIN:
    case PLAN_SHARE:
    case PLAN_REUSE:
    case PLAN_LIMIT: break;
    }
}

static void format_title(const PlanNode *node, Buffer *out) {
    switch (node->kind) {
    case PLAN_SCAN: buffer_format(out, "Scan %s", node->scan.table->label); break;
    case PLAN_VALUES: buffer_append_text(out, "Values"); break;
    case PLAN_FILTER: buffer_append_text(out, "Filter"); break;
    case PLAN_PROJECT: buffer_append_text(out, "Project"); break;
    case PLAN_AGGREGATE: buffer_append_text(out, "Aggregate"); break;
    case PLAN_SORT:
        buffer_append_text(out, "Sort");
        if (node->sort.limit != NO_LIMIT) buffer_format(out, " top %" PRIu64, node->sort.limit);
        break;
    case PLAN_JOIN:
    case PLAN_SHARE:
    case PLAN_REUSE:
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

static void print_node(Printer *printer, const Plan *plan, const PlanNode *node) {
    const NodeProfile *actual = printer->profile ? &printer->profile->nodes[node->number] : NULL;
    Buffer *text = &printer->text;
    if (printer->indent > 0) buffer_format(text, "%*s", printer->indent, "-> ");
    format_title(node, text);
    buffer_format(text, "  (estimated rows=%.0f)", node->estimated_rows);
    if (actual)
        buffer_format(text, " (actual rows=%" PRIu64 ", time=%.3f ms, peak memory=%s)",
                      actual->rows, milliseconds(actual->busy_ns),
                      size_text(actual->peak_bytes).text);
    end_line(printer);

    print_properties(printer, plan, node);
    if (actual && actual->detail && actual->detail[0] != '\0') {
        buffer_format(text, "%*s%s", printer->indent + 2, "", actual->detail);
        end_line(printer);
    }

    printer->indent += INDENT_STEP;
    for (uint32_t i = 0; i < node->inputs.count; i++)
        print_node(printer, plan, node->inputs.items[i]);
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
    Printer printer = {.profile = profile, .arena = arena, .text = buffer_new(arena)};
    printer.columns = arena_array(arena, plan->columns.count, sizeof(ColumnInfo), err);
    TRY(printer.columns);
    for (uint32_t i = 0; i < plan->columns.count; i++)
        printer.columns[i] = plan->columns.items[i];
    TRY(label_columns(&printer, plan->root, err));

    print_node(&printer, plan, plan->root);
    if (profile) print_totals(&printer, profile);
    TRY(buffer_check(&printer.text, err));

    const char *end = printer.text.data + printer.text.length;
    for (const char *line = printer.text.data; line < end; line += strlen(line) + 1)
        TRY(ARRAY_PUSH(arena, out, line, err));
    return true;
}
